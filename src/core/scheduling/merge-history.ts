import { z } from "zod";
import { clip } from "../reports/clip.ts";
import type { Run } from "../runs/run.ts";
import type { Layer } from "./layer.ts";

const MOST_KEPT = 10;
const MAX_MESSAGE = 2000;

/** A time when merged pull requests were due in a layer and were not applied. */
export const Unapplied = z.object({
  /** In the order of their merges. */
  pullRequests: z.array(z.int()),
  /** The layer's code then, and the commit that last changed it. */
  codeHash: z.string(),
  commit: z.string(),
  /** Their apply failed. Without this, the layer was removed or had nothing left to apply. */
  failure: z.object({ runId: z.string(), message: z.string() }).optional(),
  wasRemoved: z.boolean().optional(),
});
export type Unapplied = z.infer<typeof Unapplied>;

const withNewest = ({ unapplied = [] }: Layer, entry: Unapplied): Unapplied[] =>
  [entry, ...unapplied].slice(0, MOST_KEPT);

/** The first apply of this pull request that failed. */
export function failedApplyOf(layer: Layer | undefined, number: number): Unapplied | undefined {
  return layer?.unapplied?.findLast(({ failure, pullRequests }) => failure && pullRequests.includes(number));
}

export function unappliedAfterFailure(layer: Layer, run: Run, message: string): Layer["unapplied"] {
  const pullRequests = layer.reviews.filter(({ sequence }) => sequence <= run.sequence).map((one) => one.pullRequest);
  if (pullRequests.every((number) => failedApplyOf(layer, number))) return layer.unapplied;
  const failure = { runId: run.id, message: clip(message, MAX_MESSAGE) };
  return withNewest(layer, { pullRequests, codeHash: run.codeHash, commit: run.commit, failure });
}

/** For a layer that lets go of its reviews with no apply. */
export function unappliedAtRest(layer: Layer): Layer["unapplied"] {
  const { reviews, codeHash, commit, removed } = layer;
  const hasNews = reviews.some(
    ({ pullRequest, before, after }) => before !== after || failedApplyOf(layer, pullRequest),
  );
  if (!hasNews) return layer.unapplied;
  const pullRequests = reviews.map(({ pullRequest }) => pullRequest);
  return withNewest(layer, { pullRequests, codeHash, commit, wasRemoved: removed && true });
}
