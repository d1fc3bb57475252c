import type { ApiLayer } from "../api-schemas.ts";
import type { Repository } from "../config/deployment.ts";
import { settingsFor } from "../config/layer-settings.ts";
import type { Layer } from "./layer.ts";
import { waitingPlan } from "./removal.ts";
import { isBusy, ownRun } from "./scheduled.ts";

export const isoTime = (at: number | undefined): string | undefined =>
  at === undefined ? undefined : new Date(at).toISOString();

/** `visible` holds the ids of those upstreams that the caller may know of. */
export function apiLayer(repository: Repository, layer: Layer, visible: ReadonlySet<string>, now: number): ApiLayer {
  const { definition, status, reasonCode, reason, commit } = layer;
  const { id, path, engine, dependsOn } = definition;
  return {
    repository: repository.name,
    id,
    path,
    engine,
    engineVersion: layer.plan?.engineVersion,
    dependsOn: dependsOn.filter((upstream) => visible.has(upstream)),
    apply: settingsFor(repository, definition).apply,
    status,
    reasonCode,
    reason,
    commit,
    nextAt: layer.lane === "decide" ? isoTime(layer.dueAt) : undefined,
    runId: (ownRun(layer) ?? layer.lastRun)?.id,
    isBusy: isBusy(layer, now),
    plan: apiWaitingPlan(layer),
  };
}

export function apiWaitingPlan(layer: Layer): ApiLayer["plan"] {
  // After a failed apply even a plan with no changes waits for an approval.
  const endsFailure = layer.reasonCode === "apply-failed" && !layer.planFailure && !layer.removed;
  const plan = endsFailure ? layer.plan : waitingPlan(layer);
  if (!plan) return undefined;
  const { runId: id, madeAt, engineVersion, counts, changes } = plan;
  return { id, madeAt: new Date(madeAt).toISOString(), engineVersion, counts, changes };
}
