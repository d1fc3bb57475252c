import { upwardsFrom } from "../../core/discovery/paths.ts";
import type { ClonedTree } from "../../core/git/cloned-tree.ts";
import type { Branch } from "../../core/scheduling/branch.ts";
import type { FoundLayer } from "./read-layers.ts";

/**
 * Whether a layer that is new, or has new code, may owe that to the upgrade from 0.2 and not to a commit. That release
 * gave runs empty submodules, LFS pointers and unconverted files, so nobody has seen what the layer now plans.
 */
export function isChangedByUpgrade(
  { published }: Branch,
  { commit, tree }: { commit: string; tree: ClonedTree },
  { manifest }: FoundLayer,
): boolean {
  if (!published) return false;
  const { unseen } = published;
  if (unseen?.length === 0) return false;
  const paths = Object.keys(manifest).filter((path) => tree.files.has(path));
  const reaches = (isIt: (path: string) => boolean): boolean => paths.some((path) => upwardsFrom(path).some(isIt));
  if (unseen) return reaches((path) => unseen.includes(path));
  return (
    published.commit === commit ||
    paths.some((path) => tree.conversionOf?.(path)) ||
    reaches((path) => tree.submodules?.has(path) === true || tree.missing?.has(path) === true)
  );
}

/** The submodules that have been missing ever since that upgrade. A layer inside one is first seen when it arrives. */
export function stillUnseen({ published }: Branch, { files, missing }: ClonedTree): string[] {
  const absent = [...(missing?.keys() ?? [])].filter((path) => files.get(path) === "submodule");
  const wasUnseen = (path: string): boolean => published?.unseen?.includes(path) ?? true;
  return published ? absent.filter((path) => upwardsFrom(path).some(wasUnseen)) : [];
}
