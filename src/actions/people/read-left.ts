import { type Actor, authorise } from "../../core/access/authorise.ts";
import { apiWaitingPlan } from "../../core/scheduling/api-layer.ts";
import type { ApiLeft } from "../../core/scheduling/api-left.ts";
import { whyNotApprovable, whyOneByOne } from "../../core/scheduling/approval.ts";
import { type Layer, needsCreator } from "../../core/scheduling/layer.ts";
import { ownRun } from "../../core/scheduling/scheduled.ts";
import { inParallel } from "../in-parallel.ts";
import { layersLeftBy } from "./approve.ts";
import { lossesOf } from "./describe-layer.ts";
import { knownRepository, type PeoplePorts } from "./permit.ts";
import { mayView } from "./visible.ts";

/** Each may list 100 losses, and all must fit in one answer. */
const MOST_LAYERS = 200;

const hasPlanToApprove = (layer: Layer): boolean => whyNotApprovable(layer, undefined, true) === undefined;

function lacksApproval(layer: Layer, number: number): boolean {
  if (ownRun(layer)?.phase === "apply" || layer.status === "in-sync") return false;
  const { approval, assessment, plan } = layer;
  // The assessment learns of an approval only when dispatch next looks.
  if (assessment?.approved || (approval && approval.plan.runId === plan?.runId)) return false;
  if (hasPlanToApprove(layer)) return !assessment?.creationApproved || whyOneByOne(layer) !== undefined;
  return layer.reviews.some(({ pullRequest, approvedBy }) => pullRequest === number && !approvedBy);
}

function mayApprove(actor: Actor, layer: Layer): boolean {
  const subject = { repository: layer.repository, layer: layer.definition };
  return authorise(actor, "approve", subject) && (!needsCreator(layer) || authorise(actor, "create", subject));
}

/** What an approval of a merged pull request by the actor would cover. */
export async function readLeft(ports: PeoplePorts, actor: Actor, name: string, number: number): Promise<ApiLeft> {
  const all = await layersLeftBy(ports, knownRepository(ports, name), number);
  const left = all.filter((layer) => mayView(actor, layer) && lacksApproval(layer, number));
  const own = left
    .filter((layer) => mayApprove(actor, layer))
    .map((layer) => ({ layer, why: hasPlanToApprove(layer) ? whyOneByOne(layer) : undefined }));
  const together = own.filter(({ why }) => why === undefined);
  const layers = await inParallel(together.slice(0, MOST_LAYERS), async ({ layer }) => {
    const plan = hasPlanToApprove(layer) ? apiWaitingPlan(layer) : undefined;
    return { id: layer.definition.id, plan, losses: plan && (await lossesOf(ports, plan)) };
  });
  return {
    layers,
    more: together.length - layers.length,
    oneByOne: own.flatMap(({ layer, why }) => (why === undefined ? [] : [{ id: layer.definition.id, why }])),
    forOthers: left.length - own.length,
  };
}
