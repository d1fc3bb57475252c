import { describe, expect, it } from "vitest";
import { approved, whyOneByOne } from "../../../src/core/scheduling/approval.ts";
import type { Layer } from "../../../src/core/scheduling/layer.ts";
import { movedFrom, originOf } from "../../../src/core/scheduling/moves.ts";
import { rejected } from "../../../src/core/scheduling/rejection.ts";
import { withApprovalsWithdrawn } from "../../../src/core/scheduling/review.ts";
import {
  afterRun,
  aLayer,
  assessedAs,
  atRest,
  aWorld,
  checked,
  decide,
  failure,
  inSync,
  NOW,
  planned,
  recoded,
  start,
} from "../../support/layers.ts";

const auto = aWorld({ apply: "auto" });
const codeOf = (layer: Layer) => decide(layer, auto).item.reasonCode;

/** A new layer that came as the old one went. */
function movedTo(id: string, old: Layer, definition: object = {}): Layer {
  const code = (name: string) => ({ id: name, path: name, manifest: { [`${name}/main.tf`]: "blob" } });
  const removed = { ...code(old.definition.id), justNow: true, origin: originOf(old) };
  return { ...aLayer(id, definition), movedFrom: movedFrom(code(id), [removed]) };
}

describe.each([
  ["rescued", "The engine could not save its state. It was rescued to rescued/run.tfstate in Tostada's bucket."],
  ["lost", "Resources may exist that the state does not list, and the engine's lock may still be held."],
])("a layer whose state was %s", (_, stateAtRisk) => {
  const failed = atRest(afterRun(planned(), failure({ stateAtRisk }), auto), auto);
  const held = planned(recoded(failed), {}, auto);

  it("is held through any change of code, even one that leaves nothing to do", () => {
    const emptied = planned(recoded(held, "v3"), { hasChanges: false, outputs: "from the old state" }, auto);
    expect([held, emptied, planned(recoded(emptied, "v4"), {}, auto)].map(codeOf)).toEqual(
      Array(3).fill("state-in-doubt"),
    );
    expect(emptied.outputs).toBeUndefined();
    expect(decide(emptied, auto).item.notices.map(({ kind }) => kind)).not.toContain("recovered");
  });

  it("is held when 0.2.0 recorded the failure, and under a new name", () => {
    expect(codeOf(planned(recoded({ ...failed, stateAtRisk: undefined }), {}, auto))).toBe("state-in-doubt");
    const renamed = movedTo("web", held, { stateName: "app" });
    expect(start(renamed, auto).run.rescuingRun).toBeUndefined();
    expect(codeOf(planned(renamed, {}, auto))).toBe("state-in-doubt");
  });

  it("is not let go by an approval of the whole pull request", () => {
    const creating = assessedAs(held, { creationApproved: true });
    expect(codeOf(creating)).toBe("state-in-doubt");
    expect(whyOneByOne({ ...creating, reasonCode: "upstream-unapplied" })).toBe("its state is in doubt");
  });

  it("goes on once a plan finds the state restored", () => {
    expect(start(checked(held), auto).run.rescuingRun).toBe(failed.applyFailure?.runId);
    expect(codeOf(planned(checked(held), { holdsRescuedState: true }, auto))).toBe("needs-apply");
  });

  it("is not tried again for being restored", () => {
    expect(codeOf(planned(failed, { holdsRescuedState: true }, auto))).toBe("apply-failed");
  });

  it("is held again when the approval is taken back before its apply", () => {
    const twice = approved(approved(held, "admin", NOW), "admin", NOW);
    const withNewCode = (layer: Layer) => codeOf(planned(recoded(layer, "v3"), {}, auto));
    expect(withNewCode(rejected(twice, "colleague", undefined, NOW))).toBe("state-in-doubt");
    expect(withNewCode(withApprovalsWithdrawn(twice))).toBe("state-in-doubt");

    const later = approved(planned(recoded(twice, "v4"), {}, auto), "admin", NOW);
    expect(withNewCode(rejected(later, "colleague", undefined, NOW))).toBe("needs-apply");
  });

  it("goes on at a person's word", () => {
    expect(codeOf(assessedAs(approved(held, "admin", NOW), { approved: true }))).toBe("needs-apply");
    const idle = approved(planned(failed, { hasChanges: false }, auto), "admin", NOW);
    expect(planned(idle, { hasChanges: false, outputs: "read" }, auto)).toMatchObject({
      outputs: "read",
      synced: { codeHash: "v1" },
    });
  });
});

describe("a second move of a layer with a stateName", () => {
  const second = inSync(aLayer("second", { stateName: "first" }));
  const onEmptyState = (layer: Layer) => planned(layer, { stateIsEmpty: true, stateAddress: "s3://states/new" }, auto);

  it("advises the name of the state", () => {
    expect(decide(onEmptyState(movedTo("third", second)), auto).item.reason).toContain("rule `stateName: first`");
  });

  it.each([
    ["second", "state-in-doubt"],
    ["first", "state-in-doubt"],
    ["typo", "state-in-doubt"],
    ["third", "needs-apply"],
  ])("with an empty state under the name %s is %s", (stateName, code) => {
    expect(codeOf(onEmptyState(movedTo("third", second, { stateName })))).toBe(code);
  });

  it("is still in doubt after one more move", () => {
    const fourth = movedTo("fourth", onEmptyState(movedTo("third", second)));
    expect(decide(onEmptyState(fourth), auto).item.reason).toContain("rule `stateName: first`");
  });
});

describe("a plan on another engine or version than its state's", () => {
  const terraform = { stateEngine: { engine: "terraform", version: "1.15.5" } } as const;
  const reviewed = (newEngine: string | undefined): Layer => ({
    ...aLayer(),
    reviews: [
      { pullRequest: 1, sequence: 1, planned: true, plan: { runId: "r", provisional: false, modules: [], newEngine } },
    ],
  });

  it.each([terraform, { stateEngine: { engine: "opentofu", version: "1.9.1" } } as const])(
    "needs approval",
    (facts) => {
      const { reasonCode, reason } = decide(planned(reviewed(undefined), facts, auto), auto).item;
      expect(reasonCode).toBe("needs-approval");
      expect(reason).toMatch(
        /written by (Terraform 1.15.5|OpenTofu 1.9.1), and an apply rewrites it with OpenTofu 1.11.5/,
      );
    },
  );

  it("needs none once a pull request has shown it, even if that one had nothing to apply", () => {
    expect(codeOf(planned(reviewed("OpenTofu 1.11.5"), terraform, auto))).toBe("needs-apply");
    expect(codeOf(planned(reviewed("OpenTofu 1.9.1"), terraform, auto))).toBe("needs-approval");
    const idle = inSync(reviewed("OpenTofu 1.11.5"), terraform, auto);
    expect(codeOf(planned(recoded(idle), terraform, auto))).toBe("needs-apply");
  });

  it("is not covered by the approval of a plan that did not show it", () => {
    const before = approved(planned(aLayer(), { ...terraform, engineVersion: "Terraform 1.15.5" }), "admin", NOW);
    expect(planned(checked(before), terraform).approval).toBeUndefined();
  });

  it("tells the next run what wrote the state", () => {
    const applied = afterRun(planned(), { outcome: "applied", outputsRead: true }, auto);
    expect(start(recoded(applied), auto).run.stateEngine).toEqual({ engine: "opentofu", version: "1.11.5" });
  });
});
