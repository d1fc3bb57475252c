import { z } from "zod";
import { AuditRecord } from "./access/audit.ts";
import { ApplyMode } from "./config/deployment.ts";
import { Duration } from "./config/duration.ts";
import { Engine } from "./discovery/catalogue.ts";
import { Action, Counts } from "./plans/plan.ts";
import { Problem } from "./problem.ts";
import { RunOutcome } from "./runs/api-schemas.ts";
import { Hold, Status } from "./scheduling/layer.ts";
import { Pause } from "./scheduling/pause.ts";

/** What `/api/v1` answers. Fields may be added; none may be removed or change its meaning. */
export const ApiLayer = z.object({
  repository: z.string(),
  id: z.string(),
  path: z.string(),
  engine: Engine,
  engineVersion: z.string().optional().describe("What made its last plan, as in `OpenTofu 1.11.5`"),
  dependsOn: z.array(z.string()),
  apply: ApplyMode,
  status: Status,
  reasonCode: z.string(),
  reason: z.string(),
  commit: z.string(),
  nextAt: z.iso
    .datetime()
    .optional()
    .describe("When it is next looked at by itself: the opening of a window, the end of a snooze, or its drift check"),
  runId: z.string().optional().describe("The run that is under way, or else the last one"),
  isBusy: z
    .boolean()
    .optional()
    .describe("A run is under way or in line, or a change has yet to be looked at, so `status` is not the last word"),
  /** The plan that waits to be applied. */
  plan: z
    .object({
      id: z.string(),
      madeAt: z.iso.datetime(),
      engineVersion: z.string(),
      counts: Counts,
      changes: z.array(z.object({ address: z.string(), action: Action })),
    })
    .optional(),
});
export type ApiLayer = z.infer<typeof ApiLayer>;

export const ApiLayers = z.object({ layers: z.array(ApiLayer), next: z.string().optional() });
export type ApiLayers = z.infer<typeof ApiLayers>;

export const ApiRepositories = z.object({
  repositories: z.array(
    z.object({
      name: z.string(),
      commit: z.string().optional(),
      problems: z.array(Problem),
      error: z.string().optional(),
      answered: z.iso.datetime().optional().describe("Each sync that was asked for up to this `requestedAt` has ended"),
    }),
  ),
});
export type ApiRepositories = z.infer<typeof ApiRepositories>;

export const ApiSyncQueued = z.object({ requestedAt: z.iso.datetime().optional() });

/** DynamoDB's keys hold 1,024 bytes. */
export const fitsKey = (text: string): boolean => new TextEncoder().encode(text).length <= 1000;

export const LayerId = z.string().min(1).refine(fitsKey, "expected up to 1,000 bytes").describe("A layer's id");

const Glob = z.string().min(1).max(900);
const Reason = z.string().trim().min(1).max(500);
const PullRequestNumber = z.int().positive();

export const Seen = z
  .string()
  .max(200)
  .optional()
  .describe("The layer's `seen`, as it was read. The request is refused if what it would overrule has changed since");

const chosen = {
  match: Glob.optional().describe("A glob of paths, as in `prod/**`"),
  layers: z
    .array(LayerId)
    .min(1)
    .max(1000)
    .optional()
    .describe("Exact ids, in place of `match`. Unknown ones are passed over"),
};
const choosesOneWay = z.refine<{ match?: string; layers?: string[] }>(
  ({ match, layers }) => (match === undefined) !== (layers === undefined),
  "give either `match` or `layers`",
);
const selection = {
  ...chosen,
  pullRequest: PullRequestNumber.optional().describe("Acts on this pull request's plans"),
};

export const ApiSelection = z
  .strictObject({
    ...selection,
    run: z.string().min(1).max(100).optional().describe("Stops this run or nothing"),
    applies: z
      .array(z.string().max(100))
      .max(10_000)
      .optional()
      .describe("The ids of the running applies that were seen. Any other is not interrupted, and the answer is 409"),
  })
  .check(choosesOneWay);
export type ApiSelection = z.infer<typeof ApiSelection>;
export const ApiPlanRequest = z
  .strictObject({
    ...selection,
    seen: Seen,
    overrideReason: Reason.optional().describe("Lets the plans start though a window is closed to them"),
    /** The pull request's head in full. It may then run though it is a fork's, or its author lacks a right. */
    commit: z
      .string()
      .regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/, "expected a commit's full id")
      .optional(),
    unaffected: z.boolean().optional().describe("Also plans the matching layers that the pull request does not affect"),
  })
  .refine(
    ({ pullRequest, commit, unaffected }) => pullRequest !== undefined || (commit === undefined && !unaffected),
    "`commit` and `unaffected` need a `pullRequest`",
  )
  .refine(({ unaffected, layers }) => !(unaffected && layers), "`unaffected` needs `match`")
  .check(choosesOneWay);
