import type { ApiRunSummary } from "./api-schemas.ts";
import type { PlanFacts, Run } from "./run.ts";

/** The run that made the plan that this one applies. An unlock uses a saved plan only to reach the backend. */
export function appliedPlanRun({ savedPlan, unlock }: Run): string | undefined {
  return unlock === undefined ? savedPlan?.runId : undefined;
}

export function planOf(run: Run | undefined): PlanFacts | undefined {
  return run?.result?.outcome === "planned" ? run.result.plan : undefined;
}

function purposeOf({ target, unlock, destroy, outputsOnly, isOfAppliedCode }: Run): ApiRunSummary["purpose"] {
  if (unlock !== undefined) return "unlock";
  if (outputsOnly) return "outputs";
  if (destroy) return "destroy";
  if (target.pullRequest !== undefined) return "pull-request";
  return isOfAppliedCode ? "drift" : "change";
}

/** `plan` is its own, or the one that it applies. */
export function runSummary(run: Run, plan: PlanFacts | undefined): ApiRunSummary {
  const { id, target, phase, commit, createdAt, endedAt, result } = run;
  return {
    id,
    ...target,
    phase,
    purpose: purposeOf(run),
    commit,
    createdAt: new Date(createdAt).toISOString(),
    endedAt: endedAt === undefined ? undefined : new Date(endedAt).toISOString(),
    outcome: result?.outcome,
    cancelledBy: run.cancelledBy,
    counts: plan?.counts,
  };
}
