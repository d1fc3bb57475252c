import { afterAll, expect, it, onTestFinished } from "vitest";
import { siteIn } from "../../lambdas/console/site.ts";
import { consolePaths } from "../../src/core/console-paths.ts";
import { follow, inspect, openTab } from "../support/browser.ts";
import { launchChromium } from "../support/chromium.ts";
import { NOW } from "../support/layers.ts";
import { HIDDEN_NAMES, partlyVisible } from "../support/partly-visible.ts";

const browser = await launchChromium();
afterAll(() => browser.close());
const site = siteIn("dist/lambdas/console/site");

/** The built console on the real API, signed in with this token. */
async function consoleAt(url: string, token: string) {
  const { page, faults } = await openTab(browser, url);
  onTestFinished(() => page.context().close());
  await page.route(/^http:\/\/[^/]+\/(?!api\/|auth\/)/, (route) => {
    const request = route.request();
    const { statusCode, headers, body } = site({
      rawPath: new URL(request.url()).pathname,
      headers: { accept: request.headers().accept },
    });
    return route.fulfill({ status: statusCode, headers: headers as never, body: Buffer.from(body!, "base64") });
  });
  await page.clock.setFixedTime(NOW);
  await page.goto(`/#token=${token}`);
  const main = page.getByRole("main");
  await main.getByRole("heading").first().waitFor();
  return {
    page,
    faults,
    main,
    shows: (text: string | RegExp) => main.getByText(text).visible().first().waitFor(),
    check: async (name: string) => void faults.push(...(await inspect(page, name))),
  };
}

it("names no layer that someone may not view, and does not say that it is missing", async () => {
  const { url, limited, run } = await partlyVisible();
  const { page, faults, main, shows, check } = await consoleAt(url, limited);
  const paths = ["staging/app", "staging/dns"].map((id) => consolePaths.layer("infra", id));
  for (const path of [...paths, "/contracts", `/runs/${run}?tab=log`, "/promotions"]) {
    await follow(page, path);
    await page.reload();
    await shows(/a layer that you may not view/i);
    expect(await main.innerText()).not.toMatch(HIDDEN_NAMES);
    expect(await page.getByRole("link", { name: /may not view/ }).count()).toBe(0);
    if (path === "/contracts") await check("contracts-limited");
  }
  const stagesOf = (stack: string) => page.getByRole("row", { name: new RegExp(`^${stack}`) }).innerText();
  expect(await stagesOf("app")).not.toContain("Not in this stage");
  expect(await stagesOf("dns")).toContain("Not in this stage");
  await check("promotions-limited");
  await page.getByRole("button", { name: "Promote app" }).click();
  await page.getByRole("button", { name: "Open the pull request" }).click();
  await page
    .getByRole("dialog")
    .getByText(/may not view/)
    .waitFor();
  expect(await page.getByRole("dialog").innerText()).not.toMatch(HIDDEN_NAMES);
  expect(faults).toEqual([]);
});

it("shows a token's true reach, and what became of what was asked with it", async () => {
  const { url, call, mint, limited } = await partlyVisible();
  const scope = { rights: ["administer", "plan", "read"], layers: ["staging/**"] };
  const { token } = (await mint(limited, scope)).body;
  await call(token, "POST /api/v1/repositories/infra/destructions", { layer: "staging/app" });
  await call(limited, "POST /api/v1/store/values", { key: "teams/domain", json: '"example.com"' });
  const { page, faults, shows, check } = await consoleAt(url, "operator");

  await follow(page, "/tokens");
  await shows("read on no key, as it names none");
  await shows(/unless its owner signs in/);
  await page.getByRole("button", { name: "Make a token" }).click();
  const dialog = page.getByRole("dialog");
  const make = dialog.getByRole("button", { name: "Make it" });
  await dialog.getByLabel("Name").fill("nightly");
  await dialog.getByLabel("read", { exact: true }).check();
  await dialog.getByLabel("Layers").fill("staging/**, prdo/**");
  await dialog.getByText("name its keys too").waitFor();
  expect(await make.isDisabled()).toBe(true);
  await check("new-token");
  await dialog.getByLabel("Keys of the store").fill("teams/**");
  await make.click();
  await dialog.getByText('"prdo/**" matches no layer').waitFor();
  await dialog.getByLabel("Layers").fill("staging/**,prod/**");
  await make.click();
  await shows("view on staging/**, prod/** in all repositories");
  await check("tokens-reach");

  await follow(page, "/audit?actor=developer@example.com");
  const row = (name: RegExp) => page.getByRole("row", { name }).innerText();
  expect(await row(/token ci.*destruction of staging\/app/)).toMatch(/Refused\s*$/);
  expect(await row(/set teams\/domain/)).toMatch(/No change\s*$/);
  await check("audit-outcomes");
  expect(faults).toEqual([]);
});
