import "@xyflow/react/dist/style.css";
import { Button, Group } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import {
  Background,
  Controls,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
} from "@xyflow/react";
import { type ReactNode, useDeferredValue, useMemo } from "react";
import { Link } from "wouter";
import { consolePaths } from "../../../src/core/console-paths.ts";
import type { ApiGraph } from "../../../src/core/scheduling/api-schemas.ts";
import { POLL, usePages } from "../api/queries.ts";
import { inRepository } from "../api/request.ts";
import { NoLayers } from "../layers/no-layers.tsx";
import {
  Choice,
  RepositoryChoice,
  SearchBox,
  useOneRepository,
  useParameter,
  useTypedParameter,
} from "../parts/filters.tsx";
import { Empty, Loaded } from "../parts/loaded.tsx";
import { Page, Panel } from "../parts/page.tsx";
import { byGravity, STATUSES } from "../parts/status.tsx";
import { count } from "../parts/text.tsx";
import { BOX, type GraphLayer, groupsOf, placesOf, waitsOf } from "./layout.ts";
import "./graph.css";

/** More can be neither read nor laid out quickly. */
const MOST_DRAWN = 200;
/** With more, the whole would be too small to read, so the view opens on its corner. */
const MOST_FITTED = 40;

export function GraphPage(): ReactNode {
  const repository = useOneRepository();
  const graph = usePages<ApiGraph, "layers">(inRepository(repository, "graph"), "layers", {
    all: true,
    every: (layers) => Math.max(POLL.calm, layers.length * 50),
  });
  const [typed, setTyped] = useTypedParameter("search");
  const [[only, setOnly], [show]] = [useParameter("layer"), useParameter("show")];
  const search = useDeferredValue(typed.trim().toLowerCase());
  const groups = useMemo(
    () =>
      groupsOf(
        graph.data?.toSorted(byGravity) ?? [],
        ({ id, status }) =>
          (!only || id === only) && id.toLowerCase().includes(search) && (!show || status !== "in-sync"),
      ),
    [graph.data, only, search, show],
  );
  const total = groups.flat().length;
  return (
    <Page
      title="Graph"
      about={`Each arrow leads to a layer that waits${graph.data?.some(({ promotedFrom }) => promotedFrom) ? "; a dashed one, to the next stage of a promotion" : ""}. ${total > MOST_DRAWN ? `${MOST_DRAWN} of ${count(total, "layer")} are drawn, the gravest first; search to see others.` : "A match comes with its upstreams and downstreams."}`}
    >
      <Group gap="xs">
        <SearchBox label="Search layers" value={typed} onChange={setTyped} />
        <Choice
          name="show"
          label="Show"
          options={[
            ["", "Any status"],
            ["unwell", "Not in sync"],
          ]}
        />
        <RepositoryChoice />
        {only && (
          <Button variant="default" onClick={() => setOnly("")}>
            Show all layers
          </Button>
        )}
      </Group>
      <Loaded from={graph.hasMore ? { ...graph, data: undefined } : graph}>
        {(all) =>
          total > 0 ? (
            <Drawing
              key={[repository, only, search, show].join()}
              repository={repository}
              groups={groups}
              marked={only}
            />
          ) : (
            <Panel>{all.length > 0 ? <Empty icon={IconSearch} title="No layer matches" /> : <NoLayers />}</Panel>
          )
        }
      </Loaded>
    </Page>
  );
}

type LayerNode = Node<{ repository: string; layer: GraphLayer; isMarked: boolean }>;
const NODE_TYPES = { layer: LayerBox };

function Drawing({
  repository,
  groups,
  marked,
}: {
  repository: string;
  groups: GraphLayer[][];
  marked: string;
}): ReactNode {
  const drawn = useMemo(() => {
    let room = MOST_DRAWN;
    const kept = groups
      .map((group) => group.slice(0, Math.max(0, (room -= group.length) + group.length)))
      .filter(({ length }) => length > 0)
      // By name, so that a change of status moves nothing within a group.
      .map((group) => group.toSorted((a, b) => a.id.localeCompare(b.id)));
    const places = placesOf(kept);
    const layers = kept.flat();
    return {
      nodes: layers.map((layer): LayerNode => ({
        id: layer.id,
        type: "layer",
        position: places.get(layer.id) ?? { x: 0, y: 0 },
        data: { repository, layer, isMarked: layer.id === marked },
        ...BOX,
      })),
      edges: layers.flatMap((layer) =>
        waitsOf(layer)
          .filter((upstream) => places.has(upstream))
          .map((source) => ({
            id: JSON.stringify([source, layer.id]),
            source,
            target: layer.id,
            ...(layer.dependsOn.includes(source)
              ? { ariaLabel: `${layer.id} waits for ${source}` }
              : { ariaLabel: `${layer.id} is promoted from ${source}`, style: { strokeDasharray: "6 4" } }),
          })),
      ),
    };
  }, [groups, repository, marked]);
  return (
    <div className="panel graph">
      <ReactFlow
        {...drawn}
        nodeTypes={NODE_TYPES}
        defaultEdgeOptions={{ markerEnd: { type: MarkerType.ArrowClosed } }}
        fitView={drawn.nodes.length <= MOST_FITTED}
        defaultViewport={{ x: 20, y: 20, zoom: 0.7 }}
        fitViewOptions={{ maxZoom: 1.1 }}
        minZoom={0.1}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        deleteKeyCode={null}
      >
        <Background />
        <Controls showInteractive={false} />
      </ReactFlow>
    </div>
  );
}

function LayerBox({ data: { repository, layer, isMarked } }: NodeProps<LayerNode>): ReactNode {
  const { label, colour, icon: Sign } = STATUSES[layer.status];
  return (
    <Link
      href={consolePaths.layer(repository, layer.id)}
      className="graph-box"
      data-colour={colour}
      aria-current={isMarked || undefined}
      title={layer.id}
    >
      <Handle type="target" position={Position.Left} />
      <b className="one-line">
        <bdi>{layer.id}</bdi>
      </b>
      <span className="ink">
        <Sign size={13} aria-hidden /> {label}
      </span>
      <Handle type="source" position={Position.Right} />
    </Link>
  );
}
