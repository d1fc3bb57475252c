import { valueOf } from "../../core/contracts/supplies.ts";
import type { Branch } from "../../core/scheduling/branch.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import type { Removed } from "../../core/scheduling/removal.ts";
import { stirred } from "../../core/scheduling/scheduled.ts";
import { layersRead } from "../../core/scheduling/upstream-input.ts";
import { sourcesIn } from "../../core/scheduling/world.ts";
import { readEntries, readUpstreams } from "../dispatch/read-upstreams.ts";
import type { Sync } from "./context.ts";
import type { KeepPacks } from "./kept-packs.ts";

/** Returns the layer as it was. */
export async function markRemoved(
  sync: Sync,
  { published }: Branch,
  id: string,
  removal: { commit: string; sequence: number },
  keepPacks: KeepPacks,
): Promise<Layer | undefined> {
  const { table, repository, now } = sync;
  const key = { repository: repository.name, layer: id };
  const layer = await table.layers.get(key);
  const kept = layer && (await keep(sync, layer, published, keepPacks));
  await table.layers.update(
    key,
    (held) => held && stirred({ ...held, removed: { at: now(), kept }, ...removal }, now(), "waiters"),
  );
  return layer;
}

/** The snapshot that it was last applied from, or failing that the last one it was in, with all that its code takes in. */
async function keep(
  sync: Sync,
  layer: Layer,
  published: Branch["published"],
  keepPacks: KeepPacks,
): Promise<Removed["kept"]> {
  const { table, repository } = sync;
  const { synced, codeHash } = layer;
  for (const source of [synced, published && { ...published, codeHash, definition: undefined }]) {
    const packs = source && (await keepPacks(layer.definition.id, source.snapshot));
    if (!packs) continue;
    const earlier = source.codeHash === codeHash ? undefined : source.definition;
    const placed = { repository: repository.name, definition: earlier ?? layer.definition };
    const upstreams = await readUpstreams(table, placed);
    const sources = sourcesIn({ repository, upstreams, entries: await readEntries(table, [placed]) });
    const outputs = layersRead(placed.definition).flatMap((id) => {
      const recorded = upstreams.get(id)?.outputs;
      return recorded === undefined ? [] : [[id, recorded] as const];
    });
    const values = (placed.definition.consumes ?? []).flatMap((consumed) => {
      const value = valueOf(consumed, repository.name, sources);
      return value ? [[consumed.variable, value] as const] : [];
    });
    return {
      commit: source.commit,
      packs,
      codeHash: source.codeHash,
      definition: earlier,
      outputs: Object.fromEntries(outputs),
      values: Object.fromEntries(values),
    };
  }
  return undefined;
}
