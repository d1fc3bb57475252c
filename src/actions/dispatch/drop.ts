import type { Stored } from "../../adapters/table/items.ts";
import { logger } from "../../adapters/logger.ts";
import { refOf } from "../../core/scheduling/layer-name.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import { outOfLine } from "../../core/scheduling/queue.ts";
import { inParallel } from "../in-parallel.ts";
import type { Ports } from "../ports.ts";
import { discardKeptPacks } from "../sync/kept-packs.ts";

/**
 * Takes a destroyed or forgotten layer off the lists. Each step is safe to repeat, and the layer stays due until the last.
 * False when someone wrote the layer meanwhile, as a commit that brings it back does.
 */
export async function dropLayer({ table, bucket }: Ports<"table" | "bucket">, layer: Stored<Layer>): Promise<boolean> {
  const key = refOf(layer);
  const { dropped } = layer.removed ?? {};
  const claims = layer.addresses.map((address) => ({ address, user: key }));
  await table.dropped.put(key, outOfLine({ ...layer, notices: [], wake: "nobody" }));
  await discardKeptPacks({ table, bucket }, layer);
  await inParallel(claims, (claim) => table.stateUsers.remove(claim));
  const isGone = await table.layers.removeIfUnchanged(key, layer);
  if (isGone) logger.info("Layer dropped", { ...key, dropped });
  else await inParallel(claims, (claim) => table.stateUsers.put(claim, key));
  return isGone;
}
