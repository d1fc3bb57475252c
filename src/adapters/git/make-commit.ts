import { createHash } from "node:crypto";
import type { GitCommit, GitObject, Tree } from "../../core/git/tree.ts";
import type { Entries, Entry } from "./entries.ts";

const MODES = { file: "100644", executable: "100755", link: "120000", submodule: "160000" } as const;

type Directory = Map<string, Entry | Directory>;

export function objectId({ type, content }: GitObject): string {
  return createHash("sha1").update(`${type} ${content.length}\0`).update(content).digest("hex");
}

/** Adds the tree objects of these files to `made`, and returns the root's id. */
export function makeTrees(entries: Entries, made: Map<string, GitObject>): string {
  const root: Directory = new Map();
  for (const [path, entry] of entries) {
    const names = path.split("/");
    const file = names.pop() ?? "";
    let directory = root;
    for (const name of names) {
      const child = directory.get(name);
      const next: Directory = child instanceof Map ? child : new Map();
      directory.set(name, next);
      directory = next;
    }
    directory.set(file, entry);
  }

  function write(directory: Directory): string {
    const rows = [...directory].map(([name, child]) => {
      const [mode, id] = child instanceof Map ? ["40000", write(child)] : [MODES[child.kind], child.id];
      const order = Buffer.from(child instanceof Map ? `${name}/` : name);
      return { order, bytes: [Buffer.from(`${mode} ${name}\0`), Buffer.from(id, "hex")] };
    });
    const sorted = rows.toSorted((a, b) => a.order.compare(b.order));
    return keep({ type: "tree", content: Buffer.concat(sorted.flatMap(({ bytes }) => bytes)) }, made);
  }
  return write(root);
}

/** Adds a commit of Tostada's own to `made`. `time` is in epoch seconds, and the same fields give the same id. */
export function makeCommit(
  { tree, parents, time, message }: { tree: string; parents: readonly string[]; time: number; message: string },
  made: Map<string, GitObject>,
): string {
  const signature = `Tostada <tostada@localhost> ${time} +0000`;
  const lines = [`tree ${tree}`, ...parents.map((id) => `parent ${id}`), `author ${signature}`];
  const content = Buffer.from([...lines, `committer ${signature}`, "", message, ""].join("\n"));
  return keep({ type: "commit", content }, made);
}

export function keep(object: GitObject, made: Map<string, GitObject>): string {
  const id = objectId(object);
  made.set(id, object);
  return id;
}

/** The commit that a tree came from. Files that came from none become the first commit of a repository. */
export function commitOf(tree: Tree): GitCommit {
  if (tree.git) return tree.git;
  const entries = new Map([...tree.files].map(([path, kind]) => [path, { kind, id: tree.blobId(path) }]));
  const blobs = new Map([...entries].flatMap(([path, { kind, id }]) => (kind === "submodule" ? [] : [[id, path]])));
  const made = new Map<string, GitObject>();
  return {
    id: makeCommit({ tree: makeTrees(entries, made), parents: [], time: 0, message: "Files" }, made),
    contents: async () => ({ objects: [...made.keys(), ...blobs.keys()], tags: new Map(), hasTags: false }),
    read: async (id) => made.get(id) ?? { type: "blob", content: await tree.read(blobs.get(id) ?? id) },
  };
}
