import type { Context, MiddlewareHandler } from "hono";
import { shortfallBy, withOutcome } from "../../src/actions/people/outcome.ts";
import { recordAudit } from "../../src/actions/people/permit.ts";
import type { Ports } from "../../src/actions/ports.ts";
import { Refusal } from "../../src/actions/refusal.ts";
import type { Actor } from "../../src/core/access/authorise.ts";
import { type Shortfall, shortfallIn } from "../../src/core/access/shortfall.ts";
import { ApiError } from "../../src/core/api-schemas.ts";
import { repositoryNamed } from "../../src/core/config/layer-settings.ts";
import { clip } from "../../src/core/reports/clip.ts";
import { repositoryInPath } from "./routes.ts";

/** Puts how each request ended into its audit record, whichever route or rule ended it. */
export function outcomes(
  ports: Ports<"deployment" | "table" | "now">,
): MiddlewareHandler<{ Variables: { actor: Actor } }> {
  return (c, next) =>
    withOutcome(ports, next, {
      shortfall: () => shortfallOf(c),
      async ifUnrecorded() {
        const { method, path } = c.req;
        if (method === "GET" || !(c.error instanceof Refusal)) return;
        // The body is left out, as it can hold a secret.
        await recordAudit(ports, {
          actor: c.var.actor,
          rights: [],
          repository: repositoryNamed(ports.deployment, repositoryInPath(path) ?? "")?.name,
          what: clip(`${method} ${path}`, 300),
          refusal: clip(c.error.message, 2000),
        });
      },
    });
}

async function shortfallOf({ res, error }: Context): Promise<Shortfall | undefined> {
  if (error instanceof Refusal || res.status >= 500) return shortfallBy(error);
  const answer: unknown = await res.clone().json();
  return res.ok ? shortfallIn(answer) : { outcome: "refused", why: ApiError.safeParse(answer).data?.message };
}
