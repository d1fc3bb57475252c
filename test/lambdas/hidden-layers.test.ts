import { expect, it } from "vitest";
import { nameHider } from "../../src/core/access/hide-names.ts";
import { calledApi } from "../support/called-api.ts";
import { HIDDEN_NAMES, partlyVisible } from "../support/partly-visible.ts";

const HIDDEN = "a layer that you may not view";

const names = ["prod/db", "app", "state", "net@prod", "other:dns", "prod/my app", "."];
const { hideIn } = nameHider(
  new Map([...names.map((name) => [name, true] as const), ["staging/app", false], ["prod/db/replica", false]]),
);

it.each([
  ["Waiting for prod/db.", `Waiting for ${HIDDEN}.`],
  ["app, net@prod and other:dns hold it.", `A layer that you may not view, ${HIDDEN} and ${HIDDEN} hold it.`],
  ["It reads ../../prod/my app too", `It reads ${HIDDEN} too`],
  ["See prod/db/main.tf:3: unclosed", `See a path in ${HIDDEN}: unclosed`],
  ["Run `tostada approve app` first.", "Run `tostada approve <layer>` first."],
  ["Waiting for prod/my a…", `Waiting for ${HIDDEN}…`],
  ["It waits for prod/db, which failed a check after its apply:\n- Boom", expect.stringMatching(/its apply\.$/)],
  ["staging/app, prod/db/replica, prod/db2, apps, module.app, modules/app and net@dev stay."],
  ["The state is locked."],
])("hides the names in %j", (text, shown = text) => expect(hideIn(text, "all")).toEqual(shown));

