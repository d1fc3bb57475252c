import { setTimeout } from "node:timers/promises";
import { afterAll, expect, it, onTestFinished } from "vitest";
import { siteIn } from "../../lambdas/console/site.ts";
import { apiApp } from "../../lambdas/api/app.ts";
import { type Actor, type Grant, OPERATOR } from "../../src/core/access/authorise.ts";
import { consolePaths } from "../../src/core/console-paths.ts";
import { objectKeys } from "../../src/core/runs/object-keys.ts";
import type { Layer } from "../../src/core/scheduling/layer.ts";
import { inspect, openTab } from "../support/browser.ts";
import { launchChromium } from "../support/chromium.ts";
import { aLayer, atRest, aWorld, inSync, planned } from "../support/layers.ts";
import { memoryPorts } from "../support/memory-ports.ts";
import { doing, mergeStory } from "../support/merge-story.ts";

const browser = await launchChromium();
afterAll(() => browser.close());
const site = siteIn("dist/lambdas/console/site");

const [PROD, STAGING] = ["prod/app", "staging/app"];
const person = (...grants: Grant[]): Actor => ({ name: "someone", via: "api", grants });
const OF_STAGING = person(
  { rights: ["view", "read"] },
  { rights: ["plan", "approve", "create", "administer"], layers: "staging/**" },
  { rights: ["write"], keys: "teams/web/**" },
);

/** The built console on the real API over these ports, for one person. `posts` has each action that it sent. */
async function consoleOn(ports: object, actor: Actor | null = OPERATOR) {
  const app = apiApp({ ...ports, archives: {}, downloader: {} } as never, async () => actor ?? undefined);
  const { page, faults } = await openTab(browser, "http://127.0.0.1:8080");
  onTestFinished(async () => {
    await page.context().close();
    expect(faults).toEqual([]);
  });
  if (actor) await page.addInitScript(`localStorage.setItem("tostada.token", "any")`);
  const posts: string[] = [];
  await page.route("**", async (route) => {
    const request = route.request();
    const [url, method, headers] = [new URL(request.url()), request.method(), request.headers()];
    if (url.pathname === "/auth/provider") return route.fulfill({ json: {} });
    if (!url.pathname.startsWith("/api/")) {
      const file = site({ rawPath: url.pathname, headers: { accept: headers.accept } });
      const body = Buffer.from(file.body!, "base64");
      return route.fulfill({ status: file.statusCode, headers: file.headers as Record<string, string>, body });
    }
    if (method === "POST") posts.push(url.pathname.split("/").at(-1)!);
    const answer = await app.request(url.href, { method, headers, body: request.postData() });
    return route.fulfill({ status: answer.status, contentType: "application/json", body: await answer.text() });
  });
  const sees = (words: string | RegExp) => page.getByText(words).filter({ visible: true }).first().waitFor();
  return {
    page,
    posts,
    sees,
    button: (name: string) => page.getByRole("button", { name, exact: true }),
    /** Loads a page anew, and waits for these words and for all that it asks for. */
    async visit(path: string, words: string | RegExp) {
      await page.goto(path, { waitUntil: "networkidle" });
      await sees(words);
    },
    check: async (name: string) => expect(await inspect(page, name)).toEqual([]),
    post: (path: string, body: object) =>
      app.request(`/api/v1${path}`, {
        method: "POST",
        headers: { authorization: "Bearer any", "content-type": "application/json" },
        body: JSON.stringify(body),
      }),
  };
}

async function prepared(layers: Layer[], settings: object = {}) {
  const ports = await memoryPorts({ apply: "manual", ...settings });
  for (const layer of layers) await ports.table.layers.put({ repository: "infra", layer: layer.definition.id }, layer);
  return ports;
}

const layerPage = (id: string) => consolePaths.layer("infra", id);
const waiting = (id: string): Layer => atRest(planned(aLayer(id)), aWorld({ apply: "manual" }));

it("sends an action once for a double click, however soon the first is answered", async () => {
  const { page, posts, button, visit, sees } = await consoleOn(await prepared([inSync(aLayer(PROD))]));
  await visit(layerPage(PROD), "Plan again");
  await button("Plan again").hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await sees("will be planned again");
  }

  await visit("/", "Pause applies");
  await button("Pause applies").dblclick({ delay: 50 });
  await page.getByLabel("Why").fill("A release");
  await page.evaluate("for (const _ of [1, 2]) document.querySelector('[role=dialog] form').requestSubmit()");
  await sees("Applies are paused for infra.");
  await setTimeout(200);
  expect(posts).toEqual(["plans", "pauses"]);
});

it("names buttons and not flags, shows times on the reader's clock, and searches all of a reason", async () => {
  const reason = `It is applied only with \`tostada approve --override policy\`: until 2026-03-04T12:00:00.000Z. ${"The rule objects. ".repeat(30)}Bucket is public.`;
  const ports = await prepared([{ ...waiting(PROD), reason }, waiting(STAGING)]);
  const { page, visit, sees, check } = await consoleOn(ports);
  for (const path of [layerPage(PROD), "/", "/layers"]) {
    await visit(path, "only with “Approve” and an override of the policy: until Mar");
    expect(await page.getByRole("main").innerText()).not.toMatch(/--override|\dT\d/);
    if (path === layerPage(PROD)) await check("layer-reason");
  }
  await page.getByLabel("Search names and reasons").fill("BUCKET public");
  await sees("1 of 2 layers");
  await sees(/^….*Bucket is public\.$/);
  await check("layers-search");

  const stranger = await consoleOn(ports, null);
  await stranger.visit("/", "Sign in to Tostada");
  await stranger.page.getByLabel("Token", { exact: true }).fill("wrong");
  await stranger.button("Sign in with the token").click();
  await stranger.sees("Tostada does not accept this token.");
});

