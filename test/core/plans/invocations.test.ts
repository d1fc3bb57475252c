import { expect, it } from "vitest";
import { Policy } from "../../../src/core/config/policy.ts";
import { uncoveredChanges } from "../../../src/core/plans/coverage.ts";
import { summarisePlan } from "../../../src/core/plans/summary.ts";
import { builtInFindings } from "../../../src/core/policies/built-in-rules.ts";
import { digestOfDiff } from "../../../src/core/reports/plan-diff.ts";
import { planJson } from "../../support/root-module.ts";

const ACTION = "action.local_command.x";

/** As Terraform 1.15 writes it. The last argument is known only after the apply. */
const json = (...commands: string[]) =>
  planJson([{ actions: ["create"] }], {
    action_invocations: commands.map((command) => ({
      address: ACTION,
      type: "local_command",
      config_values: { arguments: ["one", null], command },
      config_sensitive: { arguments: [false, false] },
      config_unknown: { arguments: [false, true] },
      lifecycle_action_trigger: { triggering_resource_address: "aws_vpc.a", action_trigger_event: "AfterCreate" },
    })),
    configuration: { root_module: { actions: [{ address: ACTION, type: "local_command" }] } },
  });
const plan = (...commands: string[]) => summarisePlan(json(...commands));

it.each([
  [["echo"], []],
  [["rm"], [`${ACTION} would be invoked for aws_vpc.a with other values than were reviewed.`]],
  [[], [`${ACTION} would be invoked for aws_vpc.a, which was not in a reviewed plan.`]],
])("compares an action that runs echo with a review of %j", (commands, expected) => {
  expect(uncoveredChanges(plan("echo"), [{ summary: plan(...commands), provisional: false }])).toEqual(expected);
});

it("lists an invoked action among the provisioners, by what it runs", () => {
  expect(plan("echo").provisioners).toEqual({ [ACTION]: expect.any(String) });
  expect(plan("echo").provisioners).not.toEqual(plan("rm").provisioners);
});

it.each([
  ["*", 1],
  ["local-exec", 1],
  ["local_command", 1],
  ["remote-exec", 0],
])("forbidProvisioners: %s finds %i action", (pattern, count) => {
  const policy = Policy.parse({ name: "commands", forbidProvisioners: [pattern] });
  expect(builtInFindings(policy, plan("echo"), () => JSON.parse(json("echo")))).toHaveLength(count);
});

it("does not take plans whose actions differ for the same change", () => {
  const text = (command: string) =>
    `    # Actions to be invoked after this change in order:
    action "local_command" "x" {
        config {
            command   = "${command}"
        }
    }
`;
  expect(digestOfDiff(text("echo"))).not.toBe(digestOfDiff(text("rm")));
});
