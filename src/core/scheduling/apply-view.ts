import type { LayerSettings } from "../config/layer-settings.ts";
import type { ApplyView } from "../reports/pull-request-view.ts";
import type { Layer, LayerPlan } from "./layer.ts";
import { planView } from "./preview-view.ts";
import type { Preview } from "./preview.ts";
import { failedApplyOf, type Unapplied } from "./merge-history.ts";
import type { MergeOutcome, Successors } from "../reports/merge-outcome.ts";

const WAITS: Readonly<Record<string, Extract<ApplyView, { state: "waiting" }>["on"]>> = {
  "upstream-unapplied": "upstream",
  deferred: "upstream",
  "value-awaited": "upstream",
  "promotion-held": "stage",
  "window-closed": "window",
  "plan-window-closed": "window",
  paused: "pause",
  "branch-unreadable": "branch",
};
const APPROVABLE = ["needs-approval", "needs-override", "apply-failed", "state-in-doubt", "rejected"];

/** A layer keeps a merged pull request's review until the change is applied, or found to need no apply. */
function owes(layer: Layer, number: number): boolean {
  return !layer.removed && layer.reviews.some(({ pullRequest }) => pullRequest === number);
}

/** The merged pull requests whose comments show what this layer does now. */
export function pullRequestsShowing({ reviews, applies, lastRun }: Layer): { owed: number[]; justApplied: number[] } {
  const justApplied = applies?.find(({ runId }) => runId === lastRun?.id)?.pullRequests ?? [];
  return { owed: reviews.map(({ pullRequest }) => pullRequest), justApplied };
}

/** A layer that has yet to wake its downstreams counts, since they are about to move. */
export function isApplyUnderWay(layer: Layer | undefined, number: number): boolean {
  if (!layer) return false;
  const isStirred = layer.wake !== "nobody";
  const isIdle = layer.status !== "queued" && layer.status !== "planning";
  if (pullRequestsShowing(layer).justApplied.includes(number)) return isStirred && isIdle;
  const isMoving = ["queued", "planning", "applying"].includes(layer.status) && !(layer.reasonCode in WAITS);
  return owes(layer, number) && (isMoving || isStirred);
}

export function planToApprove(layer: Layer | undefined, number: number): LayerPlan | undefined {
  return layer && owes(layer, number) && APPROVABLE.includes(layer.reasonCode) && !layer.planFailure
    ? layer.plan
    : undefined;
}

/** What has become of a merged pull request's change to one layer. `text` is that of the plan to approve. */
export function applyView(
  { preview, layer }: { preview: Preview; layer: Layer | undefined },
  settings: LayerSettings,
  text: string | undefined,
): ApplyView | undefined {
  const number = preview.pullRequest;
  if (preview.change === "requested" || preview.after === undefined || settings.apply === "never") return undefined;
  if (preview.outcome) return preview.outcome;
  // An apply that began before the layer was removed still has its say.
  const isEnding = layer?.removed && !layer.removed.destruction && layer.activeRun?.phase === "apply";
  if (isEnding && layer.reviews.some(({ pullRequest }) => pullRequest === number)) return { state: "applying" };
  if (!layer || !owes(layer, number)) return outcomeIn(layer, preview);

  const present = presentView(layer, number, text);
  const failed = failedApplyOf(layer, number);
  if (!failed?.failure || failed.codeHash === layer.codeHash) return present;
  const pullRequests = layer.reviews.map(({ pullRequest }) => pullRequest);
  return {
    state: "failed",
    reason: `The apply failed: ${failed.failure.message}`,
    runId: failed.failure.runId,
    approval: "approval" in present ? present.approval : undefined,
    since: successors({ pullRequests, commit: layer.commit }, number, failed),
  };
}

export function isOutcome(view: ApplyView | undefined): view is MergeOutcome {
  return view?.state === "applied" || view?.state === "unchanged" || view?.state === "superseded";
}

/** Those that were merged after this pull request, and after its failed apply. */
export function successors(
  { pullRequests, commit, wasRemoved }: Successors,
  number: number,
  failed?: Unapplied,
): Successors {
  const later = pullRequests.slice(pullRequests.indexOf(number) + 1);
  return { pullRequests: later.filter((one) => !failed?.pullRequests.includes(one)), commit, wasRemoved };
}

export function applyOf(layer: Layer | undefined, number: number): NonNullable<Layer["applies"]>[number] | undefined {
  return layer?.applies?.find(({ pullRequests }) => pullRequests.includes(number));
}

/** For a layer that no longer holds the pull request's review, or is removed. */
function outcomeIn(layer: Layer | undefined, { pullRequest: number, before, after, result }: Preview): MergeOutcome {
  const failed = failedApplyOf(layer, number);
  const { failure } = failed ?? {};
  const apply = applyOf(layer, number);
  if (apply) {
    const { runId, pullRequests, counts, checkFailed, undoneDrift, plan } = apply;
    if (failed && plan && plan.codeHash !== failed.codeHash)
      return { state: "superseded", by: successors({ pullRequests, commit: plan.commit }, number, failed), failure };
    const isSuperseded = (other: number): boolean =>
      (failedApplyOf(layer, other)?.codeHash ?? plan?.codeHash) !== plan?.codeHash;
    const isShared = pullRequests.length > 1 || (plan !== undefined && plan.codeHash !== after);
    const alongWith = pullRequests.filter((other) => other !== number && !isSuperseded(other));
    return { state: "applied", runId, checkFailed, undoneDrift, failure, ...(isShared ? { alongWith } : { counts }) };
  }

  const end = layer?.reviews.some(({ pullRequest }) => pullRequest === number)
    ? { pullRequests: [], codeHash: layer.codeHash, commit: layer.commit, wasRemoved: true }
    : layer?.unapplied?.find((one) => !one.failure && one.pullRequests.includes(number));
  if (!end) return { state: "unchanged", failure };
  const by = successors(end, number, failed);
  const hadChanges = before !== after && result?.plan?.hasChanges !== false;
  const isSuperseded = failed
    ? end.wasRemoved || end.codeHash !== failed.codeHash
    : hadChanges && (end.wasRemoved || by.pullRequests.length > 0 || end.codeHash === before);
  return isSuperseded ? { state: "superseded", by, failure } : { state: "unchanged", failure };
}

function presentView(layer: Layer, number: number, text: string | undefined): ApplyView {
  const { status, reasonCode, reason, applyFailure, assessment } = layer;
  // A failed check after an earlier apply is not about this pull request.
  const isIdle =
    status === "in-sync" || status === "drifted" || (reasonCode === "check-failed" && !layer.plan?.needsApply);
  const on = WAITS[reasonCode];
  if (on) return { state: "waiting", on, why: reason };
  if (status === "queued" || status === "planning" || status === "applying") return { state: status };
  // It has nothing to apply so far, but may have once an upstream is applied.
  if (isIdle) return { state: "waiting", on: "upstream", why: "" };

  const waiting = planToApprove(layer, number);
  const approval = waiting && {
    plan: planView(waiting, waiting.runId, text),
    overrides: [
      ...(waiting.failedChecks?.some(({ effect }) => effect === "override") ? ["policy"] : []),
      ...(assessment?.unmetRequirements ? ["requirements"] : []),
    ],
  };
  if (status === "pending" && approval) return { state: "approval", reason, approval };
  // A failed plan is made again at each drift check. Naming its run would cost a write each time.
  const runId = applyFailure?.runId;
  return { state: status === "failed" ? "failed" : "blocked", reason, runId, approval };
}
