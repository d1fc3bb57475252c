import { cyclesIn } from "./cycles.ts";

/** By node, the weight of its edge to each upstream. An edge of infinite weight is never dropped. */
export type WeightedGraph = ReadonlyMap<string, ReadonlyMap<string, number>>;
export type Link = readonly [from: string, to: string];

/** These keep the work linear in a huge tangle, where a few more edges than needed may then be dropped. */
const MAX_CANDIDATES = 256;
const MAX_SEARCH_STEPS = 2_000_000;

/**
 * Edges to drop so that only cycles of infinite weight remain. Finding the lightest such set is NP-hard, so this orders
 * the nodes greedily, drops the edges that point forwards, and puts back each one that closes no cycle.
 */
export function edgesToDrop(graph: WeightedGraph): Link[] {
  const position = new Map(orderOf(withoutFixedCycles(graph)).map((node, index) => [node, index]));
  const kept = new Map([...graph.keys()].map((node) => [node, [] as string[]]));
  const forwards: { link: Link; weight: number }[] = [];
  for (const [from, edges] of graph) {
    for (const [to, weight] of edges) {
      if (weight === Infinity || (position.get(to) ?? 0) < (position.get(from) ?? 0)) kept.get(from)?.push(to);
      else forwards.push({ link: [from, to], weight });
    }
  }

  let steps = MAX_SEARCH_STEPS;
  const mayReach = (start: string, goal: string): boolean => {
    const seen = new Set([start]);
    for (const node of seen) {
      const next = kept.get(node) ?? [];
      if (node === goal || (steps -= next.length + 1) < 0) return true;
      for (const one of next) seen.add(one);
    }
    return false;
  };
  const dropped: Link[] = [];
  for (const { link } of forwards.toSorted((a, b) => b.weight - a.weight)) {
    const [from, to] = link;
    if (mayReach(to, from)) dropped.push(link);
    else kept.get(from)?.push(to);
  }
  return dropped;
}

function withoutFixedCycles(graph: WeightedGraph): WeightedGraph {
  const fixed = new Map(
    [...graph].map(([node, edges]) => [node, [...edges.keys()].filter((to) => edges.get(to) === Infinity)]),
  );
  const cycleOf = new Map(cyclesIn(fixed).flatMap((cycle) => cycle.map((node) => [node, cycle] as const)));
  const isInCycle = (from: string, to: string): boolean => cycleOf.has(from) && cycleOf.get(from) === cycleOf.get(to);
  return new Map([...graph].map(([from, edges]) => [from, new Map([...edges].filter(([to]) => !isInCycle(from, to)))]));
}

interface Node {
  readonly id: string;
  readonly downstreams: [node: Node, weight: number][];
  /** Of its edges to the upstreams that have no place yet: how many are fixed, and the weight of the others. */
  fixed: number;
  waits: number;
  /** The weight of the edges from the downstreams that have no place yet. */
  awaited: number;
}

/** Upstreams first. Where every node waits, the one that loses least and frees most goes next. */
function orderOf(graph: WeightedGraph): string[] {
  const nodes = new Map<string, Node>(
    [...graph.keys()].map((id) => [id, { id, downstreams: [], fixed: 0, waits: 0, awaited: 0 }]),
  );
  const count = (from: Node, to: Node, weight: number, sign: 1 | -1): void => {
    if (weight === Infinity) return void (from.fixed += sign);
    from.waits += sign * weight;
    to.awaited += sign * weight;
  };
  const upstreamsOf = ({ id }: Node): [Node, number][] =>
    [...(graph.get(id) ?? [])].flatMap(([to, weight]) => {
      const node = nodes.get(to);
      return node ? [[node, weight]] : [];
    });
  for (const node of nodes.values()) {
    for (const [to, weight] of upstreamsOf(node)) {
      to.downstreams.push([node, weight]);
      count(node, to, weight, 1);
    }
  }

  const order: string[] = [];
  const candidates = new Set([...nodes.values()].filter(({ fixed }) => fixed === 0));
  const ready = [...candidates].filter(({ waits }) => waits === 0);
  for (let node = ready.pop() ?? cheapest(candidates); node; node = ready.pop() ?? cheapest(candidates)) {
    order.push(node.id);
    candidates.delete(node);
    nodes.delete(node.id);
    for (const [to, weight] of upstreamsOf(node)) count(node, to, weight, -1);
    for (const [from, weight] of node.downstreams) {
      if (!nodes.has(from.id)) continue;
      count(from, node, weight, -1);
      if (from.fixed === 0) candidates.add(from);
      if (from.fixed + from.waits === 0) ready.push(from);
    }
  }
  return order;
}

function cheapest(candidates: Iterable<Node>): Node | undefined {
  let [best, seen]: [Node | undefined, number] = [undefined, 0];
  for (const node of candidates) {
    if (!best || node.waits - node.awaited < best.waits - best.awaited) best = node;
    if (++seen === MAX_CANDIDATES) break;
  }
  return best;
}
