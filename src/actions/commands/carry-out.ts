import { type Actor, authorise } from "../../core/access/authorise.ts";
import type { ApiApproval } from "../../core/api-schemas.ts";
import type { Order } from "../../core/commands/command.ts";
import type { Answer } from "../../core/commands/progress.ts";
import { approvalsAnswer, done, layerList, noMatch, refused } from "../../core/commands/replies.ts";
import { matchesLayer } from "../../core/config/layer-glob.ts";
import { code, prose } from "../../core/reports/markdown.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import { isHeld, type Preview, type Unplanned } from "../../core/scheduling/preview.ts";
import { approvePlan, approvePullRequest, layersLeftBy } from "../people/approve.ts";
import { cancelWork } from "../people/cancel.ts";
import { withOutcome } from "../people/outcome.ts";
import { permit } from "../people/permit.ts";
import { requestPlans } from "../people/request-work.ts";
import { Refusal } from "../refusal.ts";
import type { Asking, Look } from "./context.ts";

type Of<Verb> = Extract<Order, { verb: Verb }>;

const UNPLANNED: Record<Unplanned["kind"], string> = {
  conflict: "It conflicts with its base, so there is nothing to plan yet.",
  fork: "The deployment lets no pull request from a fork be planned.",
  error: "It could not be read, so there is nothing to plan yet.",
};
const LEFT = "the layers that this pull request has left to apply";

const globsOf = ({ globs }: Order): readonly string[] => (globs.length > 0 ? globs : ["**"]);

/** Someone for whom every command but `help` would be refused. */
export const isStranger = ({ grants }: Actor): boolean =>
  !grants.some(({ rights }) => rights.includes("plan") || rights.includes("approve"));

/** Does it through the actions that the API calls, which authorise and audit. */
export async function carryOut(look: Look, asking: Asking, order: Order): Promise<Answer> {
  const { actor, pull, comment } = asking;
  const { name: repository, branch } = look.repository;
  try {
    if (isStranger(actor)) {
      // This refuses them before any glob of theirs is matched, or any layer named to them.
      const changesResources = order.verb === "approve" || (order.verb === "cancel" && pull.state === "merged");
      const what = `${order.verb} in pull request ${pull.number}`;
      await permit(look, { actor, rights: [changesResources ? "approve" : "plan"], repository, layers: [], what });
    }
    if (pull.baseBranch !== branch) return refused(`Tostada follows only pull requests into ${code(branch)}.`);
    if (pull.state === "closed") return refused("This pull request was closed without a merge.");
    if (pull.state === "open") return await onOpen(look, asking, order);
    if (comment.createdAt < Math.floor((pull.mergedAt ?? 0) / 1000) * 1000)
      return refused("This was written before the merge and read after it, so nothing was done.");
    return await onMerged(look, asking, order);
  } catch (error) {
    if (error instanceof Refusal) return refused(prose(error.message));
    throw error;
  }
}

async function onOpen(look: Look, { actor, pull }: Asking, order: Order): Promise<Answer> {
  if (order.verb === "approve")
    return refused("Only merged code is applied. Merge this, and then approve any plans that wait for a person.");
  const { table } = look;
  const where = { repository: look.repository.name, pullRequest: pull.number };
  const { refusal } = (await table.pullRequests.get({ repository: where.repository, number: pull.number })) ?? {};
  if (refusal && order.verb === "plan") return refused(UNPLANNED[refusal.kind]);

  const previews = async (): Promise<Preview[]> =>
    (await table.previews.list({ ...where, layer: "" })).filter(({ listed }) => listed);
  const affected = await previews();
  if (order.verb === "plan" && order.all) {
    const layers = (await table.layers.list({ ...where, layer: "" })).filter(
      ({ removed, definition: layer }) =>
        !removed && (["view", "plan"] as const).some((right) => authorise(actor, right, { ...where, layer })),
    );
    const missed = unmatched(order, [...affected, ...layers], "the layers that you can see");
    if (missed) return missed;
  } else if (affected.length === 0) {
    return refused("This pull request affects no layer. `tostada plan <glob> --all` plans others.");
  } else {
    const missed = unmatched(order, affected, "the layers that this pull request affects");
    if (missed) return missed;
  }

  const globs = globsOf(order);
  if (order.verb === "cancel") return cancel(look, globs, (match) => cancelWork(look, actor, { ...where, match }));
  const options = { pullRequest: pull.number, commit: order.commit, unaffected: order.all };
  const { ids, refusals } = await forEach(look, globs, (glob) =>
    requestPlans(look, actor, where.repository, glob, options),
  );
  const held = (await previews())
    .filter((preview) => isHeld(preview, pull.head) && ids.includes(preview.definition.id))
    .map(({ definition }) => definition.id);
  // Tostada's comment on the pull request shows the plans, so all going well takes no reply.
  if (refusals.length + held.length === 0) return done();
  const queued = ids.filter((id) => !held.includes(id));
  const allow = code(`tostada plan --commit ${pull.head}`);
  return refused(
    [
      ...(queued.length > 0 ? [`Queued: ${layerList(queued)}.`] : []),
      ...(held.length > 0 ? [`Held until someone allows this commit with ${allow}: ${layerList(held)}.`] : []),
      ...refusals,
    ].join("\n\n"),
  );
}

