import { listOutcomes } from "../checks/outcome.ts";
import { describeCounts } from "../reports/counts.ts";
import { listOf } from "../reports/list-of.ts";
import type { PlanFacts, Run, RunResult } from "../runs/run.ts";
import { withNotice } from "./announce.ts";
import type { Layer } from "./layer.ts";
import { destructionSetAside, dropped, withRemoved } from "./removal.ts";
import { type Failed, KEEPS_VANISHING, planFrom, setBack } from "./run-ends.ts";

/** Takes in what a run of a destruction found. The layer may have come back meanwhile, or the request been withdrawn. */
export function afterDestructionRun(layer: Layer, run: Run, result: RunResult, now: number): Layer {
  if (result.outcome === "applied") return destroyed(layer, run, result, now);
  if (result.outcome === "failed" && run.phase === "apply" && run.claims > 0) return applyFailed(layer, run, result);
  const destruction = layer.removed?.destruction;
  if (!destruction || destruction.at !== run.destroy?.requestedAt) return layer;

  if (result.outcome === "superseded" || result.outcome === "unlocked" || result.outcome === "read") return layer;
  if (result.outcome === "planned") {
    const fault = faultOf(layer, result.plan);
    if (fault) return setAside(layer, fault, run);
    const plan = { ...planFrom(run, result.plan), needsApply: true };
    return withRemoved(layer, { destruction: { by: destruction.by, at: destruction.at, plan } });
  }
  const isCodeAtFault = result.outcome === "failed" && run.phase === "plan";
  const { message } = result.outcome === "failed" ? result : KEEPS_VANISHING;
  const why = `Its destruction could not be ${run.phase === "plan" ? "planned" : "started"}, and nothing was changed: ${message}`;
  return (isCodeAtFault ? undefined : setBack(layer)) ?? setAside(layer, `${why}\n\n${MEND}`, run);
}

const MEND =
  "If its code is the cause, as with `prevent_destroy`, restore its directory, mend it there, and remove it again once it is in sync.";

function setAside(layer: Layer, why: string, { id }: Run): Layer {
  return withNotice(destructionSetAside(layer, why), "blocked", why, id);
}

/** Why nobody may be offered this plan. */
function faultOf({ state }: Layer, { stateAddress, counts, mocked }: PlanFacts): string | undefined {
  const refused = "Its destruction was refused.";
  if (stateAddress !== state?.address) {
    return (
      `${refused} Its state was at ${state?.address}, but its kept code now leads to ${stateAddress}. ` +
      "Change its profile, or that profile's environment, back."
    );
  }
  if (mocked.length > 0) return `${refused} It was planned on mock outputs of ${listOf(mocked)}.`;
  if (counts.create + counts.update + counts.replace + counts.import > 0)
    return `${refused} The plan does more than delete: ${describeCounts(counts)}.`;
  if (counts.delete + counts.forget === 0)
    return `A plan found nothing to destroy in its state at ${stateAddress}. If that is as it should be, forget it.`;
  return undefined;
}

/** What is left if the layer comes back, or is back already: an empty state at a known address. */
function destroyed(layer: Layer, run: Run, result: Extract<RunResult, { outcome: "applied" }>, now: number): Layer {
  const text = `Destroyed: all that its state at ${layer.state?.address} held.${listOutcomes(result.failedChecks ?? [])}`;
  const { published } = layer;
  const emptied: Layer = {
    ...withNotice(layer, "applied", text, run.id),
    state: layer.state && { address: layer.state.address, hasResources: false },
    published: published && { values: {}, faults: {}, serial: published.serial + 1 },
    lastApply: run.id,
    setbacks: 0,
    plan: undefined,
    synced: undefined,
    outputs: undefined,
    proofs: undefined,
    approval: undefined,
    applyFailure: undefined,
    inputsInState: undefined,
    forgottenBy: undefined,
    heirOf: undefined,
  };
  return layer.removed ? dropped(emptied, "destroyed", now) : emptied;
}

function applyFailed(layer: Layer, run: Run, result: Failed): Layer {
  const message = [result.message, result.stateAtRisk].filter(Boolean).join("\n\n");
  const doubted = { ...layer, proofs: undefined, inputsInState: run.sensitiveInputs, cancelledBy: undefined };
  const wasHarmed = layer.removed?.wasHarmed === true || result.mayHaveChanged;
  const ended = withRemoved(destructionSetAside(doubted, message, true), { wasHarmed });
  const next = withNotice(ended, "failed", `Its destruction failed, and is not tried again: ${result.message}`, run.id);
  return result.stateAtRisk ? withNotice(next, "state-at-risk", result.stateAtRisk, run.id) : next;
}
