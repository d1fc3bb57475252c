import { OpenAPIHono, z } from "@hono/zod-openapi";
import { HTTPException } from "hono/http-exception";
import type { CheckupPorts } from "../../src/actions/doctor/request-checkup.ts";
import type { ManagePorts } from "../../src/actions/mirror/manage.ts";
import type { PromotePorts } from "../../src/actions/promotion/promote-stack.ts";
import { HTTP_STATUS, Refusal } from "../../src/actions/refusal.ts";
import type { SignInPorts } from "../../src/actions/sign-in/recognise.ts";
import { logger } from "../../src/adapters/logger.ts";
import type { Actor } from "../../src/core/access/authorise.ts";
import { isCredential } from "../../src/core/access/credentials.ts";
import { FAULT_STATUS, MirrorFault } from "../../src/core/mirror/fault.ts";
import { bearerToken } from "../bearer-token.ts";
import { privateAnswers } from "../private-answers.ts";
import type { SignIn } from "../sign-in.ts";
import { serveActions } from "./action-routes.ts";
import { compressLarge } from "./compress.ts";
import { serveDoctor } from "./doctor-routes.ts";
import { DOCUMENT } from "./document.ts";
import { hiddenLayers } from "./hidden-layers.ts";
import { serveLayers } from "./layer-routes.ts";
import { serveMirror } from "./mirror-routes.ts";
import { outcomes } from "./outcomes.ts";
import { servePromotion } from "./promotion-routes.ts";
import { serveRepositories } from "./repository-routes.ts";
import type { Api } from "./routes.ts";
import { serveRuns } from "./run-routes.ts";
import { serveSignIn } from "./sign-in-routes.ts";
import { serveStore } from "./store-routes.ts";
import { serveWork } from "./work-routes.ts";

/** Everything but the health check needs a bearer token. */
export function apiApp(ports: CheckupPorts & ManagePorts & PromotePorts & SignInPorts, signIn: SignIn): Api {
  const app: Api = new OpenAPIHono<{ Variables: { actor: Actor } }>({
    defaultHook: (result, c) => (result.success ? undefined : c.json({ message: z.prettifyError(result.error) }, 400)),
  }).basePath("/api/v1");

  app.onError((error, c) => {
    if (error instanceof Refusal) return c.json({ message: error.message }, HTTP_STATUS[error.kind]);
    if (error instanceof MirrorFault) return c.json({ message: error.message }, FAULT_STATUS[error.kind]);
    if (error instanceof HTTPException) return c.json({ message: error.message }, error.status);
    logger.error("Request failed", { route: c.req.routePath, error });
    return c.json({ message: "Something went wrong; the API function's log has the cause." }, 500);
  });
  app.notFound((c) => c.json({ message: "There is no such route; see /api/v1/openapi.json." }, 404));

  app.use(compressLarge, privateAnswers);
  app.get("/health", (c) => c.json({ ok: true }));
  app.use(async (c, next) => {
    const token = bearerToken(c.req.header("authorization"));
    const actor = token === undefined ? undefined : await signIn(token);
    if (!actor) {
      const message = isCredential("token", token ?? "")
        ? "This token has expired, was revoked, or is stopped until its owner signs in again."
        : "Send a valid token as `Authorization: Bearer <token>`.";
      return c.json({ message }, 401, { "www-authenticate": "Bearer" });
    }
    c.set("actor", actor);
    return next();
  });
  app.use(hiddenLayers(ports), outcomes(ports));

  app.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  app.doc31("/openapi.json", DOCUMENT);

  serveLayers(app, ports);
  serveActions(app, ports);
  serveWork(app, ports);
  serveRepositories(app, ports);
  serveMirror(app, ports);
  servePromotion(app, ports);
  serveRuns(app, ports);
  serveStore(app, ports);
  serveSignIn(app, ports);
  serveDoctor(app, ports);
  return app;
}