it("offers only what the person may do, and finds a key by any part of it", async () => {
  const ports = await prepared([waiting(PROD), waiting(STAGING)]);
  const [admin, { page, button, visit, sees, check }] = [await consoleOn(ports), await consoleOn(ports, OF_STAGING)];
  await admin.post("/pauses", { repository: "infra", reason: "A release" });
  for (const key of ["teams/web/domain", "teams/data/domain", "teams/web/port"])
    await admin.post("/store/values", { key, json: "1" });

  await admin.visit("/", "A release");
  for (const name of ["Pause applies", "Resume", "Fetch from git"]) await admin.button(name).waitFor();
  await admin.page.getByRole("link", { name: "Audit log" }).waitFor();
  await admin.check("overview-paused");
  await visit("/", "A release");
  expect(await page.getByRole("main").getByRole("button").count()).toBe(0);
  expect(await page.getByRole("link", { name: "Audit log" }).count()).toBe(0);
  await visit("/tokens", "Tokens");
  expect(await button("Make a token").count()).toBe(0);

  await visit("/layers", PROD);
  await page.getByLabel("Select all that are shown").check();
  await button("Plan 1 layer").waitFor();
  expect(await page.getByLabel(`Select ${PROD}`).isVisible()).toBe(false);
  await check("layers-rights");

  await visit("/store", "teams/web/port");
  await page.getByLabel("Search keys").fill("DOM");
  await page.getByText("teams/web/port").waitFor({ state: "detached" });
  await sees("teams/data/domain");
  await check("store-search");
  await visit("/store?key=teams/web/domain", "Change");
  await visit("/store?key=teams/data/domain", "api-token");
  expect(await button("Change").count()).toBe(0);
});

it("draws the wait for the nearest earlier stage, and names none that is hidden", async () => {
  const layers = ["dev/app", STAGING, PROD, "dev/dns", "prod/dns"].map((id) =>
    inSync(aLayer(id, { dependsOn: id === PROD ? ["prod/dns"] : [] })),
  );
  const ports = await prepared(layers, { promotion: [{ stages: ["dev/*", "staging/*", "prod/*"] }] });
  const edgesFor = async (actor: Actor) => {
    const { page, visit, check } = await consoleOn(ports, actor);
    await visit("/graph", "a dashed one");
    await page.locator(".react-flow__edge").first().waitFor({ state: "attached" });
    if (actor === OPERATOR) await check("graph-promotions");
    const edges = await page.locator(".react-flow__edge").all();
    return (await Promise.all(edges.map((edge) => edge.getAttribute("aria-label")))).toSorted();
  };
  const seenByAll = ["prod/app waits for prod/dns", "prod/dns is promoted from dev/dns"];
  expect(await edgesFor(OPERATOR)).toEqual([
    "prod/app is promoted from staging/app",
    ...seenByAll,
    "staging/app is promoted from dev/app",
  ]);
  expect(await edgesFor(person({ rights: ["view"], layers: "{dev,prod}/**" }))).toEqual(seenByAll);
});

it("approves a person's part of what is left, with its deletions listed, and is then not offered", async () => {
  const story = await mergeStory([PROD, STAGING]);
  const plans = { [PROD]: doing("create", "aws_vpc.main"), [STAGING]: doing("delete", "aws_vpc.old") };
  const number = await story.open({ [`${PROD}/x.tf`]: "# 1", [`${STAGING}/x.tf`]: "# 1" }, plans);
  const path = consolePaths.pullRequest("infra", number);
  const { page, button, visit, sees, check } = await consoleOn(story.ports, OF_STAGING);
  await visit(path, "Plan again");
  await button("Plan again").click();
  expect(await page.getByRole("dialog").locator("pre").innerText()).toBe(STAGING);

  await story.comment(number);
  await story.merge(number, plans);
  await visit(path, "Approve what is left");
  await button("Approve what is left").click();
  await page.getByRole("dialog").getByText("aws_vpc.old").waitFor();
  await sees("It leaves out 1 layer that you may not approve.");
  await check("approve-left");
  await page.getByLabel("to confirm").fill(`#${number}`);
  await button("Approve and apply").click();
  await sees("Approved for 1 layer.");
  await button("Approve what is left").waitFor({ state: "detached" });
  await story.decide();
  expect([(await story.layer(STAGING)).status, (await story.layer(PROD)).status]).toEqual(["applying", "pending"]);
  const left = await story.call(`/repositories/infra/pull-requests/${number}/left`);
  expect(left.layers.map(({ id }: { id: string }) => id)).toEqual([PROD]);
});

it("shows the values of a drift", async () => {
  const story = await mergeStory([PROD]);
  await story.call("/repositories/infra/plans", { layers: [PROD] });
  await story.decide();
  const run = await story.planned(PROD, { changes: [{ address: "aws_vpc.main", action: "update" }] });
  const diff = `  # aws_vpc.main will be updated in-place
  ~ resource "aws_vpc" "main" {
      ~ cidr_block = "10.9.0.0/16" -> "10.0.0.0/16"
    }

Plan: 0 to add, 1 to change, 0 to destroy.
`;
  await story.ports.bucket.put(objectKeys.planText(run), diff);
  await story.decide();
  const { page, visit, check } = await consoleOn(story.ports);
  await visit(`${layerPage(PROD)}&tab=drift`, "What differs from the code");
  await page.getByRole("tabpanel").getByText('"10.9.0.0/16" -> "10.0.0.0/16"').waitFor();
  await check("layer-drift");
});
