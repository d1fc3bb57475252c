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

interface Given {
  readonly flag: Flag;
  readonly block: string;
}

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
    for (const command of ["init", "plan", "apply", this.#last])
      this.refuse(this.#given(command).map(({ flag }) => flag));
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
    return [...this.#variables("plan"), ...this.#onlyAfterPlan()]
      .filter(({ flag }) => flag.name === "var" || existsSync(resolve(cwd, flag.value ?? "")))
      .map(({ flag }) => asArgument(flag));
  }

  /** A saved plan fixes the variables, so it must get those that the unit gives only to its apply. */
  async addedToPlan(engine: Engine): Promise<{ args: string[]; env: Record<string, string> }> {
    const conflict = (name: string) =>
      refusal(
        `the variable ${name} is set differently for plan and for ${this.#last}, but a saved plan fixes its value; ` +
          `list both commands in each block that sets it`,
      );
    const added = this.#onlyAfterPlan();
    const setBy = new Map<string, string | undefined>();
    for (const { flag } of added.length > 0 ? this.#variables("plan") : [])
      for (const name of await namesSetBy(flag, engine.cwd)) setBy.set(name, undefined);
    for (const { flag, block } of added) {
      for (const name of await namesSetBy(flag, engine.cwd)) {
        if (setBy.has(name) && setBy.get(name) !== block) throw conflict(name);
        setBy.set(name, block);
      }
    }

    const [own, env] = [this.env("plan"), this.variablesInEnvironment];
    for (const key of Object.keys(env).filter((name) => (own[name] ?? env[name]) !== env[name])) {
      const name = key.slice(PREFIX.length);
      if (!(await ephemeralVariables(engine)).includes(name)) throw conflict(name);
    }
    // Terragrunt has given the plan its own.
    const lacking = Object.entries(env).filter(([name]) => own[name] === undefined);
    return { args: added.map(({ flag }) => asArgument(flag)), env: Object.fromEntries(lacking) };
  }

  #of(command: string): ArgumentsBlock[] {
    return this.#blocks.filter(({ commands }) => commands.includes(command));
  }

  #given(command: string): Given[] {
    return this.#of(command).flatMap(({ name, words, env }) =>
      parseFlags([...wordsInEnvironment(env, command), ...words]).map((flag) => ({ flag, block: name })),
    );
  }

  #variables(command: string): Given[] {
    return this.#given(command).filter(({ flag }) => setsVariables(flag));
  }

  #onlyAfterPlan(): Given[] {
    const planned = new Set(this.#variables("plan").map(({ flag }) => asArgument(flag)));
    return this.#variables(this.#last).filter(({ flag }) => !planned.has(asArgument(flag)));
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
