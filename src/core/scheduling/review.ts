import { newEngineOf } from "../engines/state-engine.ts";
import { digest } from "../digest.ts";
import type { Layer, LayerPlan, Review } from "./layer.ts";
import { isHeld, type Preview } from "./preview.ts";

/** What a merged pull request vouches for in one layer, or undefined if its final head did not touch the layer. */
export function reviewFrom(preview: Preview, finalHead: string): Omit<Review, "sequence"> | undefined {
  const { pullRequest, result, state } = preview;
  const isFinal = preview.head === finalHead;
  if (preview.after === undefined || preview.change === "requested" || (!preview.listed && !isFinal)) return undefined;
  const { before, after } = result ?? preview;
  const mayNotCreate = (before === undefined && isHeld(preview, finalHead)) || undefined;
  if (!isFinal || !result)
    return {
      pullRequest,
      before,
      after,
      mayNotCreate,
      planned: isFinal && (state === "unaffected" || before === after),
    };

  const { plan, failure, runId, guessed } = result;
  return {
    pullRequest,
    before,
    after,
    mayNotCreate,
    planned: plan !== undefined || failure?.state === "deferred",
    plan: plan && {
      runId,
      provisional: guessed.length > 0 || plan.mocked.length > 0,
      modules: Object.entries(plan.modules).map(([source, resolved]) => moduleMark(source, resolved)),
      newEngine: newEngineOf(plan),
    },
  };
}

/** Short, because a layer's item can hold many reviews. */
const moduleMark = (source: string, resolved: string | undefined): string => digest([source, resolved]).slice(0, 24);

/** The plan's moved modules that no review saw where they are now, as one that raises a version does. */
export function unreviewedModules({ movedModules, modules }: LayerPlan, reviews: readonly Review[]): string[] {
  const seen = new Set(reviews.flatMap(({ plan }) => plan?.modules ?? []));
  return movedModules.filter((source) => !seen.has(moduleMark(source, modules[source])));
}

/** The pull requests that changed the layer's code, and whose later plans nobody has approved. */
export function unapprovedPullRequests(reviews: readonly Review[]): number[] {
  return reviews.flatMap(({ pullRequest, before, after, approvedBy }) =>
    before !== after && !approvedBy ? [pullRequest] : [],
  );
}

export function withoutApprovals(reviews: readonly Review[]): Review[] {
  return reviews.map((review) => ({ ...review, approvedBy: undefined }));
}

/** Takes back every approval. A state at risk that one had lifted holds the layer again, unless its apply has begun. */
export function withApprovalsWithdrawn(layer: Layer): Layer {
  const { approval, stateAtRisk, activeRun, reviews } = layer;
  const reopens = approval?.endsRisk && activeRun?.phase !== "apply" && stateAtRisk;
  return {
    ...layer,
    approval: undefined,
    reviews: withoutApprovals(reviews),
    ...(reopens && { stateAtRisk: { ...stateAtRisk, ended: undefined } }),
  };
}
