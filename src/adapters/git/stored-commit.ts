import type { CommitContents, GitCommit, GitObject } from "../../core/git/tree.ts";
import { rowsOf } from "./entries.ts";
import { WHOLE_HISTORY } from "./history.ts";
import type { ObjectStore } from "./object-store.ts";

const DIRECTORY = 0o040000;
const SUBMODULE = 0o160000;
const MOST_PARENT_FILE_BYTES = 2 ** 19;

/** Runs a download in its turn, and takes the token out of its error. */
export type Attempt = <T>(what: string, work: () => Promise<T>) => Promise<T>;

type Read = GitCommit["read"];

/** What lies behind the tracked branch and the tags. All pull requests of a sync share it. */
const histories = new WeakMap<ObjectStore, { base: string; objects: Set<string> }>();

/** A commit that is in the store, or a merge in `made` whose parents are. */
export function storedCommit(
  store: ObjectStore,
  attempt: Attempt,
  id: string,
  merge?: { base: string; made: ReadonlyMap<string, GitObject> },
): GitCommit {
  const { base = id, made = new Map<string, GitObject>() } = merge ?? {};
  const read: Read = async (one) => made.get(one) ?? store.object(one);

  async function contents(withHistory: boolean): Promise<CommitContents> {
    const objects = new Set<string>();
    for (const blob of await reach(read, [id], objects)) objects.add(blob);
    const parents = fieldIn((await read(id)).content, "parent");
    const have = made.has(id) ? parents : [id];

    const found = await attempt("fetch the history", async () => {
      const tags = await store.tags();
      // `git log -1` reads the parents. `git show -s` compares with them, and reads their files to look for renames.
      const oldFiles = await reach(read, parents, objects).catch(async () => {
        await store.deepen({ wants: have, have, depth: 2, withFiles: withHistory });
        return reach(read, parents, objects);
      });
      if (!withHistory) return { hasTags: tags.size > 0 };

      let room = MOST_PARENT_FILE_BYTES;
      for (const blob of oldFiles) {
        const size = (await read(blob).catch(() => undefined))?.content.length ?? Number.POSITIVE_INFINITY;
        if (size > room) continue;
        room -= size;
        objects.add(blob);
      }
      const follow = (roots: string[], known: Set<string>) =>
        reach(read, roots, known, true).catch(async () => {
          await store.deepen({
            wants: [base, ...have, ...tags.values()],
            have,
            depth: WHOLE_HISTORY,
            withFiles: false,
          });
          await reach(read, roots, known, true);
        });
      const last = histories.get(store);
      const shared = last?.base === base ? last : { base, objects: new Set<string>() };
      await follow([base, ...tags.values()], shared.objects);
      histories.set(store, shared);
      const history = new Set(shared.objects);
      await follow([id], history);
      for (const one of history) objects.add(one);
      return { tags, hasTags: tags.size > 0 };
    }).catch((error: Error) => ({ hasTags: true, failure: error.message }));
    return { ...found, objects: [...objects] };
  }

  return { id, read, contents };
}

/** Adds the roots and their trees to `known`, all or none, and returns the blobs in those trees that it lacks. */
async function reach(read: Read, roots: Iterable<string>, known: Set<string>, withHistory = false) {
  const [queue, blobs] = [new Set(roots), new Set<string>()];
  for (const id of queue) {
    if (known.has(id)) continue;
    const { type, content } = await read(id);
    if (type === "tree") {
      for (const { mode, id: child } of rowsOf(content, id)) {
        if (mode === DIRECTORY) queue.add(child);
        else if (mode !== SUBMODULE && !withHistory && !known.has(child)) blobs.add(child);
      }
    } else if (type !== "blob") {
      for (const field of withHistory ? ["tree", "parent", "object"] : ["tree"])
        for (const next of fieldIn(content, field)) queue.add(next);
    }
  }
  for (const id of queue) known.add(id);
  return blobs;
}

/** The values of a field in the header of a commit or tag. */
export function fieldIn(object: Uint8Array, field: string): string[] {
  const [header = ""] = Buffer.from(object).toString("latin1").split("\n\n", 1);
  return header.split("\n").flatMap((row) => (row.startsWith(`${field} `) ? [row.slice(field.length + 1)] : []));
}
