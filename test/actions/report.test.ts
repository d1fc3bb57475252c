import { describe, expect, it } from "vitest";
import { HostError } from "../../src/adapters/hosts/retries.ts";
import { summarisePlan } from "../../src/core/plans/summary.ts";
import { approved } from "../../src/core/scheduling/approval.ts";
import type { Layer } from "../../src/core/scheduling/layer.ts";
import {
  afterRun,
  aLayer,
  assessedAs,
  atRest,
  checked,
  DAY,
  facts,
  failure,
  inSync,
  NOW,
  planned,
  recoded,
  start,
} from "../support/layers.ts";
import { reportedPullRequest } from "../support/reported-pull-request.ts";

const APPLIED = { outcome: "applied", outputsRead: true } as const;
const idsOf = (length: number) => Array.from({ length }, (_, at) => `${at < length / 3 ? "prod" : "staging"}/app${at}`);

/** The pull request with each layer's steps after its merge, as dispatch and record would store them. */
function setUp(ids: string[], settings: object = {}) {
  const rig = reportedPullRequest(ids, settings);
  const { layers, world } = rig;
  const change = (id: string, step: (layer: Layer) => Layer) =>
    void layers.set(id, { ...step(layers.get(id)!), wake: "nobody" });
  return {
    ...rig,
    change,
    merge() {
      rig.pullRequest.state = "merged";
      const reviews = [{ pullRequest: 1, sequence: 1, planned: true, before: "v1", after: "v2" }];
      for (const id of ids) change(id, (layer) => ({ ...recoded(layer), reviews }));
    },
    plan: (id: string) => change(id, (layer) => atRest(planned(layer, { diffDigest: "diff" }, world), world)),
    approve: (id: string) =>
      change(id, (layer) => atRest(assessedAs(approved(layer, "ann", NOW), { approved: true }), world)),
    apply: (id: string) => change(id, (layer) => atRest(afterRun(layer, APPLIED, world), world)),
    verdict: () => rig.host.comment.split("\n")[1],
  };
}

describe("a pull request of 600 layers", () => {
  const ids = idsOf(600);

  it("costs at most 30 writes from its first plan to its last apply, though each step takes a day", async () => {
    const rig = setUp(ids, { apply: "manual" });
    async function oneByOne(some: string[], step: (id: string) => void) {
      await rig.report();
      for (const [at, id] of some.entries()) {
        step(id);
        rig.clock.now += DAY;
        if (at < 3 || at % 10 === 9) await rig.report();
      }
    }

    const [unasked, rest] = [ids.slice(0, 100), ids.slice(100)];
    for (const id of rest) rig.setPreview(id, { state: "waiting", reason: "Only 100 are planned unasked." });
    await oneByOne(unasked, rig.finishPlan);
    expect(rig.verdict()).toBe("### ⏳ 500 layers waiting, 100 layers planned");
    for (const id of rest) rig.setPreview(id);
    await oneByOne(rest, (id) => (id === ids[250] ? rig.setPreview(id, { state: "failed" }) : rig.finishPlan(id)));
    expect(rig.host.statuses.get("head")).toEqual({
      state: "failure",
      description: "1 layer failed, 599 layers planned",
    });
    expect(rig.host.writes).toContain("comment: ### ❌ 1 layer failed, 259 layers planned, 340 to go");
    expect(rig.host.comment).toContain("<b>599 layers</b> with the same change");

    rig.merge();
    await oneByOne(ids, rig.plan);
    expect(rig.verdict()).toBe("### ✋ Merged: 600 layers waiting for approval");
    ids.forEach(rig.approve);
    await oneByOne(ids, (id) =>
      id === ids[250]
        ? rig.change(id, (layer) => ({ ...layer, status: "failed", reasonCode: "apply-failed" }))
        : rig.apply(id),
    );
    expect(rig.verdict()).toBe("### ❌ Merged: 1 layer failed, 599 applied");
    expect(rig.host.writes.length, rig.host.writes.join("\n")).toBeLessThanOrEqual(30);
    expect(rig.host.writes.filter((write) => /Merged.*applied.*under way/.test(write)).length).toBeGreaterThan(1);
  });

  it("is not read again for each layer that ends, and yet is at once when the last one does", async () => {
    const rig = setUp(ids);
    await rig.report();
    for (const id of ids) {
      rig.finishPlan(id);
      await rig.report();
    }
    expect(rig.seen.lists).toBe(2);
    expect(rig.host.statuses.get("head")?.state).toBe("success");
  });
});

