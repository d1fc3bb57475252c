import type { Tree } from "./tree.ts";

/** A tree that may come from a checkout on disk, where only the paths of submodules are known. */
export interface WorkingTree extends Tree {
  readonly submodulesOnDisk?: readonly string[];
}

/** The submodules whose files are in the tree. */
export function submodulePathsOf({ submodules, submodulesOnDisk = [] }: WorkingTree): Set<string> {
  return new Set([...(submodules?.keys() ?? []), ...submodulesOnDisk]);
}
