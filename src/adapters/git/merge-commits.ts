import type { GitObject, Tree } from "../../core/git/tree.ts";
import { type Entries, type Entry, readEntries, treeOf } from "./entries.ts";
import { keep, makeCommit, makeTrees } from "./make-commit.ts";
import { findMergeBases } from "./merge-base.ts";
import { type Blobs, mergeEntries } from "./merge-entries.ts";
import type { ObjectStore } from "./object-store.ts";
import { type Attempt, fieldIn, storedCommit } from "./stored-commit.ts";

/** Equal to nothing and not a text, so a path that has it as its base merges only when both sides agree. */
const DISPUTED: Entry = { kind: "submodule", id: "disputed" };

export async function entriesOf(store: ObjectStore, id: string): Promise<Entries> {
  const commit = await store.commit(id);
  if (!commit) throw new Error(`the host did not send commit ${id}`);
  return readEntries(store.read, commit.tree);
}

/** Merges in memory. `base` is already downloaded. Unrelated histories conflict at the root, `.`. */
export async function mergeCommits(
  store: ObjectStore,
  attempt: Attempt,
  base: string,
  head: string,
): Promise<{ baseTree: Tree } & ({ merged: Tree } | { conflicts: string[] })> {
  const made = new Map<string, GitObject>();
  const blobs: Blobs = {
    read: async (id) => made.get(id)?.content ?? store.read(id),
    keep: async (content) => keep({ type: "blob", content }, made),
  };

  /** Branches that have merged each other have several merge bases. As in git, their own merge stands for them. */
  async function ancestorOf(ours: string[], theirs: string): Promise<Entries | undefined> {
    const bases = await findMergeBases(store, ours, theirs, base);
    let ancestor: Entries | undefined;
    for (const [at, id] of bases.entries()) {
      const next = await entriesOf(store, id);
      if (!ancestor) {
        ancestor = next;
        continue;
      }
      const older = (await ancestorOf(bases.slice(0, at), id)) ?? new Map();
      const { entries, conflicts } = await mergeEntries(older, ancestor, next, blobs);
      ancestor = new Map([...entries, ...conflicts.map((path) => [path, DISPUTED] as const)]);
    }
    return ancestor;
  }

  const ours = await entriesOf(store, base);
  const baseTree = treeOf(ours, store.read);
  const ancestor = await ancestorOf([base], head);
  if (!ancestor) return { baseTree, conflicts: ["."] };
  const { entries, conflicts } = await mergeEntries(ancestor, ours, await entriesOf(store, head), blobs);
  if (conflicts.length > 0) return { baseTree, conflicts };
  const id = await commitFor(store, [base, head], entries, made);
  return {
    baseTree,
    merged: { ...treeOf(entries, blobs.read), git: storedCommit(store, attempt, id, { base, made }) },
  };
}

/** The head itself where the merge has its very files, and otherwise a merge commit as a host would make. */
async function commitFor(
  store: ObjectStore,
  parents: [string, string],
  entries: Entries,
  made: Map<string, GitObject>,
): Promise<string> {
  const [base, head] = parents;
  const tree = makeTrees(entries, made);
  if (tree === (await store.commit(head))?.tree) return head;
  const committers = (await Promise.all(parents.map(store.read))).flatMap((commit) => fieldIn(commit, "committer"));
  const time = Math.max(0, ...committers.map((line) => Number(/> (\d{1,12}) /.exec(line)?.[1] ?? 0)));
  return makeCommit({ tree, parents, time, message: `Merge ${head} into ${base}` }, made);
}