export type ApiPlanRequest = z.infer<typeof ApiPlanRequest>;
/** Without `duration` it ends the snooze. */
export const ApiSnoozeRequest = z
  .strictObject({ ...chosen, duration: Duration.optional(), seen: Seen })
  .check(choosesOneWay);
export type ApiSnoozeRequest = z.infer<typeof ApiSnoozeRequest>;
export const ApiUnlockRequest = z.strictObject({ layer: Glob, lock: z.string().regex(/^\w[\w./:@-]{0,199}$/) });
export const ApiSelected = z.object({ layers: z.array(z.string()) });

const scope = { repository: z.string().max(100).optional(), match: Glob.optional() };
const isWithinOne = ({ repository, match }: { repository?: string; match?: string }): boolean =>
  match === undefined || repository !== undefined;
export const ApiPauseRequest = z
  .strictObject({ ...scope, reason: Reason })
  .refine(isWithinOne, "`match` needs a `repository`");
export const ApiResumeRequest = z.strictObject({
  ...scope,
  id: z.string().max(100).optional().describe("Ends this pause or none. Without it, only your own is ended"),
});
export const ApiPauses = z.object({ pauses: z.array(Pause) });

export const ApiApprovalRequest = z.union([
  z.strictObject({
    layer: Glob,
    plan: z.string().max(100).optional(),
    seen: Seen,
    override: z.strictObject({ holds: z.array(Hold).min(1), reason: Reason }).optional(),
  }),
  z.strictObject({
    pullRequest: PullRequestNumber,
    plans: z
      .array(z.string().max(100))
      .max(10_000)
      .optional()
      .describe("The ids of the waiting plans that were looked at. A layer on which another one waits is skipped"),
    layers: z.array(Glob).min(1).max(1000).optional().describe("The ids of those of its layers that are meant"),
  }),
]);
export type ApiApprovalRequest = z.infer<typeof ApiApprovalRequest>;

export const ApiRejectionRequest = z.strictObject({
  layer: Glob,
  plan: z.string().max(100).optional(),
  reason: Reason.optional(),
});
export type ApiRejectionRequest = z.infer<typeof ApiRejectionRequest>;

export const ApiApprovals = z.object({
  approvals: z.array(
    z.object({
      layer: z.string(),
      outcome: z
        .enum(["approved", "later", "skipped"])
        .describe("`later`: it has no plan yet, and its next one is approved if it only creates"),
      plan: z.string().optional(),
      detail: z.string(),
    }),
  ),
});
export type ApiApproval = z.infer<typeof ApiApprovals>["approvals"][number];

export const ApiRun = z.object({
  id: z.string(),
  repository: z.string(),
  layer: z.string(),
  pullRequest: z.int().optional(),
  phase: z.enum(["plan", "apply"]),
  commit: z.string(),
  engineVersion: z.string().optional().describe("Known once a plan has ended well. An apply has that of its plan"),
  outcome: RunOutcome.optional(),
});

export const ApiLog = z.object({
  run: ApiRun,
  text: z.string(),
  next: z.int().describe("Pass as `from` for what follows"),
  attempt: z
    .int()
    .optional()
    .describe("Each task that claims the run starts the log anew. When this changes, read again from 0"),
  done: z.boolean().optional().describe("The run has ended, and nothing follows `text`"),
});
export type ApiLog = z.infer<typeof ApiLog>;

export const ApiRunId = z.object({ run: z.string() });

export const ApiAuditQuery = z.object({
  from: z.iso.datetime().optional().describe("The earliest time; by default a year ago"),
  order: z.enum(["oldest", "newest"]).optional().describe("Which come first; by default the oldest"),
  actor: z.string().max(500).optional(),
  repository: z.string().max(100).optional(),
  allowed: z
    .enum(["true", "false"])
    .transform((text) => text === "true")
    .optional(),
  limit: z.coerce.number().int().min(1).max(1000).optional().describe("At most this many on a page"),
  cursor: z
    .string()
    .regex(/^\d{4}-\d\d/)
    .max(100)
    .optional(),
});
export type ApiAuditQuery = z.infer<typeof ApiAuditQuery>;

export const ApiAudit = z.object({ records: z.array(AuditRecord), next: z.string().optional() });
export type ApiAudit = z.infer<typeof ApiAudit>;

export const ApiError = z.object({ message: z.string() });
