import { existsSync } from "node:fs";
import { join } from "node:path";
import { nameOf, parentOf } from "../core/discovery/paths.ts";
import type { WorkingTree } from "../core/git/working-tree.ts";
import { submodulesDeclaredIn } from "./absent-on-disk.ts";
import { directoryTree } from "./directory-tree.ts";

/** A checkout on disk. `.gitmodules` alone makes no submodule: an entry may outlive it, once its files are copied in. */
export function workingTree(root: string, onUnreadable?: (path: string, reason: string) => void): WorkingTree {
  const tree = directoryTree(root, onUnreadable);
  const declared = [...tree.files]
    .filter(([file, kind]) => kind === "file" && nameOf(file) === ".gitmodules")
    .flatMap(([file]) => submodulesDeclaredIn(parentOf(file), tree.readSync?.(file) ?? new Uint8Array()));
  const paths = declared.map(([path]) => path).filter((path) => !tree.files.has(path));
  return { ...tree, submodulesOnDisk: paths.filter((path) => existsSync(join(root, path, ".git"))) };
}
