import type { StuckUpstream } from "../reports/pull-request-view.ts";
import type { Layer } from "./layer.ts";

/** Why the layer has a change that will not be applied by itself, and so holds its downstreams. */
export function troubleOf(layer: Layer): StuckUpstream["trouble"] | undefined {
  const { removed, applyFailure, status, reasonCode, synced, codeHash, plan, planFailure } = layer;
  if (removed || !["pending", "blocked", "failed"].includes(status)) return undefined;
  if (applyFailure) return "apply-failed";
  const isSettled = synced?.codeHash === codeHash && synced.fingerprint === (planFailure ?? plan)?.fingerprint;
  if (isSettled || reasonCode === "plan-only") return undefined;
  if (status !== "pending") return "other";
  return reasonCode === "needs-approval" || reasonCode === "needs-override" ? "pending" : undefined;
}
