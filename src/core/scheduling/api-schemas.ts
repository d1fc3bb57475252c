import { z } from "zod";
import { Right } from "../access/authorise.ts";
import { ApiLayer, fitsKey } from "../api-schemas.ts";
import { ApiContract } from "../contracts/api-schemas.ts";
import { Counts } from "../plans/plan.ts";
import { Problem } from "../problem.ts";
import { Hold, Status } from "./layer.ts";
import { PreviewState } from "./preview.ts";

export const ApiLayerQuery = z.object({
  repository: z.string().optional(),
  status: z
    .preprocess((given) => [given].flat().flatMap((one) => String(one).split(",")), z.array(Status))
    .optional()
    .describe("Any of these; repeat it, or separate them with commas"),
  match: z.string().min(1).max(900).optional().describe("A glob of paths, as in `prod/**`"),
  environment: z.string().max(900).optional().describe("As `/statuses` gives it"),
  search: z.string().max(900).optional().describe("Words that are all in the id or the name, in any case"),
  limit: z.coerce.number().int().min(1).max(500).optional().describe("At most this many on a page"),
  cursor: z.string().refine(fitsKey, "expected the last page's `next`").optional(),
});
export type ApiLayerQuery = z.infer<typeof ApiLayerQuery>;

/** As little of a layer as a list shows, so that thousands come quickly. It may lag by a second. */
export const ApiStatus = z.object({
  repository: z.string(),
  id: z.string(),
  environment: z.string().describe("A heading guessed from its id; empty if there is none"),
  status: Status,
  reasonCode: z.string(),
  reason: z.string().describe("Its start, if it is long"),
  needsPerson: z.boolean().describe("It will not move until someone acts"),
  runId: z.string().optional().describe("The run that is under way, or else the last one"),
  lastRunAt: z.iso.datetime().optional(),
});
export type ApiStatus = z.infer<typeof ApiStatus>;

export const ApiStatuses = z.object({ layers: z.array(ApiStatus), next: z.string().optional() });
export type ApiStatuses = z.infer<typeof ApiStatuses>;

const Neighbour = z.object({ repository: z.string(), id: z.string(), status: Status });

export const ApiLayerDetail = ApiLayer.extend({
  name: z.string().optional(),
  environment: z.string(),
  needsPerson: z.boolean(),
  may: z.array(Right).describe("What the caller may do to it"),
  isRunning: z.boolean().describe("Whether `runId` is under way"),
  isApprovable: z.boolean().describe("An approval of `plan` would be taken now"),
  needsCreator: z.boolean().optional().describe("An approval also takes the right `create`"),
  approvedBy: z.string().optional().describe("Who has approved `plan`"),
  planCommit: z.string().optional().describe("The commit that `plan` was made from"),
  isPlanOutdated: z.boolean().optional().describe("The layer's code has changed since `plan`, or a later plan failed"),
  failedRunId: z.string().optional().describe("The apply whose failure, or failed check, `reason` is about"),
  syncError: z.string().optional().describe("Set while its repository cannot be read, so that newer commits go unseen"),
  seen: z.string().optional().describe("Send it with an action, which is then refused if the layer has changed"),
  overrules: z
    .string()
    .optional()
    .describe("The rejection, cancel or snooze that an approval of `plan` would overrule"),
  holds: z.array(Hold).describe("What keeps `plan` from being applied even if it is approved, and can be overridden"),
  losses: z
    .object({ addresses: z.array(z.string()), total: z.int() })
    .optional()
    .describe("What `plan` would delete or replace: the first 100, and how many in all"),
  upstreams: z.array(Neighbour).describe("Those that the caller may view"),
  downstreams: z.array(Neighbour),
  hiddenNeighbours: z.int(),
  hasMoreDownstreams: z
    .boolean()
    .optional()
    .describe("Only the first 500 are listed or counted; the graph has them all"),
  contract: ApiContract.optional(),
  drift: z.object({
    lines: z.array(z.string()).describe("What differs, in words; empty when nothing does"),
    since: z.iso.datetime().optional(),
    checkedAt: z.iso.datetime().optional(),
    snoozed: z.object({ by: z.string(), until: z.iso.datetime() }).optional(),
  }),
  lock: z.object({ id: z.string(), description: z.string() }).optional().describe("The engine's lock on its state"),
  removed: z
    .object({ at: z.iso.datetime(), canBeDestroyed: z.boolean(), destroyBy: z.string().optional() })
    .optional()
    .describe("Set once its directory is gone. `destroyBy` has asked for its destruction to be planned"),
  stateAddress: z.string().optional(),
  settings: z
    .array(z.object({ name: z.string(), value: z.string(), from: z.string() }))
    .describe('`from` is in words, as in `deployment.yaml, rule "prod/**"` or `default`. No secret is among them'),
  codeUrl: z.string().optional(),
  commitUrl: z.string().optional(),
});
export type ApiLayerDetail = z.infer<typeof ApiLayerDetail>;

