import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { EngineMarks } from "../masking/engine-marks.ts";
import { HeldOutput } from "../masking/held-output.ts";
import { learnFailedPlan } from "../masking/learn-state.ts";
import type { Engine } from "./engine.ts";
import { isPlanProgress } from "./plan-output.ts";

/**
 * Runs `plan`, and logs only its progress. Changes, warnings and errors can show a sensitive value through an unmarked
 * copy, so they wait until the masker knows the plan's: the caller releases them, unless the plan fails.
 */
export async function runPlan(
  engine: Engine,
  args: readonly string[],
  marks: EngineMarks,
): Promise<{ stdout: HeldOutput; stderr: HeldOutput }> {
  const { log, paths, supervisor } = engine.context;
  try {
    await marks.set();
    for (;;) {
      const held = { stdout: new HeldOutput(log.stream(), isPlanProgress), stderr: new HeldOutput(log.stream()) };
      await rm(paths.planFile, { force: true });
      const exit = await engine.attempt(["plan", ...args], held);
      if (exit.code === 0) return held;
      if (!supervisor.stopReason && (await marks.giveWay(exit.stderr))) continue;
      await learnFailedPlan(engine, existsSync(paths.planFile) ? paths.planFile : undefined);
      held.stderr.release();
      throw engine.failure("plan", exit);
    }
  } finally {
    await marks.remove();
  }
}
