import { describe, expect, it } from "vitest";
import type { Effect } from "../../../src/core/checks/check.ts";
import { approved as approvedBy } from "../../../src/core/scheduling/approval.ts";
import { type Hold, type Layer, needsCreator } from "../../../src/core/scheduling/layer.ts";
import { nextStep } from "../../../src/core/scheduling/next-step.ts";
import { surroundings } from "../../../src/core/scheduling/surroundings.ts";
import type { World } from "../../../src/core/scheduling/world.ts";
import {
  afterRun,
  aLayer,
  assessedAs,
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

function step(layer: Layer, world = aWorld()) {
  const next = nextStep(layer, surroundings(layer, world));
  return next.kind === "wait" ? next.code : next.kind;
}
type Row = [name: string, layer: Layer, world: World, expected: string];
const table = (rows: Row[]) =>
  it.each(rows)("%s", (_, layer, world, expected) => expect(step(layer, world)).toBe(expected));

const calm = aWorld();
const mode = (apply: string, more = {}) => aWorld({ apply, ...more });
const unreviewed = assessedAs(planned(), { unreviewedChanges: ["It differs."] });
const approved = (layer: Layer) => assessedAs(layer, { ...layer.assessment, approved: true });
const drifted = assessedAs(planned(checked(inSync())), { unreviewedChanges: ["It differs."] });
const overriding = (layer: Layer, hold: Hold) =>
  approved({ ...layer, approval: { by: "api-token", plan: layer.plan!, overrides: [hold] } });
const failedApply = planned(afterRun(planned(), failure()));

describe("what is planned", () =>
  table([
    ["a new layer", aLayer(), calm, "plan"],
    ["new code", recoded(inSync()), calm, "plan"],
    ["new code, while an older plan waits", recoded(approved(planned())), calm, "plan"],
    ["a layer whose operator's settings changed", inSync(), aWorld({ managedState: true }), "plan"],
    [
      "a waiting plan whose profile now names another account",
      planned(),
      aWorld(
        {},
        [],
        {},
        {
          profiles: {
            default: {
              accounts: {
                live: { plan: "arn:aws:iam::222222222222:role/plan", apply: "arn:aws:iam::222222222222:role/apply" },
              },
            },
          },
        },
      ),
      "plan",
    ],
    ["not a layer in sync", inSync(), calm, "in-sync"],
    ["not a layer that a run holds", recoded(start(aLayer()).held), calm, "planning"],
    ["not before its commit's last write", { ...aLayer(), sequence: 2 }, calm, "sync-in-progress"],
    ["not a removed layer", { ...recoded(inSync()), removed: { at: NOW } }, calm, "removed"],
    ["not a broken one", aLayer("app", { broken: { file: "app/main.tf", line: 1, message: "Bad" } }), calm, "broken"],
    [
      "not one without a profile",
      aLayer(),
      aWorld({ profile: undefined, layers: [{ match: "x", profile: "default" }] }),
      "no-profile",
    ],
    ["not again after it failed", afterRun(aLayer(), failure()), calm, "plan-failed"],
    ["unless a person asks", checked(afterRun(aLayer(), failure())), calm, "plan"],
    ["or the code changes", recoded(afterRun(aLayer(), failure())), calm, "plan"],
    ["or it changes back to what was in sync", recoded(afterRun(recoded(inSync()), failure()), "v1"), calm, "plan"],
    [
      "a layer with no place for its state is blocked",
      afterRun(aLayer(), failure({ cause: "no-state" })),
      calm,
      "no-state",
    ],
  ]));

describe("what is applied", () =>
  table([
    ["never: nothing", approved(planned()), mode("never"), "plan-only"],
    ["manual: not even a reviewed plan", planned(), mode("manual"), "needs-approval"],
    ["manual: an approved plan", approved(planned()), mode("manual"), "apply"],
    [
      "manual: creations of an approved pull request",
      assessedAs(planned(), { creationApproved: true }),
      mode("manual"),
      "apply",
    ],
    ["reviewed: what reviewers saw", planned(), calm, "apply"],
    ["reviewed: not other changes", unreviewed, calm, "needs-approval"],
    ["reviewed: not other code", assessedAs(planned(), { unreviewedCode: ["main.tf"] }), calm, "needs-approval"],
    ["auto: anything", unreviewed, mode("auto"), "apply"],
    [
      "auto: but no protected deletion",
      assessedAs(planned(), { protectedResources: ["db"] }),
      mode("auto"),
      "needs-approval",
    ],
    [
      "auto: and no plan that could not be judged",
      { ...planned(), assessment: undefined },
      mode("auto"),
      "needs-approval",
    ],
    ["no plan on mocks, even if approved", approved(planned(aLayer(), { mocked: ["db"] })), mode("auto"), "mocked"],
    ["no plan older than a day", approved(planned()), aWorld({}, [], { now: NOW + DAY + 1 }), "plan"],
    [
      "no plan of a shared state, even if approved",
      approved(planned()),
      aWorld({}, [], { sharingState: ["copy"] }),
      "shared-state",
    ],
    [
      "nothing while the branch's head cannot be read",
      planned(),
      { ...calm, branch: { ...calm.branch, seen: { commit: "c2", stamp: "s", usable: false } } },
      "branch-unreadable",
    ],
  ]));

describe("drift", () =>
  table([
    ["is reported, even in mode auto", drifted, mode("auto"), "drifted"],
    ["is fixed where the operator says so", drifted, aWorld({ drift: { fix: true } }), "apply"],
    ["but not in mode manual", drifted, mode("manual", { drift: { fix: true } }), "needs-approval"],
    ["nor in mode never", drifted, mode("never", { drift: { fix: true } }), "drifted"],
    [
      "is none when a rule ignores all of it",
      assessedAs(drifted, { drift: { lines: [], isIgnored: true, digest: "" } }),
      aWorld({ drift: { fix: true } }),
      "in-sync",
    ],
    ["is fixed on approval", approved(drifted), calm, "apply"],
    [
      "is not what a moved module is",
      assessedAs(planned(checked(inSync(aLayer(), { modules: { m: "1" } })), { modules: { m: "2" } }), {
        unreviewedCode: ["m moved"],
      }),
      aWorld({ drift: { fix: true } }),
      "needs-approval",
    ],
  ]));

describe("a state in doubt", () => {
  const moved = planned(recoded(inSync()), { stateAddress: "s3://elsewhere" });
  const renamed = { ...aLayer(), movedFrom: { layer: "old", alike: true } };
  table([
    ["has another address", moved, mode("auto"), "state-in-doubt"],
    [
      "has another address after a first apply that failed",
      planned(recoded(afterRun(planned(aLayer(), { stateIsEmpty: true }), failure())), {
        stateAddress: "s3://elsewhere",
        stateIsEmpty: true,
      }),
      mode("auto"),
      "state-in-doubt",
    ],
    [
      "is newly empty",
      planned(checked(inSync()), { stateIsEmpty: true }),
      mode("auto", { drift: { fix: true } }),
      "state-in-doubt",
    ],
    ["is empty under a new name", planned(renamed, { stateIsEmpty: true }), mode("auto"), "state-in-doubt"],
    [
      "is not ended by a pull request's approval",
      assessedAs(moved, { creationApproved: true }),
      calm,
      "state-in-doubt",
    ],
    ["is applied once a person approves its plan", approved(moved), calm, "apply"],
    [
      "is not one that was carried over whole",
      planned(recoded(inSync()), { stateAddress: "s3://elsewhere", hasChanges: false }),
      calm,
      "in-sync",
    ],
  ]);
});

describe("a failed apply", () =>
  table([
    ["is planned once", afterRun(planned(), failure()), mode("auto"), "plan"],
    ["and then stays failed", failedApply, mode("auto"), "apply-failed"],
    [
      "even with nothing left to do",
      planned(afterRun(planned(), failure()), { hasChanges: false }),
      calm,
      "apply-failed",
    ],
    ["until a person approves", approved(failedApply), calm, "apply"],
    ["or the code changes", planned(recoded(failedApply)), calm, "apply"],
    [
      "a revert after it is no drift",
      planned(recoded(afterRun(planned(recoded(inSync())), failure()), "v1")),
      calm,
      "apply",
    ],
  ]));

describe("upstreams", () => {
  const base = inSync(aLayer("base"));
  const middle = inSync(aLayer("middle", { dependsOn: ["base"] }), {}, aWorld({}, [base]));
  const top = aLayer("app", { dependsOn: ["middle"] });
  const ready = approved(planned(top, {}, aWorld({}, [middle, base])));
  const over = (layer: Layer, settings = {}) => aWorld(settings, [middle, layer]);
  const waiting = atRest(planned(recoded(base)), mode("manual"));
  const unread = aWorld({ layers: [{ match: "base", apply: "never" }] }, [atRest(afterRun(aLayer("base"), failure()))]);
  const reader = aLayer("app", { dependsOn: ["base"], reads: [{ via: "dependency", layer: "base", name: "base" }] });

  table([
    ["in sync hold nobody", ready, over(base), "apply"],
    ["hold an apply with an unapplied change, through another layer", ready, over(waiting), "upstream-unapplied"],
    [
      "and with a failed apply",
      ready,
      over(atRest(planned(afterRun(planned(recoded(base)), failure())))),
      "upstream-unapplied",
    ],
    [
      "and with a failed plan of new code",
      ready,
      over(atRest(afterRun(recoded(base), failure()))),
      "upstream-unapplied",
    ],
    [
      "and while they apply code that was reverted meanwhile",
      ready,
      over(recoded(start(planned(recoded(base))).held, "v1")),
      "upstream-unapplied",
    ],
    ["but not with drift", ready, over(atRest(planned(checked(base)))), "apply"],
    ["nor with a failed drift check", ready, over(atRest(afterRun(checked(base), failure()))), "apply"],
    ["nor in mode never", ready, over(waiting, { layers: [{ match: "base", apply: "never" }] }), "apply"],
    ["hold a plan while they are on their way", top, over(recoded(base)), "upstream-busy"],
    ["but not while they wait for a person", top, over(waiting), "plan"],
    ["defer a plan that fails for want of them", afterRun(top, failure(), over(waiting)), over(waiting), "deferred"],
    [
      "outdate a waiting plan when they are applied",
      ready,
      aWorld({}, [{ ...middle, lastApply: "run" }, base]),
      "plan",
    ],
    [
      "have a reader planned when their outputs change",
      inSync(reader, {}, aWorld({}, [base])),
      aWorld({}, [{ ...base, outputs: "new" }]),
      "plan",
    ],
    [
      "hold a reader while their outputs are unread, even in mode never",
      approved(planned(reader, {}, unread)),
      unread,
      "upstream-reading",
    ],
    ["hold no apply with an override", overriding(ready, "upstream"), over(waiting), "apply"],
    [
      "but not a layer that only follows them",
      middle,
      aWorld({}, [{ ...base, outputs: "new", lastApply: "run" }]),
      "in-sync",
    ],
  ]);
});

describe("windows, pauses and cancelling", () => {
  const frozen = (more = {}) =>
    aWorld({}, [], {}, { windows: [{ kind: "deny", from: "2025-12-24", to: "2026-01-02", ...more }] });
  const paused = (scope: object) =>
    aWorld({}, [], { pauses: [{ by: "api-token", reason: "Audit", at: "2026-01-01T00:00:00Z", ...scope }] });
  const noPlans = frozen({ phases: ["plan"] });
  table([
    ["a freeze holds an approved plan", approved(planned()), frozen(), "window-closed"],
    ["but not the asking for approval", unreviewed, frozen(), "needs-approval"],
    ["nor a plan", aLayer(), frozen(), "plan"],
    ["unless it is for plans", aLayer(), noPlans, "plan-window-closed"],
    ["nor other layers", planned(), frozen({ layers: ["prod/**"] }), "apply"],
    [
      "a hotfix is planned with an override",
      { ...aLayer(), planRequest: { at: NOW, overridesWindow: true } },
      noPlans,
      "plan",
    ],
    ["and applied with one", overriding(planned(), "window"), frozen(), "apply"],
    ["which lapses with its approval", assessedAs(overriding(planned(), "window")), frozen(), "window-closed"],
    ["a pause of everything holds an apply", planned(), paused({}), "paused"],
    ["and one of its layer", planned(), paused({ repository: "infra", match: "a*" }), "paused"],
    ["but not one of another repository", planned(), paused({ repository: "other" }), "apply"],
    ["a pause holds no plan", aLayer(), paused({}), "plan"],
    ["a window's override does not end a pause", overriding(planned(), "window"), paused({}), "paused"],
    ["its own does", overriding(planned(), "pause"), paused({}), "apply"],
    ["a cancelled layer is not planned", { ...aLayer(), cancelledBy: "api-token" }, calm, "cancelled"],
    ["nor applied, if its plan got through", { ...planned(), cancelledBy: "api-token" }, calm, "cancelled"],
    ["a cancelled drift check leaves it in sync", { ...inSync(), cancelledBy: "api-token" }, calm, "in-sync"],
  ]);
});

describe("a plan that failed a check", () => {
  const failing = (effect: Effect, digest = "findings") =>
    planned(aLayer(), { failedChecks: [{ kind: "policy", name: "tags", effect, gist: "No owner.", digest }] });
  const overridden = overriding(failing("override"), "policy");
  const withPolicy = aWorld({}, [], {}, { policies: [{ name: "few", maxDeletions: 1 }] });
  table([
    ["is applied after a warning", failing("warn"), calm, "apply"],
    ["is blocked", failing("block"), mode("auto"), "check-failed"],
    ["is blocked in spite of an override", overriding(failing("block"), "policy"), calm, "check-failed"],
    ["waits for an override", failing("override"), mode("auto"), "needs-override"],
    ["waits though it is approved", overriding(failing("override"), "window"), calm, "needs-override"],
    ["is applied with that override", overridden, calm, "apply"],
    [
      "waits again for other findings",
      { ...overridden, plan: failing("override", "new").plan },
      calm,
      "needs-override",
    ],
    ["is made again under a new policy", planned(), withPolicy, "plan"],
    [
      "is made again under a new hook of the operator's",
      planned(),
      aWorld({ hooks: { afterPlan: [{ run: "x" }] } }),
      "plan",
    ],
    ["but a layer in sync is left alone", inSync(), withPolicy, "in-sync"],
  ]);
});

it.each([true, false])("holds a new layer that was merged while held, when its state is empty: %s", (stateIsEmpty) => {
  const world = aWorld({ apply: "auto" });
  const merged = (mayNotCreate: boolean) => {
    const reviews = [{ pullRequest: 1, sequence: 1, after: "v1", planned: false, mayNotCreate }];
    return decide(planned({ ...aLayer(), reviews }, { stateIsEmpty }, world), world);
  };
  expect(merged(true).item.reason).toContain("the right to create");
  expect(merged(false).run?.order.phase).toBe("apply");
});

it.each([true, false])(
  "holds the first apply of a new layer that was empty when merged while held: %s",
  (mayNotCreate) => {
    const world = aWorld({ apply: "auto" });
    const reviews = [{ pullRequest: 1, sequence: 1, after: "v1", planned: false, mayNotCreate }];
    const filled = planned(recoded(inSync({ ...aLayer(), reviews }, {}, world)), {}, world);
    expect(needsCreator(filled)).toBe(mayNotCreate);
    expect(decide(filled, world).item.reasonCode).toBe(mayNotCreate ? "needs-approval" : "needs-apply");

    const applied = afterRun(assessedAs(filled, { approved: true }), { outcome: "applied", outputsRead: true }, world);
    expect(decide(planned(recoded(atRest(applied, world), "v3"), {}, world), world).run?.order.phase).toBe("apply");
  },
);

it("takes approvals back when the profile leads to another account, and only then", () => {
  const inAccount = (digit: string) => {
    const role = (name: string) => `arn:aws:iam::${digit.repeat(12)}:role/${name}`;
    const accounts = { live: { plan: role("plan"), apply: role("apply") } };
    return aWorld({ apply: "manual" }, [], {}, { profiles: { default: { accounts } } });
  };
  const reviews = [{ pullRequest: 1, sequence: 1, after: "v1", planned: true, approvedBy: "ann" }];
  const layer = approvedBy(planned({ ...aLayer(), reviews }, {}, inAccount("1")), "ann", NOW);
  const approvers = (from: Layer, digit: string) => {
    const next = planned(checked(from), {}, inAccount(digit));
    return [next.approval?.by, next.reviews[0]?.approvedBy];
  };
  const withOtherInputs = { ...layer.plan!, fingerprint: "before an upstream's new output" };
  expect(approvers({ ...layer, approval: { ...layer.approval!, plan: withOtherInputs } }, "1")).toEqual(["ann", "ann"]);
  expect(approvers(layer, "2")).toEqual([undefined, undefined]);
});
