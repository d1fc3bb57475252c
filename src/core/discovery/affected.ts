import type { ClonedTree } from "../git/cloned-tree.ts";
import { type AffectedLayer, type Catalogue, type DiscoveredLayer, SETTINGS_ENTRY } from "./catalogue.ts";
import { manifestOf } from "./manifest.ts";

export interface Revision {
  readonly catalogue: Catalogue;
  readonly tree: ClonedTree;
}

/** The layers whose manifests differ, and all that depend on those. Sorted by id. */
export function affectedLayers(base: Revision, head: Revision): AffectedLayer[] {
  const before = new Map(base.catalogue.layers.map((layer) => [layer.id, layer]));
  const after = new Map(head.catalogue.layers.map((layer) => [layer.id, layer]));
  const affected = new Map<string, AffectedLayer>();
  const differs = (path: string): boolean => versionOf(base.tree, path) !== versionOf(head.tree, path);

  for (const id of new Set([...before.keys(), ...after.keys()])) {
    const [old, present] = [before.get(id), after.get(id)];
    const inputs = [...new Set([...(old?.inputs ?? []), ...(present?.inputs ?? [])])].toSorted();
    const changed = inputs.filter(differs);
    if (!old || !present) {
      const because = changed.length > 0 ? changed : inputs;
      affected.set(id, { id, change: old ? "removed" : "added", because });
    } else if (changed.length > 0) {
      affected.set(id, { id, change: "changed", because: changed });
    } else {
      const because = otherCauses(old, present, base.tree, head.tree);
      if (because.length > 0) affected.set(id, { id, change: "changed", because });
    }
  }

  const upstreamsOf = ({ id, dependsOn }: DiscoveredLayer): string[] => [
    ...dependsOn,
    ...(before.get(id)?.dependsOn.filter((upstream) => !after.has(upstream)) ?? []),
  ];
  const dependents = new Map<string, DiscoveredLayer[]>();
  for (const layer of after.values()) {
    for (const upstream of upstreamsOf(layer)) {
      if (!dependents.get(upstream)?.push(layer)) dependents.set(upstream, [layer]);
    }
  }
  const reached = new Set(affected.keys());
  for (const id of reached) for (const layer of dependents.get(id) ?? []) reached.add(layer.id);
  for (const id of reached) {
    const layer = after.get(id);
    if (!layer || affected.has(id)) continue;
    const because = upstreamsOf(layer).filter((upstream) => reached.has(upstream));
    affected.set(id, { id, change: "upstream", because: because.toSorted() });
  }
  return [...affected.values()].toSorted((a, b) => (a.id < b.id ? -1 : 1));
}

function versionOf(tree: ClonedTree, path: string): string | undefined {
  const kind = tree.files.get(path);
  return kind && `${kind} ${tree.blobId(path)} ${tree.conversionOf?.(path)}`;
}

/** With no input edited, a manifest still differs when the set of inputs or the settings do. */
function otherCauses(old: DiscoveredLayer, present: DiscoveredLayer, base: ClonedTree, head: ClonedTree): string[] {
  const [was, is] = [manifestOf(old, base), manifestOf(present, head)];
  const entries = Object.keys({ ...was, ...is }).filter((entry) => was[entry] !== is[entry]);
  if (entries.length === 0) return [];
  if (versionOf(base, "tostada.yaml") !== versionOf(head, "tostada.yaml")) return ["tostada.yaml"];
  const readBy = (layer: DiscoveredLayer): string[] => layer.reads.map((read) => read.layer);
  const [readBefore, readNow] = [readBy(old), readBy(present)];
  const relinked = [...readBefore, ...readNow].filter((id) => readBefore.includes(id) !== readNow.includes(id));
  const causes = [...entries.filter((entry) => entry !== SETTINGS_ENTRY), ...relinked];
  return causes.length > 0 ? [...new Set(causes)].toSorted() : [present.path];
}
