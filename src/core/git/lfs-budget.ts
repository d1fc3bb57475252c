import type { Tree } from "./tree.ts";

/** What one sync can download and store in its time, and each runner then fetches. */
export const LFS_LIMITS = {
  /** For the files that discovery sees a layer read. */
  inputs: { files: 1000, bytes: 2 ** 31 },
  /** For the others, which a script may still read. */
  others: { files: 200, bytes: 2 ** 28 },
};

/** The tree with only as many LFS files as runs get. The largest of the rest become `missing`, and are never downloaded. */
export function withinLfsLimits(
  tree: Tree,
  layers: readonly { readonly inputs: readonly string[] }[],
  limits = LFS_LIMITS,
): Tree {
  if (!tree.lfs?.size) return tree;
  const read = new Set<string>();
  for (const { inputs } of layers) for (const path of inputs) if (tree.lfs.has(path)) read.add(path);
  const [lfs, missing] = [new Map(tree.lfs), new Map(tree.missing)];
  const smallestFirst = [...lfs].toSorted(([a, one], [b, other]) => one.size - other.size || (a < b ? -1 : 1));
  const kept = new Set<string>();

  for (const kind of ["inputs", "others"] as const) {
    const left = { ...limits[kind] };
    const limit = `the limit of ${left.files} files and ${left.bytes / 2 ** 20} MiB`;
    const cause =
      kind === "inputs"
        ? `is a Git LFS file past ${limit} for all layers together. Keep large files outside their directories`
        : `is a Git LFS file past ${limit} for those that no layer is seen to read. Name it under \`watch\` in tostada.yaml`;
    for (const [path, { oid, size }] of smallestFirst) {
      if (read.has(path) !== (kind === "inputs") || kept.has(oid)) continue;
      if (--left.files >= 0 && (left.bytes -= size) >= 0) kept.add(oid);
      else if (lfs.delete(path)) missing.set(path, cause);
    }
  }
  return lfs.size === tree.lfs.size ? tree : { ...tree, lfs, missing };
}
