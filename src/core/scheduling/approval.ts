import type { Effect } from "../checks/check.ts";
import { listOutcomes } from "../checks/outcome.ts";
import { inSync } from "./layer-after-run.ts";
import type { Hold, Layer } from "./layer.ts";
import { stirred } from "./scheduled.ts";
import { openRisk, withRisk } from "./state-at-risk.ts";
import { stateDoubt } from "./state-doubt.ts";

/** The waits that an approval ends, now or once the layer's upstreams are applied. */
const APPROVABLE = [
  "needs-approval",
  "needs-override",
  "drifted",
  "apply-failed",
  "state-in-doubt",
  "upstream-unapplied",
  "upstream-unreadable",
  "promotion-held",
  "window-closed",
  "paused",
  "cancelled",
  "rejected",
];

/** Why the layer's plan cannot be approved, or undefined if it can. `planId` is the plan that the person saw. */
export function whyNotApprovable(layer: Layer, planId: string | undefined, mayApply: boolean): string | undefined {
  const { plan, definition, status, reason } = layer;
  const { id } = definition;
  if (!mayApply) return `The apply mode of ${id} is never.`;
  if (!plan || layer.removed || layer.planFailure || !APPROVABLE.includes(layer.reasonCode))
    return `${id} has no plan to approve. It is ${status}: ${reason}`;
  if (plan.codeHash !== layer.codeHash) return `The code of ${id} has changed since its plan. Wait for the new one.`;
  if (planId !== undefined && planId !== plan.runId)
    return `The plan of ${id} is now ${plan.runId}. Look at that one, and approve it.`;
  return undefined;
}

/** Why an approval with these overrides would not get the plan past its checks and requirements, or undefined if it would. */
export function whyStoppedByChecks(
  { plan, definition, assessment }: Layer,
  overrides: readonly Hold[] = [],
): string | undefined {
  const failed = (effect: Effect) =>
    (plan?.needsApply && plan.failedChecks?.filter((check) => check.effect === effect)) || [];
  if (failed("block").length > 0)
    return `The plan of ${definition.id} failed a check that nobody can override:${listOutcomes(failed("block"))}`;
  if (assessment?.unmetRequirements && !overrides.includes("requirements"))
    return `The plan of ${definition.id} needs --override requirements and a --reason. ${assessment.unmetRequirements.join(" ")}`;
  if (failed("override").length === 0 || overrides.includes("policy")) return undefined;
  return `The plan of ${definition.id} failed a policy, so it needs --override policy and a --reason:${listOutcomes(failed("override"))}`;
}

export function approved(layer: Layer, by: string, now: number, overrides: Hold[] = []): Layer {
  const { plan } = layer;
  if (!plan) return layer;
  // After a failed apply that left nothing to do, the approval is all that was missing.
  const heard = withRisk(layer, "approved");
  // Nothing that was read from a state at risk has been kept, so it is read again.
  const settled = openRisk(layer) ? { ...heard, plan: undefined, applyFailure: undefined } : inSync(layer, plan);
  const endsRisk = openRisk(layer) ? true : layer.approval?.endsRisk;
  const next = plan.needsApply ? { ...heard, approval: { by, plan, overrides, endsRisk } } : settled;
  return stirred(
    { ...next, cancelledBy: undefined, rejection: undefined, lastStop: undefined, workSince: undefined },
    now,
    next.published?.serial === layer.published?.serial ? "waiters" : "readers",
  );
}

/** Why approving a whole pull request leaves this layer's present plan waiting, or undefined if it does not. */
export function whyOneByOne(layer: Layer, overrides: readonly Hold[] = []): string | undefined {
  const { reasonCode, assessment } = layer;
  if (whyStoppedByChecks(layer, overrides)) return "it failed a check or lacks required approvals";
  if (reasonCode === "apply-failed") return "its apply failed";
  if (layer.plan && stateDoubt(layer, layer.plan)) return "its state is in doubt";
  if (reasonCode === "cancelled") return "it was cancelled";
  if (layer.rejection?.codeHash === layer.codeHash) return "its plan was rejected";
  if (reasonCode === "drifted") return "it has drifted";
  if (!assessment) return "its plan could not be compared with the pull request's";
  if (assessment.undoneDrift?.objection) return "it undoes changes that were made outside the code";
  if (layer.plan?.planRoleUses) return "it names a plan role";
  if (assessment.protectedResources.length > 0) return "it deletes or replaces protected resources";
  return assessment.unreviewedCode.length > 0 ? "it has changes from outside any pull request" : undefined;
}
