import { expect, it } from "vitest";
import { layerAfterRun } from "../../../src/core/scheduling/layer-after-run.ts";
import type { Layer } from "../../../src/core/scheduling/layer.ts";
import {
  afterRun,
  aLayer,
  atRest,
  aWorld,
  checked,
  DAY,
  decide,
  failure,
  inSync,
  NOW,
  planned,
  recoded,
  start,
} from "../../support/layers.ts";

const notices = (layer: Layer, world = aWorld()) => decide(layer, world).item.notices.map(({ kind }) => kind);
const APPLIED = { outcome: "applied", outputsRead: true, outputs: "outputs" } as const;

it("spreads drift checks over the interval, and checks no layer that was just planned", () => {
  const world = aWorld();
  const times = Array.from({ length: 240 }, (_, at) => inSync(aLayer(`layer-${at}`), {}, world).dueAt! - NOW);
  expect(Math.min(...times)).toBeGreaterThanOrEqual(DAY / 2);
  expect(Math.max(...times)).toBeLessThan(1.5 * DAY);
  const perHour = Array.from(
    { length: 24 },
    (_, hour) => times.filter((time) => Math.floor(time / 3600_000) % 24 === hour).length,
  );
  expect(Math.max(...perHour)).toBeLessThan(25);
});

it("checks a layer once in each interval, which can differ by glob", () => {
  const settings = { layers: [{ match: "app", drift: { every: "2h" } }] };
  const layer = inSync(aLayer(), {}, aWorld(settings));
  const then = aWorld(settings, [], { now: layer.dueAt! + 60_000 });
  expect(decide(layer, then)).toMatchObject({ item: { status: "in-sync" }, run: { order: { phase: "plan" } } });
  expect(inSync(layer, {}, then).dueAt).toBe(layer.dueAt! + 2 * 3600_000);
  expect(decide(layer, aWorld({ drift: { check: false } })).item.lane).toBeUndefined();
});

it("leaves a snoozed layer's drift alone until the snooze ends", () => {
  const snoozed = { by: "api-token", until: NOW + 7 * DAY };
  expect(atRest({ ...inSync(), snoozed }).dueAt).toBeGreaterThanOrEqual(snoozed.until);
  const drifted = { ...planned(checked(inSync())), snoozed };
  const { item, run } = decide(drifted, aWorld({ drift: { fix: true } }));
  expect([item.status, item.notices, item.dueAt, run]).toEqual(["drifted", [], snoozed.until, undefined]);
  expect(notices(drifted, aWorld({}, [], { now: snoozed.until }))).toEqual(["drifted"]);
});

it("wakes a layer when its window opens, and puts a drift check off until then", () => {
  const windows = [{ kind: "deny", from: "2026-01-01", to: "2026-01-09", phases: ["plan", "apply"] }];
  const frozen = aWorld({}, [], { now: NOW + 0.9 * DAY }, { windows });
  expect(decide(planned(), frozen).item).toMatchObject({
    lane: "decide",
    dueAt: NOW + 9 * DAY,
    reason: expect.stringContaining("2026-01-10"),
  });
  expect(decide(inSync(), { ...frozen, now: NOW + 2 * DAY }).item).toMatchObject({
    status: "in-sync",
    lane: "decide",
    dueAt: NOW + 9 * DAY,
  });
});

it("quotes a lock's id, which a task reports, in the command that it offers", () => {
  const locked = planned(afterRun(planned(), failure()), { lock: { id: "1; $(id)", who: "someone" } });
  expect(atRest(locked).reason).toContain("`tostada unlock app --lock '1; $(id)'`");
});

it("says that a lock's holder is gone only if it was taken during an apply that has stopped", () => {
  const killed = { ...afterRun(planned(), failure()), notices: [] };
  const stale = planned(killed, { lock: { id: "5f2b", who: "runner", createdAt: NOW } });
  expect(notices(stale)).toEqual(["stale-lock"]);
  expect(atRest(stale, aWorld({}, [], { now: NOW + 600_000 })).reason).toMatch(
    /lock 5f2b.*10 minutes.*holder is gone.*tostada unlock app --lock 5f2b/,
  );
  const foreign = planned(killed, { lock: { id: "77aa", who: "someone", createdAt: NOW + DAY } });
  expect([notices(foreign), atRest(foreign).reason]).toEqual([
    [],
    expect.stringContaining("make sure that nobody else does"),
  ]);

  const asked = { ...stale, unlockRequest: "5f2b" };
  expect(start(asked).run).toMatchObject({ phase: "apply", unlock: "5f2b" });
  expect(atRest(afterRun(asked, { outcome: "unlocked" }))).toMatchObject({
    reasonCode: "apply-failed",
    lock: undefined,
    unlockRequest: undefined,
  });
  expect(atRest(afterRun(asked, failure())).reason).toContain("The last try at that failed: Boom");
});

