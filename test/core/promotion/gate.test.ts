import { describe, expect, it } from "vitest";
import { APPLY_HOOKS } from "../../../src/core/plans/plan.ts";
import { approved } from "../../../src/core/scheduling/approval.ts";
import { layerAfterRun } from "../../../src/core/scheduling/layer-after-run.ts";
import type { Hold, Layer } from "../../../src/core/scheduling/layer.ts";
import { nextStep } from "../../../src/core/scheduling/next-step.ts";
import { surroundings } from "../../../src/core/scheduling/surroundings.ts";
import { afterRun, assessedAs, atRest, failure, inSync, NOW, planned, start } from "../../support/layers.ts";
import { afterSync, applied, changed, HOUR, replanned, settled } from "../../support/stages.ts";

const [staging, prod] = [settled("staging/app"), settled("prod/app")];
const waiting = (sequence: number, layer = prod) => planned(changed(layer, sequence), {}, afterSync(sequence));
const allowed = (layer: Layer, ...holds: Hold[]) => assessedAs(approved(layer, "ada", NOW, holds), { approved: true });
const smoke = { failedChecks: [{ kind: "hook", name: "smoke", effect: "block", gist: "exit 1", digest: "d" }] };

interface Setting {
  stage?: object;
  repository?: object;
  hour?: number;
  upstreams?: Layer[];
}

function stepOf(layer: Layer, before: Layer | undefined, { stage, repository, hour = 9, upstreams }: Setting = {}) {
  const promotion = [{ stages: ["staging/*", { match: "prod/*", ...stage }] }];
  const forerunner = before && { layer: before, upstreams: new Map() };
  const world = { ...afterSync(9, { promotion, ...repository }, upstreams), forerunner, now: NOW + hour * HOUR };
  return nextStep(layer, surroundings(layer, world));
}

function said(...given: Parameters<typeof stepOf>): string {
  const step = stepOf(...given);
  return step.kind === "wait" ? `${step.code}: ${step.reason}` : step.kind;
}

describe("prod has a change from sync 3", () => {
  const failedHook = applied(staging, 3, smoke);
  const failedPlan = atRest(afterRun(changed(staging, 3), failure(), afterSync(3)), afterSync(3));
  const revert = (layer: Layer, sequence: number) =>
    inSync(changed(layer, sequence, {}, "v1"), {}, afterSync(sequence));
  const failedTwice = applied(applied(staging, 3, failure()), 4, failure());
  const manual = afterSync(3, { apply: "manual" });

  it.each<[string, Layer | undefined, RegExp]>([
    ["staging has applied it", applied(staging, 3), /^apply/],
    ["it planned to nothing in staging", inSync(changed(staging, 3), {}, afterSync(3)), /^apply/],
    ["staging skipped it for a later one", applied(changed(staging, 3), 4), /^apply/],
    ["staging has applied it, and has a newer change", changed(applied(staging, 3), 4), /^apply/],
    ["it is prod's alone", staging, /^apply/],
    ["it is prod's alone, and staging has changed since", changed(staging, 4), /^apply/],
    ["it is prod's alone, and staging has drifted", atRest(replanned(staging, 3)), /^apply/],
    ["the stack is not in staging", undefined, /^apply/],
    ["staging has yet to apply it", changed(staging, 3), /^promotion-held.*staging\/app.*in sync with this change/],
    ["staging is behind since before it", changed(changed(staging, 2), 4), /^promotion-held/],
    ["staging has applied only an earlier one", changed(applied(staging, 2), 3), /^promotion-held/],
    ["staging needs approval", atRest(waiting(3, staging), manual), /^promotion-held.*needs approval/],
    ["staging's plan failed", failedPlan, /^promotion-held.*whose plan failed/],
    ["staging's apply failed", applied(staging, 3, failure()), /^promotion-held.*whose apply failed/],
    ["a later apply failed there", applied(applied(staging, 3), 4, failure()), /^promotion-held.*apply failed/],
    ["a fix has followed the failure", applied(applied(staging, 3, failure()), 4), /^apply/],
    ["staging's part failed and was reverted", revert(applied(staging, 3, failure()), 4), /^promotion-held.*reverted/],
    ["it was reverted after a fix that failed too", revert(failedTwice, 5), /^promotion-held.*reverted/],
    ["it was brought back after that, and passed", applied(revert(failedTwice, 5), 6), /^apply/],
    ["another change was reverted there", revert(applied(staging, 4, failure()), 5), /^apply/],
    ["a blocking hook failed after the apply", failedHook, /^promotion-held.*failed a check[^]*smoke/],
    ["an edit that applies nothing followed that", inSync(changed(failedHook, 4), {}, afterSync(4)), /failed a check/],
    ["an apply that passes followed that", applied(failedHook, 4), /^apply/],
    [
      "the hook that failed is gone",
      inSync(
        changed({ ...failedHook, synced: { ...failedHook.synced!, provisioners: { [APPLY_HOOKS]: "h" } } }, 4),
        {},
        afterSync(4),
      ),
      /^apply/,
    ],
    [
      "a hook only warned",
      applied(staging, 3, { failedChecks: [{ ...smoke.failedChecks[0], effect: "warn" }] }),
      /^apply/,
    ],
    [
      "staging's outputs break its contract",
      { ...applied(staging, 3), published: { serial: 1, values: {}, faults: { host: "is no string" } } as never },
      /^promotion-held.*break its contract/,
    ],
  ])("%s", (_, before, expected) => expect(said(waiting(3), before)).toMatch(expected));

  it("waits for a forerunner that only plans until a plan of it is empty", () => {
    const repository = { layers: [{ match: "staging/*", apply: "never" }] };
    const world = afterSync(3, repository);
    const planOnly = (hasChanges: boolean) => planned(changed(staging, 3), { hasChanges }, world);
    expect(said(waiting(3), planOnly(true), { repository })).toMatch(/^promotion-held.*mode is never/);
    expect(said(waiting(3), planOnly(false), { repository })).toBe("apply");
  });

  it.each<[string, Layer, number, number | undefined]>([
    ["counts from staging's apply", applied(staging, 3), 4, 5],
    ["ends on the hour", applied(staging, 3), 5, undefined],
    ["does not start again with a later change", applied(applied(staging, 3), 4), 5, undefined],
    ["starts again after a failed apply", applied(applied(applied(staging, 3), 4, failure()), 5), 6, 7],
    ["does not count the time in which a check was failing", applied(failedHook, 5), 6, 7],
    ["is long over for a change to prod alone", applied(staging, 4), 4, undefined],
  ])("a soak of two hours %s", (_, before, hour, end) => {
    const expected = end ? { code: "promotion-held", until: NOW + end * HOUR } : { kind: "apply" };
    expect(stepOf(waiting(3), before, { stage: { soak: "2h" }, hour })).toMatchObject(expected);
  });

  it.each<[string, Layer, Layer, RegExp]>([
    ["is asked for once staging has passed", waiting(3), applied(staging, 3), /^needs-approval.*prod\/\* asks/],
    ["is not asked for before", waiting(3), changed(staging, 3), /^promotion-held/],
    ["lets it through", allowed(waiting(3)), applied(staging, 3), /^apply/],
    ["does not open the gate", allowed(waiting(3)), changed(staging, 3), /^promotion-held/],
    ["with another override does not either", allowed(waiting(3), "upstream"), changed(staging, 3), /^promotion-held/],
    ["with the override does", allowed(waiting(3), "promotion"), applied(staging, 3, failure()), /^apply/],
  ])("an approval %s", (_, layer, before, expected) =>
    expect(said(layer, before, { stage: { approval: true } })).toMatch(expected),
  );
});

