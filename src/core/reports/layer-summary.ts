import type { Effect } from "../checks/check.ts";
import type { ApplyMode } from "../config/deployment.ts";
import { describeApplied, describeCounts } from "./counts.ts";
import type { ApplyView, PreviewView } from "./pull-request-view.ts";

/** A layer's row in the comment. It holds no user's text. */
export interface LayerSummary {
  /** Lower comes first: what destroys, then what failed, then the rest. */
  readonly rank: number;
  readonly icon: string;
  readonly result: string;
  /** What a merge will do to it or, after the merge, what has become of it. */
  readonly onMerge: string;
}

/** Up to this rank, resources are destroyed or left behind. */
export const LAST_RISKY_RANK = 2;

const ON_MERGE: Readonly<Record<ApplyMode, string>> = {
  never: "Plan only",
  manual: "Waits for approval",
  reviewed: "Applies as reviewed",
  auto: "Applies",
};

const NOTHING_TO_APPLY = "Nothing to apply";

export const failsCheck = ({ failedChecks }: PreviewView, effect: Effect): boolean =>
  failedChecks?.some((check) => check.effect === effect) ?? false;

const AFTER_MERGE: Readonly<Record<ApplyView["state"], readonly [rank: number, text: string]>> = {
  failed: [0, "❌ Failed"],
  blocked: [1, "🚫 Blocked"],
  approval: [2, "✋ Waits for approval"],
  waiting: [3, "⏸️ Waits"],
  applying: [4, "⏳ Applying"],
  planning: [5, "⏳ Planning"],
  queued: [5, "⏳ Queued"],
  superseded: [5.5, "↪️ Superseded"],
  applied: [6, "✅ Applied"],
  unchanged: [7, "✅ Nothing left to apply"],
};
const WAITS = {
  stage: "for the stage before",
  upstream: "for an upstream",
  window: "for a window",
  pause: "for a pause to end",
  branch: "for a fix",
};

export function summarise(layer: PreviewView): LayerSummary {
  const summary = withChecks(layer);
  const { afterMerge, change, requirements, stage } = layer;
  if (change === "requested") return { ...summary, rank: 10 + summary.rank, onMerge: "Not affected" };
  if (afterMerge) {
    const hasFailed = afterMerge.state !== "applied" && "failure" in afterMerge && afterMerge.failure !== undefined;
    const [rank, text] = AFTER_MERGE[hasFailed ? "failed" : afterMerge.state];
    return { ...summary, rank: rank + summary.rank / 10, onMerge: text + detailOf(layer, afterMerge) };
  }
  const applies = summary.onMerge === ON_MERGE.auto || summary.onMerge === ON_MERGE.reviewed;
  const isToApply = applies || summary.onMerge === ON_MERGE.manual;
  if (layer.heldBy && isToApply) return { ...summary, onMerge: "Waits for an upstream" };
  const soak = stage?.soak === undefined ? "" : `${stage.soak} in `;
  const terms = [
    summary.onMerge,
    stage && isToApply && `after ${soak}the stage before`,
    applies && requirements.length > 0 && "if approved here",
  ];
  return { ...summary, onMerge: terms.filter(Boolean).join(", ") };
}

function detailOf(layer: PreviewView, afterMerge: ApplyView): string {
  if (afterMerge.state === "waiting") return ` ${WAITS[afterMerge.on]}`;
  if (afterMerge.state === "superseded") return afterMerge.failure ? ", then superseded" : "";
  if (afterMerge.state === "unchanged") return afterMerge.failure ? ", with nothing left to apply" : "";
  if (afterMerge.state !== "applied") return "";
  if (!afterMerge.counts) return afterMerge.isPartial ? " in part, with other changes" : " with other changes";
  const done = describeApplied(afterMerge.counts);
  return layer.state === "planned" && describeApplied(layer.counts) === done ? "" : `: ${done}`;
}

function withChecks(layer: PreviewView): LayerSummary {
  const summary = byState(layer);
  const isStopped = failsCheck(layer, "block");
  if (layer.state !== "planned" || !(isStopped || failsCheck(layer, "override"))) return summary;
  const held = isStopped ? "Is not applied" : "Waits for an override";
  return {
    rank: Math.min(summary.rank, 3),
    icon: isStopped ? "❌" : "✋",
    result: `${summary.result}; failed a check`,
    onMerge: layer.apply === "never" || summary.onMerge === NOTHING_TO_APPLY ? summary.onMerge : held,
  };
}

function byState(layer: PreviewView): LayerSummary {
  const byMode = ON_MERGE[layer.needsPerson && layer.apply !== "never" ? "manual" : layer.apply];
  // With no plan here there is nothing that a review could cover.
  const unreviewed = layer.apply === "reviewed" ? ON_MERGE.manual : byMode;
  switch (layer.state) {
    case "planned": {
      const result = describeCounts(layer.counts);
      const isHeld = layer.protectedResources.length > 0 && layer.apply !== "never";
      const onMerge = isHeld ? ON_MERGE.manual : byMode;
      if (layer.counts.delete + layer.counts.replace > 0) return { rank: isHeld ? 0 : 1, icon: "🔥", result, onMerge };
      if (Object.values(layer.counts).some((count) => count > 0) || layer.changedProvisioners.length > 0)
        return { rank: 5, icon: "📝", result, onMerge };
      if (layer.providers?.length)
        return { rank: 7.5, icon: "✅", result: "providers change, but no resource", onMerge: NOTHING_TO_APPLY };
      return { rank: 8, icon: "✅", result, onMerge: NOTHING_TO_APPLY };
    }
    case "removed":
      if (layer.movedTo) return { rank: 8, icon: "🚚", result: "moved", onMerge: "Goes on under its new name" };
      return { rank: layer.hasResources ? 2 : 8, icon: "🗑️", result: "removed", onMerge: "Nothing is destroyed" };
    case "failed":
      return { rank: 3, icon: "❌", result: "failed", onMerge: "Is planned again" };
    case "blocked":
      return { rank: 4, icon: "🚫", result: "blocked", onMerge: "Stays blocked" };
    case "deferred":
      return { rank: 6, icon: "⏸️", result: "deferred until an upstream is applied", onMerge: unreviewed };
    case "waiting":
      return { rank: 7, icon: "⏸️", result: "not planned", onMerge: unreviewed };
    default:
      return { rank: 7, icon: "⏳", result: layer.state, onMerge: byMode };
  }
}
