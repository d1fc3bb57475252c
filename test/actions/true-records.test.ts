import { expect, it } from "vitest";
import { APPLIED } from "../support/commanded-api.ts";
import { failure } from "../support/layers.ts";
import { doing, mergeStory, NO_CHANGES, STAGING_VIEWER } from "../support/merge-story.ts";

const headline = (comment: string) => comment.split("\n")[1];
const QUOTA = failure({ message: "Error: Quota exceeded" });

it("says of a failed pull request that it failed and what superseded it, however the layer goes on", async () => {
  const story = await mergeStory(["app"], { "app/size.tf": "# 1" });
  const failed = await story.open({ "app/size.tf": "# 2" }, { app: doing("create", "a.big") });
  await story.merge(failed, { app: doing("create", "a.big") });
  const run = await story.apply("app", QUOTA);
  await story.rest({ app: doing("create", "a.big") });

  const other = await story.open({ "app/tags.tf": "#" }, { app: doing("create", "a.big", "a.tag") });
  await story.merge(other, { app: doing("create", "a.big", "a.tag") });
  expect(headline(await story.comment(failed))).toBe("### ❌ Merged: 1 layer failed");
  const revert = await story.open({ "app/size.tf": "# 1" }, { app: doing("create", "a.tag") });
  await story.merge(revert, { app: doing("create", "a.tag") });
  await story.apply("app", APPLIED);

  const comment = await story.comment(failed);
  expect(headline(comment)).toBe("### ❌ Merged: 1 layer failed and was superseded");
  expect(comment).toMatch(/superseded by \[#2\]\(.*\), \[#3\][^]*Error: Quota exceeded/);
  expect(comment).not.toMatch(/Applied|created/);
  const shared = await story.comment(revert);
  expect(headline(shared)).toBe("### ✅ Merged: 1 layer applied");
  expect(shared).toMatch(/applied in one run with \[#2\]\([^)]*\)\./);

  // The layer remembers only its last few applies.
  await story.ports.table.layers.update({ repository: "infra", layer: "app" }, (held) => ({
    ...held!,
    applies: [],
    unapplied: [],
  }));
  const outcome = { state: "failure", description: "Merged: 1 layer failed and was superseded" };
  expect(await story.page(failed)).toMatchObject({
    outcome,
    layers: [{ outcome: { state: "failure", apply: "Failed, then superseded", applyRunId: run } }],
  });
  expect((await story.call("/pull-requests?state=merged")).pullRequests.at(-1)).toMatchObject({ outcome });
  expect((await story.tostada("prs", `${failed}`)).stdout).toMatch(/failed and was superseded[^]*app +changed +failed/);
});

it("does not call a change applied that was taken back while it waited", async () => {
  const story = await mergeStory(["app"], { "app/size.tf": "# 1" });
  const first = await story.open({ "app/size.tf": "# 2" }, { app: doing("create", "a.big") });
  await story.merge(first, { app: doing("create", "a.big") });
  const second = await story.open({ "app/size.tf": "# 3" }, { app: doing("create", "a.other") });
  await story.merge(second, { app: doing("create", "a.other") });
  await story.apply("app", APPLIED);
  expect(headline(await story.comment(first))).toBe("### ↪️ Merged: 1 layer superseded");

  const third = await story.open({ "app/size.tf": "# 4" }, { app: doing("create", "a.huge") });
  await story.merge(third, { app: doing("create", "a.huge") });
  const revert = await story.open({ "app/size.tf": "# 3" }, { app: NO_CHANGES });
  await story.merge(revert, { app: NO_CHANGES });
  expect(await story.comment(third)).toContain("This change was not applied. It was superseded by [#4]");
  expect(headline(await story.comment(revert))).toBe("### ✅ Merged: nothing to apply");

  const unplanned = await story.open({ "app/size.tf": "# 5" }, { app: NO_CHANGES });
  await story.merge(unplanned, { app: doing("create", "a.found") });
  const pushed = story.repo.commit("main", { "app/size.tf": "# 3", "app/more.tf": "#" });
  await story.look();
  await story.rest({ app: doing("create", "a.more") });
  await story.apply("app", APPLIED);
  expect(await story.comment(unplanned)).toContain(`superseded by other changes, up to commit ${pushed.slice(0, 7)}`);
});

it("names a failed upstream and the way on, before the merge and after it", async () => {
  const story = await mergeStory(["net", "app"], { "tostada.yaml": "layers:\n  - match: app\n    dependsOn: [net]\n" });
  const upstream = await story.open({ "net/more.tf": "#" }, { net: doing("create", "a.net") });
  const number = await story.open({ "app/more.tf": "#" }, { app: doing("create", "a.app") });
  expect(await story.comment(number)).not.toContain("upstream");
  await story.merge(upstream, { net: doing("create", "a.net") });
  await story.apply("net", QUOTA);
  await story.rest({ net: doing("create", "a.net") });
  const { reported } = (await story.ports.table.pullRequests.get({ repository: "infra", number }))!;
  expect(reported?.final).toBe(false);

  const warning = /upstream `net`, whose apply failed\. .*`tostada approve net`/;
  const before = await story.comment(number);
  expect(headline(before)).toBe("### ⚠️ 1 layer planned: 1 to create");
  expect(before).toMatch(warning);
  expect(before).toContain("| Waits for an upstream |");
  await story.merge(number, { app: doing("create", "a.app") });
  expect(headline(await story.comment(number))).toBe("### ⏳ Merged: 1 layer waiting");
  expect(await story.comment(number)).toMatch(warning);
  expect((await story.page(number)).layers[0].outcome.notes.join()).toMatch(warning);
});

it("gives someone who may view only some layers the verdict on those, and their conflicts", async () => {
  const story = await mergeStory(["prod/app", "staging/app"]);
  const edits = { "prod/app/x.tf": "# 1", "staging/app/x.tf": "# 1" };
  const both = await story.open(edits, { "prod/app": doing("delete", "a.b"), "staging/app": doing("create", "a.b") });
  expect((await story.page(both, STAGING_VIEWER)).outcome.description).toBe("1 layer planned: 1 to create");

  const { number, branch } = await story.propose({ "prod/app/x.tf": "# 2", "staging/app/x.tf": "# 2" });
  story.repo.commit("main", edits);
  story.repo.git("checkout", branch);
  await story.look(number);
  const page = await story.page(number, STAGING_VIEWER);
  expect(page.outcome).toEqual({ state: "failure", description: "Not planned: this conflicts with the base branch" });
  expect(page.unplanned).toBe("It conflicts with its base in staging/app/x.tf, files that you may not view.");
  expect((await story.call("/pull-requests", undefined, STAGING_VIEWER)).pullRequests[0].number).toBe(number);
});

it("unlocks after a failed apply and a failed plan, and then no longer says that the state is locked", async () => {
  const story = await mergeStory(["app"]);
  await story.merge(await story.open({ "app/x.tf": "#" }, { app: doing("create", "a.b") }), {
    app: doing("create", "a.b"),
  });
  const { plan } = await story.layer("app");
  const message = "The state is locked. Lock 7f was taken by ann 2 minutes ago.";
  const locked = failure({ cause: "locked", message, mayHaveChanged: false, lock: { id: "7f", who: "ann" } });
  await story.apply("app", locked);
  await story.finish("app", locked);

  await story.call("/repositories/infra/unlocks", { layer: "app", lock: "7f" });
  await story.decide();
  const run = await story.ports.table.runs.get(await story.activeRun("app"));
  expect(run).toMatchObject({ unlock: "7f", savedPlan: { runId: plan.id } });
  await story.finish("app", { outcome: "unlocked" });
  await story.rest({ app: doing("create", "a.b") });
  const after = await story.layer("app");
  expect(after).toMatchObject({ isApprovable: true, reason: expect.stringContaining("has been released") });
  expect(JSON.stringify(after)).not.toContain("is locked");
});

it("names the providers that a pull request changes, though its plan has no changes", async () => {
  const lock = (version: string) => ({
    "app/.terraform.lock.hcl": `provider "registry.opentofu.org/hashicorp/aws" {\n  version = "${version}"\n}\n`,
  });
  const story = await mergeStory(["app"], lock("5.1.0"));
  const comment = await story.comment(await story.open(lock("6.0.0"), { app: NO_CHANGES }));
  expect(comment).toContain("`app` changes providers: `hashicorp/aws 5.1.0 → 6.0.0`.");
  expect(comment).toContain("providers change, but no resource");
});

it("shows the whole of a reason that ends in a list", async () => {
  const story = await mergeStory(["app"]);
  story.repo.commit("main", { "app/x.tf": "#" });
  await story.look();
  const failedChecks = [{ kind: "policy", name: "tags", effect: "block", gist: "No owner.", digest: "d" }] as const;
  await story.rest({ app: { ...doing("create", "a.b"), failedChecks: [...failedChecks] } });
  expect((await story.tostada("status")).stdout).toContain('not applied: The policy "tags": No owner.');
});

it("announces no plan of a broken layer, and tells once of a branch that is gone", async () => {
  const story = await mergeStory(["app"]);
  story.repo.commit("main", { "app/x.tf": "resource {{" });
  await story.look();
  const refusal = await story.call("/repositories/infra/plans", { layers: ["app"] });
  expect(JSON.stringify(refusal)).toContain("No plan of app can start: app/x.tf");

  story.repo.git("branch", "-m", "main", "trunk");
  await story.look();
  await story.look();
  const reason = expect.stringContaining("no branch main, so nothing is planned or applied");
  const notices = story.ports.sent.filter((event: any) => event.detail?.layer === "");
  expect(notices).toMatchObject([{ type: "Layer Notice", detail: { kind: "failed", repository: "infra", reason } }]);
  expect(await story.layer("app")).toMatchObject({ syncError: reason });
});
