import type { Table } from "../../adapters/table/table.ts";
import { MOST_LIVE } from "../../core/reports/pace.ts";
import { isApplyUnderWay } from "../../core/scheduling/apply-view.ts";
import { isBeingPlanned, isShown } from "../../core/scheduling/preview-view.ts";
import { refOf } from "../../core/scheduling/layer-name.ts";
import type { Preview, PullRequest } from "../../core/scheduling/preview.ts";
import { type ReportItem, roundOf } from "../../core/scheduling/standing.ts";
import type { Ports } from "../ports.ts";

/** A minute for 600 layers. Reading them all as each one ends would cost the square of their number. */
const PAUSE_MS_PER_LAYER = 100;

/**
 * Whether a busy pull request was read too recently to be read again. That needs no timer: while a layer that was
 * under way still is, its end will ask for another report.
 */
export async function canWait({ table, now }: Ports<"table" | "now">, pullRequest: PullRequest): Promise<boolean> {
  const { repository, number, reported } = pullRequest;
  const { at = 0, layers = 0, witness: layer } = reported?.look ?? {};
  const isSame = reported?.sequence === pullRequest.sequence && reported.pace?.round === roundOf(pullRequest);
  if (!isSame || layer === undefined || layers <= MOST_LIVE || now() - at > layers * PAUSE_MS_PER_LAYER) return false;
  if (pullRequest.state === "merged") return isApplyUnderWay(await table.layers.get({ repository, layer }), number);
  const preview = await table.previews.get({ repository, pullRequest: number, layer });
  return preview !== undefined && isBeingPlanned(preview);
}

/** The pull request's previews with their layers, by id. Undefined during a sync, which asks for a report at its end. */
export async function readItems(table: Table, pullRequest: PullRequest): Promise<ReportItem[] | undefined> {
  const { repository, number, state, sequence } = pullRequest;
  const all = await table.previews.list({ repository, pullRequest: number, layer: "" });
  if (state === "open") {
    const now = await table.pullRequests.get({ repository, number });
    const isSyncing = !pullRequest.stamp || !now?.stamp || all.some((preview) => preview.sequence > sequence);
    if (isSyncing || now.sequence !== sequence) return undefined;
  }
  return withLayers(
    table,
    all.filter((preview) => isShown(preview, pullRequest)),
  );
}

export async function withLayers(table: Table, previews: readonly Preview[]): Promise<ReportItem[]> {
  const layers = await table.layers.getMany(previews.map(refOf));
  const byId = new Map(layers.map((layer) => [layer.definition.id, layer]));
  return previews.map((preview) => ({ preview, layer: byId.get(preview.definition.id) }));
}
