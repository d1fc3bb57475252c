import type { Rule } from "../config/repository-file.ts";
import { nameOf } from "../discovery/paths.ts";
import { hasWildcard } from "../discovery/rules.ts";
import type { Backend } from "../discovery/state-address.ts";
import type { Tree } from "../git/tree.ts";
import { groupBy } from "../group-by.ts";
import { isUnit } from "./code-directories.ts";
import { idOf, type ImportedLayer } from "./imported.ts";

/** Makes variants of a directory's entries where they select no workspace and are given different backends. */
export function nameVariants(tree: Tree, layers: readonly ImportedLayer[]): void {
  for (const [path, siblings] of groupBy(layers, (layer) => layer.path)) {
    if (siblings.some(({ workspace }) => workspace !== "default")) continue;
    const states = groupBy(siblings, ({ settings: { backend, backendFiles, environment = {} } }) => {
      // A unit's code can make its backend from any variable.
      const chosen = Object.entries(environment).filter(([name]) => isUnit(tree, path) || name.startsWith("TF_HTTP_"));
      return JSON.stringify([backendFiles, Object.entries(backend ?? {}).toSorted(), chosen.toSorted()]);
    });
    if (states.size < 2) continue;
    const groups = [...states.values()];
    const names = namesFor(groups.flatMap((group) => group.slice(0, 1)));
    for (const [at, group] of groups.entries()) for (const layer of group) layer.variant = names[at];
  }
}

/** A `dependency` finds the upstream's variant of the same name, so an environment's name is better than a project's. */
function namesFor(layers: readonly ImportedLayer[]): string[] {
  const choices = layers.map(({ labels, settings }) => {
    const file = nameOf(settings.backendFiles?.at(-1) ?? "").replace(/\..*/s, "");
    return [...labels.slice(0, -1), file, ...labels.slice(-1)].map((label) =>
      label
        .replaceAll(/[^\w.-]+/g, "-")
        .replace(/^\W+/, "")
        .slice(0, 90),
    );
  });
  const candidates = (choices[0] ?? []).map((_, at) => choices.map((labels) => labels[at] ?? ""));
  const fits = (names: string[]): boolean => new Set([...names, "", "default"]).size === names.length + 2;
  return candidates.find(fits) ?? layers.map((_, at) => `state-${at + 1}`);
}

/** Discovery refuses variants that certainly share a state. These are the ones that it cannot tell apart. */
export function holdAlikeVariants(
  layers: readonly ImportedLayer[],
  backends: ReadonlyMap<string, Backend | undefined>,
): void {
  const alike = groupBy(layers, (layer) => {
    const state = [layer.path, backends.get(idOf(layer)), layer.settings.environment?.TF_HTTP_ADDRESS];
    return layer.variant && JSON.stringify(state, (_, value: unknown) => (value instanceof Map ? [...value] : value));
  });
  for (const { remarks, place } of [...alike.values()].filter((group) => group.length > 1).flat())
    remarks.hold(place, "another entry in this directory may have the same state; see that each has its own");
}

/** The rules that declare the variants. */
export function variantRules(layers: readonly ImportedLayer[]): Rule[] {
  const byPath = groupBy(layers, ({ path, variant }) => (variant === undefined ? undefined : path));
  return [...byPath].map(([match, siblings]) => ({
    match,
    ...(hasWildcard(match) && { ignore: false }),
    variants: siblings.flatMap(({ variant }) => variant ?? []),
  }));
}