it("fixes drift whatever staging does", () => {
  const setting = { stage: { approval: true }, repository: { drift: { fix: true } } };
  expect(said(replanned(prod, 3), applied(staging, 3, failure()), setting)).toBe("apply");
});

it("holds a change until staging has been in sync with the upstream's change too", () => {
  const upstreams = [applied(settled("prod/database"), 4)];
  const world = afterSync(4, {}, upstreams);
  const layer = planned(changed(prod, 3, { dependsOn: ["prod/database"] }), {}, world);
  expect(said(layer, changed(applied(staging, 3), 5), { upstreams })).toMatch(/^promotion-held/);
  expect(said(layer, changed(applied(staging, 4), 5), { upstreams })).toBe("apply");
});

it("lets a module that floats move in staging first, and soak there", () => {
  const floating = { floating: [{ source: "acme/vpc/aws", version: "~> 1.0", file: "main.tf", line: 1 }] };
  const at = (version: string) => ({ modules: { "registry.example/acme/vpc/aws": version } });
  const before = settled("staging/app", floating, at("1.0.0"));
  const layer = replanned(settled("prod/app", floating, at("1.0.0")), 3, at("1.1.0"));
  expect(said(layer, before)).toMatch(/^promotion-held.*runs 1\.0\.0, and this plan has 1\.1\.0/);
  const moved = replanned(before, 4, { ...at("1.1.0"), hasChanges: false });
  expect(stepOf(layer, moved, { stage: { soak: "2h" }, hour: 5 })).toMatchObject({ until: NOW + 6 * HOUR });
  expect(said(layer, moved)).toBe("apply");
});

it("holds prod after a revert to a change that passed while the reverted one was being merged", () => {
  const { run, held } = start(planned(changed(staging, 2), {}, afterSync(2)), afterSync(2));
  const passed = layerAfterRun(changed(held, 3), run, { outcome: "applied", outputsRead: true }, NOW);
  const failed = afterRun(planned(passed, {}, afterSync(3)), failure(), afterSync(3));
  const reverted = inSync(changed(failed, 4, {}, "v2"), {}, afterSync(4));
  expect(said(waiting(3), reverted)).toMatch(/^promotion-held.*reverted/);
});
