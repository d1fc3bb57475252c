import { copyFile, mkdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import {
  argumentsNamed,
  asArgument,
  type Flag,
  flagsFor,
  isOff,
  parseFlags,
  setsVariables,
} from "../../core/engines/flags.ts";
import type { Engine, Steps } from "../engine/engine.ts";
import { mayDeclareBackend } from "../engine/root-module.ts";
import type { StateHome } from "../state/backend.ts";
import { changedByHook, followBackend, isOverridden } from "./hooked-backend.ts";
import { withOwnBinary } from "./own-binary.ts";
import { refusal, UnitArguments, wordsInEnvironment } from "./unit-arguments.ts";
import type { UnitSettings } from "./unit-settings.ts";

interface Initialised {
  readonly home: StateHome;
  readonly backendSettings: readonly string[];
  homeAfterHooks(engine: Engine): Promise<StateHome>;
}

/** Turns the calls that Terragrunt makes for a unit into a phase's steps. */
export class UnitCalls<Result> {
  /** Terragrunt is asked to `destroy`, so that it runs those hooks. What is applied is still the saved plan. */
  readonly asDestroy: boolean;
  readonly #steps: Steps<Result>;
  readonly #arguments: UnitArguments;
  readonly #binary: string | undefined;
  #initialised: Initialised | undefined;
  #hookMovedBackend = false;

  constructor(steps: Steps<Result>, { blocks, binary, hasDestroyHooks }: UnitSettings, destroys: boolean) {
    this.#steps = steps;
    this.#arguments = new UnitArguments(blocks, destroys);
    this.#binary = binary;
    this.asDestroy = destroys && steps.command === "apply" && hasDestroyHooks === true;
    if (steps.command === "plan") this.#arguments.check();
  }

  /** A hook's init would undo a backend that Tostada has set, and is then left out. */
  skipsInitOfHook(words: readonly string[]): boolean {
    if (!this.#initialised || !isOverridden(this.#initialised.home)) return false;
    const { backendSettings } = this.#initialised;
    this.#hookMovedBackend ||= argumentsNamed(words, "backend-config").some((one) => !backendSettings.includes(one));
    return true;
  }

  async init(called: Engine, words: readonly string[]): Promise<Initialised> {
    if (this.#initialised) return this.#initialised;
    const { engine, flags } = await this.#read(called, "init", words);
    const off = flags.find((flag) => ["backend", "cloud"].includes(flag.name) && isOff(flag));
    if (off && (await mayDeclareBackend(engine)))
      throw refusal(`${asArgument(off)} (which disable_init also sets) is not allowed: a plan needs the backend`);
    const kept = flagsFor("init", flags);
    const init = kept.filter(({ name }) => ["plugin-dir", "lockfile"].includes(name)).map(asArgument);
    const variables = [
      ...(this.#steps.variables ?? this.#arguments.earlyVariables(engine)),
      ...kept.filter(setsVariables).map(asArgument),
      ...engine.varFileArgs,
    ];
    const ready = engine.withEnv(this.#arguments.variablesInEnvironment).carrying({ variables, init });
    const args = kept.filter((flag) => !setsVariables(flag)).map(asArgument);
    const home = await this.#steps.init(ready, args);
    const backendSettings = argumentsNamed(args, "backend-config");
    return (this.#initialised = { home, backendSettings, homeAfterHooks: await followBackend(ready, home) });
  }

  async main(called: Engine, words: readonly string[]): Promise<Result> {
    const { command } = this.#steps;
    const { engine, flags } = await this.#read(called, command, words);
    if (this.#hookMovedBackend) throw changedByHook();
    const home = await (await this.init(called, [])).homeAfterHooks(engine);
    if (command !== "plan") {
      const variables = this.#steps.variables ?? [...this.#arguments.earlyVariables(engine), ...engine.varFileArgs];
      const ready = engine.withEnv(this.#arguments.variablesInEnvironment).carrying({ variables });
      return this.#steps.main(ready, command === "apply" ? flagsFor(command, flags).map(asArgument) : [], home);
    }
    const [kept, added] = [flagsFor(command, flags), await this.#arguments.addedToPlan(engine)];
    const ready = engine.withEnv(added.env).carrying({
      variables: [...kept.filter(setsVariables).map(asArgument), ...added.args, ...engine.varFileArgs],
    });
    const result = await this.#steps.main(ready, [...kept.map(asArgument), ...added.args], home);
    await copyPlan(engine, flags);
    return result;
  }

  /** Takes the flags out of the unit's `env_vars` too, or each of Tostada's calls would get them. The task's own stay. */
  async #read(called: Engine, command: string, words: readonly string[]): Promise<{ engine: Engine; flags: Flag[] }> {
    const isRun = this.#steps.command === "plan" || this.#steps.command === "apply";
    // To reach the state, any other command needs what the apply has. So does `destroy`, where it has nothing else.
    const [ofApply, ofInit] = [this.#arguments.env("apply"), command === "init" ? this.#arguments.env("init") : {}];
    const borrowed = !isRun
      ? { ...ofApply, ...ofInit }
      : this.asDestroy
        ? { ...ofApply, ...this.#arguments.env("destroy"), ...ofInit }
        : {};
    const { env, programs } = called.withEnv(borrowed);
    const names = Object.keys(env).filter((name) => name.startsWith("TF_CLI_ARGS") && env[name] !== programs.env[name]);
    const own = Object.fromEntries(names.map((name) => [name, env[name]]));
    const flags = [...parseFlags(wordsInEnvironment(own, command)), ...parseFlags(words)];
    if (isRun) this.#arguments.refuse(flags);
    const restored = Object.fromEntries(names.map((name) => [name, programs.env[name]]));
    return { engine: await withOwnBinary(called.withEnv({ ...env, ...restored }), this.#binary), flags };
  }
}

/** A unit's own `-out` is there for its hooks. They get a copy, so that they cannot change what is applied. */
async function copyPlan({ cwd, context }: Engine, flags: readonly Flag[]): Promise<void> {
  const out = flags.findLast(({ name }) => name === "out")?.value;
  if (!out) return;
  await mkdir(dirname(resolve(cwd, out)), { recursive: true });
  await copyFile(context.paths.planFile, resolve(cwd, out));
}
