import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { consolePaths } from "../../src/core/console-paths.ts";
import { signInLink } from "../../src/local/sign-in-link.ts";
import { follow, inspect, openTab } from "../support/browser.ts";
import { launchChromium } from "../support/chromium.ts";
import { exampleFiles, REPOSITORY } from "../support/installation.ts";
import { startOidcProvider } from "../support/oidc.ts";
import { resource, sharedStory } from "../support/story.ts";

const MARKUP = "<img src=x onerror=alert(1)>";
const APP = `prod/app ${MARKUP}`;
const LAYER_PAGE = consolePaths.layer(REPOSITORY, APP);

const app = (replicas: number) => ({
  [`${APP}/main.tf`]: `
variable "cloud_dir" {}
variable "host" {}
module "file" {
  source    = "../../modules/file"
  cloud_dir = var.cloud_dir
  name      = "app"
  settings  = { replicas = ${replicas}, host = var.host }
}
resource "terraform_data" "banner" {
  for_each = toset(["${MARKUP}"])
  input    = "<script>alert(${replicas})</script>"
}`,
});

/** The app's hook prints, and holds the plan for as long as the file `hold` has something in it. */
const LAYERS = `
layers:
  - match: staging/app
    provides: { host: { type: string } }
  - match: prod/app*
    consumes: { host: { from: staging/app, output: host } }
    hooks:
      beforePlan:
        - echo 'first ${MARKUP}'; while [ -s "$TF_VAR_cloud_dir/hold" ]; do sleep 0.1; done; echo second
`;

const [browser, oidc] = await Promise.all([
  launchChromium(),
  startOidcProvider({ admin: { groups: ["platform"] }, viewer: { groups: ["viewers"] }, stranger: {} }),
]);
afterAll(() => Promise.all([browser.close(), oidc.stop()]));

const story = sharedStory({
  repository: { apply: "auto", promotion: [{ stages: ["staging/*", "prod/*"] }] },
  secrets: oidc.secrets,
  deployment: {
    signIn: oidc.signIn,
    access: [
      { who: ["host:write"], rights: ["view", "plan", "create"] },
      { who: ["group:viewers"], rights: ["view"] },
      { who: ["group:platform"], rights: ["view", "plan", "approve", "administer"] },
      { who: ["group:platform"], rights: ["read", "write", "reveal"], keys: ["**"] },
    ],
  },
});

const faults: string[][] = [];
afterEach(() => expect(faults.flat()).toEqual([]));

async function tab() {
  const opened = await openTab(browser, story.mode.url);
  faults.push(opened.faults);
  return opened.page;
}

async function signIn(page: Page, account: string) {
  await page.getByRole("button", { name: "Continue with Test provider" }).click();
  await page.getByLabel("Account").fill(account);
  await page.getByRole("button", { name: "Continue" }).click();
}

const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true });
const shows = (page: Page, text: string | RegExp) => page.getByRole("main").getByText(text).visible().first().waitFor();
const check = async (page: Page, name: string) => {
  faults.push(await inspect(page, name));
  expect(await page.locator("main img[src=x], main script, [role=dialog] img").count()).toBe(0);
};
const inCloud = (name: string) => join(story.cloud, name);

let admin: Page;

beforeAll(async () => {
  oidc.allow(story.mode.url);
  await story.push("main", {
    ...exampleFiles("monorepo", /^modules\/file\//),
    ...app(2),
    "staging/app/main.tf": 'output "host" { value = "db.internal" }',
    "tostada.yaml": LAYERS,
  });
});

it("shows a viewer a drifted layer, and lets them do nothing in the page or through the API", async () => {
  writeFileSync(inCloud("app.conf"), "replicas = 0\n");
  await story.api.plan(REPOSITORY, { layers: [APP] });
  await story.idle();

  const page = await tab();
  await page.goto(LAYER_PAGE);
  await page.getByLabel("Token", { exact: true }).waitFor();
  await check(page, "sign-in");
  await signIn(page, "viewer");
  await page.getByRole("heading", { name: APP }).waitFor();
  await shows(page, "terraform_data.content");
  expect(await page.getByRole("button", { name: /^(Plan again|Approve|Reject|Snooze|Cancel)/ }).count()).toBe(0);
  expect(await page.getByRole("link", { name: /^(Audit log|Store)$/ }).count()).toBe(0);
  for (const path of ["/", "/layers"]) {
    await follow(page, path);
    await shows(page, APP);
    expect(await page.getByRole("main").locator("button, [type=checkbox]").count()).toBe(0);
  }

  const token = await page.evaluate("localStorage.getItem('tostada.token')");
  const ask = async (route: string, body?: object) => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
    return (await fetch(`${story.mode.url}/api/v1/${route}`, request)).status;
  };
  const actions = {
    syncs: {},
    plans: { layers: [APP] },
    cancellations: { layers: [APP] },
    snoozes: { layers: [APP], duration: "1d" },
    approvals: { layer: APP },
    rejections: { layer: APP },
    unlocks: { layer: APP, lock: "any" },
    destructions: { layer: APP },
    forgettings: { layer: APP },
  };
  for (const [action, body] of Object.entries(actions))
    expect([action, await ask(`repositories/${REPOSITORY}/${action}`, body)]).toEqual([action, 403]);
  expect(await ask("pauses", { reason: "No right" })).toBe(403);
  await story.idle();
  expect((await story.layer(APP)).status).toBe("drifted");

  await button(page, "Sign out").click();
  await page.getByRole("heading", { name: "Sign in to Tostada" }).waitFor();
  expect(await ask("layers")).toBe(401);
  await page.close();
});