describe("a busy pull request of many layers", () => {
  const ids = idsOf(12);

  it("stops passing as soon as a layer is planned again", async () => {
    const rig = setUp(ids);
    ids.forEach((id) => rig.finishPlan(id));
    await rig.report();
    rig.setPreview(ids[0]!);
    await rig.report();
    expect(rig.host.statuses.get("head")?.state).toBe("pending");
  });

  it("makes up for a write that failed", async () => {
    const rig = setUp(ids);
    await rig.report();
    rig.finishPlan(ids[11]!);
    rig.host.refuses = "comment";
    await expect(rig.report()).rejects.toThrow("down");
    rig.host.refuses = undefined;
    await rig.report();
    expect(rig.verdict()).toBe("### ⏳ Planning: 1 of 12 layers done");
  });

  it("is not written to for the daily checks of plans that wait", async () => {
    const rig = setUp(ids, { apply: "manual" });
    rig.merge();
    ids.forEach(rig.plan);
    await rig.report();
    const waiting = rig.layers.get(ids[0]!)!;
    for (const layer of [
      start(checked(waiting), rig.world).held,
      atRest(planned(checked(waiting), { diffDigest: "diff" }, rig.world), rig.world),
    ]) {
      rig.change(ids[0]!, () => layer);
      rig.clock.now += DAY;
      await rig.report();
    }
    expect(rig.host.writes).toHaveLength(1);
  });
});

it("shows each step of a small pull request, and keeps its outcome when the layer moves on", async () => {
  const rig = setUp(["a", "b"], { apply: "manual" });
  const steps = [
    () => rig.finishPlan("a"),
    () => rig.finishPlan("b"),
    rig.merge,
    () => ["a", "b"].forEach(rig.plan),
    () => rig.approve("a"),
    () => rig.apply("a"),
    () => rig.change("a", (layer) => atRest(afterRun(recoded(layer, "v3"), failure(), rig.world), rig.world)),
    () => {
      rig.approve("b");
      rig.change("b", (layer) => afterRun(layer, failure({ message: "Error: Quota" }), rig.world));
      rig.plan("b");
    },
  ];
  for (const step of steps) {
    step();
    await rig.report();
  }
  expect(rig.host.writes).toEqual([
    "status: Planning: 1 of 2 layers done",
    "comment: ### ⏳ Planning: 1 of 2 layers done",
    "comment: ### ✅ 2 layers planned: 2 to update",
    "status: 2 layers planned: 2 to update",
    "comment: ### ⏳ Merged: 2 layers under way",
    "comment: ### ✋ Merged: 2 layers waiting for approval",
    "comment: ### ✋ Merged: 1 layer waiting for approval, 1 under way",
    "comment: ### ✋ Merged: 1 layer waiting for approval, 1 applied",
    "comment: ### ❌ Merged: 1 layer failed, 1 applied",
  ]);
  expect(rig.host.comment).toMatch(/`tostada approve b`[^]*Error: Quota/);
});

it.each([0, 1, 12])("sets the status of %i layers on a merge queue's commit too, and once only", async (length) => {
  const rig = setUp(idsOf(length));
  await rig.report();
  rig.pullRequest.mergeGroups = ["queued"];
  await rig.report();
  expect(rig.host.statuses.get("queued")).toEqual(rig.host.statuses.get("head"));
  idsOf(length).forEach((id) => rig.finishPlan(id));
  await rig.report();
  await rig.report();
  expect([...rig.host.statuses.values()].map(({ state }) => state)).toEqual(["success", "success"]);
  expect(rig.host.writes).toHaveLength(length === 0 ? 2 : 6);
});

it("fails the status, but never passes it, while the comment cannot be written", async () => {
  const rig = setUp(["a"]);
  rig.host.refuses = "comment";
  rig.setPreview("a", { state: "failed" });
  await expect(rig.report()).rejects.toThrow("down");
  rig.finishPlan("a");
  await expect(rig.report()).rejects.toThrow("down");
  expect(rig.host.writes).toEqual(["status: 1 layer failed"]);
});

it("names the pull requests that change its layers, and has their comments follow as it opens and closes", async () => {
  const rig = setUp(["a"]);
  rig.setPreview("a", { pullRequest: 2 });
  rig.setPreview("a", { pullRequest: 3, change: "requested" });
  await rig.report();
  await rig.report();
  expect(rig.host.comment).toContain("Also open: [#2](https://example.com/a/b/pull/2), which changes `a` too.");
  rig.pullRequest.state = "closed";
  await rig.report();
  expect(rig.seen.events.map(({ detail }) => detail)).toMatchObject([{ number: 2 }, { number: 2 }]);
});

