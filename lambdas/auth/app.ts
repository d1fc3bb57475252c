import { type Context, Hono } from "hono";
import { z } from "zod";
import { HTTP_STATUS, Refusal } from "../../src/actions/refusal.ts";
import type { SignInPorts } from "../../src/actions/sign-in/recognise.ts";
import { admit, openSession } from "../../src/actions/sign-in/sessions.ts";
import { describeFailure, identityProvider, mayBeOfflineRefused } from "../../src/adapters/identity-provider.ts";
import { logger } from "../../src/adapters/logger.ts";
import { type ApiProvider, ApiSessionRequest } from "../../src/core/access/api-schemas.ts";
import { personFrom } from "../../src/core/access/person.ts";
import { type Oidc, providerOf } from "../../src/core/config/sign-in.ts";
import { privateAnswers } from "../private-answers.ts";
import { Asker, type Attempt, attemptCookie, newAttempt } from "./attempt.ts";
import { CALLBACK_PATH } from "./contract.ts";

export interface AuthSettings {
  readonly url: string;
  readonly oidc: Oidc | undefined;
  readonly clientSecret: () => Promise<string>;
}

/** Signs people in. These routes take no token, and write nothing until the provider has vouched for someone. */
export function authApp(ports: SignInPorts, { url, oidc, clientSecret }: AuthSettings): Hono {
  const app = new Hono();
  app.use(privateAnswers);
  app.onError((error, c) => {
    if (error instanceof Refusal) return c.json({ message: error.message }, HTTP_STATUS[error.kind]);
    logger.error("Request failed", { route: c.req.routePath, error });
    return c.json({ message: "Something went wrong; the auth function's log has the cause." }, 500);
  });

  app.get("/auth/provider", (c) =>
    c.json({ name: oidc && (oidc.name ?? new URL(oidc.issuer).host) } satisfies ApiProvider),
  );
  const { signIn } = ports.deployment;
  const missing = signIn ? "There is no such route." : "This installation has no `signIn`; use a token.";
  app.notFound((c) => c.json({ message: missing }, 404));
  if (!oidc || !signIn) return app;

  const provider = identityProvider(oidc, `${url}${CALLBACK_PATH}`, clientSecret);
  const cookie = attemptCookie(url);
  /** The only two places that a browser is sent back to. */
  const back = (asker: Asker | undefined, outcome: { code: string } | { error: string }): string => {
    const field = String(new URLSearchParams(outcome)).replaceAll("+", "%20");
    return `${asker?.port ? `http://127.0.0.1:${asker.port}/?` : `${url}/#`}${field}`;
  };
  const failure = (error: unknown): { error: string } => {
    if (error instanceof Refusal) return { error: error.message };
    const cause = describeFailure(error);
    logger.warn("Sign-in failed", { cause });
    return { error: `Signing in at ${new URL(oidc.issuer).host} failed: ${cause}` };
  };

  async function begin(c: Context, attempt: Attempt): Promise<Response> {
    cookie.keep(c, attempt);
    return c.redirect(await provider.authorisationUrl(attempt).catch((error) => back(attempt, failure(error))));
  }

  app.get("/auth/start", async (c) => {
    const asker = Asker.safeParse(c.req.query());
    if (!asker.success) return c.json({ message: z.prettifyError(asker.error) }, 400);
    return begin(c, newAttempt(asker.data));
  });

  app.get(CALLBACK_PATH, async (c) => {
    const attempt = cookie.take(c, c.req.query("state"));
    if (!attempt)
      return c.redirect(back(undefined, { error: "This sign-in has expired or began elsewhere. Sign in again." }));
    try {
      const { subject, claims, refreshToken } = await provider.identify(new URL(c.req.url).search.slice(1), attempt);
      const person = personFrom(providerOf(signIn), subject, claims, oidc.groupsClaim);
      return c.redirect(back(attempt, { code: await admit(ports, person, attempt.challenge, refreshToken) }));
    } catch (error) {
      if (!attempt.online && mayBeOfflineRefused(error)) return begin(c, { ...newAttempt(attempt), online: true });
      return c.redirect(back(attempt, failure(error)));
    }
  });

  app.post("/auth/session", async (c) => {
    const body = ApiSessionRequest.safeParse(await c.req.json().catch(() => undefined));
    if (!body.success) return c.json({ message: z.prettifyError(body.error) }, 400);
    return c.json(await openSession(ports, body.data.code, body.data.verifier));
  });
  return app;
}
