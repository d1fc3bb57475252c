import type { Table } from "../../adapters/table/table.ts";
import { repositoryNamed, settingsFor } from "../../core/config/layer-settings.ts";
import { STORE } from "../../core/contracts/contract.ts";
import type { ApplyView, StuckUpstream } from "../../core/reports/pull-request-view.ts";
import { type LayerRef, nameIn, upstreamsOf } from "../../core/scheduling/layer-name.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import type { Preview, PullRequest } from "../../core/scheduling/preview.ts";
import { troubleOf } from "../../core/scheduling/stuck.ts";
import type { Ports } from "../ports.ts";

type Placed = Pick<Layer, "repository" | "definition">;

/** Gives the upstream that holds a layer's apply, or would after the merge. Each upstream is read and judged once. */
export function stuckUpstreams(
  { deployment, table }: Ports<"deployment" | "table">,
  { repository, state }: PullRequest,
  previews: readonly Preview[],
): (preview: Preview, afterMerge: ApplyView | undefined) => Promise<StuckUpstream | undefined> {
  const changed = new Set(previews.filter(({ before, after }) => before !== after).map((one) => one.definition.id));

  function ownTrouble(name: string, layer: Layer): StuckUpstream | undefined {
    const home = repositoryNamed(deployment, layer.repository);
    const trouble = home && settingsFor(home, layer.definition).apply !== "never" ? troubleOf(layer) : undefined;
    // Before the merge, a change to that upstream may be the fix. After it, its own row asks for the approval.
    const isOwn = changed.has(name) && (state === "open" || trouble === "pending");
    return trouble && !isOwn ? { name, trouble } : undefined;
  }

  let reading: Promise<Map<string, Layer>> | undefined;
  const judged = new Map<string, StuckUpstream | undefined>();
  /** The farthest one is the cause; the nearer ones are waiting for it too. */
  function above(placed: Placed, layers: ReadonlyMap<string, Layer>): StuckUpstream | undefined {
    const found = upstreamsOf(placed).flatMap((ref) => {
      const name = nameIn(repository, ref);
      const layer = layers.get(name);
      if (layer && !judged.has(name)) {
        // Set first, so that a cycle ends.
        judged.set(name, undefined);
        judged.set(name, above(layer, layers) ?? ownTrouble(name, layer));
      }
      return judged.get(name) ?? [];
    });
    return found.find(({ trouble }) => trouble === "apply-failed") ?? found[0];
  }

  return async (preview, afterMerge) => {
    const { after, change, state: planned, result } = preview;
    const hasWork = after !== undefined && change !== "requested" && planned !== "unaffected";
    const waits = afterMerge?.state === "waiting" && afterMerge.on === "upstream";
    if (!(state === "open" ? hasWork && result?.plan?.hasChanges !== false : waits)) return undefined;
    return above(preview, await (reading ??= readAllAbove(table, repository, previews)));
  };
}

async function readAllAbove(table: Table, home: string, previews: readonly Placed[]): Promise<Map<string, Layer>> {
  const layers = new Map<string, Layer>();
  const asked = new Set<string>();
  const isNew = (ref: LayerRef): boolean => asked.size < asked.add(nameIn(home, ref)).size;
  for (let level = previews; level.length > 0;) {
    const refs = level.flatMap(upstreamsOf).filter((ref) => ref.repository !== STORE && isNew(ref));
    const found = refs.length > 0 ? await table.layers.getMany(refs) : [];
    for (const one of found) layers.set(nameIn(home, { ...one, layer: one.definition.id }), one);
    level = found;
  }
  return layers;
}