it("takes an engineer from the overview to a drifted layer, its diff, a live log and the approval", async () => {
  const page = (admin = await tab());
  await page.goto("/");
  await signIn(page, "admin");
  await shows(page, "1 of 2 layers in sync. 1 needs a person.");
  await check(page, "overview");

  await page.getByRole("link", { name: "1 Drifted" }).click();
  await shows(page, "1 of 2 layers");
  await page.getByLabel("Search names and reasons").fill("APP <img");
  await page.waitForURL(/status=drifted&search=APP/);
  await page.reload();
  await shows(page, "1 of 2 layers");
  await check(page, "layers");
  await page.getByRole("link", { name: APP }).press("Enter");
  await shows(page, /~ revision += /);
  await check(page, "layer");

  writeFileSync(inCloud("hold"), "yes");
  await button(page, "Plan again").click();
  await page.getByRole("link", { name: "Follow the log" }).click();
  const log = page.getByRole("region", { name: "Log" });
  await log.getByText(`first ${MARKUP}`, { exact: true }).waitFor();
  await page.getByText("Live", { exact: true }).waitFor();
  expect(await log.getByText("second", { exact: true }).count()).toBe(0);
  await check(page, "run-live");
  writeFileSync(inCloud("hold"), "");
  await log.getByText("second", { exact: true }).waitFor();
  await log.locator("[data-tone=replace]").first().waitFor();
  await page.getByLabel("Search the log").fill("SECOND");
  await log.locator("[aria-current] mark").waitFor();
  await check(page, "run-log");

  await button(page, "Approve").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByText("module.file.terraform_data.content").waitFor();
  expect(await button(page, "Approve and apply").isDisabled()).toBe(true);
  await dialog.getByRole("textbox").fill(APP);
  await check(page, "approve");
  await button(page, "Approve and apply").click();
  await shows(page, "The layer is now in sync.");
  expect(readFileSync(inCloud("app.conf"), "utf8")).toContain("replicas = 2");
});

it("shows every other page soundly, with markup as text", async () => {
  const page = admin;
  story.repo.commit("more", app(3));
  const number = await story.host.openPullRequest({ branch: "more", title: `More ${MARKUP}` });
  await story.idle();
  await follow(page, "/pull-requests");
  await shows(page, `More ${MARKUP}`);
  await check(page, "pull-requests");
  await page.getByRole("link", { name: `#${number} More` }).click();
  await page.getByRole("link", { name: APP }).waitFor();
  await check(page, "pull-request");
  await page.getByRole("link", { name: APP }).click();
  await shows(page, `terraform_data.banner["${MARKUP}"]`);
  await shows(page, '"<script>alert(2)</script>" -> "<script>alert(3)</script>"');
  await check(page, "run-plan");
  await page.getByRole("tab", { name: "Timings" }).click();
  await shows(page, "in all");
  await check(page, "run-timings");

  const pages = {
    history: [`${LAYER_PAGE}&tab=history`, "Drift check"],
    dependencies: [`${LAYER_PAGE}&tab=dependencies`, "staging/app"],
    settings: [`${LAYER_PAGE}&tab=settings`, "deployment.yaml"],
    runs: ["/runs", "Applied"],
    queue: ["/queue", "The queue is empty"],
    graph: ["/graph", APP],
    promotions: ["/promotions", "Not in this stage"],
    contracts: ["/contracts", "published"],
    store: ["/store", "db.internal"],
    audit: ["/audit", 'viewer@example.com lacks the right "approve"'],
    missing: ["/runs/plan-000000-000000", "Try again"],
  };
  for (const [name, [path, text]] of Object.entries(pages)) {
    await follow(page, path!);
    await shows(page, text!);
    await check(page, name);
  }
});

