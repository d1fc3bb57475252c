import { parseForMarks, sensitivePlanValues, sensitiveStateValues } from "../../core/masking/marked-values.ts";
import { Collector, type Engine } from "../engine/engine.ts";
import type { Command } from "../task/supervisor.ts";

/** The engines print warnings to standard output, before or after the JSON object. */
export function jsonAmong(text: string): string | undefined {
  return /^\{[^\n]*\}$/m.exec(text)?.[0] ?? /^\{\n[^]*?\n\}$/m.exec(text)?.[0];
}

/** Tells the masker what a state's JSON marks, and returns the parsed state. */
export function learnState({ context }: Engine, json: string): unknown {
  const state = parseForMarks(json);
  context.masker.addSensitive(sensitiveStateValues(state));
  return state;
}

/**
 * After a failed plan, which the engine has often saved all the same. It marks the variables, what was refreshed, and
 * the attributes that only a provider's schema marks. Without it, `show` gives the last of these from the state.
 */
export async function learnFailedPlan(engine: Engine, planFile: string | undefined): Promise<void> {
  const json = await quietly(engine, engine.command("show", "-json", ...(planFile === undefined ? [] : [planFile])));
  if (json) engine.context.masker.addSensitive(sensitivePlanValues(parseForMarks(json)));
}

/** After a failed apply, which may have made secrets. A backend that cannot be reached has nothing to add. */
export async function learnStoredState(engine: Engine): Promise<void> {
  const json = await quietly(engine, engine.command("state pull"), "clean-up");
  if (json) learnState(engine, json);
}

async function quietly(engine: Engine, args: string[], role?: Command["role"]): Promise<string | undefined> {
  if (engine.context.supervisor.stopReason && role !== "clean-up") return undefined;
  const stdout = new Collector();
  const { code } = await engine.attempt(args, { stdout, stderr: undefined, role });
  return code === 0 && !stdout.overflowed ? jsonAmong(stdout.text) : undefined;
}
