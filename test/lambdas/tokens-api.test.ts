import { expect, it } from "vitest";
import { recognise } from "../../src/actions/sign-in/recognise.ts";
import { authorise, type Right } from "../../src/core/access/authorise.ts";
import { sha256 } from "../../src/core/digest.ts";
import { aLayer, DAY } from "../support/layers.ts";
import { signingIn } from "../support/signing-in.ts";

const layer = (id: string, repository = "infra") => ({ repository, layer: { id, path: id } });

it("gives a token what both its scope and its maker allow", async () => {
  const { sessionOf, mint, signIn } = await signingIn();
  const may = async (maker: string, scope: object) => {
    const actor = (await signIn((await mint(maker, scope)).body.token))!;
    return (right: Right, subject: Parameters<typeof authorise>[2]) => authorise(actor, right, subject);
  };
  const web = await may(await sessionOf("developer", "web"), { rights: ["plan"], layers: ["**/dev"] });
  expect(["web/dev", "web/prod", "vault/dev"].map((id) => web("plan", layer(id)))).toEqual([true, false, false]);
  expect([web("view", layer("web/dev")), web("plan", { repository: "infra" })]).toEqual([false, false]);

  const keys = await may(await sessionOf("admin", "platform"), { rights: ["read"], keys: ["*/web"] });
  expect(["teams/web", "teams/db", "other/web"].map((key) => keys("read", { key }))).toEqual([true, false, false]);

  const one = await may("operator", { rights: ["view", "read"], repositories: ["infra"] });
  expect([one("view", { repository: "infra" }), one("view", layer("a", "other")), one("read", { key: "a" })]).toEqual([
    true,
    false,
    false,
  ]);
});

it("refuses a token that is wider, longer-lived or malformed, and any that a token asks for", async () => {
  const { sessionOf, mint } = await signingIn();
  const web = await sessionOf("developer", "web");
  for (const [request, status, words] of [
    [{ rights: ["approve"] }, 403, 'lacks the right "approve"'],
    [{ expiresIn: "91d" }, 422, "90d at most"],
    [{ expiresIn: undefined }, 400, "expected a duration"],
    [{ repositories: ["other"] }, 404, "no repository"],
    [{ name: "ci) and <b>" }, 400, "up to 64 letters"],
    [{ layers: ["*a*a*a*a*a*b"] }, 400, "at most four wildcards"],
    [{ keys: ["teams/**"] }, 400, "keys limit only"],
    [{ rights: ["read"], layers: ["web"] }, 400, "name keys"],
  ] as const) {
    expect(await mint(web, request)).toMatchObject({ status, body: { message: expect.stringContaining(words) } });
  }
  expect((await mint((await mint(web)).body.token, { expiresIn: "1h" })).status).toBe(403);
  expect((await mint("operator", { expiresIn: "366d" })).status).toBe(200);
});

it("takes from a token what its maker loses", async () => {
  const { sessionOf, mint, call, ports, world } = await signingIn({ apiTokens: { bot: sha256("bot-secret") } });
  const { deployment } = ports;
  const rightsOf = async (token: string) => (await call(token, "GET /api/v1/me")).body.rights;
  const { token } = (await mint(await sessionOf("admin", "platform"), { rights: ["view", "plan"] })).body;
  expect(await rightsOf(token)).toEqual(["view", "plan"]);
  await sessionOf("admin", "viewers");
  expect(await rightsOf(token)).toEqual(["view"]);
  await expect(sessionOf("admin", "sales")).rejects.toThrow("No access rule");
  expect(await rightsOf(token)).toBeUndefined();

  await sessionOf("admin", "platform");
  deployment.access.splice(1, 1, { who: ["token:bot"], rights: ["view"] });
  expect(await rightsOf(token)).toEqual(["view"]);
  expect(await recognise({ ...ports, installation: "a-copy" }, token)).toBeUndefined();
  deployment.signIn!.oidc!.issuer = "https://new.example.com";
  expect(await rightsOf(token)).toBeUndefined();

  const made = [(await mint("operator")).body.token, (await mint("bot-secret")).body.token];
  expect(await Promise.all(made.map(rightsOf))).toEqual([["view"], ["view"]]);
  [world.operator, deployment.apiTokens.bot] = ["rotated", sha256("rotated too")];
  expect(await Promise.all(made.map(rightsOf))).toEqual([undefined, undefined]);
});

