import { readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, join } from "node:path";
import { UsageError } from "../cli/usage-error.ts";
import { sha256 } from "../core/digest.ts";
import { withoutCredentials } from "../core/git/gitmodules.ts";
import { plainName } from "../core/init/remote.ts";
import { gitProgram } from "./git-host/git-program.ts";
import { uncommittedInputs } from "./uncommitted-inputs.ts";
import { isOnPath } from "../adapters/installed-programs.ts";

/** A git repository on this machine that a user has pointed local mode at. */
export interface OwnRepository {
  readonly path: string;
  /** Its directory's name, as far as a deployment allows. */
  readonly name: string;
  /** The one that was checked out when it was opened, or `main` for a detached `HEAD`. */
  readonly branch: string;
  /** What a run's clone takes over from this one. */
  readonly checkout: { readonly origin: string; readonly directory?: string };
  readonly defaultDataDir: string;
  head(): Promise<string>;
  hasUncommittedChanges(): Promise<boolean>;
  /** State files with resources that are in its directory but not in git, so that no run can see them. */
  strayStates(): Promise<string[]>;
  uncommittedInputs(): Promise<string[]>;
}

export async function openRepository(directory: string): Promise<OwnRepository> {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`There is no directory ${directory}. Give the path of a git repository.`);
  }
  if (!isOnPath("git")) throw new Error("Local mode needs git, which is not on PATH.");
  const path = realpathSync(directory);
  const program = gitProgram();
  const git = (...args: string[]): Promise<string> => program.run(path, args);

  const prefix = await git("rev-parse", "--show-prefix").catch((error: Error) => {
    if (/dubious ownership/.test(error.message)) throw error;
    throw new UsageError(`${directory} is not a git repository. Run \`git init\` there and commit its files.`);
  });
  if (prefix) {
    const root = await git("rev-parse", "--show-toplevel");
    throw new UsageError(`${directory} is not a git repository, but a folder of ${root}. Give that path instead.`);
  }
  const head = (): Promise<string> => git("rev-parse", "--verify", "HEAD^{commit}");
  await head().catch(() => {
    throw new UsageError(`${directory} has no commits. Commit its files first: only what is committed is planned.`);
  });

  const name = plainName(basename(path));
  const origin = await git("remote", "get-url", "origin").then(withoutCredentials, () => path);
  const isBare = (await git("rev-parse", "--is-bare-repository")) === "true";
  const { XDG_STATE_HOME = "" } = process.env;
  const stateHome = isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : join(homedir(), ".local/state");
  return {
    path,
    name,
    branch: (await git("branch", "--show-current")) || "main",
    checkout: isBare ? { origin: path } : { origin, directory: basename(path) },
    defaultDataDir: join(stateHome, "tostada", `${name}-${sha256(path).slice(0, 8)}`),
    head,
    async strayStates() {
      const names = [":(glob)**/terraform.tfstate", ":(exclude,glob)**/.terraform/**"];
      const found = await git("ls-files", "-z", "--others", "--", ...names).catch(() => "");
      return found
        .split("\0")
        .filter((file) => file && /"mode":\s*"managed"/.test(readFileSync(join(path, file), "utf8")));
    },
    uncommittedInputs: async () => (isBare ? [] : uncommittedInputs(path)),
    // A bare repository has no files to change.
    hasUncommittedChanges: () => git("status", "--porcelain", "--untracked-files=no").then(Boolean, () => false),
  };
}
