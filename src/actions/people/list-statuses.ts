import { placeOfRow, ROW_PLACE } from "../../adapters/table/layer-rows.ts";
import type { Actor } from "../../core/access/authorise.ts";
import { clip } from "../../core/reports/clip.ts";
import { environmentOf } from "../../core/reports/environment.ts";
import { isoTime } from "../../core/scheduling/api-layer.ts";
import type { ApiStatus, ApiStatuses } from "../../core/scheduling/api-schemas.ts";
import { type LayerRow, needsPerson, possiblePaths } from "../../core/scheduling/layer-row.ts";
import type { Status } from "../../core/scheduling/layer.ts";
import type { Ports } from "../ports.ts";
import { type ListQuery, pageAcross } from "./paging.ts";
import { visibleIds } from "./visible.ts";
import { ownRun } from "../../core/scheduling/scheduled.ts";

/** The first page is short, so that a list can be shown at once. */
const FIRST_PAGE = 600;
const LATER_PAGE = 6000;
const REASON_START = 240;

export async function listStatuses(
  ports: Ports<"deployment" | "table" | "now">,
  actor: Actor,
  query: ListQuery & { readonly status?: readonly Status[] | undefined; readonly reasons?: "long" | undefined },
): Promise<ApiStatuses> {
  const isWhole = query.reasons === "long";
  const now = ports.now();
  const { items, next } = await pageAcross(ports, actor, query, {
    size: query.cursor === undefined ? FIRST_PAGE : LATER_PAGE,
    places: ROW_PLACE,
    async read({ name }, from) {
      const page = await ports.table.rows.page(name, from);
      const rows = page.items.filter(
        ({ status, reason }) => (query.status?.includes(status) ?? true) && (!isWhole || reason.length > REASON_START),
      );
      const ids = rows.map(({ id }) => id);
      const visible = await visibleIds(ports, actor, name, ids);
      const shown = rows.filter(({ id }) => visible.has(id));
      return { items: shown.map((row) => [placeOfRow(row), apiStatus(name, row, now, isWhole)]), next: page.next };
    },
  });
  return { layers: items, next };
}

function apiStatus(repository: string, row: LayerRow, now: number, isWhole: boolean): ApiStatus {
  const { id, status, reasonCode, lastRun } = row;
  return {
    repository,
    id,
    environment: environmentOf({ id, path: possiblePaths(id)[0] }),
    status,
    reasonCode,
    reason: isWhole ? row.reason : clip(row.reason, REASON_START),
    needsPerson: needsPerson(row, now),
    runId: (ownRun(row) ?? lastRun)?.id,
    lastRunAt: isoTime(lastRun?.endedAt),
  };
}
