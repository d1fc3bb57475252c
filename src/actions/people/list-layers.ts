import type { Actor } from "../../core/access/authorise.ts";
import type { ApiLayers } from "../../core/api-schemas.ts";
import type { Repository } from "../../core/config/deployment.ts";
import { matchesLayer } from "../../core/config/layer-glob.ts";
import { placeOf } from "../../core/promotion/stages.ts";
import { environmentOf } from "../../core/reports/environment.ts";
import { apiLayer } from "../../core/scheduling/api-layer.ts";
import type { ApiGraph, ApiLayerQuery } from "../../core/scheduling/api-schemas.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import type { Ports } from "../ports.ts";
import { type ListQuery, pageAcross } from "./paging.ts";
import { mayView, visibleIds } from "./visible.ts";

type ListPorts = Ports<"deployment" | "table" | "now">;

const PAGE_SIZE = 500;
const GRAPH_PAGE_SIZE = 2000;

interface View<T> {
  readonly size: number;
  isWanted(layer: Layer): boolean;
  /** `upstreams` holds the ids of those that the actor may view. */
  show(repository: Repository, layer: Layer, upstreams: ReadonlySet<string>): T;
}

/** One page of the layers that the actor may view, in the order of their ids. */
export function pageOfLayers<T>(
  ports: ListPorts,
  actor: Actor,
  query: ListQuery,
  { size, isWanted, show }: View<T>,
): Promise<{ items: T[]; next?: string | undefined }> {
  return pageAcross(ports, actor, query, {
    size,
    places: /^layer#./s,
    async read(repository, from) {
      const page = await ports.table.layers.page({ repository: repository.name, layer: "" }, from);
      const layers = page.items.filter((layer) => mayView(actor, layer) && isWanted(layer));
      const named = layers.flatMap(({ definition }) => definition.dependsOn);
      const upstreams = await visibleIds(ports, actor, repository.name, named);
      const items = layers.map((layer): [string, T] => [
        `layer#${layer.definition.id}`,
        show(repository, layer, upstreams),
      ]);
      return { items, next: page.next };
    },
  });
}

export async function listLayers(ports: ListPorts, actor: Actor, query: ApiLayerQuery): Promise<ApiLayers> {
  const { status, match, environment, search = "", limit: size = PAGE_SIZE } = query;
  const words = search.toLowerCase().split(/\s+/);
  const isWanted = ({ definition, status: present }: Layer): boolean =>
    (status?.includes(present) ?? true) &&
    (match === undefined || matchesLayer(match, definition)) &&
    (environment === undefined || environmentOf(definition) === environment) &&
    words.every((word) => `${definition.id} ${definition.name ?? ""}`.toLowerCase().includes(word));
  const { items, next } = await pageOfLayers(ports, actor, query, {
    size,
    isWanted,
    show: (repository, layer, upstreams) => apiLayer(repository, layer, upstreams, ports.now()),
  });
  return { layers: items, next };
}

export async function readGraph(ports: ListPorts, actor: Actor, query: ListQuery): Promise<ApiGraph> {
  const { items, next } = await pageOfLayers(ports, actor, query, {
    size: GRAPH_PAGE_SIZE,
    isWanted: ({ removed }) => !removed,
    show: ({ name, promotion }, { definition, status }, upstreams) => ({
      repository: name,
      earlier: placeOf(promotion, definition)?.earlier ?? [],
      node: { id: definition.id, status, dependsOn: definition.dependsOn.filter((one) => upstreams.has(one)) },
    }),
  });
  // A stack waits for the nearest earlier stage that it is in. That one is named only if the actor may view it.
  const isVisible = new Map(items.map(({ node }) => [node.id, true]));
  const elsewhere = items.flatMap(({ repository, earlier }) =>
    earlier.filter((id) => !isVisible.has(id)).map((layer) => [layer, { repository, layer }] as const),
  );
  for (const layer of await ports.table.layers.getMany([...new Map(elsewhere).values()]))
    if (!layer.removed) isVisible.set(layer.definition.id, mayView(actor, layer));
  const layers = items.map(({ node, earlier }) => {
    const nearest = earlier.find((id) => isVisible.has(id));
    return nearest !== undefined && isVisible.get(nearest) ? { ...node, promotedFrom: nearest } : node;
  });
  return { layers, next };
}
