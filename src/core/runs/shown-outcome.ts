import type { ApiRunSummary, RunOutcome } from "./api-schemas.ts";

/** A cancelled run that did its work all the same, or an apply that was stopped half way, shows as what it did. */
export function shownOutcome({ outcome, phase, cancelledBy }: ApiRunSummary): RunOutcome | "cancelled" | undefined {
  const didNothing = outcome === "superseded" || outcome === "abandoned" || (outcome === "failed" && phase === "plan");
  return cancelledBy !== undefined && didNothing ? "cancelled" : outcome;
}
