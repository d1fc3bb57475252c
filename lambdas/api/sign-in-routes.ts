import { createRoute, z } from "@hono/zod-openapi";
import type { SignInPorts } from "../../src/actions/sign-in/recognise.ts";
import { createToken, listTokens, revokeToken } from "../../src/actions/sign-in/scoped-tokens.ts";
import { describeCaller, signOut } from "../../src/actions/sign-in/sessions.ts";
import * as api from "../../src/core/access/api-schemas.ts";
import { ApiError } from "../../src/core/api-schemas.ts";
import { type Api, json, refusals, security } from "./routes.ts";

const routes = {
  me: createRoute({
    method: "get",
    path: "/me",
    operationId: "getCaller",
    tags: ["Sign-in"],
    summary: "Say who the caller is, and what they may do",
    security,
    responses: { 200: json("The caller", api.ApiMe), ...refusals },
  }),
  signOut: createRoute({
    method: "delete",
    path: "/session",
    operationId: "endSession",
    tags: ["Sign-in"],
    summary: "End the caller's session; a token stays valid until it is revoked",
    security,
    responses: { 200: json("There is no session any more", z.object({})), ...refusals },
  }),
  list: createRoute({
    method: "get",
    path: "/tokens",
    operationId: "listTokens",
    tags: ["Sign-in"],
    summary: "List the caller's tokens; for who administers every repository, everyone's",
    security,
    request: { query: z.object({ cursor: api.TokenId.optional() }) },
    responses: { 200: json("One page; pass `next` as `cursor` for the following one", api.ApiTokens), ...refusals },
  }),
  create: createRoute({
    method: "post",
    path: "/tokens",
    operationId: "createToken",
    tags: ["Sign-in"],
    summary: "Make an expiring token with some of the caller's rights",
    security,
    request: { body: { ...json("Its name, scope and life", api.ApiTokenRequest), required: true } },
    responses: {
      200: json("The token, which is shown this once", api.ApiNewToken),
      ...refusals,
      422: json("It would last too long, or a glob matches nothing", ApiError),
    },
  }),
  revoke: createRoute({
    method: "delete",
    path: "/tokens/{id}",
    operationId: "revokeToken",
    tags: ["Sign-in"],
    summary: "Revoke a token",
    security,
    request: { params: z.object({ id: api.TokenId }) },
    responses: { 200: json("The token that was revoked", api.ApiToken), ...refusals },
  }),
};

export function serveSignIn(app: Api, ports: SignInPorts): void {
  app.openapi(routes.me, (c) => c.json(describeCaller(ports, c.var.actor), 200));
  app.openapi(routes.signOut, async (c) => {
    await signOut(ports, c.var.actor);
    return c.json({}, 200);
  });
  app.openapi(routes.list, async (c) => c.json(await listTokens(ports, c.var.actor, c.req.valid("query").cursor), 200));
  app.openapi(routes.create, async (c) => c.json(await createToken(ports, c.var.actor, c.req.valid("json")), 200));
  app.openapi(routes.revoke, async (c) => c.json(await revokeToken(ports, c.var.actor, c.req.valid("param").id), 200));
}
