import { inflateSync } from "node:zlib";
import { packsOf, storeSnapshot } from "../../src/actions/sync/snapshot.ts";
import type { Bucket } from "../../src/adapters/bucket.ts";
import { rowsOf } from "../../src/adapters/git/entries.ts";
import { objectId } from "../../src/adapters/git/make-commit.ts";
import type { FileKind, Tree } from "../../src/core/git/tree.ts";

export type Files = Record<string, string | Buffer | { linkTo: string } | { executable: string }>;

export function treeWith(files: Files): Tree {
  const entries = new Map(
    Object.entries(files).map(([path, file]) => {
      const [kind, text]: [FileKind, string | Buffer] =
        typeof file === "string" || Buffer.isBuffer(file)
          ? ["file", file]
          : "linkTo" in file
            ? ["link", file.linkTo]
            : ["executable", file.executable];
      const content = Buffer.from(text);
      return [path, { kind, content, id: objectId({ type: "blob", content }) }];
    }),
  );
  return {
    files: new Map([...entries].map(([path, { kind }]) => [path, kind])),
    blobId: (path) => entries.get(path)!.id,
    read: async (path) => entries.get(path)!.content,
  };
}

export function bucketInMemory(): Bucket & { objects: Map<string, Buffer>; bytes(): number } {
  const objects = new Map<string, Buffer>();
  return {
    objects,
    bytes: () => [...objects.values()].reduce((sum, { length }) => sum + length, 0),
    get: async (key) => objects.get(key),
    put: async (key, body) => void objects.set(key, Buffer.from(body)),
    getJson: async (key, schema) => (objects.has(key) ? schema.parse(JSON.parse(`${objects.get(key)}`)) : undefined),
    putJson: async (key, value) => void objects.set(key, Buffer.from(JSON.stringify(value))),
    remove: async (key) => void objects.delete(key),
    link: async (key) => key,
  };
}

/** The packs that a sync stores for a tree. */
export async function packsOfTree(tree: Tree, history?: boolean): Promise<Buffer[]> {
  const bucket = bucketInMemory();
  const repository = { name: "infra", checkout: { history } };
  const key = await storeSnapshot(bucket, { repository, tree, layers: [], previous: undefined, now: 0 });
  return (await packsOf(bucket, key))!.map((pack) => bucket.objects.get(pack)!);
}

export const packsFor = (files: Files): Promise<Buffer[]> => packsOfTree(treeWith(files));

const objectsByPack = new WeakMap<Uint8Array, Map<string, Buffer>>();

function objectsIn(pack: Uint8Array): Map<string, Buffer> {
  const objects = objectsByPack.get(pack) ?? new Map<string, Buffer>();
  if (objects.size > 0) return objects;
  for (let at = 12; at < pack.length - 20;) {
    const type = (["commit", "tree", "blob", "tag"] as const)[((pack[at]! >> 4) & 7) - 1]!;
    while (pack[at++]! & 0x80);
    const { buffer: content, engine }: any = inflateSync(pack.subarray(at), { info: true, chunkSize: 1024 });
    at += engine.bytesWritten;
    objects.set(objectId({ type, content }), content);
  }
  objectsByPack.set(pack, objects);
  return objects;
}

/** The text of each file in a snapshot that has neither submodules nor LFS, read without git. */
export function filesInPacks([layout, ...packs]: readonly Uint8Array[]): Map<string, string> {
  const read = (id: string): Buffer => packs.map((pack) => objectsIn(pack).get(id)).find(Boolean)!;
  const files = new Map<string, string>();
  function walk(tree: string, prefix: string): void {
    for (const { name, mode, id } of rowsOf(read(tree), prefix)) {
      if (mode === 0o040000) walk(id, `${prefix}${name}/`);
      else files.set(prefix + name, read(id).toString());
    }
  }
  const { commit } = JSON.parse(Buffer.from(layout!).toString()).repositories[0];
  walk(read(commit).toString("latin1", 5, 45), "");
  return files;
}
