import type { PlanFacts, Run, RunResult } from "../runs/run.ts";
import type { Layer, LayerPlan } from "./layer.ts";
import { MAX_SETBACKS } from "./scheduled.ts";
import { sensitiveInputs } from "./upstream-input.ts";

export type Failed = Extract<RunResult, { outcome: "failed" }>;

export const KEEPS_VANISHING: Failed = {
  outcome: "failed",
  cause: "transient",
  message: `${MAX_SETBACKS} runs in a row ended before they could finish. See the state machine's executions for why.`,
  mayHaveChanged: false,
};

/** The layer after a run that came to nothing, or undefined when that has happened too often. */
export function setBack(layer: Layer): Layer | undefined {
  return layer.setbacks + 1 < MAX_SETBACKS ? { ...layer, setbacks: layer.setbacks + 1 } : undefined;
}

/** The run's plan, before it is compared with what was last applied. */
export function planFrom(run: Run, facts: PlanFacts): LayerPlan {
  const { id: runId, createdAt: madeAt, commit, snapshot, sequence, codeHash, fingerprint, basis } = run;
  return {
    ...facts,
    runId,
    madeAt,
    commit,
    snapshot,
    sequence,
    codeHash,
    fingerprint,
    basis,
    shape: run.shape,
    inputs: [
      ...sensitiveInputs(undefined, run.upstreams, run.values),
      ...(facts.readSecrets ? [facts.readSecrets] : []),
    ],
    needsReadsSince: run.workSince ?? madeAt,
    needsApply: facts.hasChanges,
    changedProvisioners: [],
    movedModules: [],
    pins: run.definition.pins,
  };
}
