import { createRoute, z } from "@hono/zod-openapi";
import { describeLayer } from "../../src/actions/people/describe-layer.ts";
import { listLayers, readGraph } from "../../src/actions/people/list-layers.ts";
import { listRights } from "../../src/actions/people/list-rights.ts";
import { listStatuses } from "../../src/actions/people/list-statuses.ts";
import type { PeoplePorts } from "../../src/actions/people/permit.ts";
import { ApiRights } from "../../src/core/access/api-rights.ts";
import { ApiLayers, LayerId } from "../../src/core/api-schemas.ts";
import * as api from "../../src/core/scheduling/api-schemas.ts";
import { type Api, json, PAGE, params, refusals, security } from "./routes.ts";

const tags = ["Layers"];

const routes = {
  layers: createRoute({
    method: "get",
    path: "/layers",
    operationId: "listLayers",
    summary: "List layers, each with its status and the reason for it",
    tags,
    security,
    request: { query: api.ApiLayerQuery },
    responses: { 200: json(PAGE, ApiLayers), ...refusals },
  }),
  statuses: createRoute({
    method: "get",
    path: "/statuses",
    operationId: "listStatuses",
    summary: "List the status of thousands of layers quickly",
    description: "In no fixed order. A layer that a commit changes between two pages can be on both.",
    tags,
    security,
    request: {
      query: api.ApiLayerQuery.pick({ repository: true, status: true, cursor: true }).extend({
        reasons: z
          .literal("long")
          .optional()
          .describe("Only the layers whose reason is otherwise cut short, with all of it"),
      }),
    },
    responses: { 200: json(PAGE, api.ApiStatuses), ...refusals },
  }),
  rights: createRoute({
    method: "get",
    path: "/rights",
    operationId: "listRights",
    summary: "List what the caller may do to each repository and layer",
    tags,
    security,
    request: { query: api.ApiLayerQuery.pick({ cursor: true }) },
    responses: { 200: json(PAGE, ApiRights), ...refusals },
  }),
  layer: createRoute({
    method: "get",
    path: "/repositories/{repository}/layer",
    operationId: "getLayer",
    summary: "Read one layer, with its neighbours, drift and effective settings",
    tags,
    security,
    request: { params, query: z.object({ id: LayerId }) },
    responses: { 200: json("The layer", api.ApiLayerDetail), ...refusals },
  }),
  graph: createRoute({
    method: "get",
    path: "/repositories/{repository}/graph",
    operationId: "getGraph",
    summary: "List a repository's layers, each with those that it depends on",
    tags,
    security,
    request: { params, query: api.ApiLayerQuery.pick({ cursor: true }) },
    responses: { 200: json(PAGE, api.ApiGraph), ...refusals },
  }),
};

export function serveLayers(app: Api, ports: PeoplePorts): void {
  app.openapi(routes.layers, async (c) => c.json(await listLayers(ports, c.var.actor, c.req.valid("query")), 200));
  app.openapi(routes.statuses, async (c) => c.json(await listStatuses(ports, c.var.actor, c.req.valid("query")), 200));
  app.openapi(routes.rights, async (c) => c.json(await listRights(ports, c.var.actor, c.req.valid("query")), 200));
  app.openapi(routes.layer, async (c) =>
    c.json(await describeLayer(ports, c.var.actor, c.req.valid("param").repository, c.req.valid("query").id), 200),
  );
  app.openapi(routes.graph, async (c) =>
    c.json(await readGraph(ports, c.var.actor, { ...c.req.valid("param"), ...c.req.valid("query") }), 200),
  );
}