export const ApiQueueItem = z.object({
  repository: z.string(),
  layer: z.string(),
  pullRequest: z.int().optional(),
  state: z
    .enum(["running", "ready", "held"])
    .describe("`ready` lacks only a slot; `held` waits for something else, such as an upstream or a window"),
  phase: z.enum(["plan", "apply"]).optional(),
  runId: z.string().optional(),
  reason: z.string(),
  since: z.iso.datetime().optional(),
});
export type ApiQueueItem = z.infer<typeof ApiQueueItem>;

/** What runs, then what is ready in the order of its turn, then what is held. */
export const ApiQueue = z.object({
  items: z.array(ApiQueueItem),
  pools: z
    .array(z.object({ name: z.string(), used: z.int(), limit: z.int() }))
    .describe("Each limit on runs at once, in words"),
  next: z.string().optional(),
});
export type ApiQueue = z.infer<typeof ApiQueue>;

export const ApiGraph = z.object({
  layers: z.array(
    z.object({
      id: z.string(),
      status: Status,
      dependsOn: z.array(z.string()),
      promotedFrom: z.string().optional().describe("The same stack in the stage before, which it waits for"),
    }),
  ),
  next: z.string().optional(),
});
export type ApiGraph = z.infer<typeof ApiGraph>;

const Verdict = z.object({ state: z.enum(["pending", "success", "failure"]), description: z.string() });

export const ApiPreviewOutcome = z.object({
  state: z.enum(["pending", "success", "failure", "neutral"]),
  plan: z.string().describe("Its plan in a few words"),
  apply: z.string().optional().describe("What a merge will do to it or, after the merge, what has become of it"),
  afterMerge: z
    .enum([
      "queued",
      "planning",
      "waiting",
      "approval",
      "applying",
      "applied",
      "unchanged",
      "superseded",
      "failed",
      "blocked",
    ])
    .optional(),
  applyRunId: z.string().optional().describe("The apply that succeeded, or else the one that failed"),
  notes: z.array(z.string()).describe("Errors, warnings and the way on"),
});
export type ApiPreviewOutcome = z.infer<typeof ApiPreviewOutcome>;

export const ApiPullRequest = z.object({
  repository: z.string(),
  number: z.int(),
  title: z.string().optional(),
  author: z.string().optional(),
  url: z.string().optional(),
  state: z.enum(["open", "merged", "closed"]),
  head: z.string(),
  verdict: Verdict.optional().describe("The commit status that Tostada gives it, which is about its plans alone"),
  outcome: Verdict.optional().describe("The first line of its comment, counting the layers that the caller may view"),
});
export type ApiPullRequest = z.infer<typeof ApiPullRequest>;

export const ApiPullRequests = z.object({ pullRequests: z.array(ApiPullRequest), next: z.string().optional() });
export type ApiPullRequests = z.infer<typeof ApiPullRequests>;

export const ApiPullRequestDetail = ApiPullRequest.extend({
  unplanned: z.string().optional().describe("Why none of its layers is planned, such as a conflict"),
  problems: z.array(Problem),
  layers: z.array(
    z.object({
      id: z.string(),
      change: z.string(),
      state: PreviewState,
      isBusy: z.boolean().optional().describe("As for a layer"),
      may: z.array(Right).optional().describe("What the caller may do to it"),
      reason: z.string(),
      runId: z.string().optional(),
      counts: Counts.optional(),
      outcome: ApiPreviewOutcome.optional().describe("What the comment says of it. `state` is about its plan alone"),
      waiting: ApiLayer.shape.plan.describe("Once it is merged, the plan that waits on the layer to apply it"),
    }),
  ),
  next: z.string().optional().describe("For more `layers`"),
});
export type ApiPullRequestDetail = z.infer<typeof ApiPullRequestDetail>;
