import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { Source } from "./batches.ts";

const AT_ONCE = 16;
const MOST_HELD_BYTES = 4 * 2 ** 20;

type Named = readonly [id: string, source: Source];

/**
 * Gives the objects in order, with the small LFS files among the next few already on their way. Each takes one or two
 * requests, so one after another a few hundred would use up a sync's time.
 */
export async function* readingAhead(objects: readonly Named[]): AsyncGenerator<Named> {
  const started: Promise<Named>[] = [];
  try {
    for (const object of objects) {
      const download = downloaded(object);
      // Its failure is thrown in its turn.
      download.catch(() => undefined);
      started.push(download);
      if (started.length === AT_ONCE) yield* started.splice(0, 1);
    }
    while (started.length > 0) yield* started.splice(0, 1);
  } finally {
    await Promise.allSettled(started);
  }
}

async function downloaded([id, source]: Named): Promise<Named> {
  if (!("lfs" in source) || source.lfs.size > MOST_HELD_BYTES) return [id, source];
  const bytes = await buffer(await source.lfs.open());
  return [id, { lfs: { ...source.lfs, open: async () => Readable.from([bytes]) } }];
}
