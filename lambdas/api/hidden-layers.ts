import type { Context, MiddlewareHandler } from "hono";
import { hideLayers, partlyHidden } from "../../src/actions/people/hide-layers.ts";
import type { Ports } from "../../src/actions/ports.ts";
import { type Actor, isKeyRight, Right } from "../../src/core/access/authorise.ts";
import { repositoryInPath } from "./routes.ts";

type Env = { Variables: { actor: Actor } };

/** These hold only fixed text, the scopes that people gave their tokens, and records for who administers a repository. */
const UNSEARCHED = /^\/api\/v1\/(openapi\.json|me|tokens|audit)$/;

/** An action answers with the layers that it was done to, and a pause is ended by its glob. */
function rightsFor({ req }: Context): Right[] {
  if (req.method !== "GET") return Right.options.filter((right) => !isKeyRight(right));
  return req.path.endsWith("/pauses") ? ["view", "administer"] : ["view"];
}

/** Every answer passes here, refusals too, so that no route has to know which layers its texts may name. */
export function hiddenLayers(ports: Ports<"deployment" | "table">): MiddlewareHandler<Env> {
  return async (c, next) => {
    await next();
    const asker = { actor: c.var.actor, rights: rightsFor(c) };
    if (UNSEARCHED.test(c.req.path) || partlyHidden(ports, asker).length === 0) return;
    const { status } = c.res;
    const repository = repositoryInPath(c.req.path);
    const given = c.req.method === "GET" && c.res.ok ? [] : await namesGiven(c);
    const answer = await hideLayers(ports, { ...asker, repository, given }, await c.res.clone().json());
    c.res = Response.json(answer, { status });
  };
}

async function namesGiven({ req }: Context): Promise<string[]> {
  const asked: unknown = req.method === "GET" ? req.query() : await req.json().catch(() => ({}));
  const { id, layer, layers, match, to } = { ...(asked as Record<string, unknown>) };
  return [id, layer, layers, match, to].flat().filter((one) => typeof one === "string");
}
