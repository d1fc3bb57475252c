import type { Actor, Right } from "../../core/access/authorise.ts";
import type { ApiApproval, ApiApprovalRequest } from "../../core/api-schemas.ts";
import type { Override } from "../../core/commands/command.ts";
import type { Repository } from "../../core/config/deployment.ts";
import { matchesLayer } from "../../core/config/layer-glob.ts";
import { settingsFor } from "../../core/config/layer-settings.ts";
import { clip } from "../../core/reports/clip.ts";
import { listOf } from "../../core/reports/list-of.ts";
import { approved, whyNotApprovable, whyOneByOne, whyStoppedByChecks } from "../../core/scheduling/approval.ts";
import { type Layer, needsCreator } from "../../core/scheduling/layer.ts";
import { destructionApproved, whyDestructionNotApprovable } from "../../core/scheduling/destruction-approval.ts";
import { whyIndestructible } from "../../core/scheduling/destruction-obstacles.ts";
import { presentPlan, waitingPlan } from "../../core/scheduling/removal.ts";
import { describePlan } from "../../core/scheduling/next-step.ts";
import type { Pause } from "../../core/scheduling/pause.ts";
import { unapprovedPullRequests } from "../../core/scheduling/review.ts";
import { stirred } from "../../core/scheduling/scheduled.ts";
import { type Sight, whyUnseen } from "../../core/scheduling/seen.ts";
import { assessed } from "../dispatch/assess.ts";
import { workChanged } from "../events.ts";
import { inParallel } from "../in-parallel.ts";
import { noSuchLayer, Refusal } from "../refusal.ts";
import { knownRepository, type PeoplePorts, permit } from "./permit.ts";
import { MOST_AUDITED } from "./select.ts";

const mayApply = (repository: Repository, layer: Layer): boolean =>
  settingsFor(repository, layer.definition).apply !== "never";

interface Terms extends Sight {
  readonly override?: Override | undefined;
  /** The waiting plans that the person saw, for a whole pull request. */
  readonly plans?: readonly string[] | undefined;
}

/** A plan's own time is that of its start, and it can be seen only from its end. */
const isUnseen = ({ lastRun }: Layer, writtenAt: number | undefined): boolean =>
  writtenAt !== undefined && (lastRun?.endedAt ?? Infinity) >= writtenAt;

const rightsFor = (override: Override | undefined): Right[] => [
  "approve",
  ...new Set(override?.holds.map((hold) => (hold === "policy" ? "override-policy" : "override"))),
];

const overriding = (override: Override | undefined): string =>
  override ? `, overriding ${override.holds.join(" and ")} because "${override.reason}"` : "";

/** They are read only for an approval that would override them. */
async function pausesOverridden({ table }: Pick<PeoplePorts, "table">, { override }: Terms): Promise<Pause[]> {
  return (override?.holds.includes("pause") && (await table.pauses.get(undefined))?.pauses) || [];
}

/** Approves one plan: the named one, or else the one that is waiting now. */
export async function approvePlan(
  ports: Omit<PeoplePorts, "bucket" | "signals">,
  actor: Actor,
  name: string,
  { layer: id, plan: named, ...terms }: Extract<ApiApprovalRequest, { layer: string }> & Terms,
): Promise<ApiApproval> {
  const { table, bus, now } = ports;
  const repository = knownRepository(ports, name);
  const { override, writtenAt } = terms;
  const key = { repository: name, layer: id };
  const seen = await table.layers.get(key);
  const planId = named ?? seen?.plan?.runId;
  const destroying = seen?.removed?.destruction ? `, which destroys all in ${seen.state?.address}` : "";
  const what = `approve plan ${(destroying ? named : planId) ?? "(none)"} of ${id}${destroying}${overriding(override)}`;
  await permit(ports, {
    actor,
    rights: rightsFor(override),
    repository: name,
    layers: [seen?.definition ?? { id, path: id }],
    newLayers: seen && !seen.removed && needsCreator(seen) ? [seen.definition] : [],
    what,
  });

  const pauses = await pausesOverridden(ports, terms);
  const layer = await table.layers.update(key, (held) => {
    if (!held) throw noSuchLayer(name, id);
    const unseen = whyUnseen(held, terms, ["stop", "pauses"], pauses);
    if (unseen) throw new Refusal("conflict", unseen);
    if (held.removed) {
      const objection =
        whyNotThisWay(actor, id) ??
        whyIndestructible(held, ports.deployment) ??
        whyDestructionNotApprovable(held, named, override?.holds);
      if (objection) throw new Refusal("conflict", objection);
      return destructionApproved(held, actor.name, now(), override?.holds);
    }
    const objection =
      whyNotApprovable(held, planId, mayApply(repository, held)) ?? whyStoppedByChecks(held, override?.holds);
    if (objection) throw new Refusal("conflict", objection);
    if (named === undefined && isUnseen(held, writtenAt))
      throw new Refusal("conflict", `The plan of ${id} is newer than this comment. Look at it, and approve it again.`);
    return approved(held, actor.name, now(), override?.holds);
  });
  await bus.publish(workChanged([key]));
  const plan = layer && presentPlan(layer);
  return { layer: id, outcome: "approved", plan: planId, detail: plan ? describePlan(plan) : "" };
}

