import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { asArgument, type Flag, parseFlags, setsVariables, whyRefusedInUnit } from "../../core/engines/flags.ts";
import { parseHcl } from "../../core/hcl/parse.ts";
import { shellWords } from "../../core/importing/shell-words.ts";
import type { Engine } from "../engine/engine.ts";
import { ephemeralVariables } from "../engine/root-module.ts";
import { RunFailure } from "../failure.ts";
import type { ArgumentsBlock } from "./unit-settings.ts";

const PREFIX = "TF_VAR_";
/** These decide which state a command works on. */
const SAME_FOR_ALL = ["TF_WORKSPACE", "TF_DATA_DIR"];

export const refusal = (why: string): RunFailure => new RunFailure("refused", `In the unit's extra_arguments, ${why}.`);

/** The engines put these before a command's own arguments, in this order. */
export function wordsInEnvironment(env: NodeJS.ProcessEnv, command: string): string[] {
  return [`TF_CLI_ARGS_${command}`, "TF_CLI_ARGS"].flatMap((name) => {
    const words = shellWords(env[name] ?? "");
    if (!words) throw refusal(`${name} has a quote that is not closed`);
    return words;
  });
}

/** A unit's `extra_arguments`, seen across its commands. */
export class UnitArguments {
  readonly #blocks: readonly ArgumentsBlock[];
  readonly #destroys: boolean;
  /** What a person would run to make the change. It plans anew, with variables of its own. */
  readonly #last: string;

  constructor(blocks: readonly ArgumentsBlock[], destroys: boolean) {
    this.#blocks = blocks;
    this.#destroys = destroys;
    this.#last = destroys && this.#of("destroy").length > 0 ? "destroy" : "apply";
  }

  refuse(flags: readonly Flag[]): void {
    const why = flags
      .filter(({ name }) => !(this.#destroys && name === "destroy"))
      .map(whyRefusedInUnit)
      .find(Boolean);
    if (why) throw refusal(why);
  }

  /** Before the plan, so that nobody reviews one that cannot be applied. */
  check(): void {
    for (const command of ["init", "plan", "apply", this.#last]) this.refuse(this.#given(command));
    const [init, plan, apply] = [this.env("init"), this.env("plan"), this.env("apply")];
    const split = SAME_FOR_ALL.find((name) => plan[name] !== apply[name] || (init[name] ?? plan[name]) !== plan[name]);
    if (split) throw refusal(`${split} differs between init, plan and apply; give all three the same value`);
  }

  env(command: string): Record<string, string> {
    return Object.fromEntries(this.#of(command).flatMap(({ env }) => Object.entries(env)));
  }

  /** The `TF_VAR_` values of the plan and of what follows it. Each phase needs both. */
  get variablesInEnvironment(): Record<string, string> {
    const all = Object.entries({ ...this.env("plan"), ...this.env(this.#last) });
    return Object.fromEntries(all.filter(([name]) => name.startsWith(PREFIX)));
  }

  /** For init, which runs before Terragrunt shows the plan's arguments, and before a hook may write a file for it. */
  earlyVariables({ cwd }: Engine): string[] {
    return [
      ...this.#variables("plan"),
      ...(this.#last === "destroy" ? this.#variables("destroy") : this.#onlyAfterPlan()),
    ]
      .filter((flag) => flag.name === "var" || existsSync(resolve(cwd, flag.value ?? "")))
      .map(asArgument);
  }

  /** A saved plan fixes the variables, so it must get those that the unit gives only to its apply. */
  async addedToPlan(engine: Engine): Promise<{ args: string[]; env: Record<string, string> }> {
    // Only its own variables count for `destroy`, so they come last and nothing can be in conflict.
    if (this.#last === "destroy")
      return { args: this.#variables("destroy").map(asArgument), env: this.variablesInEnvironment };
    const conflict = (name: string) =>
      refusal(
        `the variable ${name} is set differently for plan and for apply, but a saved plan fixes its value; ` +
          `list both commands in each block that sets it`,
      );
    const added = this.#onlyAfterPlan();
    const namesIn = async (flags: Flag[]) =>
      (await Promise.all(flags.map((one) => namesSetBy(one, engine.cwd)))).flat();
    const planned = new Set(added.length > 0 ? await namesIn(this.#variables("plan")) : []);
    const twice = (await namesIn(added)).find((name) => planned.has(name));
    if (twice !== undefined) throw conflict(twice);

    const [own, env] = [this.env("plan"), this.variablesInEnvironment];
    for (const key of Object.keys(env).filter((name) => (own[name] ?? env[name]) !== env[name])) {
      const name = key.slice(PREFIX.length);
      if (!(await ephemeralVariables(engine)).includes(name)) throw conflict(name);
    }
    // Terragrunt has given the plan its own.
    const lacking = Object.entries(env).filter(([name]) => own[name] === undefined);
    return { args: added.map(asArgument), env: Object.fromEntries(lacking) };
  }

  #of(command: string): ArgumentsBlock[] {
    return this.#blocks.filter(({ commands }) => commands.includes(command));
  }

  #given(command: string): Flag[] {
    const words = this.#of(command).flatMap((block) => block.words);
    return [...parseFlags(wordsInEnvironment(this.env(command), command)), ...parseFlags(words)];
  }

  #variables(command: string): Flag[] {
    return this.#given(command).filter(setsVariables);
  }

  #onlyAfterPlan(): Flag[] {
    const planned = new Set(this.#variables("plan").map(asArgument));
    return this.#variables("apply").filter((flag) => !planned.has(asArgument(flag)));
  }
}

/** A file that cannot be read sets none here: saying what is wrong with it is the engine's job. */
async function namesSetBy({ name, value = "" }: Flag, cwd: string): Promise<string[]> {
  if (name === "var") return value.split("=", 1);
  try {
    const text = (await readFile(resolve(cwd, value), "utf8")).replace(/^\uFEFF/, "");
    return value.endsWith(".json") ? Object.keys(JSON.parse(text)) : parseHcl(text).attributes.map((one) => one.name);
  } catch {
    return [];
  }
}
