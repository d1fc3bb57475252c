import type { FileKind, Tree } from "../../core/git/tree.ts";

export interface Entry {
  readonly kind: FileKind;
  readonly id: string;
}

/** A commit's files by path. */
export type Entries = ReadonlyMap<string, Entry>;
export type ReadObject = (id: string) => Promise<Uint8Array>;

/** A few small tree objects that name each other can unfold into billions of paths. */
const MAX_ENTRIES = 500_000;
const MAX_PATH_LENGTH = 4096;
const ID_BYTES = 20;

export async function readEntries(read: ReadObject, rootTree: string): Promise<Entries> {
  const entries = new Map<string, Entry>();
  const parsed = new Map<string, ReturnType<typeof parseTree>>();
  let seen = 0;

  async function walk(tree: string, prefix: string): Promise<void> {
    const children = parsed.get(tree) ?? parseTree(await read(tree), prefix);
    parsed.set(tree, children);
    for (const [name, { mode, id }] of children) {
      const path = prefix + name;
      if (++seen > MAX_ENTRIES) throw new Error(`the commit has more than ${MAX_ENTRIES} files and directories`);
      if (path.length > MAX_PATH_LENGTH) throw new Error(`a path is longer than ${MAX_PATH_LENGTH} characters`);
      if (mode === 0o040000) await walk(id, `${path}/`);
      else entries.set(path, { kind: kindOf(mode), id });
    }
  }
  await walk(rootTree, "");
  return entries;
}

/** Parsed here because isomorphic-git lets a name appear twice, say as a link and as a directory behind that link. */
function parseTree(object: Uint8Array, prefix: string): Map<string, { mode: number; id: string }> {
  const children = new Map<string, { mode: number; id: string }>();
  for (const { name, mode, id } of rowsOf(object, prefix)) {
    if (!isSafeName(name) || children.has(name)) {
      throw new Error(`the commit holds the unsafe path ${JSON.stringify(prefix + name)}; remove it`);
    }
    children.set(name, { mode, id });
  }
  return children;
}

export function* rowsOf(tree: Uint8Array, shownAs: string): Iterable<{ name: string; mode: number; id: string }> {
  const bytes = Buffer.from(tree.buffer, tree.byteOffset, tree.length);
  for (let at = 0; at < bytes.length;) {
    const space = bytes.indexOf(" ", at);
    const end = bytes.indexOf(0, at);
    if (space === -1 || end < space) throw new Error(`the directory "${shownAs}" is corrupt`);
    const mode = Number.parseInt(bytes.toString("ascii", at, space), 8);
    at = end + 1 + ID_BYTES;
    yield { name: bytes.toString("utf8", space + 1, end), mode, id: bytes.toString("hex", end + 1, at) };
  }
}

/** Also refuses the spellings that macOS and Windows read as `.git`. */
export function isSafeName(name: string): boolean {
  return !/^(\.{0,2}|(\.git|git~1)[. ]*)$|\//i.test(name.replace(/\p{Cf}/gu, ""));
}

function kindOf(mode: number): FileKind {
  if (mode === 0o120000) return "link";
  if (mode === 0o160000) return "submodule";
  return mode & 0o100 ? "executable" : "file";
}

export function treeOf(entries: Entries, read: ReadObject): Tree {
  const entryAt = (path: string): Entry => {
    const entry = entries.get(path);
    if (!entry) throw new Error(`There is no file ${path} in this commit.`);
    return entry;
  };
  return {
    files: new Map([...entries].map(([path, { kind }]) => [path, kind])),
    blobId: (path) => entryAt(path).id,
    async read(path) {
      const { kind, id } = entryAt(path);
      if (kind === "submodule") throw new Error(`${path} is a submodule, whose files are in another repository.`);
      return read(id);
    },
  };
}

/** The directories above a path, nearest first. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let at = path.lastIndexOf("/"); at > 0; at = path.lastIndexOf("/", at - 1)) parents.push(path.slice(0, at));
  return parents;
}
