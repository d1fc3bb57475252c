import { parseForMarks, sensitivePlanValues } from "../../core/masking/marked-values.ts";
import type { Outputs } from "../../core/plans/plan.ts";
import { MAX_PLAN_JSON_BYTES } from "../../core/runs/protocol.ts";
import { RunFailure } from "../failure.ts";
import type { LayerHooks } from "../hooks/layer-hooks.ts";
import { EngineMarks } from "../masking/engine-marks.ts";
import type { StateHome } from "../state/backend.ts";
import { addressOf } from "../state/initialise.ts";
import { explainRemoteRun, localOnlyArgs } from "../state/remote-execution.ts";
import { type Engine, Versioned } from "./engine.ts";
import { extraArgs } from "./layer-options.ts";
import { jsonIn, readOutputs } from "./outputs.ts";
import { changesIn } from "./plan-output.ts";
import { noteSecretsToCome } from "./run-apply.ts";
import { runPlan } from "./run-plan.ts";
import { type PlannedVariables, plannedVariables } from "./variables.ts";

export interface Planned extends Pick<StateHome, "newWorkspace" | "managed"> {
  readonly engine: Engine;
  readonly engineVersion: string;
  readonly stateAddress: string;
  readonly variables: PlannedVariables;
  readonly outputs: Outputs;
  readonly json: string;
  readonly text: string;
  readonly sensitive: string[];
  /** Made from upstreams' sensitive outputs, though the plan does not mark them. */
  readonly derived: string[];
}

export async function makePlan(
  engine: Engine,
  args: readonly string[],
  home: StateHome,
  hooks: LayerHooks,
): Promise<Planned> {
  const { job, paths, log, masker } = engine.context;
  const stateAddress = await addressOf(engine, home);
  log.note(
    `Planning${job.destroy ? " the destruction" : ""} with ${engine.named(engine.programs.pinned.version)} on ${stateAddress}`,
  );
  const outputs = await readOutputs(engine);
  const marks = await EngineMarks.of(engine);

  const own = [
    ...(job.destroy ? ["-destroy"] : []),
    "-input=false",
    "-no-color",
    "-lock=false",
    `-out=${paths.planFile}`,
  ];
  const given = [...args, ...engine.varFileArgs];
  const variables = plannedVariables(engine, given);
  await hooks.checkCode({ engine, variableArgs: variables.args });
  const flags = [...given, ...extraArgs(engine.context, "plan"), ...own];
  const held = await runPlan(engine, [...flags, ...localOnlyArgs(home.backend, flags)], marks).catch(
    (error: unknown) => {
      throw explainRemoteRun(error, home.backend, stateAddress);
    },
  );

  const show = (...format: string[]) => engine.capture(engine.command("show", ...format, paths.planFile));
  const json = jsonIn(await show("-json"));
  if (Buffer.byteLength(json) > MAX_PLAN_JSON_BYTES) {
    throw new RunFailure(
      "engine",
      `The plan is larger than ${MAX_PLAN_JSON_BYTES / 2 ** 20} MiB as JSON. Split the layer.`,
    );
  }
  const plan = parseForMarks(json);
  const engineVersion = engine.named(Versioned.parse(plan).terraform_version);
  const sensitive = sensitivePlanValues(plan);
  masker.addSensitive(sensitive);
  const isMarked = new Set(sensitive);
  await noteSecretsToCome(engine.context, plan);
  held.stdout.release();
  held.stderr.release();
  const text = changesIn(held.stdout.text) ?? (await show());
  return {
    engine,
    engineVersion,
    stateAddress,
    newWorkspace: home.newWorkspace,
    managed: home.managed,
    variables,
    outputs,
    json,
    text,
    sensitive,
    derived: held.learnt.filter((value) => !isMarked.has(value)),
  };
}
