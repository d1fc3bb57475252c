import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readdir, readFile, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";

/** A root module or a Terragrunt unit, and how a person runs it. */
export interface Root {
  /** The id of the layer that it should be. */
  readonly id: string;
  readonly path: string;
  readonly program: "tofu" | "terraform" | "terragrunt";
  /** For a generated unit: where to run `terragrunt stack generate` first. */
  readonly stack?: string;
  readonly initArgs?: readonly string[];
  /** Variables, for each command but init. */
  readonly args?: readonly string[];
}

export type Plan = { readonly kind: "empty" } | { readonly kind: "changes" | "failed"; readonly cause: string };
export type Apply = { readonly failure: string } | { readonly failure?: undefined; readonly usedMocks: boolean };

interface Exit {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

const TIMEOUT_MS = 300_000;
const SETTINGS = {
  TF_INPUT: "0",
  TG_NON_INTERACTIVE: "true",
  TG_NO_COLOR: "true",
  TG_TF_FORWARD_STDOUT: "true",
  // Units that fill that cache at the same time remove each other's providers.
  TG_NO_AUTO_PROVIDER_CACHE_DIR: "true",
};

export async function git(directory: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)("git", args, { cwd: directory, maxBuffer: Infinity })).stdout.trim();
}

/** The engines as a person runs them, with nothing of Tostada between them and the code. */
export class Clone {
  readonly directory: string;
  readonly #prepared = new Map<string, Promise<Exit>>();

  private constructor(directory: string) {
    this.directory = directory;
  }

  /** Each clone has a path of its own under `parent`, and the repository's name. */
  static async of(repository: string, parent: string): Promise<Clone> {
    await mkdir(parent, { recursive: true });
    const directory = join(await mkdtemp(join(parent, "clone-")), basename(repository));
    await git(parent, "-c", "protocol.file.allow=always", "clone", "--recurse-submodules", repository, directory);
    return new Clone(directory);
  }

  /** Says why, if the units could not be generated. */
  async generate(stack: string): Promise<string | undefined> {
    const exit = await this.#generated(stack);
    return exit.code === 0 ? undefined : this.#causeOf(exit);
  }

  async apply(root: Root): Promise<Apply> {
    const exit = await this.#engine(root, ["apply", "-auto-approve", "-no-color", ...(root.args ?? [])]);
    if (exit.code !== 0) return { failure: this.#causeOf(exit) };
    if (!/(Apply|Destroy) complete!/.test(exit.stdout)) return { failure: "it ends without an apply" };
    return { usedMocks: /mock outputs provided and returning those/.test(exit.stderr) };
  }

  async plan(root: Root): Promise<Plan> {
    const exit = await this.#engine(root, ["plan", "-detailed-exitcode", "-no-color", ...(root.args ?? [])]);
    if (exit.code === 0) return { kind: "empty" };
    if (exit.code !== 2) return { kind: "failed", cause: this.#causeOf(exit) };
    const changes = [...exit.stdout.matchAll(/^ {2}# (.+ (?:will|must) be .+)/gm)].map(([, change]) => change);
    return { kind: "changes", cause: changes.join(", ") || "outputs change" };
  }

  async pullState(root: Root): Promise<string | undefined> {
    const { code, stdout } = await this.#engine(root, ["state", "pull", ...(root.args ?? [])]);
    // Hooks print to the same stream.
    if (code === 0) return /^\{\s*"version".*\}$|^\{\n[^]*?^\}$/m.exec(stdout)?.[0];
    // A unit's mocks may be allowed for an apply and not for this command.
    const cache = join(this.directory, root.path, ".terragrunt-cache");
    const files = await readdir(cache, { recursive: true }).catch(() => []);
    const [file, ...others] = files.filter((path) => /(?<!\.terraform)\/terraform\.tfstate$/.test(path));
    return file && others.length === 0 ? readFile(join(cache, file), "utf8") : undefined;
  }

  /** Says why, if the state was not taken. */
  async pushState(root: Root, state: string): Promise<string | undefined> {
    const file = join(await mkdtemp(join(dirname(this.directory), "state-")), "pushed");
    await writeFile(file, state);
    const exit = await this.#engine(root, ["state", "push", "-force", ...(root.args ?? []), file]);
    return exit.code === 0 ? undefined : this.#causeOf(exit);
  }

  async #engine(root: Root, args: readonly string[]): Promise<Exit> {
    if (root.program === "terragrunt") {
      if (root.stack !== undefined) await this.#generated(root.stack);
      return this.#run(root.path, root.program, ["run", "--", ...args]);
    }
    // Roots that share a directory each have their own backend.
    const env = root.id === root.path ? {} : { TF_DATA_DIR: `.terraform/${encodeURIComponent(root.id)}` };
    const initArgs = ["init", "-no-color", ...(root.initArgs ?? [])];
    const init = await this.#once(`init ${root.id}`, () => this.#run(root.path, root.program, initArgs, env));
    return init.code === 0 ? this.#run(root.path, root.program, args, env) : init;
  }

  #generated(stack: string): Promise<Exit> {
    return this.#once(`generate ${stack}`, () => this.#run(stack, "terragrunt", ["stack", "generate"]));
  }

  #once(key: string, start: () => Promise<Exit>): Promise<Exit> {
    const started = this.#prepared.get(key) ?? start();
    this.#prepared.set(key, started);
    return started;
  }

  async #run(path: string, program: string, args: readonly string[], env: NodeJS.ProcessEnv = {}): Promise<Exit> {
    const child = spawn(program, args, {
      cwd: join(this.directory, path),
      env: { ...process.env, ...SETTINGS, ...env },
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
    });
    const printed = { stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text: string) => (printed.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (printed.stderr += text));
    const timer = setTimeout(() => {
      printed.stderr = `Error: stopped after ${TIMEOUT_MS / 1000} s`;
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    }, TIMEOUT_MS);
    try {
      await once(child, "close");
      return { code: child.exitCode, ...printed };
    } catch (error) {
      return { code: null, stdout: "", stderr: `Error: ${String(error)}` };
    } finally {
      clearTimeout(timer);
    }
  }

  #causeOf({ code, stdout, stderr }: Exit): string {
    const text = (stderr.trim() || stdout).replaceAll(`${this.directory}/`, "").replaceAll(/\s+/g, " ");
    const from = Math.max(0, text.search(/Error: |ERROR /));
    return text.slice(from, from + 240).trim() || `exit code ${code}`;
  }
}
