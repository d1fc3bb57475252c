import { createRoute, z } from "@hono/zod-openapi";
import type { PeoplePorts } from "../../src/actions/people/permit.ts";
import { readLeft } from "../../src/actions/people/read-left.ts";
import { describePullRequest, listPullRequests } from "../../src/actions/people/read-pull-requests.ts";
import { readQueue } from "../../src/actions/people/read-queue.ts";
import { ApiLeft } from "../../src/core/scheduling/api-left.ts";
import * as api from "../../src/core/scheduling/api-schemas.ts";
import { type Api, json, PAGE, refusals, security } from "./routes.ts";

const query = api.ApiLayerQuery.pick({ repository: true, cursor: true });
const params = z.object({ repository: z.string(), number: z.coerce.number().int().min(1) });

const routes = {
  queue: createRoute({
    method: "get",
    path: "/queue",
    operationId: "getQueue",
    summary: "List what runs and what waits, with the reason for each wait",
    description: "The queue moves, so an item can be on two pages or on none.",
    tags: ["Runs"],
    security,
    request: { query },
    responses: { 200: json(PAGE, api.ApiQueue), ...refusals },
  }),
  pullRequests: createRoute({
    method: "get",
    path: "/pull-requests",
    operationId: "listPullRequests",
    summary: "List pull requests, newest first in each repository",
    description: "Of those that are merged or closed, it lists a repository's last 100.",
    tags: ["Pull requests"],
    security,
    request: { query: query.extend({ state: z.enum(["open", "merged", "closed", "all"]).default("open") }) },
    responses: { 200: json(PAGE, api.ApiPullRequests), ...refusals },
  }),
  pullRequest: createRoute({
    method: "get",
    path: "/repositories/{repository}/pull-requests/{number}",
    operationId: "getPullRequest",
    summary: "Read a pull request, with the plan of each layer that it affects",
    tags: ["Pull requests"],
    security,
    request: {
      params,
      query: query.pick({ cursor: true }),
    },
    responses: { 200: json("The pull request, with one page of its layers", api.ApiPullRequestDetail), ...refusals },
  }),
  left: createRoute({
    method: "get",
    path: "/repositories/{repository}/pull-requests/{number}/left",
    operationId: "getLeftToApprove",
    summary: "List what the caller's approval of a merged pull request would cover",
    tags: ["Pull requests"],
    security,
    request: { params },
    responses: { 200: json("The layers, with what each plan would delete or replace", ApiLeft), ...refusals },
  }),
};

export function serveWork(app: Api, ports: PeoplePorts): void {
  app.openapi(routes.queue, async (c) => c.json(await readQueue(ports, c.var.actor, c.req.valid("query")), 200));
  app.openapi(routes.pullRequests, async (c) =>
    c.json(await listPullRequests(ports, c.var.actor, c.req.valid("query")), 200),
  );
  app.openapi(routes.left, async (c) => {
    const { repository, number } = c.req.valid("param");
    return c.json(await readLeft(ports, c.var.actor, repository, number), 200);
  });
  app.openapi(routes.pullRequest, async (c) =>
    c.json(await describePullRequest(ports, c.var.actor, { ...c.req.valid("param"), ...c.req.valid("query") }), 200),
  );
}
