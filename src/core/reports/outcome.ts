import { LAST_RISKY_RANK, summarise } from "./layer-summary.ts";
import { plural } from "./plural.ts";
import type { ApplyView, CommitStatus, PreviewView, PullRequestView } from "./pull-request-view.ts";
import { verdict } from "./status.ts";

/** A pull request in one line, for its comment, the console and the CLI. It holds no user's text. */
export interface Outcome extends CommitStatus {
  readonly icon: string;
}

const ICONS = { success: "✅", pending: "⏳", failure: "❌" };

export function outcomeOf(view: PullRequestView): Outcome {
  if (view.state === "merged") return afterTheMerge(view.layers);
  if (view.state === "closed") return { state: "success", icon: "", description: "Closed: nothing was applied" };
  const status = verdict(view);
  const isRisky = view.layers
    .filter(({ change }) => change !== "requested")
    .some((layer) => summarise(layer).rank <= LAST_RISKY_RANK || layer.failedChecks || layer.heldBy);
  return { ...status, icon: status.state === "success" && isRisky ? "⚠️" : ICONS[status.state] };
}

/** It failed after the merge, and no later apply of the same code has made up for that. */
export function hasFailed({ afterMerge }: PreviewView): boolean {
  if (afterMerge?.state === "superseded" || afterMerge?.state === "unchanged") return afterMerge.failure !== undefined;
  return afterMerge?.state === "failed";
}

function afterTheMerge(layers: readonly PreviewView[]): Outcome {
  const failed = layers.filter(hasFailed);
  const others = layers.flatMap((layer) => (hasFailed(layer) ? [] : (layer.afterMerge ?? [])));
  const count = (...states: ApplyView["state"][]): number =>
    others.filter(({ state }) => states.includes(state)).length;
  const overtaken = failed.filter(({ afterMerge }) => afterMerge?.state === "superseded").length;
  const unchecked = others.filter((one) => one.state === "applied" && one.checkFailed).length;
  const [blocked, approval, waiting] = [count("blocked"), count("approval"), count("waiting")];
  const busy = count("queued", "planning", "applying");
  const tallies = [
    [failed.length - overtaken, "failed"],
    [overtaken, `failed and ${overtaken === 1 ? "was" : "were"} superseded`],
    [blocked, "blocked"],
    [approval, "waiting for approval"],
    [count("applied") - unchecked, "applied"],
    [unchecked, "applied with a failed check"],
    [count("superseded"), "superseded"],
    [waiting, "waiting"],
    [busy, "under way"],
  ] as const;
  const parts = tallies
    .filter(([number]) => number > 0)
    .map(([number, what], at) => `${at === 0 ? plural(number, "layer") : number} ${what}`);
  const description = `Merged: ${parts.join(", ") || "nothing to apply"}`;
  if (failed.length + blocked > 0) return { state: "failure", icon: "❌", description };
  if (unchecked > 0) return { state: "failure", icon: "⚠️", description };
  if (approval + busy + waiting > 0) return { state: "pending", icon: approval > 0 ? "✋" : "⏳", description };
  return { state: "success", icon: count("superseded") > 0 ? "↪️" : "✅", description };
}
