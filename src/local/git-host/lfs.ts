import { readFile } from "node:fs/promises";
import { z } from "zod";
import { lfsFileFinder, PULL_LFS } from "../../adapters/local-clone.ts";
import type { Reply, Request } from "../aws/loopback-server.ts";

const Batch = z.object({
  objects: z.array(z.object({ oid: z.string().regex(/^[0-9a-f]{64}$/), size: z.int().min(0) })),
});

/** Git LFS's batch API and its downloads, from what the clone at `source` and its submodules hold. */
export function lfsAnswerer(source: string, origin: string): (request: Request) => Promise<Reply> {
  const offered = new Map<string, string>();
  return async ({ method, path, body }) => {
    if (method === "GET") {
      const file = offered.get(path.slice(-64));
      return file ? { status: 200, body: await readFile(file) } : { status: 404 };
    }
    const find = await lfsFileFinder(source);
    const objects = Batch.parse(JSON.parse(body.toString())).objects.map((pointer) => {
      const file = find(pointer);
      if (!file) return { ...pointer, error: { code: 404, message: `${source} lacks it. ${PULL_LFS}` } };
      offered.set(pointer.oid, file);
      return { ...pointer, actions: { download: { href: origin + path.replace(/batch$/, pointer.oid) } } };
    });
    const headers = { "content-type": "application/vnd.git-lfs+json" };
    return { status: 200, headers, body: JSON.stringify({ objects }) };
  };
}
