import { expect, it } from "vitest";
import { carriedOut } from "../../../src/core/plans/carried-out.ts";
import { summarisePlan } from "../../../src/core/plans/summary.ts";

const BEFORE = { size: 1, tag: "a", zone: "x" };

function updating(after: object) {
  const change = { actions: ["update"], before: BEFORE, after: { ...BEFORE, ...after } };
  const resource = { address: "a.b", mode: "managed", type: "a", change };
  return summarisePlan(JSON.stringify({ format_version: "1.2", planned_values: {}, resource_changes: [resource] }));
}

it.each([
  ["with another pull request's change", { size: 2, tag: "b", zone: "y" }, "all"],
  ["with one value taken back", { size: 2 }, "part"],
  ["with only another's change to the same resource", { zone: "y" }, "none"],
  ["with other values", { size: 3, tag: "c" }, "none"],
])("an apply %s", (_, applied, share) => {
  expect(carriedOut(updating({ size: 2, tag: "b" }), updating(applied), false)).toBe(share);
});
