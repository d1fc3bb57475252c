import { createRoute, z } from "@hono/zod-openapi";
import { approvePlan, approvePullRequest } from "../../src/actions/people/approve.ts";
import { cancelWork } from "../../src/actions/people/cancel.ts";
import type { PeoplePorts } from "../../src/actions/people/permit.ts";
import { rejectPlan } from "../../src/actions/people/reject.ts";
import { forgetLayer, requestDestruction } from "../../src/actions/people/remove.ts";
import { requestPlans, snoozeDrift } from "../../src/actions/people/request-work.ts";
import type { Match } from "../../src/actions/people/select.ts";
import { requestUnlock } from "../../src/actions/people/unlock.ts";
import * as api from "../../src/core/api-schemas.ts";
import { seconds } from "../../src/core/config/duration.ts";
import { type Api, json, params, refusals, security } from "./routes.ts";

/** Something that a person does in one repository. */
const action = <Path extends string, Body extends z.ZodType, Result extends z.ZodType>(
  operationId: string,
  path: Path,
  summary: string,
  body: Body,
  result: Result,
) =>
  createRoute({
    method: "post",
    path,
    operationId,
    tags: ["Actions"],
    summary,
    security,
    request: { params, body: { ...json("What to do it to", body), required: true } },
    responses: { 200: json("What it was done to", result), ...refusals },
  });

const matchIn = ({ match, layers = [] }: Pick<api.ApiSelection, "match" | "layers">): Match => match ?? layers;

const RemovedLayer = z.strictObject({ layer: z.string().min(1).max(1000), seen: api.Seen });

const routes = {
  approve: action(
    "approvePlan",
    "/repositories/{repository}/approvals",
    "Approve a layer's plan, or a merged pull request",
    api.ApiApprovalRequest,
    api.ApiApprovals,
  ),
  reject: action(
    "rejectPlan",
    "/repositories/{repository}/rejections",
    "Keep a layer's plan from being applied",
    api.ApiRejectionRequest,
    api.ApiSelected,
  ),
  plan: action(
    "planLayers",
    "/repositories/{repository}/plans",
    "Plan layers again; for a layer in sync this is a drift check",
    api.ApiPlanRequest,
    api.ApiSelected,
  ),
  cancel: action(
    "cancelWork",
    "/repositories/{repository}/cancellations",
    "Stop queued and running work",
    api.ApiSelection,
    api.ApiSelected,
  ),
  snooze: action(
    "snoozeDrift",
    "/repositories/{repository}/snoozes",
    "Leave layers' drift alone for a while",
    api.ApiSnoozeRequest,
    api.ApiSelected,
  ),
  unlock: action(
    "unlockState",
    "/repositories/{repository}/unlocks",
    "Release the engine's lock on a layer's state",
    api.ApiUnlockRequest,
    api.ApiSelected,
  ),
  destroy: action(
    "destroyLayer",
    "/repositories/{repository}/destructions",
    "Plan the destruction of a removed layer; it is carried out only once that plan is approved by its id",
    RemovedLayer,
    api.ApiSelected,
  ),
  forget: action(
    "forgetLayer",
    "/repositories/{repository}/forgettings",
    "Drop a removed layer, and leave its resources and its state as they are",
    RemovedLayer,
    api.ApiSelected,
  ),
};

export function serveActions(app: Api, ports: PeoplePorts): void {
  app.openapi(routes.approve, async (c) => {
    const [{ repository }, body] = [c.req.valid("param"), c.req.valid("json")];
    const approvals =
      "layer" in body
        ? [await approvePlan(ports, c.var.actor, repository, body)]
        : await approvePullRequest(ports, c.var.actor, repository, body.pullRequest, {
            plans: body.plans,
            ids: body.layers,
          });
    return c.json({ approvals }, 200);
  });
  app.openapi(routes.reject, async (c) => {
    const body = c.req.valid("json");
    await rejectPlan(ports, c.var.actor, c.req.valid("param").repository, body);
    return c.json({ layers: [body.layer] }, 200);
  });
  app.openapi(routes.plan, async (c) => {
    const [{ repository }, body] = [c.req.valid("param"), c.req.valid("json")];
    return c.json({ layers: await requestPlans(ports, c.var.actor, repository, matchIn(body), body) }, 200);
  });
  app.openapi(routes.cancel, async (c) => {
    const [{ repository }, body] = [c.req.valid("param"), c.req.valid("json")];
    return c.json({ layers: await cancelWork(ports, c.var.actor, { ...body, repository, match: matchIn(body) }) }, 200);
  });
  app.openapi(routes.snooze, async (c) => {
    const [{ repository }, body] = [c.req.valid("param"), c.req.valid("json")];
    const length = body.duration ? seconds(body.duration) : 0;
    return c.json({ layers: await snoozeDrift(ports, c.var.actor, repository, matchIn(body), length, body.seen) }, 200);
  });
  app.openapi(routes.unlock, async (c) => {
    const { layer, lock } = c.req.valid("json");
    await requestUnlock(ports, c.var.actor, c.req.valid("param").repository, layer, lock);
    return c.json({ layers: [layer] }, 200);
  });
  for (const [route, act] of [
    [routes.destroy, requestDestruction],
    [routes.forget, forgetLayer],
  ] as const) {
    app.openapi(route, async (c) => {
      const { layer, seen } = c.req.valid("json");
      await act(ports, c.var.actor, c.req.valid("param").repository, layer, { seen });
      return c.json({ layers: [layer] }, 200);
    });
  }
}