it("hides the upstream values that a layer's state may still hold, but gives none across profiles", () => {
  const base = (outputs: string) => ({ ...inSync(aLayer("base")), outputs });
  const reader = aLayer("app", { dependsOn: ["base"], reads: [{ via: "dependency", layer: "base", name: "base" }] });
  const synced = inSync(reader, {}, aWorld({}, [base("old")]));
  expect(start(synced, aWorld({}, [base("new")])).run.sensitiveInputs).toEqual(["new", "old"]);

  const apart = (vault: object) =>
    aWorld(
      { layers: [{ match: "base", profile: "vault", apply: "never" }] },
      [{ ...base("new"), status: "pending" }],
      {},
      { profiles: { default: {}, vault } },
    );
  expect(start(reader, apart({})).run).toMatchObject({ sensitiveInputs: [], upstreams: [{ withSensitive: false }] });
  expect(start(reader, apart({ shareSensitiveOutputsWith: ["default"] })).run.upstreams).toMatchObject([
    { withSensitive: true },
  ]);
});

it("tells of a drift once, again when it changes, and when it ends", () => {
  const drifted = planned(checked(inSync()));
  expect(notices(drifted)).toEqual(["drifted"]);
  expect(notices(planned(checked(atRest(drifted))))).toEqual([]);
  expect(notices(planned(checked(atRest(drifted)), { changesDigest: "more" }))).toEqual(["drifted"]);
  expect(notices(planned(checked(atRest(drifted)), { hasChanges: false }))).toEqual(["recovered"]);
  expect(notices(planned(checked(inSync()), { hasChanges: false }))).toEqual([]);
});

it("tells of a failed apply at once, and not again after the plan that follows", () => {
  const failed = afterRun(planned(), failure({ stateAtRisk: "Rescued." }));
  expect(failed.notices.map(({ kind }) => kind)).toEqual(["failed", "state-at-risk"]);
  expect(notices(planned({ ...failed, notices: [] }))).toEqual([]);
});

it("spends the reviews that an apply held, and keeps one that came while it ran", () => {
  const review = (pullRequest: number, sequence: number) => ({ pullRequest, sequence, planned: true });
  const { run, held } = start({ ...planned(), reviews: [review(1, 1)] });
  const after = layerAfterRun({ ...recoded(held), reviews: [review(1, 1), review(2, 2)] }, run, APPLIED, NOW);
  expect(after).toMatchObject({ reviews: [review(2, 2)], synced: { codeHash: "v1" }, codeHash: "v2", wake: "readers" });
});

it("records no outputs from a state that may not be the layer's", () => {
  const layer = inSync(aLayer(), { outputs: "real" });
  expect(planned(checked(layer), { stateIsEmpty: true, outputs: undefined }).outputs).toBe("real");
});

it("is not in sync after an apply until its outputs have been read", () => {
  const layer = afterRun(planned(), { outcome: "applied", outputsRead: false });
  expect(layer.synced?.fingerprint).toBeUndefined();
  expect(decide(layer).run?.order.phase).toBe("plan");
});

it("is blocked after an apply whose blocking hook then failed, and says so", () => {
  const hook = { kind: "hook", name: "smoke", effect: "block", gist: "It exited with code 1.", digest: "d" } as const;
  const layer = atRest(afterRun(planned(), { outcome: "applied", outputsRead: true, failedChecks: [hook] }));
  expect(layer).toMatchObject({ status: "blocked", reason: expect.stringContaining('The hook "smoke": It exited') });
});

it("plans again after a stale plan, and starts a vanished run again, but not for ever", () => {
  let stale = planned();
  for (const _ of [1, 2, 3]) stale = planned(afterRun(stale, failure({ cause: "stale", mayHaveChanged: false })));
  expect(atRest(stale).reasonCode).toBe("apply-failed");

  let vanishing = aLayer();
  for (const _ of [1, 2, 3]) vanishing = afterRun(vanishing, { outcome: "abandoned" });
  expect(atRest(vanishing)).toMatchObject({ status: "failed", reason: expect.stringContaining("3 runs in a row") });
});
