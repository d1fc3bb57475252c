import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { consolePaths } from "../../src/core/console-paths.ts";
import { signInLink } from "../../src/local/sign-in-link.ts";
import { follow, inspect, openTab } from "../support/browser.ts";
import { launchChromium } from "../support/chromium.ts";
import { REPOSITORY } from "../support/installation.ts";
import { sharedStory } from "../support/story.ts";

/** Its apply lasts for as long as the file `hold` has something in it. */
const APP = `
resource "terraform_data" "app" {
  provisioner "local-exec" {
    command = "while [ -s $TF_VAR_cloud_dir/hold ]; do sleep 0.1; done"
  }
}`;

const browser = await launchChromium();
afterAll(() => browser.close());
const story = sharedStory({ repository: { apply: "manual" } });

let page: Page;
let faults: string[];
afterEach(() => expect(faults).toEqual([]));

beforeAll(async () => {
  await story.push("main", { "app/main.tf": APP });
  ({ page, faults } = await openTab(browser, story.mode.url));
  await page.goto(signInLink(story.mode));
});

const dialog = () => page.getByRole("dialog");
const press = (name: string, within = page.getByRole("main")) =>
  within.getByRole("button", { name, exact: true }).click();
const app = () => story.api.layer(REPOSITORY, "app");
async function expectDialog(text: string, picture: string) {
  await dialog().getByText(text).waitFor();
  faults.push(...(await inspect(page, picture)));
}

it("shows two pauses of one scope, and resumes only the one that was chosen", async () => {
  await story.api.pause({ repository: REPOSITORY }, "An incident");
  await press("Pause applies");
  await dialog().getByLabel("Why").fill("A migration");
  await press("Pause", dialog());
  await page.getByRole("main").getByText("A migration").waitFor();
  await page.getByRole("main").getByRole("button", { name: "Resume" }).last().click();
  await expectDialog("The other pauses stay in force.", "resume");
  await press("Resume", dialog());
  await dialog().waitFor({ state: "detached" });
  expect((await story.api.pauses()).map(({ reason }) => reason)).toEqual(["An incident"]);
});

it("refuses an Approve dialog that was opened before a rejection, and shows the rejection in the next", async () => {
  await follow(page, consolePaths.layer(REPOSITORY, "app"));
  await press("Approve");
  await story.api.reject(REPOSITORY, { layer: "app", reason: "Not before the backup" });
  await story.idle();
  await press("Approve and apply", dialog());
  await expectDialog("has changed since you looked", "approve-refused");
  expect((await app()).reasonCode).toBe("rejected");

  await press("Back", dialog());
  await page.getByRole("main").getByText("Not before the backup").first().waitFor();
  await press("Approve");
  await expectDialog("Your approval overrules that.", "approve-overrules");
  await press("Approve and apply", dialog());
  await dialog().waitFor({ state: "detached" });
  await story.idle();
  expect((await app()).reasonCode).toBe("paused");
});

it("does not interrupt an apply that began while the dialog to cancel queued work was open", async () => {
  await press("Cancel");
  await dialog().getByText("Cancel the queued work of app").waitFor();
  writeFileSync(join(story.cloud, "hold"), "yes");
  await story.taskAfter(() => story.api.resume({ repository: REPOSITORY }));
  await press("Stop it", dialog());
  await expectDialog("has begun since you looked, and goes on", "cancel-refused");
  writeFileSync(join(story.cloud, "hold"), "");
  await story.idle();
  expect((await app()).status).toBe("in-sync");
});
