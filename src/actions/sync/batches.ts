import { z } from "zod";
import type { Bucket } from "../../adapters/bucket.ts";
import { gitEntry, gitPack, lfsPack, lfsPiece } from "../../adapters/git/pack.ts";
import { digest, sha256 } from "../../core/digest.ts";
import { asksHistory } from "../../core/git/asks-history.ts";
import type { GitObject, LfsObject } from "../../core/git/tree.ts";
import { inParallel } from "../in-parallel.ts";
import { readingAhead } from "./reading-ahead.ts";

/** The objects that one sync added. Later snapshots of the same period share them. */
export const Batch = z.object({ packs: z.array(z.string()), index: z.string() });
export type Batch = z.infer<typeof Batch>;

export const BatchIndex = z.object({
  /** The stored size of each object, by its git or LFS id. */
  sizes: z.array(z.tuple([z.string(), z.int()])),
  /** The blobs that ask git about history. */
  asking: z.array(z.string()),
});
export type BatchIndex = z.infer<typeof BatchIndex>;

export interface OpenBatch extends BatchIndex {
  readonly batch: Batch;
}

export type Source = { readonly read: (id: string) => Promise<GitObject> } | { readonly lfs: LfsObject };

const PACK_BYTES = 32 * 2 ** 20;
/** A runner asks the gateway for each pack. */
const MOST_BATCHES = 8;
const MOST_UNUSED_BYTES = 8 * 2 ** 20;

export async function openBatches(bucket: Bucket, batches: readonly Batch[]): Promise<OpenBatch[]> {
  const opened = await inParallel(batches, async (batch) => {
    const index = await bucket.getJson(batch.index, BatchIndex);
    return index ? [{ ...index, batch }] : [];
  });
  return opened.flat();
}

/**
 * Chooses the batches to use again, and says what is left to store. Those in `base` are used wherever they help. Of
 * `own`, a batch that is mostly unused is stored anew, and so are the last small ones once there are many.
 */
export function reuse(
  wanted: Iterable<string>,
  base: readonly OpenBatch[],
  own: readonly OpenBatch[],
): { batches: Batch[]; left: Set<string> } {
  const left = new Set(wanted);
  const take = ({ batch, sizes }: OpenBatch, mayRewrite: boolean) => {
    const used = sizes.filter(([id]) => left.has(id));
    const [bytes, unused] = [total(used), total(sizes) - total(used)];
    if (used.length === 0 || (mayRewrite && unused > Math.max(bytes, MOST_UNUSED_BYTES))) return [];
    for (const [id] of used) left.delete(id);
    return [{ batch, used, bytes }];
  };
  const shared = base.flatMap((batch) => take(batch, false));
  const kept = own.flatMap((batch) => take(batch, true));
  if (left.size > 0 && kept.length >= MOST_BATCHES) {
    let joined = 0;
    for (const { used, bytes } of kept.toReversed()) {
      if (kept.length < MOST_BATCHES && bytes > 2 * joined) break;
      kept.pop();
      joined += bytes;
      for (const [id] of used) left.add(id);
    }
  }
  return { batches: [...shared, ...kept].map(({ batch }) => batch), left };
}

const total = (sizes: BatchIndex["sizes"]): number => sizes.reduce((sum, [, size]) => sum + size, 0);

/** Holds about one pack in memory at a time. */
export async function storeBatch(
  bucket: Bucket,
  keyFor: (hash: string, extension: string) => string,
  objects: readonly (readonly [string, Source])[],
): Promise<Batch> {
  const packs: string[] = [];
  const packer = (extension: string, join: (parts: Uint8Array[]) => Uint8Array) => {
    let [parts, bytes]: [Uint8Array[], number] = [[], 0];
    const flush = async (): Promise<void> => {
      if (parts.length === 0) return;
      const pack = join(parts);
      [parts, bytes] = [[], 0];
      const key = keyFor(sha256(pack), extension);
      packs.push(key);
      await bucket.put(key, pack);
    };
    const add = async (part: Uint8Array): Promise<void> => {
      parts.push(part);
      bytes += part.length;
      if (bytes >= PACK_BYTES) await flush();
    };
    return { add, flush };
  };
  const [git, lfs] = [packer("pack", gitPack), packer("lfs", lfsPack)];

  const index: BatchIndex = { sizes: [], asking: [] };
  for await (const [id, source] of readingAhead(objects)) {
    if ("lfs" in source) {
      let offset = 0;
      if (source.lfs.size === 0) await lfs.add(lfsPiece(id, 0, new Uint8Array()));
      for await (const bytes of await source.lfs.open()) {
        await lfs.add(lfsPiece(id, offset, bytes));
        offset += bytes.length;
      }
      index.sizes.push([id, offset]);
    } else {
      const object = await source.read(id);
      const entry = await gitEntry(object);
      await git.add(entry);
      index.sizes.push([id, entry.length]);
      if (object.type === "blob" && asksHistory(object.content)) index.asking.push(id);
    }
  }
  await git.flush();
  await lfs.flush();
  const key = keyFor(digest(packs), "index");
  await bucket.putJson(key, index);
  return { packs, index: key };
}
