import { resolve } from "node:path";
import { z } from "zod";
import { argumentsNamed } from "../../core/engines/flags.ts";
import { isAtLeast } from "../../core/engines/version.ts";
import { shellWords } from "../../core/importing/shell-words.ts";
import type { RunContext } from "../context.ts";
import { RunFailure } from "../failure.ts";
import type { StateHome } from "../state/backend.ts";
import type { TextSink } from "../task/run-log.ts";
import type { Command, Exit } from "../task/supervisor.ts";
import { diagnose } from "./diagnosis.ts";
import { varFileArgs } from "./layer-options.ts";
import type { Programs } from "./programs.ts";

/** Past this a string could not be held, let alone parsed. */
const MAX_CAPTURE_LENGTH = 256 * 2 ** 20;

/** Both `version -json` and a plan's JSON. */
export const Versioned = z.object({ terraform_version: z.string() });

type Options = Pick<Command, "stdout" | "stderr" | "role">;

/** What a unit gave to one command, and Tostada's other calls need too. */
export interface Carried {
  /** The plan's `-var` and `-var-file` flags, ending with the layer's own files. Those files alone by default. */
  readonly variables?: readonly string[];
  /** The flags for any further init, which say where providers come from. */
  readonly init?: readonly string[];
}

/** Terraform needs `const` variables only where it loads modules, and its other commands refuse the flags. */
const TERRAFORM_LOADS_MODULES = new Set(["init", "show", "state pull", "state push", "state rm"]);

/** tofu or terraform in the directory of a root module. */
export class Engine {
  readonly context: RunContext;
  readonly programs: Programs;
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly carried: Carried;

  constructor(context: RunContext, programs: Programs, cwd: string, env: NodeJS.ProcessEnv, carried: Carried = {}) {
    this.context = context;
    this.programs = programs;
    this.cwd = cwd;
    this.env = env;
    this.carried = carried;
  }

  get dataDirectory(): string {
    return resolve(this.cwd, this.env.TF_DATA_DIR || ".terraform");
  }

  get varFileArgs(): string[] {
    return varFileArgs(this.context);
  }

  /** Those that the task's environment gives to `plan` alone. They come before all others. */
  get variablesOfTask(): string[] {
    return argumentsNamed(shellWords(this.programs.env.TF_CLI_ARGS_plan ?? "") ?? [], "var", "var-file");
  }

  /** OpenTofu evaluates variables in backends, module sources and encryption. Terraform does in module sources. */
  get readsVariablesEarly(): boolean {
    return this.isAtLeast(this.programs.name === "tofu" ? "1.8.0" : "1.15.0");
  }

  /** What a command other than `plan` and `apply` needs for that. */
  earlyVarArgs(command: string): readonly string[] {
    const takesThem = this.programs.name === "tofu" || TERRAFORM_LOADS_MODULES.has(command);
    if (!this.readsVariablesEarly || !takesThem) return [];
    return [...this.variablesOfTask, ...(this.carried.variables ?? this.varFileArgs)];
  }

  /** A command such as `state list`, without colour and with the variables that it needs. */
  command(name: string, ...args: readonly string[]): string[] {
    return [...name.split(" "), "-no-color", ...this.earlyVarArgs(name), ...args];
  }

  isAtLeast(version: string): boolean {
    return isAtLeast(this.programs.pinned.version, version);
  }

  /** An undefined value removes the variable. */
  withEnv(changes: NodeJS.ProcessEnv): Engine {
    return new Engine(this.context, this.programs, this.cwd, { ...this.env, ...changes }, this.carried);
  }

  carrying(more: Carried): Engine {
    return new Engine(this.context, this.programs, this.cwd, this.env, { ...this.carried, ...more });
  }

  /** Errors go to the log; standard output goes nowhere unless a sink is given. */
  attempt(args: readonly string[], options: Options = {}): Promise<Exit> {
    const { supervisor, log } = this.context;
    const { cwd, env } = this;
    return supervisor.run({ program: this.programs.engine, args, cwd, env, stderr: log.stream(), ...options });
  }

  async run(args: readonly string[], options: Options = {}): Promise<void> {
    const exit = await this.attempt(args, options);
    if (exit.code !== 0) throw this.failure(args[0] ?? "", exit);
  }

  /** For output that can hold secrets in clear, and so stays out of the log. */
  async capture(args: readonly string[], role?: Command["role"]): Promise<string> {
    const stdout = new Collector();
    await this.run(args, { stdout, role });
    if (stdout.overflowed) throw new RunFailure("engine", `The output of ${args[0]} is too large. Split the layer.`);
    return stdout.text;
  }

  async version(): Promise<string> {
    return this.named(Versioned.parse(JSON.parse(await this.capture(["version", "-json"]))).terraform_version);
  }

  named(version: string): string {
    const { name, terragrunt } = this.programs.pinned;
    return `${name === "tofu" ? "OpenTofu" : "Terraform"} ${version}${terragrunt ? ` under Terragrunt ${terragrunt}` : ""}`;
  }

  failure(command: string, exit: Exit): RunFailure {
    return this.context.supervisor.stopReason ?? diagnose(`${this.programs.name} ${command}`, exit);
  }
}

export class Collector implements TextSink {
  text = "";
  overflowed = false;

  write(text: string): void {
    this.overflowed ||= this.text.length + text.length > MAX_CAPTURE_LENGTH;
    if (!this.overflowed) this.text += text;
  }

  end(): void {}
}

/** The two steps of a phase. `args` are a unit's own, each as one word; a plain layer has none. */
export interface Steps<Result> {
  readonly command: "plan" | "apply" | "force-unlock" | "output";
  /** The variable flags of the saved plan, in a phase that has one. */
  readonly variables?: readonly string[];
  init(engine: Engine, args: readonly string[]): Promise<StateHome>;
  main(engine: Engine, args: readonly string[], home: StateHome): Promise<Result>;
}
