import type { Layer } from "./layer.ts";
import { destructionSetAside, presentPlan } from "./removal.ts";
import { withApprovalsWithdrawn } from "./review.ts";
import { stirred } from "./scheduled.ts";

/** Why the layer's plan cannot be rejected, or undefined if it can. `planId` is the plan that the person saw. */
export function whyNotRejectable(layer: Layer, planId: string | undefined, mayApply: boolean): string | undefined {
  const { definition, activeRun, status, reason } = layer;
  const plan = presentPlan(layer);
  const { id } = definition;
  if (!mayApply) return `The apply mode of ${id} is never.`;
  if (activeRun?.phase === "apply") return `The apply of ${id} has begun. \`tostada cancel\` stops it.`;
  if (!plan?.needsApply) return `${id} has no plan to reject. It is ${status}: ${reason}`;
  if (!layer.removed && plan.codeHash !== layer.codeHash)
    return `The code of ${id} has changed since its plan. Wait for the new one.`;
  if (planId !== plan.runId) return `The plan of ${id} is now ${plan.runId}. Look at that one, and reject it.`;
  return undefined;
}

/** It takes back any approval. People hear again of the next plan that waits, even if it is the same. */
export function rejected(layer: Layer, by: string, reason: string | undefined, now: number): Layer {
  if (layer.removed)
    return stirred(destructionSetAside(layer, `${describeRejection({ by, reason }, "its destruction")}.`), now);
  const { plan, announced } = layer;
  if (!plan) return layer;
  const rejection = { by, reason, plan: plan.runId, codeHash: plan.codeHash };
  const heard = announced?.startsWith("needs-approval:") ? undefined : announced;
  return stirred(
    { ...withApprovalsWithdrawn(layer), assessment: undefined, rejection, announced: heard },
    now,
    "waiters",
  );
}

export function describeRejection(
  { by, reason }: Pick<NonNullable<Layer["rejection"]>, "by" | "reason">,
  which: string,
): string {
  return `${by} rejected ${which}${reason ? ` ("${reason}")` : ""}`;
}