it("makes and revokes a token, keeps a secret until it is asked for, and pauses", async () => {
  const page = admin;
  await follow(page, "/tokens");
  await button(page, "Make a token").click();
  await page.getByLabel("Name").fill("pipeline");
  await button(page, "Make it").click();
  const headers = { authorization: `Bearer ${await page.locator(".notice code").textContent()}` };
  const status = async () => (await fetch(`${story.mode.url}/api/v1/layers`, { headers })).status;
  expect(await status()).toBe(200);
  await check(page, "tokens");
  await button(page, "Revoke pipeline").click();
  await button(page, "Revoke").click();
  await shows(page, "No tokens");
  expect(await status()).toBe(401);

  await follow(page, "/store");
  await button(page, "Set a value").click();
  await page.getByLabel("Key", { exact: true }).fill("web/password");
  await page.getByLabel("Value, as JSON").fill('"dummy-password"');
  await page.getByLabel("Sensitive").check();
  await button(page, "Save").click();
  await page.getByRole("link", { name: "web/password" }).click();
  await button(page, "Reveal").waitFor();
  expect(await page.content()).not.toContain("dummy-password");
  await button(page, "Reveal").click();
  await shows(page, "dummy-password");

  await follow(page, "/queue");
  await button(page, "Pause applies").click();
  await page.getByLabel("Why").fill("Migration");
  await button(page, "Pause").click();
  await button(page, "Resume").click();
  expect(await story.api.pauses()).toMatchObject([{ by: "admin@example.com", reason: "Migration" }]);
  await page.getByRole("dialog").getByRole("button", { name: "Resume" }).click();
  await page.getByText("The pause has ended.").waitFor();
  expect(await story.api.pauses()).toEqual([]);
  await page.close();
});

it("tells someone with no rights so, and signs in by local mode's link without keeping it in the address", async () => {
  const page = await tab();
  await page.goto("/");
  await signIn(page, "stranger");
  await page.getByRole("alert").getByText("stranger@example.com").waitFor();

  await page.goto(signInLink(story.mode));
  await shows(page, "2 of 2 layers in sync.");
  expect(page.url()).toBe(`${story.mode.url}/`);
  await page.close();
});

it("syncs in bulk, cancels, snoozes, rejects and destroys", async () => {
  const page = await tab();
  const confirm = (name: string) => page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  await story.push("main", { "old/main.tf": resource("old") });
  await page.goto(signInLink(story.mode));
  await shows(page, "3 of 3 layers in sync.");

  writeFileSync(inCloud("hold"), "yes");
  writeFileSync(inCloud("app.conf"), "replicas = 0\n");
  const plans = story.countRuns("plan");
  await follow(page, "/layers?search=/app");
  await page.getByLabel("Select all that are shown").check();
  await button(page, "Plan 2 layers").click();
  await confirm("Plan");
  await follow(page, LAYER_PAGE);
  await page.getByRole("link", { name: "Follow the log" }).click();
  await shows(page, /^first </);
  await button(page, "Cancel").click();
  await confirm("Stop it");
  await shows(page, "Cancelled by api-token.");
  await story.idle();
  expect(plans()).toBe(2);

  writeFileSync(inCloud("hold"), "");
  await follow(page, `${LAYER_PAGE}&tab=drift`);
  await button(page, "Plan again").click();
  await button(page, "Snooze").click();
  await confirm("Confirm");
  await shows(page, "Snoozed by api-token");
  await check(page, "drift");
  await button(page, "Snooze").click();
  await confirm("Confirm");
  await button(page, "Reject").click();
  await confirm("Reject");
  await story.until(async () => (await story.layer(APP)).reasonCode === "rejected");

  await story.push("main", { "old/main.tf": null });
  await follow(page, consolePaths.layer(REPOSITORY, "old"));
  await button(page, "Plan its destruction").click();
  await confirm("Plan");
  await button(page, "Approve").click();
  await page.getByRole("dialog").getByText("terraform_data.old").waitFor();
  await page.getByRole("dialog").getByRole("textbox").fill("old");
  await check(page, "destroy");
  await confirm("Destroy");
  await shows(page, "This layer has been destroyed or forgotten");
  await page.close();
});
