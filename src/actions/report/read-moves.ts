import type { Table } from "../../adapters/table/table.ts";
import type { ReportItem } from "../../core/scheduling/standing.ts";

/** By the id of each layer that a pull request removes, the layer that it plans on the same state. */
export async function readMoves(table: Table, items: readonly ReportItem[]): Promise<Map<string, string>> {
  const heirs = new Map(
    items.flatMap(({ preview: { after, result, definition } }) =>
      after !== undefined && result?.plan && !result.plan.stateIsEmpty
        ? [[result.plan.stateAddress, definition.id] as const]
        : [],
    ),
  );
  const removed = items.filter(({ preview }) => preview.after === undefined);
  // Once the move is merged, the old name is soon off the lists.
  const dropped = await table.dropped.getMany(
    removed.flatMap(({ preview, layer }) =>
      layer ? [] : [{ repository: preview.repository, layer: preview.definition.id }],
    ),
  );
  return new Map(
    [...removed.flatMap(({ layer }) => layer ?? []), ...dropped].flatMap(({ definition, state }) => {
      const heir = state && heirs.get(state.address);
      return heir ? [[definition.id, heir] as const] : [];
    }),
  );
}