async function onMerged(look: Look, asking: Asking, order: Order): Promise<Answer> {
  if (order.verb === "plan")
    return refused(
      "This pull request is merged. To plan its layers on the branch again, use the CLI's `tostada plan`.",
    );
  const { actor, pull, comment } = asking;
  const left = await layersLeftBy(look, look.repository, pull.number);
  if (left.length === 0) return refused("Nothing of this pull request is left to apply.");
  const missed = unmatched(order, left, LEFT);
  if (missed) return missed;

  const where = { repository: look.repository.name, leftBy: pull.number, writtenAt: comment.createdAt };
  if (order.verb === "cancel")
    return cancel(look, globsOf(order), (match) => cancelWork(look, actor, { ...where, match }));
  const layers = left.filter(({ definition }) => globsOf(order).some((glob) => matchesLayer(glob, definition)));
  return approve(look, asking, order, layers);
}

/** To name a plan, or each layer in full, is to approve by name, which also covers protected resources. */
async function approve(
  look: Look,
  { actor, pull, comment }: Asking,
  { globs, plan, override }: Of<"approve">,
  layers: readonly Layer[],
): Promise<Answer> {
  const { name } = look.repository;
  const writtenAt = comment.createdAt;
  const approveOne = (layer: string): Promise<ApiApproval> =>
    withOutcome(look, () => approvePlan(look, actor, name, { layer, plan, override, writtenAt }));
  if (plan !== undefined) {
    const layer = layers.length === 1 ? layers[0] : layers.find((one) => one.plan?.runId === plan);
    if (!layer) return refused(`${code(plan)} is not the present plan of any of these layers.`);
    return approvalsAnswer([await approveOne(layer.definition.id)]);
  }
  const ids = layers.map(({ definition }) => definition.id);
  if (globs.length === 0 || !globs.every((glob) => ids.includes(glob)))
    return approvalsAnswer(
      await withOutcome(look, () => approvePullRequest(look, actor, name, pull.number, { globs, override, writtenAt })),
    );

  const approvals: ApiApproval[] = [];
  for (const layer of globs) {
    approvals.push(
      await approveOne(layer).catch((error: unknown) => {
        if (error instanceof Refusal) return { layer, outcome: "skipped", detail: error.message };
        throw error;
      }),
    );
  }
  return approvalsAnswer(approvals);
}

async function cancel(look: Look, globs: readonly string[], act: (glob: string) => Promise<string[]>): Promise<Answer> {
  const { ids, refusals } = await forEach(look, globs, act);
  const lines = [...(ids.length > 0 ? [`Cancelled: ${layerList(ids)}.`] : []), ...refusals];
  if (lines.length === 0) return refused("Nothing is queued or running.");
  return (refusals.length > 0 ? refused : done)(lines.join("\n\n"));
}

/** One glob that is off stops all of the command, which may have been a sentence. */
function unmatched({ globs }: Order, items: readonly (Layer | Preview)[], among: string): Answer | undefined {
  const glob = globs.find((one) => !items.some(({ definition }) => matchesLayer(one, definition)));
  if (glob === undefined) return undefined;
  return noMatch(glob, among, [...new Set(items.map(({ definition }) => definition.id))]);
}

async function forEach(
  look: Look,
  globs: readonly string[],
  act: (glob: string) => Promise<string[]>,
): Promise<{ ids: string[]; refusals: string[] }> {
  const [ids, refusals] = [new Set<string>(), new Set<string>()];
  for (const glob of globs) {
    try {
      for (const id of await withOutcome(look, () => act(glob))) ids.add(id);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusals.add(prose(error.message));
    }
  }
  return { ids: [...ids], refusals: [...refusals].slice(0, 10) };
}
