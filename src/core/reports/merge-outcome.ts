import { z } from "zod";
import { Counts } from "../plans/plan.ts";

/** What changed a layer after a pull request did. With no pull request, that was pushed to the branch. */
export const Successors = z.object({
  pullRequests: z.array(z.int()),
  commit: z.string(),
  wasRemoved: z.boolean().optional(),
});
export type Successors = z.infer<typeof Successors>;

/** The first apply of the pull request, if that failed. */
const failure = z.object({ runId: z.string(), message: z.string() }).optional();

/** The last word on a merged pull request's change to one layer. Nothing that happens to the layer later alters it. */
export const MergeOutcome = z.discriminatedUnion("state", [
  z.object({ state: z.literal("unchanged"), failure }),
  z.object({
    state: z.literal("applied"),
    runId: z.string(),
    /** Absent when the apply was of other changes too. */
    counts: Counts.optional(),
    /** The other pull requests in that apply. */
    alongWith: z.array(z.int()).optional(),
    /** That apply left out some of what the pull request's plan showed. */
    isPartial: z.boolean().optional(),
    checkFailed: z.boolean().optional(),
    undoneDrift: z.array(z.string()).optional(),
    failure,
  }),
  z.object({ state: z.literal("superseded"), by: Successors, failure }),
]);
export type MergeOutcome = z.infer<typeof MergeOutcome>;
