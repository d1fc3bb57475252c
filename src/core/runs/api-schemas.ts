import { z } from "zod";
import { Right } from "../access/authorise.ts";
import { FailedCheck } from "../checks/check.ts";
import { Action, Counts } from "../plans/plan.ts";

export const RunOutcome = z.enum(["planned", "applied", "unlocked", "read", "failed", "superseded", "abandoned"]);
export type RunOutcome = z.infer<typeof RunOutcome>;

export const ApiRunSummary = z.object({
  id: z.string(),
  repository: z.string(),
  layer: z.string(),
  pullRequest: z.int().optional(),
  phase: z.enum(["plan", "apply"]),
  /** `drift`: a plan of code that was already applied. */
  purpose: z.enum(["change", "drift", "pull-request", "unlock", "destroy", "outputs"]),
  commit: z.string(),
  createdAt: z.iso.datetime(),
  /** Like `outcome`, absent while it is under way. */
  endedAt: z.iso.datetime().optional(),
  outcome: RunOutcome.optional(),
  cancelledBy: z.string().optional(),
  /** Of its plan, or of the plan that it applies. */
  counts: Counts.optional(),
});
export type ApiRunSummary = z.infer<typeof ApiRunSummary>;

export const ApiRunsQuery = z.object({
  repository: z.string().max(100).optional(),
  layer: z.string().min(1).max(1000).optional(),
  pullRequest: z.coerce.number().int().min(1).optional(),
  phase: ApiRunSummary.shape.phase.optional(),
  outcome: RunOutcome.optional(),
  cursor: z
    .string()
    .regex(/^\d{13}-[0-9a-f]{12}$/, "expected the `next` of an earlier page")
    .optional(),
  limit: z.coerce.number().int().min(1).max(200).default(50),
});
export type ApiRunsQuery = z.infer<typeof ApiRunsQuery>;

/** Newest first. With filters, a page can be short or empty and still have a `next`. */
export const ApiRuns = z.object({ runs: z.array(ApiRunSummary), next: z.string().optional() });
export type ApiRuns = z.infer<typeof ApiRuns>;

export const ApiRunDetail = ApiRunSummary.extend({
  profile: z.string(),
  engineVersion: z.string().optional(),
  /** Why it failed. */
  message: z.string().optional(),
  stateAtRisk: z.string().optional(),
  /** The run whose plan this is or applies. `GET /runs/{id}/plan` answers for either. */
  planRun: z.string().optional(),
  /** How many tasks have claimed it. The log is that of the last. */
  attempts: z.int(),
  /** Its steps in order, as far as they are known: the wait for a slot, the task's start, init, and so on. */
  timings: z.array(z.object({ step: z.string(), seconds: z.number() })),
  findings: z.array(FailedCheck),
  /** It made the plan that now waits on its layer. */
  isPending: z.boolean(),
  /** What the caller may do to its layer. */
  may: z.array(Right),
  /** The host's pages. */
  commitUrl: z.string().optional(),
  pullRequestUrl: z.string().optional(),
});
export type ApiRunDetail = z.infer<typeof ApiRunDetail>;

export const ApiPlannedResource = z.object({
  address: z.string(),
  /** As in `module.a["x"]`, `module.b`; empty for the root module. */
  modules: z.array(z.string()),
  type: z.string(),
  action: Action,
  previousAddress: z.string().optional(),
  deposed: z.string().optional(),
  /** The engine's own masked lines about it, from its heading to its closing brace. Empty if none were found. */
  diff: z.string(),
  /** `diff` is only the start; the plan's text has all. */
  clipped: z.boolean().optional(),
});
export type ApiPlannedResource = z.infer<typeof ApiPlannedResource>;

/** One page of a plan's resources. All but `resources` is the same on each page. */
export const ApiPlan = z.object({
  run: z.string(),
  counts: Counts,
  resources: z.array(ApiPlannedResource),
  /** The engine's lines about outputs. */
  outputs: z.string(),
  /** Its lines that belong to none of the resources, such as data sources that are read during the apply. */
  other: z.string().optional(),
  /** `outputs`, `other` or `outside` is only the start. */
  clipped: z.boolean().optional(),
  /** What the refresh found to have changed outside the engine. */
  outside: z.array(z.object({ address: z.string(), isDeleted: z.boolean(), changed: z.array(z.string()) })),
  next: z.string().optional(),
});
export type ApiPlan = z.infer<typeof ApiPlan>;

/** A piece of the plan as the engine printed it, masked. */
export const ApiPlanText = z.object({ text: z.string(), next: z.string().optional() });
export type ApiPlanText = z.infer<typeof ApiPlanText>;
