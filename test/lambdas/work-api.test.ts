import { gunzipSync } from "node:zlib";
import { expect, it, vi } from "vitest";
import { recordAudit } from "../../src/actions/people/permit.ts";
import { describePullRequest, listPullRequests } from "../../src/actions/people/read-pull-requests.ts";
import { readQueue } from "../../src/actions/people/read-queue.ts";
import { reportPullRequest } from "../../src/actions/report/report.ts";
import { type Actor, OPERATOR } from "../../src/core/access/authorise.ts";
import { matchesLayer, startOf } from "../../src/core/config/layer-glob.ts";
import { ApiPullRequestDetail, ApiQueue } from "../../src/core/scheduling/api-schemas.ts";
import { calledApi, VIEWER } from "../support/called-api.ts";
import { hostedPorts, ROOT_MODULE } from "../support/hosted-ports.ts";
import { aLayer, atRest, checked, DAY, inSync, NOW, start } from "../support/layers.ts";

const FILES = { "web/a/main.tf": ROOT_MODULE, "secret/main.tf": ROOT_MODULE };
const edit = (...paths: string[]) => Object.fromEntries(paths.map((path) => [`${path}/more.tf`, "locals {}\n"]));

it("lists what runs, what is ready and what is held, each with its reason", async () => {
  const rule = "layers:\n  - match: web/b\n    dependsOn: [web/a]\n";
  const files = { ...FILES, "web/b/main.tf": ROOT_MODULE, "tostada.yaml": rule };
  const access = [{ who: ["host:write"], rights: ["plan"] }];
  const { ports, look, propose } = await hostedPorts(files, {}, { maxConcurrentRuns: 1, access });
  const [first] = await look();
  const [pull, draft] = [await propose(edit("web/a")), await propose(edit("secret"), { draft: true })];
  for (const { number } of [pull, draft]) await look(number);
  const { items, pools } = ApiQueue.parse(await readQueue(ports, OPERATOR, {}));

  expect(items.map(({ state, pullRequest }) => [state, pullRequest])).toEqual([
    ["running", undefined],
    ["ready", undefined],
    ["ready", pull.number],
    ["held", undefined],
    ["held", draft.number],
  ]);
  expect(items[0]?.runId).toBe(first?.id);
  expect(items.slice(2).map(({ reason }) => reason)).toEqual([
    "Its plan waits for a slot: the deployment is at its limit of 1 at once.",
    "Waiting for web/a to finish first.",
    expect.stringContaining("A draft is planned once it is ready."),
  ]);
  expect(pools).toEqual([{ name: "the deployment", used: 1, limit: 1 }]);
  const limited = await readQueue(ports, VIEWER, {});
  expect([limited.items.map(({ layer }) => layer), limited.pools]).toEqual([["web/a", "web/a", "web/b"], []]);
});

it("pages through a long queue, and compresses a large answer only for who accepts that", async () => {
  const { get, request } = await calledApi(Array.from({ length: 503 }, (_, at) => atRest(aLayer(`app${at}`))));
  const first = await get("/queue");
  const rest = await get("/queue", { cursor: first.next });
  expect([first.items.length, rest.items.length, rest.next]).toEqual([500, 3, undefined]);
  expect(new Set([...first.items, ...rest.items].map(({ layer }) => layer)).size).toBe(503);

  const gzip = { headers: { "accept-encoding": "gzip, br" } };
  const [large, small] = [await request("/queue", gzip), await request("/pauses", gzip)];
  expect([large, small].map(({ headers }) => headers.get("content-encoding"))).toEqual(["gzip", null]);
  expect(JSON.parse(gunzipSync(await large.arrayBuffer()).toString())).toEqual(first);
});

it("shows pull requests, and to a limited viewer only those and the layers that are theirs", async () => {
  const { ports, host, look, propose } = await hostedPorts(
    FILES,
    {},
    { access: [{ who: ["host:write"], rights: ["plan"] }] },
  );
  await look();
  const [both, hidden] = [await propose(edit("web/a", "secret")), await propose(edit("secret"))];
  for (const { number } of [both, hidden]) await look(number);
  await reportPullRequest(ports, { id: "1", repository: "infra", number: both.number });
  const read = (actor: Actor, number: number) => describePullRequest(ports, actor, { repository: "infra", number });
  const numbers = async (actor: Actor, state?: "merged" | "all") =>
    (await listPullRequests(ports, actor, { state })).pullRequests.map(({ number }) => number);

  expect(ApiPullRequestDetail.parse(await read(OPERATOR, both.number))).toMatchObject({
    title: both.branch,
    author: expect.any(String),
    url: expect.stringMatching(`/pull/${both.number}$`),
    verdict: { state: "pending", description: "Planning: 0 of 2 layers done" },
    layers: [{ id: "secret" }, { id: "web/a", state: "planning", isBusy: true, runId: expect.any(String) }],
  });
  expect(await read(VIEWER, both.number)).toMatchObject({
    verdict: { description: "Planning: 0 of 1 layer done" },
    layers: [{ id: "web/a" }],
  });
  await expect(read(VIEWER, hidden.number)).rejects.toThrow("has not seen");
  expect([await numbers(OPERATOR), await numbers(VIEWER)]).toEqual([[hidden.number, both.number], [both.number]]);

  await host.mergePullRequest(both.number);
  await look();
  expect([await numbers(OPERATOR), await numbers(VIEWER, "merged")]).toEqual([[hidden.number], [both.number]]);
});

