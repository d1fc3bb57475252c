import { digest } from "../digest.ts";
import { undoneOutsideChanges } from "./earlier-changes.ts";
import { type PlannedChange, type PlanSummary, trueAddress } from "./summary.ts";
import { lineage, type Values } from "./values.ts";

export interface UndoneDrift {
  readonly changes: readonly PlannedChange[];
  /** The plan does nothing else, but for what follows from these. */
  readonly isAll: boolean;
}

const keyOf = (change: PlannedChange): string => `${change.deposed} ${trueAddress(change)}`;

/**
 * The drift that a plan of new code or inputs undoes. Its own refresh finds most. What was written to the state too, as
 * by an apply from a laptop, shows only in `driftPlan`: an earlier plan of the applied code.
 */
export function undoneDrift(plan: PlanSummary, driftPlan: PlanSummary | undefined): UndoneDrift {
  const refreshed = new Set(undoneOutsideChanges(plan));
  const restored = new Set(plan.outsideChanges?.filter(({ isRestored }) => isRestored).map(trueAddress));
  const known = new Map(driftPlan?.changes.filter((one) => !follows(one)).map((one) => [keyOf(one), one]));
  const changes = plan.changes.filter((one) => refreshed.has(one.address) || repeats(one, known.get(keyOf(one))));

  const undoing = new Set(changes);
  const isOnlyDrift = (one: PlannedChange): boolean =>
    undoing.has(one) ? restored.has(trueAddress(one)) || digest(one) === digest(known.get(keyOf(one))) : follows(one);
  const knownOutputs = new Set(driftPlan?.outputChanges.map(digest));
  const isAll =
    changes.length > 0 &&
    plan.changes.every((one) => isOnlyDrift(one) && !one.importing && !one.previousAddress) &&
    plan.outputChanges.every((one) => follows(one) || knownOutputs.has(digest(one)));
  return { changes, isAll };
}

/** Whether the other plan changes any of the same resources. */
export function overlaps({ changes }: UndoneDrift, other: PlanSummary): boolean {
  const keys = new Set(other.changes.map(keyOf));
  return changes.some((one) => keys.has(keyOf(one)));
}

/** The paths that it changes to something that is known before the apply. */
function written({ changed = [], unknown }: Values): string[] {
  const unknowns = new Set(unknown);
  return changed.filter((path) => !lineage(path).some((at) => unknowns.has(at)));
}

/** It writes only values that are not known yet, as after another resource's change or with `timestamp()`. */
function follows({ action, values }: Pick<PlannedChange, "action" | "values">): boolean {
  return (action === "update" || action === "replace") && written(values).length === 0;
}

function repeats({ action, values }: PlannedChange, drift: PlannedChange | undefined): boolean {
  if (!drift) return false;
  if (!drift.values.changed) return action === drift.action;
  const putBack = new Set(written(drift.values));
  return written(values).some((path) => putBack.has(path) && values.known[path] === drift.values.known[path]);
}
