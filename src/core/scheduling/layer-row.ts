import { z } from "zod";
import { TABLE } from "../storage-layout.ts";
import { Layer } from "./layer.ts";
import type { WaitCode } from "./wait.ts";

type Projected = (typeof TABLE.statusIndex.attributes)[number];
const projected = Object.fromEntries(TABLE.statusIndex.attributes.map((name) => [name, true]));

/** As much of a layer as the status index holds. */
export const LayerRow = Layer.pick({ ...(projected as Record<Projected, true>), changedIn: true }).extend({
  id: z.string(),
});
export type LayerRow = z.infer<typeof LayerRow>;

/** What ends each wait: it passes or has nothing to pass, another layer or a time ends it, or a person must. */
const ENDED_BY = {
  planning: "nothing",
  applying: "nothing",
  "in-sync": "nothing",
  "plan-only": "nothing",
  "sync-in-progress": "others",
  "upstream-busy": "others",
  "upstream-reading": "others",
  "plan-window-closed": "others",
  deferred: "others",
  "value-awaited": "others",
  "branch-unreadable": "others",
  "upstream-unapplied": "others",
  "promotion-held": "others",
  paused: "others",
  "window-closed": "others",
  removed: "person",
  cancelled: "person",
  rejected: "person",
  broken: "person",
  "no-profile": "person",
  "no-state": "person",
  refused: "person",
  "upstream-unreadable": "person",
  "shared-state": "person",
  "state-in-doubt": "person",
  mocked: "person",
  "check-failed": "person",
  cycle: "person",
  "value-refused": "person",
  "contract-broken": "person",
  "plan-failed": "person",
  "apply-failed": "person",
  "destroy-failed": "person",
  drifted: "person",
  "needs-approval": "person",
  "needs-override": "person",
} as const satisfies Record<WaitCode, string>;

const endedBy = (code: string): string | undefined => ENDED_BY[code as WaitCode];

/** Snoozed drift needs nobody, and neither does a removed layer that left nothing behind. */
export function needsPerson({ reasonCode, snoozed, state }: Omit<LayerRow, "id">, now: number): boolean {
  if (reasonCode === "drifted") return (snoozed?.until ?? 0) <= now;
  if (reasonCode === "removed") return state?.hasResources === true || state?.mayHaveResources === true;
  return endedBy(reasonCode) === "person";
}

/** It has work to do, and something other than a slot or a person's decision keeps it from that. */
export const isHeldUp = ({ reasonCode }: Pick<LayerRow, "reasonCode">): boolean => endedBy(reasonCode) === "others";

/** An id alone does not tell a workspace from an `@` in a directory's name. The likelier path comes first. */
export function possiblePaths(id: string): [string, ...string[]] {
  const path = /^(.+)@[^@/]+$/s.exec(id)?.[1];
  return path === undefined ? [id] : [path, id];
}