function whyNotThisWay({ via }: Actor, id: string): string | undefined {
  return ["comment", "slack", "pull-request"].includes(via)
    ? `${id} is removed. Its destruction can be approved only in the console or with the CLI.`
    : undefined;
}

/** The layers in which a merged pull request is still to be applied. */
export async function layersLeftBy(
  { table }: Pick<PeoplePorts, "table">,
  repository: Repository,
  number: number,
): Promise<Layer[]> {
  const { name } = repository;
  const previews = await table.previews.list({ repository: name, pullRequest: number, layer: "" });
  return (await table.layers.getMany(previews.map(({ definition }) => ({ repository: name, layer: definition.id }))))
    .filter(({ removed }) => !removed)
    .filter((layer) => layer.reviews.some(({ pullRequest }) => pullRequest === number) && mayApply(repository, layer))
    .toSorted((a, b) => a.definition.id.localeCompare(b.definition.id));
}

/** Approves the plans that a merged pull request has waiting, and its later plans that only create. */
export async function approvePullRequest(
  ports: PeoplePorts,
  actor: Actor,
  name: string,
  number: number,
  {
    globs = [],
    ids,
    ...terms
  }: Terms & { readonly globs?: readonly string[]; readonly ids?: readonly string[] | undefined } = {},
): Promise<ApiApproval[]> {
  const { table, bus } = ports;
  const repository = knownRepository(ports, name);
  const layers = (await layersLeftBy(ports, repository, number)).filter(
    ({ definition }) =>
      ids?.includes(definition.id) ?? (globs.length === 0 || globs.some((glob) => matchesLayer(glob, definition))),
  );
  const named = clip((ids ?? globs).join(", "), MOST_AUDITED);
  const definitions = layers.map(({ definition }) => definition);
  await permit(ports, {
    actor,
    rights: rightsFor(terms.override),
    repository: name,
    layers: definitions,
    newLayers: layers.filter(needsCreator).map(({ definition }) => definition),
    what: `approve ${named && `${named} of `}pull request ${number}${overriding(terms.override)}`,
  });

  const state = (await table.pullRequests.get({ repository: name, number }))?.state;
  if (state === undefined) throw new Refusal("not-found", `Tostada has not seen a pull request ${number} in ${name}.`);
  if (state !== "merged")
    throw new Refusal("conflict", `Pull request ${number} is ${state}. Approve it once it is merged.`);
  if (layers.length === 0) throw new Refusal("conflict", `Nothing of pull request ${number} is left to apply.`);

  const approvals = await inParallel(definitions, ({ id }) =>
    approveLayerOf(ports, actor, repository, id, number, terms),
  );
  await bus.publish(workChanged(definitions.map(({ id }) => ({ repository: name, layer: id }))));
  return approvals;
}

async function approveLayerOf(
  ports: PeoplePorts,
  actor: Actor,
  repository: Repository,
  id: string,
  number: number,
  terms: Terms,
): Promise<ApiApproval> {
  const { table, bucket, now } = ports;
  const key = { repository: repository.name, layer: id };
  const held = await table.layers.get(key);
  if (!held || held.removed) return { layer: id, outcome: "skipped", detail: "it is gone" };
  const unseen = whyUnseen(held, terms, ["stop", "pauses"], await pausesOverridden(ports, terms));
  if (unseen) return { layer: id, outcome: "skipped", detail: unseen };

  const reviews = held.reviews.map((review) =>
    review.pullRequest === number ? { ...review, approvedBy: actor.name } : review,
  );
  const layer = await assessed(bucket, { ...held, reviews }, settingsFor(repository, held.definition));
  const plan = whyNotApprovable(layer, undefined, true) === undefined ? layer.plan : undefined;
  const objection = plan && whyOneByOne(layer, terms.override?.holds);
  const waiting = waitingPlan(layer);
  const isTooNew = terms.plans ? waiting && !terms.plans.includes(waiting.runId) : isUnseen(layer, terms.writtenAt);
  // What is skipped is not written, or it would still cover a later plan.
  if (objection) return { layer: id, outcome: "skipped", plan: plan.runId, detail: `${objection}; approve it by name` };
  if (plan && isTooNew && !layer.assessment?.creationApproved) {
    const seen = terms.plans ? "what was shown" : "this comment";
    const detail = `its plan is newer than ${seen}; look at it, and approve it again`;
    return { layer: id, outcome: "skipped", plan: plan.runId, detail };
  }
  const next = plan && !isTooNew ? approved(layer, actor.name, now(), terms.override?.holds) : stirred(layer, now());
  if (!(await table.layers.replace(key, held, next)))
    return approveLayerOf(ports, actor, repository, id, number, terms);

  if (plan) return { layer: id, outcome: "approved", plan: plan.runId, detail: describePlan(plan) };
  const others = unapprovedPullRequests(reviews).map(String);
  const unless = others.length > 0 ? `, once pull request ${listOf(others)} is approved too` : "";
  return { layer: id, outcome: "later", detail: `its next plan is applied if it only creates${unless}` };
}
