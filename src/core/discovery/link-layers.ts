import type { Contracts } from "./contracts.ts";
import { groupBy } from "../group-by.ts";
import { onceLoaded } from "../hcl/libraries.ts";
import { edgesToDrop } from "./break-cycles.ts";
import { cyclesIn, type Graph, shortestCycle } from "./cycles.ts";
import { DependencyEdges } from "./dependency-edges.ts";
import type { Survey } from "./draft.ts";
import type { Findings } from "./findings.ts";
import { type Edge, type Layer, WEIGHTS } from "./layer.ts";
import { checkLimit, LIMITS } from "./limits.ts";
import type { Rules } from "./rules.ts";
import { StateEdges } from "./state-edges.ts";
import type { Units } from "./terragrunt/find-units.ts";
import { terramateEdges } from "./terramate/order.ts";
import { VariantReads } from "./variant-reads.ts";

const MAX_SHOWN = 12;

/** Each layer's edges and contracts, by id. Layers in a cycle that cannot be opened are marked as broken. */
export async function linkLayers(
  survey: Survey,
  layers: readonly Layer[],
  units: Units,
  rules: Rules | undefined,
  general: Findings,
): Promise<{ edges: Map<string, Edge[]>; contracts: Map<string, Contracts> }> {
  const dependencies = new DependencyEdges(survey, layers, units);
  const variantReads = new VariantReads(units);
  const readsState = layers.some(({ draft }) => draft.stateReads.length > 0);
  if (readsState) for (const { draft } of layers) await onceLoaded(() => draft.addresses("default"));
  const states = readsState ? await onceLoaded(() => new StateEdges(layers)) : undefined;
  const terramate = await terramateEdges(survey, layers, general.notes);
  const edges = new Map<string, Edge[]>();
  const contracts = new Map<string, Contracts>();
  const parties = layers.filter(({ settings }) => settings.provides ?? settings.consumes);
  if (rules && parties.length > 0) {
    const { contractsOf } = await import("./contracts.ts");
    for (const layer of parties) contracts.set(layer.id, contractsOf(survey, layer, rules, dependencies));
  }
  let count = 0;
  for (const layer of layers) {
    const own = [
      ...(await variantReads.check(layer, dependencies.fromCode(layer))),
      ...(states?.of(layer) ?? []),
      ...(terramate.get(layer) ?? []),
      ...(rules ? dependencies.fromRules(layer, rules) : []),
      ...(contracts.get(layer.id)?.edges ?? []),
    ];
    checkLimit((count += own.length), LIMITS.edges, "edges between layers");
    edges.set(layer.id, own);
  }

  const byId = new Map(layers.map((layer) => [layer.id, layer]));
  const graphOf = (): Graph => new Map([...edges].map(([id, own]) => [id, own.map(({ to }) => to.id)]));
  const suspects = cyclesIn(graphOf());
  if (suspects.length === 0) return { edges, contracts };
  for (const group of suspects) {
    const members = new Set(group);
    for (const id of group) {
      const isDropped = ({ to, isCertain }: Edge): boolean => !isCertain && members.has(to.id);
      const message =
        "an edge that this may stand for is left out, because it would make a cycle; if it is real, name it under `dependsOn` in tostada.yaml";
      for (const edge of edges.get(id)?.filter(isDropped) ?? [])
        byId.get(id)?.draft.findings.notes.push(edge.problem(message));
      edges.set(id, edges.get(id)?.filter((edge) => !isDropped(edge)) ?? []);
    }
  }

  for (const group of cyclesIn(graphOf())) dropLightestEdges(group, edges, byId);

  const graph = graphOf();
  for (const group of cyclesIn(graph)) {
    const way = shortestCycle(graph, group);
    const shownWay = way.length > MAX_SHOWN ? [...way.slice(0, MAX_SHOWN - 2), "…", ...way.slice(-1)] : way;
    const others = group.length - way.length + 1;
    const more = others > 0 ? ` (${others} more ${others === 1 ? "is" : "are"} tangled in it)` : "";
    const edge = edges.get(way[0] ?? "")?.find(({ to }) => to.id === way[1]);
    const problem = edge?.problem(
      `layers depend on each other in a cycle: ${shownWay.join(" → ")}${more}; remove one of these edges`,
    );
    for (const id of group) if (problem) byId.get(id)?.draft.findings.breaks(problem);
  }
  return { edges, contracts };
}

function dropLightestEdges(
  group: readonly string[],
  edges: Map<string, Edge[]>,
  byId: ReadonlyMap<string, Layer>,
): void {
  const members = new Set(group);
  const weightsOf = (id: string): Map<string, number> => {
    const weights = new Map<string, number>();
    for (const { to, weight = Infinity } of edges.get(id) ?? [])
      if (members.has(to.id)) weights.set(to.id, Math.max(weight, weights.get(to.id) ?? 0));
    return weights;
  };
  const dropped = edgesToDrop(new Map(group.map((id) => [id, weightsOf(id)])));
  for (const [id, links] of groupBy(dropped, ([from]) => from)) {
    const targets = new Set(links.map(([, to]) => to));
    const own = edges.get(id) ?? [];
    edges.set(
      id,
      own.filter(({ to }) => !targets.has(to.id)),
    );
    for (const { to, weight, problem } of own.filter((edge) => targets.has(edge.to.id))) {
      const reads = weight === WEIGHTS.stateRead ? ", and the engine reads that state from its backend" : "";
      const message = `${id} does not wait for ${to.id}, because that would make a cycle${reads}; to have it wait, name ${to.id} under \`dependsOn\` in tostada.yaml`;
      byId.get(id)?.draft.findings.notes.push(problem(message));
    }
  }
}