it.each([
  [[], "Applies as reviewed"],
  [["main.tf changed outside any planned pull request."], "Waits for approval"],
])("says what a merge does to a layer whose unreviewed code is %j", async (unreviewedCode, onMerge) => {
  const rig = setUp(["a"]);
  rig.change("a", (layer) => assessedAs(planned(layer, { stateAddress: "s3://states/a" }), { unreviewedCode }));
  rig.finishPlan("a");
  await rig.report();
  expect(rig.host.comment).toContain(`| ${onMerge} |`);
});

it("says which layers wait for an earlier stage, before the merge and after it", async () => {
  const stages = ["dev/*", { match: "staging/*", soak: "1h" }, { match: "prod/*", approval: true }];
  const ids = ["dev/a", "prod/a", "staging/a"];
  const rig = setUp(ids, { promotion: [{ stages }] });
  const lastColumn = () => rig.host.comment.match(/(?<=to update \| ).*(?= \|)/g);
  ids.forEach((id) => rig.finishPlan(id));
  await rig.report();
  expect(lastColumn()).toEqual([
    "Applies as reviewed",
    "Waits for approval, after the stage before",
    "Applies as reviewed, after 1h in the stage before",
  ]);
  rig.merge();
  rig.change("staging/a", (layer) => ({ ...layer, status: "pending", reasonCode: "promotion-held" }));
  await rig.report();
  expect(lastColumn()).toEqual(["⏸️ Waits for the stage before", "⏳ Queued", "⏳ Queued"]);
});

describe("a change that the tracked branch's plan has too", () => {
  const summary = (size: number) => {
    const change = { actions: ["update"], before: { size: 9 }, after: { size } };
    const resource = { address: "a.b", mode: "managed", type: "a", change };
    return summarisePlan(JSON.stringify({ format_version: "1.2", planned_values: {}, resource_changes: [resource] }));
  };
  const drifted = (layer: Layer) => planned(checked(inSync(layer)));

  it.each<[string, (layer: Layer) => Layer, number, string | undefined]>([
    ["is drift if that code is applied", drifted, 1, "# (not from this pull request, but from drift)"],
    ["is drift in part if the values differ", drifted, 2, "# (from drift, at least in part)"],
    ["is an earlier merge's otherwise", (layer) => planned(layer), 1, "an earlier merge left `a.b` unapplied in `a`"],
    ["is its own if that plan is of other code", (layer) => planned(recoded(layer, "v0")), 1, undefined],
  ])("%s", async (_, onBranch, size, said) => {
    const rig = setUp(["a"]);
    rig.change("a", onBranch);
    rig.finishPlan("a");
    rig.objects.set(`plans/${rig.layers.get("a")!.plan!.runId}/summary.json`, summary(1));
    rig.objects.set("plans/plan-a/summary.json", summary(size));
    await rig.report();
    if (said) expect(rig.host.comment).toContain(said);
    else expect(rig.host.comment).not.toContain("from this pull request");
  });
});

it("raises the alarm for a pull request that the host refuses, holds up no other, and leaves it to be asked for again", async () => {
  const rig = setUp(["a"]);
  rig.finishPlan("a");
  rig.host.refuses = "comment";
  rig.host.refusal = new HostError("Unable to create comment because issue is locked.", 403);
  await rig.report();
  expect(rig.seen.deadLetters).toMatchObject([{ repository: "infra", number: 1, error: rig.host.refusal.message }]);
  expect(rig.pullRequest.reported?.final).toBe(false);
  rig.host.refuses = undefined;
  await rig.report();
  expect(rig.host.statuses.get("head")?.state).toBe("success");
});

it("has each tick look again while another layer's hold on a state blocks a plan", async () => {
  const rig = reportedPullRequest(["app"]);
  rig.layers.set("other", { ...aLayer("other"), addresses: ["s3://states/app"] });
  rig.finishPlan("app");
  await rig.report();
  expect([rig.host.statuses.get("head")?.state, rig.pullRequest.reported?.final]).toEqual(["failure", false]);

  rig.layers.delete("other");
  await rig.report();
  expect([rig.host.statuses.get("head")?.state, rig.pullRequest.reported?.final]).toEqual(["success", true]);
});

it("names among the unknown values only those that the layer is known to read", async () => {
  const rig = reportedPullRequest(["app"]);
  rig.layers.set("app", aLayer("app", { consumes: [{ variable: "host", from: { layer: "net", output: "host" } }] }));
  const unknown = ["the output unread of net", "the output host of net"];
  const result = { runId: "plan", fingerprint: "", guessed: ["net"], unknown, plan: facts() };
  rig.setPreview("app", { state: "planned", result });
  await rig.report();
  expect(rig.host.comment).toContain("unknown outputs of net. Not known yet: the output host of net.");
});
