import type { Tree } from "./tree.ts";

/** A commit as `git clone --recurse-submodules` with Git LFS sees it. `read` still gives each blob as git stores it. */
export interface ClonedTree extends Tree {
  /** How a checkout changes the file's bytes, as in `eol=crlf`. Undefined when it writes them as they are stored. */
  conversionOf?(path: string): string | undefined;
  /** Something in `missing` may be there at the next attempt, with the same commit and settings. */
  readonly mayHeal?: boolean;
}

/** The tree for code that reads files as the engine will: an LFS file has its content in place of its pointer. */
export function withLfsContent(tree: Tree): Tree {
  const { lfs } = tree;
  if (!lfs?.size) return tree;
  return {
    ...tree,
    blobId: (path) => lfs.get(path)?.oid ?? tree.blobId(path),
    size: (path) => lfs.get(path)?.size ?? tree.size?.(path) ?? 0,
    async read(path) {
      const object = lfs.get(path);
      if (!object) return tree.read(path);
      const chunks: Uint8Array[] = [];
      for await (const chunk of await object.open()) chunks.push(chunk);
      return Buffer.concat(chunks);
    },
  };
}

/** What the next attempt at the same commit may find. Empty when it can find no more than this one did. */
export function awaitedPaths({ missing, mayHeal }: ClonedTree): string[] {
  return mayHeal ? [...(missing?.keys() ?? [])].toSorted() : [];
}
