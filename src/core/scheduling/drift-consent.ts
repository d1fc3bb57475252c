import type { LayerSettings } from "../config/layer-settings.ts";
import { driftedIn } from "../plans/drift-causes.ts";
import type { PlanSummary } from "../plans/summary.ts";
import { overlaps, undoneDrift } from "../plans/undone-drift.ts";
import { clip } from "../reports/clip.ts";
import { listOf } from "../reports/list-of.ts";
import { type Assessment, isDrift, type Layer } from "./layer.ts";

const MOST_NAMED = 5;

/** Keeps `driftPlan` until a plan finds nothing to change, or one is applied. */
export function withDriftPlan<T extends Layer>(layer: T): T {
  const { plan, driftPlan, lastApply } = layer;
  if (plan?.needsApply && isDrift(layer, plan))
    return driftPlan?.runId === plan.runId ? layer : { ...layer, driftPlan: { runId: plan.runId, after: lastApply } };
  const isOver = driftPlan && (driftPlan.after !== lastApply || plan?.needsApply === false);
  return isOver ? { ...layer, driftPlan: undefined } : layer;
}

export interface DriftEvidence {
  readonly summary: PlanSummary;
  /** The summaries of the layer's `driftPlan` and of the plan that was rejected, if they are still stored. */
  readonly drifted: PlanSummary | undefined;
  readonly rejected: PlanSummary | undefined;
  /** It adds or edits provisioners or apply hooks, which is a change of its own. */
  readonly changesCommands: boolean;
  /** A snooze that was in force at this time, or began later, counts. So the end of one applies nothing. */
  readonly since: number;
}

/** For a plan of new code or inputs. Undefined when it undoes no drift. */
export function assessUndoneDrift(
  { snoozed, rejection }: Layer,
  { fixDrift, ignoreDrift }: LayerSettings,
  { summary, drifted, rejected, changesCommands, since }: DriftEvidence,
): Assessment["undoneDrift"] {
  const undone = undoneDrift(summary, drifted);
  if (undone.changes.length === 0) return undefined;
  const all = undone.changes.map(({ address }) => clip(address, 200));
  const addresses =
    all.length > MOST_NAMED + 1 ? [...all.slice(0, MOST_NAMED), `${all.length - MOST_NAMED} more`] : all;

  function cause(): string | undefined {
    if (snoozed && snoozed.until > since) return `it undoes drift that ${snoozed.by} snoozed`;
    if (rejection && (!rejected || overlaps(undone, rejected)))
      return `it undoes drift, as did the plan that ${rejection.by} rejected`;
    if (!undone.isAll || changesCommands || fixDrift) return undefined;
    const isIgnored = ignoreDrift.length > 0 && driftedIn(summary, ignoreDrift).every((one) => one.isIgnored());
    return isIgnored ? undefined : "it does nothing but undo changes that were made outside the code";
  }
  const why = cause();
  return { addresses, since, objection: why && `${why}: ${listOf(all)}` };
}
