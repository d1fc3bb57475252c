import type { Repository } from "../config/deployment.ts";
import { settingsFor } from "../config/layer-settings.ts";
import type { Standing } from "../reports/pace.ts";
import type { ApplyView } from "../reports/pull-request-view.ts";
import { applyView, isApplyUnderWay, isOutcome } from "./apply-view.ts";
import type { Layer } from "./layer.ts";
import { isBeingPlanned } from "./preview-view.ts";
import type { Preview, PullRequest } from "./preview.ts";

export interface ReportItem {
  readonly preview: Preview;
  /** The layer as it is on the tracked branch. */
  readonly layer: Layer | undefined;
}

interface Found extends Standing {
  /** A layer that is under way, and likely to be so for longest. */
  readonly witness: string | undefined;
  /** No later report can differ. */
  readonly isOver: boolean;
}

export const roundOf = ({ state, head }: PullRequest): string => `${state} ${head}`;

/** How far a pull request's plans or applies have come, from table items alone. */
export function standingOf(repository: Repository, pullRequest: PullRequest, items: readonly ReportItem[]): Found {
  const { state, number } = pullRequest;
  const parts = (state === "closed" ? [] : items).flatMap((item) => {
    const { preview, layer } = item;
    if (state === "open") return planPart(preview);
    const view = applyView(item, settingsFor(repository, preview.definition), undefined);
    return view ? applyPart(preview, view, isApplyUnderWay(layer, number)) : [];
  });
  const busy = parts.filter(({ isBusy }) => isBusy).toSorted((a, b) => a.turn - b.turn);
  return {
    round: roundOf(pullRequest),
    isOpen: state === "open",
    layers: parts.length,
    isBusy: busy.length > 0,
    progress: parts.reduce((sum, { done }) => sum + done, 0) / Math.max(1, parts.length),
    hasFailure: parts.some(({ hasFailed }) => hasFailed),
    needsApproval: parts.some(({ needsApproval }) => needsApproval),
    witness: busy.at(-1)?.id,
    isOver: state !== "open" && parts.every(({ done }) => done === 1),
  };
}

interface Part {
  readonly id: string;
  readonly turn: number;
  readonly isBusy: boolean;
  readonly done: number;
  readonly hasFailed: boolean;
  readonly needsApproval: boolean;
}

function planPart(preview: Preview): Part {
  const { definition, turn, state, change, result } = preview;
  const isBusy = isBeingPlanned(preview);
  const failsCheck = state === "planned" && result?.plan?.failedChecks?.some(({ effect }) => effect === "block");
  const hasFailed = !isBusy && change !== "requested" && (state === "failed" || state === "blocked" || !!failsCheck);
  const done = isBusy || state === "waiting" ? 0 : 1;
  return { id: definition.id, turn, isBusy, done, hasFailed, needsApproval: false };
}

/** A layer that waits is half done, so that there are steps left to show once it is approved. */
function applyPart({ definition, turn }: Preview, view: ApplyView, isBusy: boolean): Part {
  const { state } = view;
  const done = isOutcome(view) ? 1 : state === "queued" || state === "planning" ? 0 : 0.5;
  const hasFailed = state === "failed" || state === "blocked";
  return { id: definition.id, turn, isBusy, done, hasFailed, needsApproval: state === "approval" };
}
