import { plainWord } from "../shell-word.ts";
import { whyStoppedByChecks } from "./approval.ts";
import type { Hold, Layer } from "./layer.ts";
import { presentPlan, withRemoved } from "./removal.ts";
import { stirred } from "./scheduled.ts";

const APPROVABLE = [
  "needs-approval",
  "needs-override",
  "paused",
  "window-closed",
  "upstream-busy",
  "upstream-unreadable",
];

/** Why this approval does not let the removed layer be destroyed, or undefined if it does. */
export function whyDestructionNotApprovable(
  layer: Layer,
  planId: string | undefined,
  overrides: readonly Hold[] = [],
): string | undefined {
  const { definition, status, reason, reasonCode, activeRun } = layer;
  const { id } = definition;
  const plan = presentPlan(layer);
  if (!plan || activeRun || !APPROVABLE.includes(reasonCode))
    return `${id} has no plan to approve. It is ${status}: ${reason}`;
  if (planId === undefined)
    return `This plan destroys all of ${id}, so it must be named: \`tostada approve ${plainWord(id)} --plan ${plan.runId}\`.`;
  if (planId !== plan.runId) return `The plan of ${id} is now ${plan.runId}. Look at that one, and approve it.`;
  return whyStoppedByChecks({ ...layer, plan }, overrides);
}

export function destructionApproved(layer: Layer, by: string, now: number, overrides: Hold[] = []): Layer {
  const destruction = layer.removed?.destruction;
  if (!destruction?.plan) return layer;
  // Should it come back while its resources go, nothing from before may count as applied or approved.
  const synced = layer.synced && { ...layer.synced, fingerprint: undefined };
  const doubted = { ...layer, synced, plan: undefined, approval: undefined };
  return stirred(withRemoved(doubted, { destruction: { ...destruction, approval: { by, overrides } } }), now);
}
