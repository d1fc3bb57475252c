import { expect, it } from "vitest";
import { listContracts } from "../../src/actions/contracts/list-contracts.ts";
import { setValue } from "../../src/actions/store/change-value.ts";
import type { Actor } from "../../src/core/access/authorise.ts";
import { AccessRule, STARTING_RULE } from "../../src/core/config/access.ts";
import { later, layerWith, rules, twoRepositories } from "../support/two-repositories.ts";

const TEXT = { type: "string" };
const operator: Actor = { name: "operator", via: "api", grants: [{ rights: ["view", "read", "write"] }] };
const database = (outputs: object, provides: object = { host: TEXT, port: {} }) => ({
  ...layerWith("db", { host: "db-1", port: 5432, ...outputs }),
  ...rules({ db: { provides } }),
});
const web = (consumes: object = { host: { from: "infra:db" } }) => ({
  ...layerWith("web"),
  ...rules({ web: { consumes } }),
});
const [PRODUCER, CONSUMER] = [
  ["plan infra:db", "apply infra:db"],
  ["plan apps:web", "apply apps:web"],
];
/** The producer has not run since the consumer's work came up. */
const LATER_CONSUMER = ["read infra:db", ...CONSUMER];

it("a consumer waits for its values, and is planned again only when one of them changes", async () => {
  const { ports, push, settle, layer, states } = twoRepositories();
  const set = (json: string) => setValue(ports, operator, { key: "web/domain", json }).then(() => settle());
  const consumes = { host: { from: "infra:db" }, domain: { from: "store:web/domain" } };
  expect(await push("apps", web(consumes))).toEqual([]);
  expect((await layer("apps", "web")).reason).toBe(
    "web consumes the output host of infra:db as host, but infra has no such layer.",
  );
  expect(await push("infra", database({}))).toEqual(PRODUCER);
  expect(await layer("apps", "web")).toMatchObject({
    status: "blocked",
    reason: "web consumes the key web/domain as domain, but nobody has set it yet.",
  });
  expect(await set('"a.example"')).toEqual(LATER_CONSUMER);

  expect(await push("infra", database({ port: 1, undeclared: 1 }))).toEqual(PRODUCER);
  expect(await set('"a.example"')).toEqual([]);
  expect(await push("infra", database({ host: "db-2" }))).toEqual([...PRODUCER, ...CONSUMER]);
  expect(await set('"b.example"')).toEqual(LATER_CONSUMER);
  expect(states.get("apps:web")).toEqual({ host: "db-2", domain: "b.example" });

  await push("infra", { "db/main.tf": undefined, "tostada.yaml": undefined });
  expect((await layer("apps", "web")).reason).toContain("infra has no such layer");
});

it("a saved plan from an older value is refused when its task claims it", async () => {
  const { push, settle, states } = twoRepositories();
  await push("infra", database({}));
  const isHeld = ({ phase, target }: any) => phase === "apply" && target.layer === "web";
  expect(await push("apps", web(), isHeld)).toEqual(["read infra:db", "plan apps:web"]);
  expect(await push("infra", database({ host: "db-2" }), isHeld)).toEqual(PRODUCER);
  expect(await settle()).toEqual(["refuse apps:web", ...CONSUMER]);
  expect(states.get("apps:web")).toEqual({ host: "db-2" });
});

it("a value that breaks a schema names both sides, and the last good one stays", async () => {
  const { push, layer, states } = twoRepositories();
  await push("infra", database({}));
  await push("apps", web({ host: { from: "infra:db", schema: { pattern: "^db-" } } }));

  expect(await push("infra", database({ host: 7 }))).toEqual(["plan infra:db"]);
  expect((await layer("infra", "db")).reason).toMatch(/output host.* it must be string\. It is consumed by apps:web\./);

  expect(await push("infra", database({ host: later(7) }))).toEqual(PRODUCER);
  expect(await layer("infra", "db")).toMatchObject({ status: "blocked", reasonCode: "contract-broken" });
  expect((await layer("apps", "web")).status).toBe("in-sync");

  expect(await push("infra", database({ host: "other" }))).toEqual(PRODUCER);
  expect((await layer("apps", "web")).reason).toBe(
    'web consumes the output host of infra:db as host, but the value does not fit its `schema`: it must match pattern "^db-".',
  );
  expect(states.get("apps:web")).toEqual({ host: "db-1" });
});

it("a pull request that breaks a consumer in another repository fails, until that stops consuming", async () => {
  const { push, propose, review } = twoRepositories();
  await push("infra", database({}));
  await push("apps", web({ host: { from: "infra:db" }, port: { from: "infra:db", schema: { type: "number" } } }));

  const harmless = await propose("infra", database({ host: "db-2" }));
  expect(harmless.status).toBe("success");
  expect(harmless.comment).toContain("The output host changes, and is consumed by apps:web.");

  const misfit = await propose("infra", database({ port: "5432" }));
  expect(misfit.status).toBe("failure");
  expect(misfit.comment).toMatch(/The output port would not fit the .*schema.* that apps:web has for it/);

  const removal = await propose("infra", database({}, { port: {} }));
  expect(removal.status).toBe("failure");
  expect(removal.comment).toContain("this removes the output host of db, which is consumed by apps:web");
  await push("apps", web({ port: { from: "infra:db" } }));
  expect(await review("infra", removal.number)).toMatchObject({ status: "success" });
});