it("lists and revokes tokens for their owner and for administrators, and stores only hashes", async () => {
  const { sessionOf, mint, call, ports, audit, world } = await signingIn();
  const [admin, viewer] = [await sessionOf("admin", "platform"), await sessionOf("viewer", "viewers")];
  const mine = (await mint(viewer, { name: "mine" })).body;
  const brief = (await mint(viewer, { name: "brief", expiresIn: "1m" })).body;
  await mint(admin, { name: "theirs" });
  const seenBy = async (token: string) =>
    (await call(token, "GET /api/v1/tokens")).body.tokens.map(({ name }: { name: string }) => name).toSorted();
  expect([await seenBy(viewer), await seenBy(mine.token)]).toEqual([["brief", "mine"], ["mine"]]);
  expect((await call(mine.token, `DELETE /api/v1/tokens/${brief.id}`)).status).toBe(404);
  world.now += 60_000;
  expect(await seenBy(admin)).toEqual(["mine", "theirs"]);
  expect((await call(mine.token, "GET /api/v1/me")).body.name).toBe("viewer@example.com (token mine)");
  const kept = JSON.stringify([
    await ports.table.signIn.tokens.list(""),
    await audit(),
    await call(admin, "GET /api/v1/tokens"),
  ]);
  expect(kept).not.toContain(mine.token.slice(-32));

  expect((await call(admin, `DELETE /api/v1/tokens/${mine.id}`)).status).toBe(200);
  expect((await call(mine.token, "GET /api/v1/me")).status).toBe(401);
  expect((await audit()).filter(({ request }) => request.includes(mine.id))).toMatchObject([
    { actor: "viewer@example.com", request: `create token ${mine.id} (mine) for 30d` },
    { actor: "admin@example.com", request: `revoke token ${mine.id} (mine) of viewer@example.com` },
  ]);
});

it("gives a token that is limited in one kind nothing of the other, and lists its true reach", async () => {
  const { mint, call, ports } = await signingIn();
  await ports.table.layers.put({ repository: "infra", layer: "staging/app" }, aLayer("staging/app"));
  await call("operator", "POST /api/v1/store/values", { key: "teams/db", json: '"hunter2"', sensitive: true });
  const reachOf = async (scope: object) => {
    const { token } = (await mint("operator", { rights: ["view", "read", "reveal"], ...scope })).body;
    return [
      (await call(token, "GET /api/v1/layers")).body.layers.length,
      (await call(token, "GET /api/v1/store/value?key=teams/db&reveal=true")).status,
      ...(await call(token, "GET /api/v1/tokens")).body.tokens[0].reach,
    ];
  };
  const [onStaging, onTeams] = ["view on staging/** in all repositories", "read, reveal on the keys teams/**"];
  const [layers, keys] = [["staging/**"], ["teams/**"]];
  expect(await reachOf({ layers })).toEqual([1, 403, onStaging, "read, reveal on no key, as it names none"]);
  expect(await reachOf({ keys })).toEqual([0, 200, "view on no layer, as it names only keys", onTeams]);
  expect(await reachOf({ layers, keys })).toEqual([1, 200, onStaging, onTeams]);
  expect(await reachOf({})).toEqual([1, 200, "view on all layers in all repositories", "read, reveal on all keys"]);

  for (const [scope, status, words] of [
    [{ layers: ["staging/**,prod/**"] }, 400, "no comma"],
    [{ layers: ["staging/**", "stagign/**"] }, 422, '"stagign/**" matches no layer'],
    [{ rights: ["read"], keys: ["team/**"] }, 422, '"team/**" matches no key'],
  ] as const)
    expect(await mint("operator", scope)).toMatchObject({ status, body: { message: expect.stringContaining(words) } });
  expect((await mint("operator", { rights: ["plan", "create"], layers: ["new/**"] })).status).toBe(200);
  expect((await mint("operator", { rights: ["write"], keys: ["new/**"] })).status).toBe(200);
});

it("stops a person's tokens a week after their last sign-in, but not one that belongs to no person", async () => {
  const { sessionOf, mint, call, world } = await signingIn();
  const admin = await sessionOf("admin", "platform");
  const [own, service] = [(await mint(admin)).body, (await mint(admin, { service: true })).body];
  expect([own.stopsAt, service.stopsAt, service.service]).toEqual(["2026-01-08T00:00:00.000Z", undefined, true]);
  expect((await mint(await sessionOf("developer", "web"), { service: true })).status).toBe(403);
  const callers = () =>
    Promise.all([own, service].map(async ({ token }) => (await call(token, "GET /api/v1/me")).body));

  world.now += 7 * DAY;
  const script = { name: "service:ci", rights: ["view"] };
  expect(await callers()).toMatchObject([{ message: expect.stringContaining("until its owner signs in") }, script]);
  await sessionOf("admin", "platform");
  expect(await callers()).toMatchObject([{ name: "admin@example.com (token ci)" }, script]);
  await expect(sessionOf("admin", "sales")).rejects.toThrow("No access rule");
  expect(await callers()).toMatchObject([{ message: expect.any(String) }, script]);
  expect((await mint(service.token)).status).toBe(403);
  await call("operator", `DELETE /api/v1/tokens/${service.id}`);
  expect((await call(service.token, "GET /api/v1/me")).status).toBe(401);
});
