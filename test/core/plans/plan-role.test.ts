import { expect, it } from "vitest";
import { planRoleUses } from "../../../src/core/plans/plan-role.ts";
import { planJson } from "../../support/root-module.ts";

const ROLE = "arn:aws:iam::222222222222:role/ci/tostada-plan";
const SESSION = "arn:aws:sts::222222222222:assumed-role/tostada-plan/1700000000";
const policy = (...admins: string[]) => ({ policy: JSON.stringify({ Principal: { AWS: admins } }) });
const created = (after: object) => ({ actions: ["create"], after });
const updated = (before: object, after: object) => ({ actions: ["update"], before, after });

it.each([
  ["a session's ARN", created({ admin: SESSION }), true],
  ["the role's ARN inside a policy", created(policy(ROLE)), true],
  ["the role's ARN without its path", created({ admins: [ROLE.replace("ci/", "")] }), true],
  ["a policy that names it once more", updated(policy(ROLE), policy(ROLE, ROLE)), true],
  ["a data source that is read in the apply", { mode: "data", actions: ["read"], after: policy(SESSION) }, true],
  ["a policy that named it before", updated(policy(ROLE), policy("other", ROLE)), false],
  ["taking it away", updated(policy(ROLE), policy()), false],
  ["a longer name", created({ admin: `${ROLE}-reader` }), false],
  ["the same name in another account", created({ admin: ROLE.replaceAll("2", "3") }), false],
])("%s", (_, change, isFound) => {
  const json = planJson([{ address: 'aws_kms_key.a["x"]', ...change }]);
  expect(planRoleUses(json, [ROLE])).toEqual(isFound ? ["aws_kms_key.a"] : undefined);
});

it("finds it in an output, which other layers may grant rights to", () => {
  const json = planJson([], { output_changes: { creator: { actions: ["create"], before: null, after: SESSION } } });
  expect(planRoleUses(json, [ROLE])).toEqual(["output.creator"]);
});
