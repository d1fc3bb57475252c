import { type Actor, rightsOn } from "../../core/access/authorise.ts";
import type { Repository } from "../../core/config/deployment.ts";
import { explainSettings } from "../../core/config/explain-settings.ts";
import { settingsFor } from "../../core/config/layer-settings.ts";
import { STORE } from "../../core/contracts/contract.ts";
import { environmentOf } from "../../core/reports/environment.ts";
import { codeUrl, commitUrl } from "../../core/reports/host-urls.ts";
import { apiLayer, isoTime } from "../../core/scheduling/api-layer.ts";
import type { ApiLayerDetail } from "../../core/scheduling/api-schemas.ts";
import { whyNotApprovable, whyStoppedByChecks } from "../../core/scheduling/approval.ts";
import { whyDestructionNotApprovable } from "../../core/scheduling/destruction-approval.ts";
import { whyIndestructible } from "../../core/scheduling/destruction-obstacles.ts";
import { describeLock } from "../../core/scheduling/engine-lock.ts";
import { holdsOn } from "../../core/scheduling/holds.ts";
import { isSameLayer, refOf, upstreamsOf } from "../../core/scheduling/layer-name.ts";
import { needsPerson } from "../../core/scheduling/layer-row.ts";
import { driftedSince, Hold, type Layer, needsCreator } from "../../core/scheduling/layer.ts";
import { mayHaveResources, presentPlan } from "../../core/scheduling/removal.ts";
import { overruled, seenOf } from "../../core/scheduling/seen.ts";
import { surroundings } from "../../core/scheduling/surroundings.ts";
import { contractsOf } from "../contracts/list-contracts.ts";
import { readWorld } from "../dispatch/read-world.ts";
import { noSuchLayer } from "../refusal.ts";
import { readSummary } from "../runs/read-summary.ts";
import { knownRepository, type PeoplePorts } from "./permit.ts";
import { seesAll } from "./visible-pull-request.ts";
import { mayView } from "./visible.ts";
import { ownRun } from "../../core/scheduling/scheduled.ts";

const MOST_LOSSES = 100;
const MOST_DOWNSTREAMS = 500;

export async function describeLayer(
  ports: PeoplePorts,
  actor: Actor,
  name: string,
  id: string,
): Promise<ApiLayerDetail> {
  const repository = knownRepository(ports, name);
  const layer = await ports.table.layers.get({ repository: name, layer: id });
  if (!layer || !mayView(actor, layer)) throw noSuchLayer(name, id);
  const { definition, lock, removed } = layer;
  const now = ports.now();
  const [branch, neighbours, approval, [contract]] = await Promise.all([
    ports.table.branches.get(name),
    neighboursOf(ports, actor, layer),
    approvalOf(ports, repository, layer),
    contractsOf(ports, actor, [layer]),
  ]);
  const visible = neighbours.upstreams.filter((one) => one.repository === name).map((one) => one.id);
  const summary = apiLayer(repository, layer, new Set(visible), now);
  return {
    ...summary,
    ...neighbours,
    ...approval,
    ...(summary.plan && aboutPlan(layer)),
    failedRunId: failedRunOf(layer),
    syncError: branch?.error && (seesAll(actor, name) ? branch.error : "The last sync failed."),
    seen: seenOf(layer, (await ports.table.pauses.get(undefined))?.pauses ?? []),
    overrules: overruled(layer, now),
    name: definition.name,
    environment: environmentOf(definition),
    needsPerson: needsPerson(layer, now),
    may: rightsOn(actor, { repository: name, layer: definition }),
    isRunning: ownRun(layer) !== undefined,
    needsCreator: (!removed && needsCreator(layer)) || undefined,
    losses: summary.plan && (await lossesOf(ports, summary.plan)),
    contract,
    drift: driftOf(layer, now),
    lock: lock && { id: lock.id, description: describeLock(layer, now) ?? "" },
    removed: removed && {
      at: new Date(removed.at).toISOString(),
      canBeDestroyed: mayHaveResources(layer) && whyIndestructible(layer, ports.deployment) === undefined,
      destroyBy: removed.destruction?.by,
    },
    stateAddress: presentPlan(layer)?.stateAddress ?? layer.state?.address,
    settings: explainSettings(ports.deployment, repository, definition),
    codeUrl: codeUrl(repository, (removed && layer.synced?.commit) ?? layer.commit, definition.path),
    commitUrl: commitUrl(repository, layer.commit),
  };
}

