import picomatch from "picomatch";

const compiled = new Map<string, (path: string) => boolean>();

/**
 * A glob matches a layer by its path. `**` also matches the root layer, and `a/**` matches `a`. Only a glob with an `@`
 * sees the workspace or variant: a repository names those itself, and must not pick one that ends like a laxer
 * rule's glob.
 */
export function matchesLayer(glob: string, layer: { readonly id: string; readonly path: string }): boolean {
  if (glob === "**" || glob === layer.id || glob === layer.path) return true;
  let matches = compiled.get(glob);
  if (!matches) compiled.set(glob, (matches = picomatch(glob.replace(/(?<=.)\/+$/, ""), { dot: true })));
  return matches(layer.path) || (glob.includes("@") && matches(layer.id));
}

/** What the id of every layer that the glob matches starts with. Empty for all but the plainest globs. */
export function startOf(glob: string): string {
  return /^[\w.@*/-]+$/.test(glob) ? (/^[\w/-]*/.exec(glob)?.[0] ?? "").replace(/\/+$/, "") : "";
}