it("shows someone who may view only some layers no other layer's name or failure, on any route", async () => {
  const { call, limited, run, failed, ports } = await partlyVisible();
  const [repository, layer] = ["/repositories/infra", "staging/app"];
  const ofEach = (requests: (id: string) => object) => [layer, "staging/web", "staging/dns"].map(requests);
  const globs = [{ match: "**" }, { match: "staging/**" }];
  const archive = { name: "registry.opentofu.org/hashicorp/null", version: "1.0.0", platform: "linux_amd64" };
  const runs = [{ run }, { run: failed }];

  /** By route: the path's parameters with the query or the body of each request. */
  const requests: Record<string, object[]> = {
    "GET /layers": [{}, { limit: 1 }],
    "GET /statuses": [{}, { reasons: "long" }],
    "GET /rights": [{}],
    [`GET ${repository}/layer`]: ofEach((id) => ({ id })),
    [`GET ${repository}/graph`]: [{}],
    [`GET ${repository}/stages`]: [{}],
    [`GET ${repository}/runs`]: [{ pullRequest: 1, layer }],
    [`GET ${repository}/pull-requests/{number}`]: [{ number: 1 }],
    [`GET ${repository}/pull-requests/{number}/left`]: [{ number: 1 }],
    "GET /pull-requests": [{ state: "all" }],
    "GET /queue": [{}],
    "GET /repositories": [{}],
    "GET /contracts": [{}],
    "GET /pauses": [{}],
    "GET /audit": [{}],
    "GET /runs": [{}],
    "GET /runs/{run}": runs,
    "GET /runs/{run}/plan": runs,
    "GET /runs/{run}/plan/text": runs,
    "GET /runs/{run}/log": runs,
    "GET /mirror/archives": [{}],
    "GET /mirror/platforms": [{}],
    "GET /store/value": [{ key: "teams/domain" }],
    "GET /store/values": [{}],
    "GET /store/history": [{ key: "teams/domain" }],
    "GET /me": [{}],
    "GET /tokens": [{}],
    "POST /store/values": [{ key: "teams/domain", json: "1" }],
    "POST /store/deletions": [{ key: "teams/domain" }],
    [`POST ${repository}/promotions`]: [{ stack: "app" }, { stack: "app", to: "staging/app" }],
    [`POST ${repository}/approvals`]: [...ofEach((id) => ({ layer: id })), { pullRequest: 1 }],
    [`POST ${repository}/rejections`]: ofEach((id) => ({ layer: id })),
    [`POST ${repository}/unlocks`]: ofEach((id) => ({ layer: id, lock: "5f2b" })),
    [`POST ${repository}/destructions`]: ofEach((id) => ({ layer: id })),
    [`POST ${repository}/forgettings`]: ofEach((id) => ({ layer: id })),
    [`POST ${repository}/snoozes`]: globs,
    [`POST ${repository}/cancellations`]: globs,
    [`POST ${repository}/plans`]: [...globs, { match: "**", pullRequest: 1 }],
    [`POST ${repository}/syncs`]: [{}],
    "POST /pauses": [{ repository: "infra", reason: "Audit" }],
    "POST /resumptions": [{ repository: "infra" }],
    "POST /checkups": [{}],
    "POST /mirror/uploads": [{ archive, sha256: "0".repeat(64) }],
    "POST /mirror/archives": [{ archive }],
    "POST /mirror/prunings": [{ match: "*" }],
    "POST /tokens": [{ name: "ci", rights: ["view"], layers: ["prod/*"], expiresIn: "1d" }],
    "DELETE /tokens/{id}": [{ id: "0".repeat(16) }],
    "DELETE /session": [{}],
  };
  const { paths } = (await call("operator", "GET /api/v1/openapi.json")).body;
  const documented = Object.entries<object>(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map(
      (method) => `${method.toUpperCase()} ${path.replace("/api/v1", "").replace("{repository}", "infra")}`,
    ),
  );
  expect(Object.keys(requests).toSorted(), "Give each new route its requests").toEqual(documented.toSorted());

  async function walk(token: string, only = /./): Promise<Record<string, string>> {
    const answers: Record<string, string> = {};
    for (const [route, all] of Object.entries(requests).filter(([one]) => only.test(one)))
      for (const request of all as Record<string, string>[]) {
        const path = route.replace(" ", " /api/v1").replace(/\{(\w+)\}/, (_, name) => request[name]!);
        const { status, body } = route.startsWith("POST")
          ? await call(token, path, request)
          : await call(token, `${path}?${new URLSearchParams(request)}`);
        expect([400, 401, 500], `${route}: ${body.message}`).not.toContain(status);
        answers[route] = (answers[route] ?? "") + JSON.stringify(body);
      }
    return answers;
  }
  const matching = (answers: Record<string, string>, pattern: RegExp) =>
    Object.keys(answers).filter((route) => pattern.test(answers[route]!));

  const whole = await walk("operator", /^GET (?!\/mirror)/);
  expect(matching(whole, HIDDEN_NAMES).length).toBeGreaterThan(11);
  expect(matching(whole, /ran out of luck/)).toContain(`GET ${repository}/layer`);
  expect(JSON.stringify(whole)).not.toContain(HIDDEN);

  const answers = await walk(limited);
  expect(matching(answers, HIDDEN_NAMES).map((route) => [route, answers[route]])).toEqual([]);
  expect(matching(answers, /ran out of luck/)).toEqual([]);
  expect(matching(answers, new RegExp(HIDDEN, "i"))).toEqual(
    expect.arrayContaining([
      ...["/layers", "/statuses", "/queue", "/contracts", "/pauses", "/runs/{run}", "/runs/{run}/log"].map(
        (path) => `GET ${path}`,
      ),
      ...["layer", "stages", "pull-requests/{number}"].map((path) => `GET ${repository}/${path}`),
      `POST ${repository}/promotions`,
      "POST /store/deletions",
    ]),
  );
  expect(answers[`GET ${repository}/stages`]).toContain('"hiddenStages":["prod/*"]');
  expect(answers["GET /runs/{run}/log"]).toContain("module.vault: Refreshing");
  expect((await ports.table.layers.get({ repository: "infra", layer: "prod/db" }))?.reason).toContain("ran out");
});

it("answers alike for a hidden layer and for none, and names the layers that an action was done to", async () => {
  const { call, limited, mint } = await partlyVisible();
  for (const id of ["prod/db", "prod/none"])
    expect((await call(limited, `GET /api/v1/repositories/infra/layer?id=${id}`)).body).toEqual({
      message: `infra has no layer ${id}.`,
    });
  const { token } = (await mint("operator", { rights: ["plan"], layers: ["prod/a*"] })).body;
  const planned = await call(token, "POST /api/v1/repositories/infra/plans", { match: "prod/a*" });
  expect(planned.body.layers).toEqual(["prod/app"]);
});

it("still calls an answer JSON once it has been searched for hidden layers", async () => {
  const { request } = await calledApi([]);
  const actor = { name: "developer", via: "api", grants: [{ rights: ["view"], layers: "staging/**" }] } as const;
  for (const path of ["/layers", "/nowhere"])
    expect((await request(path, {}, actor)).headers.get("content-type")).toMatch(/^application\/json/);
});