it("a pull request plans consumers on planned values, and says which are not known yet", async () => {
  const { push, propose } = twoRepositories();
  await push("infra", {
    ...database({}),
    ...layerWith("api"),
    ...layerWith("edge"),
    ...rules({
      db: { provides: { host: TEXT, port: {} } },
      api: { consumes: { port: { from: "db" } }, provides: { port: {} } },
      edge: { consumes: { port: { from: "api" } } },
    }),
  });
  const change = (outputs: object) => propose("infra", layerWith("db", { host: "db-1", port: 5432, ...outputs }));
  expect((await change({ host: later("db-2") })).runs).toEqual(["plan infra:db"]);

  const known = await change({ port: 1 });
  expect(known.runs).toEqual(["plan infra:db", "plan infra:api", "plan infra:edge"]);
  expect(known.comment).not.toContain("the output port");

  const unknown = await change({ port: later(1) });
  expect(unknown.runs).toEqual(["plan infra:db", "plan infra:api"]);
  expect(unknown.comment).toContain("the output port of db");
});

it("a cycle through two repositories is caught in the pull request, and once merged blocks and comes to rest", async () => {
  const { ports, push, propose, layer } = twoRepositories();
  const infra = (db: object, dns: object = {}) =>
    rules({ db: { provides: { host: TEXT }, ...db }, dns: { provides: { url: {} }, ...dns } });
  const fromWeb = { consumes: { url: { from: "apps:web", output: "host" } } };
  await push("infra", { ...database({}), ...layerWith("dns"), ...infra({}, fromWeb) });
  await push("apps", {
    ...web(),
    ...rules({ web: { consumes: { host: { from: "infra:db" } }, provides: { host: {} } } }),
  });

  const closing = infra({ consumes: { url: { from: "dns" } } }, fromWeb);
  expect((await propose("infra", closing)).comment).toContain("db → dns → apps:web → db");
  expect(await push("infra", closing)).toEqual([]);
  expect(await layer("infra", "db")).toMatchObject({ status: "blocked", reasonCode: "cycle" });

  const { deployment } = ports;
  const unbound = deployment.repositories.map((repository) => ({ ...repository, profile: undefined }));
  ports.deployment = { ...deployment, repositories: unbound };
  await push("apps", {});
  await push("infra", {});
  expect((await layer("apps", "web")).reasonCode).toBe("no-profile");

  ports.deployment = deployment;
  await push("apps", {});
  await push("infra", infra({}, fromWeb));
  expect((await layer("apps", "web")).status).toBe("in-sync");
});

it("a layer has values, and a say in them, only by its profile's rights; a caller sees only what it may view", async () => {
  const { ports, push, propose, layer } = twoRepositories({ access: [STARTING_RULE] });
  const provides = { password: TEXT, port: {} };
  await push("infra", database({ password: "hunter2-hunter2" }, provides));
  await push("apps", web({ password: { from: "infra:db" } }));
  expect((await layer("apps", "web")).reason).toContain('apps, lacks the right "read" on layers/infra/db/password');
  expect((await propose("infra", rules({ db: { provides: { port: {} } } }))).status).toBe("success");

  const grant = (...rights: string[]) => {
    const access = [AccessRule.parse({ who: ["profile:apps"], rights, keys: ["layers/infra/db/*"] })];
    ports.deployment = { ...ports.deployment, access };
    return push("apps", {});
  };
  expect(await grant("read")).toEqual([]);
  expect((await layer("apps", "web")).reason).toContain(
    'it is sensitive, and its profile, apps, lacks the right "reveal"',
  );
  expect(await grant("read", "reveal")).toEqual(LATER_CONSUMER);

  const password = { output: "password", schema: TEXT, state: "published", sensitive: true };
  expect((await listContracts(ports, operator, {})).layers).toMatchObject([
    { id: "db", provides: [{ ...password, consumers: [{ repository: "apps", layer: "web" }] }, { consumers: [] }] },
    { id: "web", consumes: [{ variable: "password", from: { repository: "infra" }, state: "available" }] },
  ]);
  const limited: Actor = { ...operator, grants: [{ rights: ["view"], repository: "infra" }] };
  const seen = await listContracts(ports, limited, {});
  expect(seen.layers[0]!.provides[0]).toEqual({ ...password, consumers: [], hiddenConsumers: 1 });
  expect(JSON.stringify(seen)).not.toMatch(/web|hunter2/);
});
