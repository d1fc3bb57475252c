import { setImmediate } from "node:timers/promises";
import { expect, it } from "vitest";
import { type Source, storeBatch } from "../../src/actions/sync/batches.ts";
import { lfsPack, lfsPiece } from "../../src/adapters/git/pack.ts";
import { sha256 } from "../../src/core/digest.ts";
import { bucketInMemory } from "../support/snapshots.ts";

const contentOf = (at: number) => Buffer.from(String(at).padStart(4));

function lfsFiles(count: number, { size = 4, lost = -1 } = {}) {
  const seen = { now: 0, most: 0 };
  async function* download(at: number) {
    seen.most = Math.max(seen.most, ++seen.now);
    await setImmediate();
    seen.now--;
    if (at === lost) throw new Error("lost");
    yield contentOf(at);
  }
  const objects = Array.from({ length: count }, (_, at): [string, Source] => {
    const oid = sha256(String(at));
    return [oid, { lfs: { oid, size, open: async () => download(at) } }];
  });
  const bucket = bucketInMemory();
  return { seen, bucket, stored: storeBatch(bucket, (hash, extension) => `${hash}.${extension}`, objects) };
}

it("downloads small LFS files side by side, and stores each once and in order", async () => {
  const { seen, bucket, stored } = lfsFiles(100);
  const [pack] = (await stored).packs;
  const pieces = Array.from({ length: 100 }, (_, at) => lfsPiece(sha256(String(at)), 0, contentOf(at)));
  expect(bucket.objects.get(pack!)).toEqual(lfsPack(pieces));
  expect(seen.most).toBe(16);
});

it("holds no large LFS file in memory ahead of its turn", async () => {
  const { seen, stored } = lfsFiles(5, { size: 2 ** 30 });
  await stored;
  expect(seen.most).toBe(1);
});

it("fails on a file that does not arrive, and leaves no download running", async () => {
  const { seen, stored } = lfsFiles(100, { lost: 20 });
  await expect(stored).rejects.toThrow("lost");
  expect(seen.now).toBe(0);
});