it("acts on exact ids, without reading the other layers", async () => {
  const { ports, post } = await calledApi(["a[1]", "a1", "web/a", "secret"].map((id) => inSync(aLayer(id))));
  const listing = vi.spyOn(ports.table.layers, "page");
  const plans = "/repositories/infra/plans";

  expect(await post(plans, { layers: ["web/a", "a[1]", "web/a", "gone"] })).toEqual({ layers: ["a[1]", "web/a"] });
  expect(await post("/repositories/infra/snoozes", { layers: ["a1"], duration: "1d" })).toEqual({ layers: ["a1"] });
  expect(await post("/repositories/infra/cancellations", { layers: ["a[1]", "a1"] })).toEqual({ layers: ["a[1]"] });
  expect(listing).not.toHaveBeenCalled();

  const planner: Actor = { ...VIEWER, grants: [{ rights: ["plan"], layers: "web/*" }] };
  for (const id of ["secret", "gone"])
    expect((await post(plans, { layers: ["web/a", id] }, planner)).message).toContain(`"plan" on ${id}`);
  for (const body of [{}, { match: "**", layers: ["a1"] }])
    expect((await post(plans, body)).message).toContain("either `match` or `layers`");
  expect((await post(plans, { layers: Array(1001).fill("a1") })).message).toContain("1000");
});

it("reads all that a glob can match", () => {
  const layers = [".", "a", "a/b", "a.b/c", "ab", "b"].map((path) => ({ id: `${path}@w`, path }));
  for (const glob of ["a", "a/", "a/**", "./a", "a*", "!a", "a|b", "{a,b}", "**/b", "a@w", "a.b/*", "."])
    for (const layer of layers.filter((one) => matchesLayer(glob, one)))
      expect(layer.id.slice(0, startOf(glob).length), glob).toBe(startOf(glob));
  expect(startOf("prod/app")).toBe("prod/app");
});

it("cancels a named run only while it is the one under way", async () => {
  const { run, held } = start(checked(inSync(aLayer("web"))));
  const { ports, post } = await calledApi([held]);
  await ports.table.runs.put(run.id, run);
  const cancel = (id: string) => post("/repositories/infra/cancellations", { layers: ["web"], run: id });

  expect((await cancel("run-0")).message).toContain("nothing was cancelled");
  expect((await ports.table.runs.get(run.id))?.closed).toBe(false);
  expect(await cancel(run.id)).toEqual({ layers: ["web"] });
  expect((await ports.table.runs.get(run.id))?.cancelledBy).toBe(OPERATOR.name);
});

it.each([
  ["limit=1", ["70", "40", "1", "0"]],
  ["order=newest&limit=1", ["0", "1", "40", "70"]],
  ["order=newest&from=2025-11-22T00:00:00Z", ["0", "1", "40"]],
  ["order=newest&allowed=false", ["1"]],
  ["actor=viewer&repository=infra", ["70", "1"]],
  ["repository=other", []],
])("reads the audit log with %s", async (query, days) => {
  const { ports, get } = await calledApi([]);
  for (const ago of [400, 70, 40, 1, 0]) {
    const asked = { rights: [], repository: "infra", what: String(ago), refusal: ago === 1 ? "No" : undefined };
    await recordAudit({ ...ports, now: () => NOW - ago * DAY }, { ...asked, actor: ago % 20 ? VIEWER : OPERATOR });
  }
  const found: string[] = [];
  for (let cursor = ""; ;) {
    const { records, next } = await get("/audit", query + cursor);
    found.push(...records.map(({ request }: { request: string }) => request));
    if (!next) break;
    cursor = `&cursor=${encodeURIComponent(next)}`;
  }
  expect(found).toEqual(days);
});
