import dagre from "@dagrejs/dagre";
import type { ApiGraph } from "../../../src/core/scheduling/api-schemas.ts";

export type GraphLayer = ApiGraph["layers"][number];

export const BOX = { width: 210, height: 46 };
const GAP = 48;

/** Its upstreams, and the same stack in the stage before. */
export const waitsOf = ({ dependsOn, promotedFrom }: GraphLayer): string[] =>
  promotedFrom === undefined || dependsOn.includes(promotedFrom) ? dependsOn : [...dependsOn, promotedFrom];

function reach(starts: readonly string[], next: (id: string) => readonly string[]): Set<string> {
  const found = new Set(starts);
  for (const id of found) for (const other of next(id)) found.add(other);
  return found;
}

/**
 * The layers that `wanted` picks, each with all that it depends on and all that depends on it, in groups that have no
 * edge between them. Nearer ones come first in a group.
 */
export function groupsOf(layers: readonly GraphLayer[], wanted: (layer: GraphLayer) => boolean): GraphLayer[][] {
  const byId = new Map(layers.map((layer) => [layer.id, layer]));
  const below = new Map(layers.map(({ id }) => [id, [] as string[]]));
  for (const layer of layers) for (const upstream of waitsOf(layer)) below.get(upstream)?.push(layer.id);
  const above = new Map(layers.map((layer) => [layer.id, waitsOf(layer)]));
  const up = (id: string): string[] => above.get(id)?.filter((one) => byId.has(one)) ?? [];
  const down = (id: string): string[] => below.get(id) ?? [];

  const starts = layers.filter(wanted).map(({ id }) => id);
  const left = new Set([...reach(starts, up), ...reach(starts, down)]);
  const groups: GraphLayer[][] = [];
  for (const start of left) {
    const group = [...reach([start], (id) => [...up(id), ...down(id)].filter((one) => left.has(one)))];
    for (const id of group) left.delete(id);
    groups.push(group.flatMap((id) => byId.get(id) ?? []));
  }
  return groups;
}

/** Each group runs from upstreams on the left to downstreams, and the groups fill rows. */
export function placesOf(groups: readonly GraphLayer[][]): Map<string, { x: number; y: number }> {
  const drawings = groups.map((group) => {
    const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 14, ranksep: 70 });
    for (const { id } of group) graph.setNode(`#${id}`, { ...BOX });
    for (const layer of group)
      for (const upstream of waitsOf(layer))
        if (graph.hasNode(`#${upstream}`)) graph.setEdge(`#${upstream}`, `#${layer.id}`, {});
    dagre.layout(graph);
    const { width = 0, height = 0 } = graph.graph();
    return { group, graph, width: width + GAP, height: height + (group.length > 1 ? GAP : 14) };
  });
  const rowWidth = Math.sqrt(2 * drawings.reduce((area, { width, height }) => area + width * height, 0));
  const places = new Map<string, { x: number; y: number }>();
  let [left, top, bottom] = [0, 0, 0];
  for (const { group, graph, width, height } of drawings) {
    if (left > 0 && left + width > rowWidth) [left, top] = [0, bottom];
    for (const { id } of group) {
      const centre = graph.node(`#${id}`);
      places.set(id, { x: left + centre.x - BOX.width / 2, y: top + centre.y - BOX.height / 2 });
    }
    [left, bottom] = [left + width, Math.max(bottom, top + height)];
  }
  return places;
}
