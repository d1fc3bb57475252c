import type { Status } from "./layer.ts";

/** Each reason to wait, and the status that it shows as. */
const WAITS = {
  planning: "planning",
  applying: "applying",
  "sync-in-progress": "queued",
  "upstream-busy": "queued",
  "upstream-reading": "queued",
  "plan-window-closed": "queued",
  removed: "removed",
  cancelled: "blocked",
  rejected: "blocked",
  broken: "blocked",
  "no-profile": "blocked",
  "no-state": "blocked",
  refused: "blocked",
  "upstream-unreadable": "blocked",
  deferred: "blocked",
  "shared-state": "blocked",
  "state-in-doubt": "blocked",
  mocked: "blocked",
  "check-failed": "blocked",
  cycle: "blocked",
  "value-awaited": "blocked",
  "value-refused": "blocked",
  "contract-broken": "blocked",
  "plan-failed": "failed",
  "apply-failed": "failed",
  "destroy-failed": "failed",
  "in-sync": "in-sync",
  drifted: "drifted",
  "plan-only": "pending",
  "branch-unreadable": "pending",
  "upstream-unapplied": "pending",
  "promotion-held": "pending",
  "needs-approval": "pending",
  "needs-override": "pending",
  paused: "pending",
  "window-closed": "pending",
} as const satisfies Record<string, Status>;
export type WaitCode = keyof typeof WAITS;

export interface Wait {
  readonly kind: "wait";
  readonly code: WaitCode;
  readonly status: Status;
  readonly reason: string;
  /** When to look again, though nothing may have happened. */
  readonly until: number | undefined;
}
export function wait(code: WaitCode, reason: string, until?: number): Wait {
  return { kind: "wait", code, status: WAITS[code], reason, until };
}
