import { afterAll, expect, it, onTestFinished } from "vitest";
import { siteIn } from "../../lambdas/console/site.ts";
import { type Actor, OPERATOR } from "../../src/core/access/authorise.ts";
import { consolePaths } from "../../src/core/console-paths.ts";
import { follow, inspect, openTab } from "../support/browser.ts";
import { launchChromium } from "../support/chromium.ts";
import { APPLIED } from "../support/commanded-api.ts";
import { failure } from "../support/layers.ts";
import { doing, mergeStory, NO_CHANGES, STAGING_VIEWER } from "../support/merge-story.ts";

const browser = await launchChromium();
afterAll(() => browser.close());
const site = siteIn("dist/lambdas/console/site");

const [PROD, STAGING] = ["prod/app", "staging/app"];
const CREATION = doing("create", "aws_vpc.main");
const check = (kind: "policy" | "hook") => [
  { kind, name: "smoke", effect: "block" as const, gist: "It failed.", digest: "d" },
];
const pullRequest = (number: number) => consolePaths.pullRequest("infra", number);
const layerPage = (id: string) => consolePaths.layer("infra", id);

/** The built console on the story's API. `visit` loads a page anew, and waits for these words. */
async function consoleOf(story: Awaited<ReturnType<typeof mergeStory>>, actor: Actor = OPERATOR) {
  const { page, faults } = await openTab(browser, story.url);
  onTestFinished(async () => {
    await page.context().close();
    expect(faults).toEqual([]);
  });
  await page.addInitScript(`localStorage.setItem("tostada.token", "any")`);
  await page.route("**", async (route) => {
    const request = route.request();
    const [url, headers] = [new URL(request.url()), request.headers()];
    if (!url.pathname.startsWith("/api/")) {
      const file = site({ rawPath: url.pathname, headers: { accept: headers.accept } });
      const body = Buffer.from(file.body!, "base64");
      return route.fulfill({ status: file.statusCode, headers: file.headers as Record<string, string>, body });
    }
    const answer = await story
      .app(actor)
      .request(url.href, { method: request.method(), headers, body: request.postData() });
    return route.fulfill({ status: answer.status, contentType: "application/json", body: await answer.text() });
  });
  const sees = (words: string | RegExp) => page.getByText(words).first().waitFor();
  return {
    page,
    sees,
    visit: async (path: string, words: string | RegExp) => (await page.goto(path), sees(words)),
    colourOf: (words: string) => page.locator(".tag", { hasText: words }).first().getAttribute("data-colour"),
  };
}

it("says on a pull request's page what its comment says, within each person's rights", async () => {
  const story = await mergeStory([PROD, STAGING]);
  const [admin, viewer] = [await consoleOf(story), await consoleOf(story, STAGING_VIEWER)];
  const edits = { [`${PROD}/x.tf`]: "# 1", [`${STAGING}/x.tf`]: "# 1" };
  const number = await story.open(edits, {
    [PROD]: { ...CREATION, failedChecks: check("policy") },
    [STAGING]: CREATION,
  });
  await admin.visit(pullRequest(number), "1 layer failed a check");
  expect(await admin.colourOf("failed a check")).toBe("red");
  expect(await inspect(admin.page, "pull-request-check")).toEqual([]);

  const conflicting = await story.propose({ [`${STAGING}/x.tf`]: "# 2" });
  await story.merge(number, { [PROD]: CREATION, [STAGING]: CREATION });
  await story.look(conflicting.number);
  await story.apply(STAGING, APPLIED);
  await story.apply(PROD, failure({ message: "Error: Quota exceeded" }));
  await story.rest({ [PROD]: CREATION });
  expect(await story.comment(number)).toContain("### ❌ Merged: 1 layer failed, 1 applied");
  await admin.visit(pullRequest(number), "Merged: 1 layer failed, 1 applied");
  await admin.sees("Error: Quota exceeded");
  expect([await admin.colourOf("Failed"), await admin.colourOf("Applied")]).toEqual(["red", "green"]);
  expect(await inspect(admin.page, "pull-request-failed")).toEqual([]);

  await viewer.visit(pullRequest(number), "Merged: 1 layer applied");
  expect(await viewer.page.content()).not.toContain(PROD);
  await follow(viewer.page, "/pull-requests");
  await viewer.sees("Not planned: this conflicts with the base branch");
});

it("shows on a layer's page what has happened to it, and offers what it asks for", async () => {
  const story = await mergeStory([PROD]);
  const { page, visit, sees, colourOf } = await consoleOf(story);
  async function push(text: string) {
    story.repo.commit("main", { [`${PROD}/x.tf`]: text });
    await story.look();
  }

  await push("# 1");
  await story.rest({ [PROD]: CREATION });
  const failed = await story.apply(PROD, failure({ message: "Error: Timeout" }));
  await story.rest({ [PROD]: NO_CHANGES });
  await visit(layerPage(PROD), "Error: Timeout");
  expect(await page.getByRole("link", { name: "The apply's log" }).getAttribute("href")).toContain(failed);
  await page.getByRole("button", { name: "Approve", exact: true }).click();
  await page.getByRole("button", { name: "Approve and apply" }).click();
  await sees(`The plan of ${PROD} is approved.`);
  await story.decide();
  expect((await story.layer(PROD)).status).toBe("in-sync");

  await push("# 2");
  await story.rest({ [PROD]: CREATION });
  await story.apply(PROD, { outcome: "applied", outputsRead: true, failedChecks: check("hook") });
  await visit(layerPage(PROD), "It is applied, but a check after that failed.");
  expect(await colourOf("Blocked")).toBe("orange");

  await push("# 3");
  await story.rest({ [PROD]: CREATION });
  expect(await story.tostada("pause", "--all", "--reason", "Release")).toMatchObject({ code: 0 });
  await story.approve(PROD);
  await visit(layerPage(PROD), "api-token has approved this plan.");
  expect(await inspect(page, "layer-approved")).toEqual([]);

  await push("# 4");
  await visit(layerPage(PROD), "This is an earlier plan, of commit");
  expect(await page.getByText("has approved").count()).toBe(0);
  expect(await inspect(page, "layer-earlier-plan")).toEqual([]);

  expect(await story.tostada("cancel", PROD, "--yes")).toMatchObject({ code: 0 });
  const cancelled = await story.finish(PROD, { outcome: "superseded" });
  await visit(consolePaths.run(cancelled), "Cancelled by api-token");
  expect(await colourOf("Cancelled")).toBe("grey");
  expect(await inspect(page, "run-cancelled")).toEqual([]);
});