function aboutPlan(layer: Layer): Pick<ApiLayerDetail, "approvedBy" | "planCommit" | "isPlanOutdated"> {
  const { removed, approval, assessment, plan, codeHash, planFailure } = layer;
  if (removed) return { approvedBy: removed.destruction?.approval?.by, planCommit: removed.destruction?.plan?.commit };
  const isOutdated = plan?.codeHash !== codeHash || planFailure !== undefined;
  const isApproved = !isOutdated && (approval?.plan.runId === plan?.runId || assessment?.approved);
  return {
    approvedBy: isApproved ? approval?.by : undefined,
    planCommit: plan?.commit,
    isPlanOutdated: isOutdated || undefined,
  };
}

function failedRunOf({ reasonCode, applyFailure, failedAfterApply, lastApply, plan }: Layer): string | undefined {
  if (reasonCode === "apply-failed") return applyFailure?.runId;
  return reasonCode === "check-failed" && failedAfterApply && !plan?.needsApply ? lastApply : undefined;
}

async function neighboursOf(
  { table }: PeoplePorts,
  actor: Actor,
  layer: Layer,
): Promise<Pick<ApiLayerDetail, "upstreams" | "downstreams" | "hiddenNeighbours" | "hasMoreDownstreams">> {
  const self = refOf(layer);
  const [above, watchers] = await Promise.all([
    table.layers.getMany(upstreamsOf(layer).filter(({ repository }) => repository !== STORE)),
    table.watchers.list({ repository: self.repository, of: self.layer }),
  ]);
  const onBranch = watchers.filter(({ pullRequest }) => pullRequest === undefined);
  // The next stage of a promotion watches it too, and is no downstream.
  const below = (await table.layers.getMany(onBranch.slice(0, MOST_DOWNSTREAMS))).filter(
    (one) => !one.removed && upstreamsOf(one).some((ref) => isSameLayer(ref, self)),
  );
  const shown = (layers: readonly Layer[]): ApiLayerDetail["upstreams"] =>
    layers
      .filter((one) => mayView(actor, one))
      .map(({ repository, definition: { id }, status }) => ({ repository, id, status }))
      .toSorted((a, b) => a.repository.localeCompare(b.repository) || a.id.localeCompare(b.id));
  return {
    upstreams: shown(above),
    downstreams: shown(below),
    hiddenNeighbours: [...above, ...below].filter((one) => !mayView(actor, one)).length,
    hasMoreDownstreams: onBranch.length > MOST_DOWNSTREAMS || undefined,
  };
}

async function approvalOf(
  ports: PeoplePorts,
  repository: Repository,
  layer: Layer,
): Promise<Pick<ApiLayerDetail, "isApprovable" | "holds">> {
  const mayApply = settingsFor(repository, layer.definition).apply !== "never";
  const objection = layer.removed
    ? (whyIndestructible(layer, ports.deployment) ??
      whyDestructionNotApprovable(layer, presentPlan(layer)?.runId, Hold.options))
    : (whyNotApprovable(layer, undefined, mayApply) ?? whyStoppedByChecks(layer, Hold.options));
  if (objection) return { isApprovable: false, holds: [] };
  return { isApprovable: true, holds: holdsOn(layer, surroundings(layer, await readWorld(ports, repository, layer))) };
}

export async function lossesOf(
  { bucket }: PeoplePorts,
  { id, counts, changes }: NonNullable<ApiLayerDetail["plan"]>,
): Promise<ApiLayerDetail["losses"]> {
  const total = counts.delete + counts.replace;
  const lostIn = (some: typeof changes): string[] =>
    some.filter(({ action }) => action === "delete" || action === "replace").map(({ address }) => address);
  const isWhole = lostIn(changes).length >= total;
  const all = isWhole ? undefined : await readSummary(bucket, id);
  return { addresses: lostIn(all?.changes ?? changes).slice(0, MOST_LOSSES), total };
}

function driftOf(layer: Layer, now: number): ApiLayerDetail["drift"] {
  const { snoozed, assessment, plan } = layer;
  const since = driftedSince(layer);
  return {
    lines: since === undefined ? [] : (assessment?.drift?.lines ?? []),
    since: isoTime(since),
    checkedAt: isoTime(plan?.madeAt),
    snoozed:
      snoozed && snoozed.until > now ? { by: snoozed.by, until: new Date(snoozed.until).toISOString() } : undefined,
  };
}
