import { z } from "zod";
import { Pace } from "../reports/pace.ts";

/** How often a merged pull request that only waits is looked at, in case word of a change was lost. */
const LOOK_AGAIN_MS = 3600 * 1000;

const Verdict = z.object({ state: z.enum(["pending", "success", "failure"]), description: z.string() });

/** What the host was last told of a pull request. */
export const Reported = z.object({
  sequence: z.int(),
  /** Nothing was still under way, or could change with no event to tell of it. */
  final: z.boolean(),
  /** It is closed, or merged with nothing left to apply, and its comment says so. */
  ended: z.boolean().optional(),
  commentId: z.string().optional(),
  /** Digests of the comment, and of the status by commit. One is absent while its write is in doubt. */
  comment: z.string().optional(),
  statuses: z.record(z.string(), z.string()).optional(),
  /** A `lossMark` for each plan whose deletions and replacements the comment named before the merge. */
  namedLosses: z.array(z.string()).optional(),
  /** The status that was last set. */
  verdict: Verdict.optional(),
  /** The first line of the comment, and the round that it is about. */
  outcome: Verdict.extend({ round: z.string() }).optional(),
  pace: Pace.optional(),
  /** The last reading of its layers, and one that was under way then. */
  look: z.object({ at: z.number(), layers: z.int(), witness: z.string().optional() }).optional(),
  /** The other pull requests that change the same layers. */
  overlaps: z.array(z.int()).optional(),
});
export type Reported = z.infer<typeof Reported>;

interface WithReport {
  readonly sequence: number;
  readonly reported?: Reported | undefined;
}

/** Reopening a pull request moves its sequence on. */
export function hasEnded({ sequence, reported }: WithReport): boolean {
  return reported?.ended === true && reported.sequence === sequence;
}

/** For one that is no longer open. */
export function needsAnotherLook({ reported }: WithReport, round: string, now: number): boolean {
  return !reported?.final || reported.pace?.round !== round || now - (reported.look?.at ?? 0) >= LOOK_AGAIN_MS;
}
