import { generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import type { Configuration } from "oidc-provider";
import { expect, it, onTestFinished, vi } from "vitest";
import { authApp } from "../../lambdas/auth/app.ts";
import { logger } from "../../src/adapters/logger.ts";
import { fetchingBrowser, startOidcProvider } from "../support/oidc.ts";
import { CHALLENGE, signingIn, VERIFIER } from "../support/signing-in.ts";

const ACCOUNTS = { admin: { groups: ["platform"] }, stranger: { groups: ["sales"] } };
const CALLBACK = /\/auth\/callback\?/;

async function setUp({
  secret,
  oidc: more,
  overrides,
}: { secret?: string; oidc?: object; overrides?: Configuration } = {}) {
  const oidc = await startOidcProvider(ACCOUNTS, overrides);
  onTestFinished(oidc.stop);
  const here = await signingIn({ signIn: { oidc: { ...oidc.signIn.oidc, ...more } } }, secret ?? oidc.clientSecret);
  const provider = oidc.allow(here.url);
  const start = `${here.url}/auth/start?challenge=${CHALLENGE}`;
  const outcomeAt = ({ hash }: URL) => Object.fromEntries(new URLSearchParams(hash.slice(1)));
  const logged = vi.spyOn(logger, "warn").mockReturnValue();
  onTestFinished(() => logged.mockRestore());
  return {
    ...here,
    oidc,
    provider,
    start,
    logged,
    outcomeAt,
    outcomeOf: async (account: string) => outcomeAt(await fetchingBrowser().follow(start, account)),
    redeem: (code: string | undefined, verifier = VERIFIER) =>
      here.call(undefined, "POST /auth/session", { code, verifier }),
  };
}

it("signs someone in with the rights of their groups, until they sign out or the session ends", async () => {
  const { call, outcomeOf, redeem, world, audit } = await setUp();
  expect((await call(undefined, "GET /auth/provider")).body).toEqual({ name: "Test provider" });
  const open = async () => (await redeem((await outcomeOf("admin")).code)).body;
  const [first, second] = [await open(), await open()];
  expect(first).toEqual({ token: expect.stringMatching(/^tostada_ses_/), expiresAt: "2026-01-01T12:00:00.000Z" });
  expect((await call(first.token, "GET /api/v1/me")).body).toEqual({
    name: "admin@example.com",
    rights: ["view", "plan", "approve", "administer", "read", "write"],
    repositories: ["infra"],
    administersAll: true,
    expiresAt: first.expiresAt,
  });

  const statuses = async () => [
    (await call(first.token, "GET /api/v1/me")).status,
    (await call(second.token, "GET /api/v1/me")).status,
  ];
  await call(first.token, "DELETE /api/v1/session");
  expect(await statuses()).toEqual([401, 200]);
  world.now = Date.parse(second.expiresAt);
  expect(await statuses()).toEqual([401, 401]);
  expect((await audit()).map(({ request }) => request).toSorted()).toEqual(["sign in", "sign in", "sign out"]);
});

it("redeems a code once, within a minute, and only with its verifier", async () => {
  const { outcomeOf, redeem, world, call } = await setUp();
  const fresh = async () => (await outcomeOf("admin")).code;
  const [raced, guessed, late] = [await fresh(), await fresh(), await fresh()];
  expect((await call(raced, "GET /api/v1/me")).status).toBe(401);
  const race = await Promise.all([redeem(raced), redeem(raced), redeem(raced)]);
  expect(race.map(({ status }) => status).toSorted()).toEqual([200, 403, 403]);
  expect((await redeem(guessed, "w".repeat(43))).status).toBe(403);
  expect((await redeem(guessed)).status).toBe(403);
  world.now += 60_000;
  expect((await redeem(late)).status).toBe(403);
  expect((await redeem(undefined)).status).toBe(400);
});

it("takes a callback only once, with its state, in the browser that began", async () => {
  const { start, outcomeAt } = await setUp();
  const [browser, other] = [fetchingBrowser(), fetchingBrowser()];
  const callback = (await browser.follow(start, "admin", CALLBACK)).href;
  const refused = { error: expect.stringContaining("began elsewhere") };
  expect(outcomeAt(await other.follow(callback, ""))).toEqual(refused);
  expect(outcomeAt(await browser.follow(callback.replace("state=", "state=x"), ""))).toEqual(refused);

  // The other browser's own state does not make the first one's code its own.
  const state = (await other.follow(start, "stranger", CALLBACK)).searchParams.get("state");
  expect(outcomeAt(await other.follow(callback.replace(/state=[^&]+/, `state=${state}`), ""))).toEqual({
    error: expect.stringContaining("invalid_grant"),
  });
  expect(outcomeAt(await browser.follow(callback, ""))).toEqual({ code: expect.any(String) });
  expect(outcomeAt(await browser.follow(callback, ""))).toEqual(refused);
});

it("refuses an ID token of another issuer, audience, request or key, and logs none of it", async () => {
  const { provider, oidc, outcomeOf, logged } = await setUp();
  let forgery: { claims?: object; key?: KeyObject } = {};
  provider.use(async (context, next) => {
    await next();
    const body = context.body as { id_token?: string } | undefined;
    if (!body?.id_token) return;
    const [header, payload = ""] = body.id_token.split(".");
    const claims = { ...JSON.parse(Buffer.from(payload, "base64url").toString()), ...forgery.claims };
    const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString("base64url")}`;
    body.id_token = `${signed}.${sign("sha256", Buffer.from(signed), forgery.key ?? oidc.key).toString("base64url")}`;
  });
  expect(await outcomeOf("admin")).toHaveProperty("code");
  for (const [words, each] of Object.entries({
    '"iss"': { claims: { iss: "https://other.example.com" } },
    '"aud"': { claims: { aud: "another-client" } },
    '"nonce"': { claims: { nonce: "another" } },
    '"exp"': { claims: { exp: 1 } },
    '"sub"': { claims: { sub: "stranger" } },
    signature: { key: generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey },
  })) {
    forgery = each;
    expect(await outcomeOf("admin")).toEqual({ error: expect.stringContaining(words) });
  }
  expect(logged).toHaveBeenCalledTimes(6);
  expect(JSON.stringify(logged.mock.calls)).not.toMatch(/[\w-]{40}/);
});

it("tells someone whom no rule names how they are known, and audits that once a day", async () => {
  const { outcomeOf, audit, sessionOf, ports } = await setUp();
  const error = expect.stringMatching(/^No access rule.* email:stranger@example.com, subject:stranger, group:sales\./);
  expect([await outcomeOf("stranger"), await outcomeOf("stranger")]).toEqual([{ error }, { error }]);
  expect(await audit()).toMatchObject([{ actor: "stranger@example.com", allowed: false }]);
  const people = Array.from({ length: 99 }, (_, at) => `stranger${at}`);
  await ports.table.signIn.strangers.update("2026-01-01", (today) => ({ ...today!, people }));
  for (const name of ["hundredth", "one-more"]) await expect(sessionOf(name)).rejects.toThrow("It sent no groups");
  expect(await audit()).toHaveLength(2);
  expect(await outcomeOf("unknown")).toEqual({ error: expect.stringContaining("access_denied") });
});

it("reads groups from the ID token, and says so when the client secret is wrong", async () => {
  const overrides = { features: { devInteractions: { enabled: false }, userinfo: { enabled: false } } };
  expect(await (await setUp({ overrides, oidc: { clientAuthentication: "basic" } })).outcomeOf("admin")).toHaveProperty(
    "code",
  );
  expect((await (await setUp({ secret: "wrong" })).outcomeOf("admin")).error).toContain("invalid_client");
});

it("sends a browser back only to its own URL or to loopback, and keeps its cookie to itself", async () => {
  const { ports, start, oidc } = await setUp();
  const url = "https://tostada.example.com";
  const app = authApp(ports, { url, oidc: ports.deployment.signIn!.oidc, clientSecret: async () => "secret" });
  const { headers } = await app.request(`https://other.example.com/auth/start?challenge=${CHALLENGE}`);
  expect(new URL(headers.get("location")!).searchParams.get("redirect_uri")).toBe(`${url}/auth/callback`);
  expect(headers.get("set-cookie")).toMatch(/^__Host-.*; HttpOnly; Secure; SameSite=Lax$/);
  expect(headers.get("cache-control")).toBe("no-store");
  const back = await app.request("https://other.example.com/auth/callback?state=x");
  expect(back.headers.get("location")).toMatch(`${url}/#error=`);

  for (const port of ["80", "65536", "2000@example.com", ""])
    expect((await fetch(`${start}&port=${port}`, { redirect: "manual" })).status, port).toBe(400);
  expect((await fetchingBrowser().follow(`${start}&port=4000`, "admin")).href).toMatch(
    /^http:\/\/127.0.0.1:4000\/\?code=/,
  );
  oidc.stop();
  const down = authApp(ports, { url, oidc: ports.deployment.signIn!.oidc, clientSecret: async () => "secret" });
  expect((await down.request(`/auth/start?challenge=${CHALLENGE}`)).headers.get("location")).toMatch(`${url}/#error=`);
});

it("says that only tokens sign in where there is no provider", async () => {
  const { call } = await signingIn({ signIn: undefined, access: [] });
  expect((await call(undefined, "GET /auth/provider")).body).toEqual({});
  expect((await call(undefined, `GET /auth/start?challenge=${CHALLENGE}`)).body.message).toContain("use a token");
});
