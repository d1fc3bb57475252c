import { posix } from "node:path";
import type { Bucket } from "../../adapters/bucket.ts";
import { objectKeys } from "../../core/runs/object-keys.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import { inParallel } from "../in-parallel.ts";
import type { Ports } from "../ports.ts";
import { packsOf } from "./snapshot.ts";

/** Copies a layer's packs to where they do not expire. Undefined when some are gone already. */
export type KeepPacks = (layer: string, snapshot: string) => Promise<string[] | undefined>;

/** The layers that one sync removes share their copies. A later sync makes its own, so no deletion can race with it. */
export function packKeeper(bucket: Bucket, repository: string, sequence: number): KeepPacks {
  const copies = new Map<string, Promise<string | undefined>>();
  async function copy(pack: string): Promise<string | undefined> {
    const bytes = await bucket.get(pack);
    const key = objectKeys.keptPack(repository, sequence, posix.basename(pack));
    if (bytes) await bucket.put(key, bytes);
    return bytes && key;
  }
  return async (layer, snapshot) => {
    const packs = await packsOf(bucket, snapshot, layer);
    if (!packs) return undefined;
    const kept: string[] = [];
    for (const pack of packs) {
      if (!copies.has(pack)) copies.set(pack, copy(pack));
      const key = await copies.get(pack);
      if (!key) return undefined;
      kept.push(key);
    }
    return kept;
  };
}

/** Deletes the kept packs of a destroyed or forgotten layer, but for those that another still waits with. */
export async function discardKeptPacks({ table, bucket }: Ports<"table" | "bucket">, layer: Layer): Promise<void> {
  const packs = layer.removed?.kept?.packs ?? [];
  if (packs.length === 0) return;
  const others = (await table.layers.list({ repository: layer.repository, layer: "" })).filter(
    ({ definition, removed }) => definition.id !== layer.definition.id && !removed?.dropped,
  );
  const needed = new Set(others.flatMap(({ removed }) => removed?.kept?.packs ?? []));
  await inParallel(
    packs.filter((pack) => !needed.has(pack)),
    (pack) => bucket.remove(pack),
  );
}
