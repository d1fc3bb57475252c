import type { Bucket } from "../../adapters/bucket.ts";
import type { Table } from "../../adapters/table/table.ts";
import { carriedOut } from "../../core/plans/carried-out.ts";
import type { ApplyView, PullRequestView } from "../../core/reports/pull-request-view.ts";
import { applyOf, isOutcome, successors } from "../../core/scheduling/apply-view.ts";
import type { Preview } from "../../core/scheduling/preview.ts";
import type { ReportItem } from "../../core/scheduling/standing.ts";
import { inParallel } from "../in-parallel.ts";
import { readSummary } from "../runs/read-summary.ts";
import { readManifest } from "../stored-code.ts";

/** Where other code was applied in the same run, the two plans tell whether this pull request's changes were in it. */
export async function withOwnChanges(
  bucket: Bucket,
  { preview, layer }: ReportItem,
  view: ApplyView | undefined,
): Promise<ApplyView | undefined> {
  const { outcome, result, pullRequest: number, before, after } = preview;
  const { plan, pullRequests = [] } = applyOf(layer, number) ?? {};
  const isOvertaken = plan !== undefined && plan.codeHash !== after && before !== after;
  if (outcome || view?.state !== "applied" || !isOvertaken) return view;
  const by = successors({ pullRequests, commit: plan.commit }, number);
  if (await isReverted(bucket, preview, plan.codeHash)) return { state: "superseded", by, failure: view.failure };
  // After a failed apply, the next one has only the rest to do.
  if (view.failure || !result?.plan?.hasChanges) return view;
  const [reviewed, applied] = [await readSummary(bucket, result.runId), await readSummary(bucket, plan.runId)];
  if (!reviewed || !applied) return view;
  const share = carriedOut(reviewed, applied, result.guessed.length + result.plan.mocked.length > 0);
  if (share === "none") return { state: "superseded", by };
  return share === "part" ? { ...view, isPartial: true } : view;
}

/** Whether every file that the pull request changed was, in the applied code, as it had been before. */
async function isReverted(bucket: Bucket, { before, after }: Preview, applied: string): Promise<boolean> {
  const [was, made, is] = await Promise.all([before, after, applied].map((hash) => readManifest(bucket, hash)));
  if (!was || !made || !is) return false;
  return Object.keys({ ...was, ...made }).every((path) => was[path] === made[path] || is[path] === was[path]);
}

/** Stores each layer's last word with its preview, where every later reading finds it. */
export async function keepOutcomes(table: Table, view: PullRequestView, items: readonly ReportItem[]): Promise<void> {
  const open = new Set(items.filter(({ preview }) => !preview.outcome).map(({ preview }) => preview.definition.id));
  const ended = view.layers.flatMap(({ id, afterMerge }) =>
    open.has(id) && isOutcome(afterMerge) ? { id, afterMerge } : [],
  );
  await inParallel(ended, ({ id, afterMerge }) =>
    table.previews.update(
      { repository: view.repository, pullRequest: view.number, layer: id },
      (held) => held && { ...held, outcome: held.outcome ?? afterMerge },
    ),
  );
}
