import { createHash } from "node:crypto";
import { expect, it } from "vitest";
import { formerPathDoubts } from "../../src/runner/checkout/former-path.ts";
import type { WorkPaths } from "../../src/runner/context.ts";

const ROOT = "/work/0123456789ab";
const md5 = (text: string) => createHash("md5").update(text).digest("hex").slice(0, 8);
const base64 = (text: string) => Buffer.from(text).toString("base64");
const change = (actions: string[], before: unknown, after: unknown, address = "a.b") => ({
  address,
  change: { actions, before: before && { value: before }, after: after && { value: after } },
});
const update = (before: unknown, after: unknown) => [change(["update"], before, after)];

function isHeld(changes: unknown[], name = "cloud-live"): boolean {
  const paths = { root: ROOT, checkout: `${ROOT}/clone/${name}` } as WorkPaths;
  const plan = JSON.stringify({ resource_changes: changes });
  return formerPathDoubts({ paths, job: { layer: { path: "app" } } }, plan).length > 0;
}

it.each([
  ["a path", update(`${ROOT}/checkout/app/f.zip`, `${ROOT}/clone/cloud-live/app/f.zip`)],
  ["an upstream's path that becomes unknown", update("/work/ba9876543210/checkout/net", null)],
  ["the name, beside a merged change", update("checkout-small", "cloud-live-large")],
  ["the name in another spelling", update({ Repo: "CHECKOUT" }, { Repo: "CLOUD_LIVE" })],
  ["the name in user data", update(base64("repo=checkout"), base64("repo=cloud-live"))],
  ["a hash of the path", update(md5(`${ROOT}/checkout/app`), md5(`${ROOT}/clone/cloud-live/app`))],
  ["a key", [change(["delete"], "x", null, 'a.b["checkout"]'), change(["create"], null, "x", 'a.b["cloud-live"]')]],
])("holds a plan for %s", (_, changes) => expect(isHeld(changes)).toBe(true));

it.each([
  ["an ordinary change", update("small", "large")],
  ["a change to a service called checkout", update(["checkout", "v1"], ["checkout", "v2"])],
  ["that service's renaming", update(["checkout", "cloud-live"], ["payments", "cloud-live"])],
  ["its deletion", [change(["delete"], "checkout", null)]],
  ["a path that stays as it is", update([`${ROOT}/checkout`, "v1"], [`${ROOT}/checkout`, "v2"])],
  ["a path whose change is ignored", [change(["no-op"], `${ROOT}/checkout`, `${ROOT}/checkout`)]],
])("lets %s through", (_, changes) => expect(isHeld(changes)).toBe(false));

it.each(["checkout-infra", "check"])("tells the former name from %s", (name) => {
  expect(isHeld(update("app-checkout", `app-${name}`), name)).toBe(true);
  expect(isHeld(update([name, "v1"], [name, "v2"]), name)).toBe(false);
});
