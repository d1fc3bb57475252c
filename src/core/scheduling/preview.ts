import { z } from "zod";
import { Change } from "../discovery/catalogue.ts";
import { Problem } from "../problem.ts";
import { MergeOutcome } from "../reports/merge-outcome.ts";
import { PlanFacts } from "../runs/run.ts";
import { Reported } from "./reported.ts";
import { Scheduled } from "./scheduled.ts";

export const PreviewState = z.enum([
  "queued",
  "planning",
  /** For a window to open, or for someone to ask. */
  "waiting",
  "planned",
  "failed",
  "deferred",
  "blocked",
  "removed",
  /** It reads an affected layer, but no output that it is given would change. */
  "unaffected",
  "dropped",
]);
export type PreviewState = z.infer<typeof PreviewState>;

/** One layer as a pull request would make it. */
export const Preview = Scheduled.extend({
  pullRequest: z.int(),
  /** `requested`: the pull request does not affect it, but someone asked for its plan. */
  change: z.enum([...Change.options, "requested"]),
  /** False once the pull request no longer affects the layer. */
  listed: z.boolean(),
  /** The layer's code hashes without and with the pull request; absent where the layer does not exist. */
  before: z.string().optional(),
  after: z.string().optional(),
  /** What it changes in the dependency lock file, in words. */
  providers: z.array(z.string()).optional(),
  /** Its place among the pull request's previews. */
  turn: z.int(),
  /** It is past the number of layers that a pull request has planned unasked. */
  onRequest: z.boolean(),
  /** Why else it is planned only on request. */
  unasked: z.enum(["draft", "bot"]).optional(),
  wasRequested: z.boolean().optional(),
  /** It comes from a fork, or its author lacks this right. It then runs only at a commit that someone has allowed. */
  heldBy: z.enum(["fork", "plan", "create"]).optional(),
  allowed: z.object({ by: z.string(), commit: z.string() }).optional(),
  /** The head that `after` was worked out for. */
  head: z.string(),
  /** The last finished plan of this head's code. It outlives a move of the base, as that is what reviewers saw. */
  result: z
    .object({
      runId: z.string(),
      fingerprint: z.string(),
      before: z.string().optional(),
      after: z.string().optional(),
      /** Upstreams whose outputs were not all known when it was planned. */
      guessed: z.array(z.string()),
      /** Those values, in words. */
      unknown: z.array(z.string()).optional(),
      plan: PlanFacts.optional(),
      failure: z
        .object({
          message: z.string(),
          state: z.enum(["failed", "deferred", "blocked"]),
          hasFindings: z.boolean().optional(),
        })
        .optional(),
    })
    .optional(),
  /** Kept once it is merged and that is known, since the layer remembers only its last few applies. */
  outcome: MergeOutcome.optional(),
  state: PreviewState,
  reason: z.string(),
  expiresAt: z.number().optional(),
});
export type Preview = z.infer<typeof Preview>;

/** Why none of a pull request's layers is planned. */
export const Unplanned = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("conflict"), paths: z.array(z.string()) }),
  z.object({ kind: z.literal("fork") }),
  z.object({ kind: z.literal("error"), message: z.string() }),
]);
export type Unplanned = z.infer<typeof Unplanned>;

export const PullRequest = z.object({
  repository: z.string(),
  number: z.int(),
  title: z.string().optional(),
  author: z.string().optional(),
  state: z.enum(["open", "merged", "closed"]),
  head: z.string(),
  base: z.string(),
  /** Equal to the branch's `stamp` while the previews are made from its present commit and the present deployment. */
  stamp: z.string(),
  /** A hash of what else its last sync went by. */
  terms: z.string(),
  /** Globs of layers to plan though it does not affect them. */
  alsoPlan: z.array(z.string()).optional(),
  /** The commits that a merge queue tests for it. They get its status too. */
  mergeGroups: z.array(z.string()).optional(),
  /** Consumers in other repositories come and go, so such a one is read again at each poll. */
  changesContracts: z.boolean().optional(),
  /** A hash of what its last sync made of it. */
  outcome: z.string(),
  sequence: z.int(),
  snapshot: z.string().optional(),
  refusal: Unplanned.optional(),
  problems: z.array(Problem),
  reported: Reported.optional(),
  expiresAt: z.number().optional(),
});
export type PullRequest = z.infer<typeof PullRequest>;

export function isHeld({ heldBy, allowed }: Preview, head: string): boolean {
  return heldBy !== undefined && allowed?.commit !== head;
}
