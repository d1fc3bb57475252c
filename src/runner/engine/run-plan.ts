import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { valuesInTrial } from "../../core/masking/derived-values.ts";
import { parseForMarks } from "../../core/masking/marked-values.ts";
import type { EngineMarks } from "../masking/engine-marks.ts";
import { HeldOutput } from "../masking/held-output.ts";
import { learnFailedPlan } from "../masking/learn-state.ts";
import { dependencyReads } from "../upstreams/dependency-reads.ts";
import type { Engine } from "./engine.ts";
import { jsonIn } from "./outputs.ts";
import { isPlanProgress } from "./plan-output.ts";

/**
 * Runs `plan`, and logs only its progress. Changes, warnings and errors can show a sensitive value through an unmarked
 * copy, so they wait until the masker knows the plan's: the caller releases them, unless the plan fails.
 */
export async function runPlan(
  engine: Engine,
  args: readonly string[],
  marks: EngineMarks,
): Promise<{ stdout: HeldOutput; stderr: HeldOutput; learnt: string[] }> {
  const { log, paths, supervisor } = engine.context;
  let learnt: string[] = [];
  try {
    await marks.set();
    for (;;) {
      const held = { stdout: new HeldOutput(log.stream(), isPlanProgress), stderr: new HeldOutput(log.stream()) };
      await rm(paths.planFile, { force: true });
      const exit = await engine.attempt(["plan", ...args], held);
      if (exit.code === 0) {
        if (!marks.isTrial) return { ...held, learnt };
        learnt = await learnTrial(engine);
        await marks.endTrial();
        continue;
      }
      if (!supervisor.stopReason && (await marks.giveWay(exit.stderr))) continue;
      await learnFailedPlan(engine, existsSync(paths.planFile) ? paths.planFile : undefined);
      held.stderr.release();
      throw engine.failure("plan", exit);
    }
  } finally {
    await marks.remove();
  }
}

async function learnTrial(engine: Engine): Promise<string[]> {
  const { context } = engine;
  const plan = parseForMarks(jsonIn(await engine.capture(engine.command("show", "-json", context.paths.planFile))));
  const upstreams = [...context.job.upstreams.map(({ outputs }) => outputs), ...dependencyReads(context).fromStates];
  const values = valuesInTrial(plan, upstreams);
  context.masker.addSensitive(values);
  context.log.note(
    "That plan showed what is made from upstreams' sensitive outputs. Planning the code as it is written.",
  );
  return values;
}
