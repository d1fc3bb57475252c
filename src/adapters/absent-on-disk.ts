import { childOf, parentOf } from "../core/discovery/paths.ts";
import { attributesOf } from "../core/git/attributes.ts";
import { type DeclaredSubmodule, parseGitmodules } from "../core/git/gitmodules.ts";
import { parseLfsPointer, POINTER_CUTOFF } from "../core/git/lfs-pointer.ts";
import type { FileKind } from "../core/git/tree.ts";

export const NOT_INITIALISED = "is a submodule that is not initialised. Run `git submodule update --init --recursive`";

/** What a directory's `.gitmodules` declares, by path from the tree's root. One that git cannot read declares nothing. */
export function submodulesDeclaredIn(directory: string, bytes: Uint8Array): [string, DeclaredSubmodule][] {
  try {
    return [...parseGitmodules(".gitmodules", bytes)].map(([path, declared]) => [childOf(directory, path), declared]);
  } catch {
    return [];
  }
}

/** The files on disk that hold a Git LFS pointer in place of their content, each with the way on. */
export function pointersOnDisk(
  files: ReadonlyMap<string, FileKind>,
  attributeFiles: readonly string[],
  read: (path: string, limit: number) => Uint8Array,
): [string, string][] {
  const own = attributeFiles.filter((path) => files.get(path) === "file");
  const { usesLfs, isLfs } = attributesOf(new Map(own.map((path) => [path, read(path, Infinity)])));
  if (!usesLfs) return [];
  return [...files]
    .filter(([path, kind]) => kind === "file" && isLfs(path) && parseLfsPointer(read(path, POINTER_CUTOFF)))
    .map(([path]) => [path, `is a Git LFS pointer, without its content. Run \`git lfs pull\` in ${parentOf(path)}`]);
}
