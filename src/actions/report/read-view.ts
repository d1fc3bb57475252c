import type { Bucket } from "../../adapters/bucket.ts";
import type { Table } from "../../adapters/table/table.ts";
import type { FailedCheck } from "../../core/checks/check.ts";
import type { Repository } from "../../core/config/deployment.ts";
import { settingsFor } from "../../core/config/layer-settings.ts";
import { grouped } from "../../core/group-by.ts";
import { type EarlierChange, earlierChanges } from "../../core/plans/earlier-changes.ts";
import { placeOf } from "../../core/promotion/stages.ts";
import { withUnnamedHeld } from "../../core/reports/comment-losses.ts";
import type { PullRequestView } from "../../core/reports/pull-request-view.ts";
import { objectKeys } from "../../core/runs/object-keys.ts";
import type { PlanFacts } from "../../core/runs/run.ts";
import { applyView, planToApprove } from "../../core/scheduling/apply-view.ts";
import { isDrift } from "../../core/scheduling/layer.ts";
import { previewView } from "../../core/scheduling/preview-view.ts";
import type { Preview, PullRequest } from "../../core/scheduling/preview.ts";
import type { ReportItem } from "../../core/scheduling/standing.ts";
import { stateUsersBut } from "../dispatch/read-world.ts";
import { inParallel } from "../in-parallel.ts";
import type { Ports } from "../ports.ts";
import { readPlanFindings } from "../runs/read-findings.ts";
import { readSummary } from "../runs/read-summary.ts";
import { foreseeHolds } from "./foresee-holds.ts";
import { readMoves } from "./read-moves.ts";
import { readOverlaps } from "./read-overlaps.ts";
import { withOwnChanges } from "./merge-outcomes.ts";
import { stuckUpstreams } from "./stuck-upstreams.ts";

/** No comment has room for the text of more plans than this. */
const MOST_TEXTS = 100;

type Planned = PlanFacts & { readonly runId: string };

const destroys = (plan: PlanFacts | undefined): number => (plan?.counts.delete ?? 0) + (plan?.counts.replace ?? 0);

export async function readView(
  { deployment, table, bucket, consoleUrl, now }: Ports<"deployment" | "table" | "bucket" | "consoleUrl" | "now">,
  repository: Repository,
  pullRequest: PullRequest,
  items: readonly ReportItem[],
  /** Only the comment shows the plans' texts and the other pull requests. */
  { isForComment } = { isForComment: true },
): Promise<PullRequestView> {
  const { number, head, base, state, refusal, problems } = pullRequest;
  const previews = items.map(({ preview }) => preview);
  const waiting = state === "merged" ? items.flatMap(({ layer }) => planToApprove(layer, number) ?? []) : [];
  const reviewed = previews.flatMap(({ result }) => (result?.plan ? { ...result.plan, runId: result.runId } : []));
  const waitingTexts = await readTexts(bucket, isForComment ? waiting : []);
  const texts = await readTexts(bucket, isForComment ? reviewed : []);
  const stuckAbove = stuckUpstreams({ deployment, table }, pullRequest, previews);
  const sharingState = stateSharing(table, previews);
  const moves = await readMoves(table, items);

  const layers = await inParallel(items, async (item) => {
    const { preview, layer } = item;
    const { definition, result } = preview;
    const settings = settingsFor(repository, definition);
    const plan = state === "open" ? result?.plan : undefined;
    const applying =
      state === "merged" ? applyView(item, settings, waitingTexts.get(layer?.plan?.runId ?? "")) : undefined;
    const afterMerge = await withOwnChanges(bucket, item, applying);
    const view = previewView(preview, {
      settings,
      place: placeOf(repository.promotion, definition),
      layer,
      pullRequest,
      movedTo: moves.get(definition.id),
      sharingState: plan ? await sharingState(preview, plan.stateAddress) : [],
      summary: result && destroys(plan) > 0 ? await readSummary(bucket, result.runId) : undefined,
      earlier: state === "open" ? await readEarlier(bucket, item) : [],
      text: result && texts.get(result.runId),
      failedChecks: result && (await failedChecksOf(bucket, result)),
      afterMerge,
      heldBy: settings.apply === "never" ? undefined : await stuckAbove(preview, afterMerge),
    });
    return state === "open" ? foreseeHolds({ bucket, now: now() }, item, settings, view) : view;
  });
  const shown = layers.filter((view) => view !== undefined);
  return {
    repository: repository.name,
    host: repository.host,
    url: repository.url,
    consoleUrl,
    number,
    head,
    baseBranch: repository.branch,
    base,
    state,
    refusal,
    problems,
    layers: state === "open" ? withUnnamedHeld(shown) : shown,
    overlaps: state === "open" && isForComment ? await readOverlaps(table, previews) : [],
  };
}

/** By run. The comment shows one plan for all that are like it, so one of each kind comes before a second of any. */
async function readTexts(bucket: Bucket, plans: readonly Planned[]): Promise<Map<string, string>> {
  const gravestFirst = plans.filter(({ hasChanges }) => hasChanges).toSorted((a, b) => destroys(b) - destroys(a));
  const kinds = grouped(gravestFirst, ({ changesDigest }) => changesDigest);
  const diffs = grouped(gravestFirst, ({ diffDigest, runId }) => diffDigest ?? runId);
  const wanted = [...new Set([...[...kinds, ...diffs].map(([first]) => first), ...gravestFirst])].slice(0, MOST_TEXTS);
  const texts = await inParallel(wanted, async ({ runId }) => {
    const bytes = await bucket.get(objectKeys.planText(runId));
    return bytes ? [[runId, new TextDecoder().decode(bytes)] as const] : [];
  });
  return new Map(texts.flat());
}

/** The layers that the pull request touches will use the state that their previews found, or none. */
function stateSharing(
  table: Table,
  previews: readonly Preview[],
): (own: Preview, address: string) => Promise<string[]> {
  const touched = new Set(
    previews.filter(({ result, after }) => result?.plan || !after).map((one) => one.definition.id),
  );
  const groups = grouped(previews, ({ result }) => result?.plan?.stateAddress);
  const byAddress = new Map(groups.map((group) => [group[0].result?.plan?.stateAddress, group]));
  return async ({ repository, definition: { id } }, address) => {
    const merged = (await stateUsersBut(table, address, { repository, layer: id })).filter(
      (one) => one.repository !== repository || !touched.has(one.definition.id),
    );
    const planned = (byAddress.get(address) ?? []).filter(({ definition }) => definition.id !== id);
    return [...merged, ...planned].map(({ definition }) => definition.id);
  };
}

/** The tracked branch's plan says what would change without the pull request, if it is of the code in the base. */
async function readEarlier(bucket: Bucket, { preview, layer }: ReportItem): Promise<EarlierChange[]> {
  const { result } = preview;
  if (!result?.plan?.hasChanges) return [];
  const undone = result.plan.undoes ?? [];
  const plan = layer?.plan;
  if (!layer || !plan?.needsApply || plan.codeHash !== result.before) return earlierChanges(undone, undefined);
  const [own, base] = [await readSummary(bucket, result.runId), await readSummary(bucket, plan.runId)];
  return earlierChanges(undone, own && base && { own, base, isDrift: isDrift(layer, plan) });
}

async function failedChecksOf(
  bucket: Bucket,
  { runId, plan, failure }: NonNullable<Preview["result"]>,
): Promise<FailedCheck[] | undefined> {
  if (!plan?.failedChecks && !failure?.hasFindings) return undefined;
  return readPlanFindings(bucket, runId, plan?.failedChecks);
}
