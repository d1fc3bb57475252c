import { z } from "zod";
import { Action, Counts } from "./plans/plan.ts";

export const EVENT_SOURCE = "tostada";

/** Names a layer on the tracked branch or, with `pullRequest`, its preview in that pull request. */
export const Target = z.object({ repository: z.string(), layer: z.string(), pullRequest: z.int().optional() });
export type Target = z.infer<typeof Target>;

export const NoticeKind = z.enum([
  "drifted",
  "recovered",
  "failed",
  "applied",
  "needs-approval",
  "blocked",
  "state-at-risk",
  "stale-lock",
  "removed",
]);
export type NoticeKind = z.infer<typeof NoticeKind>;

/** Something about a layer that people should hear. It may be published twice, then with the same `id`. */
export const Notice = z.object({
  id: z.string(),
  kind: NoticeKind,
  repository: z.string(),
  /** Empty when it is about the whole repository. */
  layer: z.string(),
  /** A sentence or a few, in plain text. It can quote an engine's error. */
  reason: z.string(),
  commit: z.string(),
  runId: z.string().optional(),
  counts: Counts.optional(),
  /** The plan is that of a removed layer's destruction. */
  destroys: z.boolean().optional(),
  /** The plan's first few changes; `counts` has the totals. */
  changes: z.array(z.object({ address: z.string(), action: Action })),
});
export type Notice = z.infer<typeof Notice>;

/** The comment and status of this pull request may be out of date. */
export const PullRequestChanged = z.object({ id: z.string(), repository: z.string(), number: z.int() });
export type PullRequestChanged = z.infer<typeof PullRequestChanged>;

/** There may be work to start. The index can lag, so the event names some of what has just become due. */
export const WorkChanged = z.object({ nominees: z.array(Target) });
export type WorkChanged = z.infer<typeof WorkChanged>;

/** A run is to end now: its task is stopped, and its end recorded. */
export const RunCancelled = z.object({ runId: z.string() });
export type RunCancelled = z.infer<typeof RunCancelled>;

/** A key of the store has a new version. The value is not in it. It may be published twice, then with the same `id`. */
export const ValueChanged = z.object({
  id: z.string(),
  key: z.string(),
  version: z.int(),
  by: z.string(),
  at: z.iso.datetime(),
  deleted: z.boolean(),
  sensitive: z.boolean(),
});
export type ValueChanged = z.infer<typeof ValueChanged>;

/** A digest, or a message that Slack did not take, is due. */
export const SlackDue = z.strictObject({ reminder: z.string() });
export type SlackDue = z.infer<typeof SlackDue>;

/** Each event's `detail` by its `detail-type`. */
export interface Events {
  "Layer Notice": Notice;
  "Pull Request Changed": PullRequestChanged;
  "Run Cancelled": RunCancelled;
  "Value Changed": ValueChanged;
  "Slack Due": SlackDue;
  "Work Changed": WorkChanged;
}
export type BusEvent = { [Type in keyof Events]: { type: Type; detail: Events[Type] } }[keyof Events];

/** "Look again" at a repository's tracked branch and list of pull requests, or at one pull request. */
export const Signal = z.object({
  repository: z.string(),
  pullRequest: z.int().optional(),
  /** Look for commands in comments instead: in that pull request, or in all that have had a comment. */
  comments: z.literal(true).optional(),
  /** Names the webhook behind it, for the logs alone. */
  correlationId: z.string().optional(),
  /** When a person asked for it, who may be waiting to hear that it is done. */
  requestedAt: z.number().optional(),
});
export type Signal = z.infer<typeof Signal>;
