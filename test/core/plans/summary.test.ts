import { describe, expect, it } from "vitest";
import { UnreadablePlanError } from "../../../src/core/plans/plan-json.ts";
import { UNKNOWN_PLACEHOLDER } from "../../../src/core/plans/plan.ts";
import { PlanSummary, summarisePlan } from "../../../src/core/plans/summary.ts";
import { ENGINES, output, planJson, resource, rootModule } from "../../support/root-module.ts";

const actions = (plan: PlanSummary) => Object.fromEntries(plan.changes.map((each) => [each.address, each.action]));
const nonZero = (plan: PlanSummary) => Object.fromEntries(Object.entries(plan.counts).filter(([, count]) => count));

describe.each(ENGINES)("plans from %s", (engine) => {
  it("names and counts each action", () => {
    const root = rootModule(engine);
    root.apply(["same", "edited", "swapped", "early", "gone", "old"].map((name) => resource(name)).join(""));
    const plan = root.plan(
      resource("same") +
        resource("edited", "input = 1") +
        resource("swapped", "triggers_replace = 1") +
        resource("early", "triggers_replace = 1", "lifecycle { create_before_destroy = true }") +
        resource("fresh") +
        resource("renamed", "input = 1") +
        "moved {\nfrom = terraform_data.old\nto = terraform_data.renamed\n}\n",
    );
    expect(actions(plan)).toEqual({
      "terraform_data.edited": "update",
      "terraform_data.swapped": "replace",
      "terraform_data.early": "replace",
      "terraform_data.gone": "delete",
      "terraform_data.fresh": "create",
      "terraform_data.renamed": "update",
    });
    expect(nonZero(plan)).toEqual({ create: 1, update: 2, replace: 2, delete: 1, move: 1 });
    expect(plan.stateIsEmpty).toBe(false);
    expect(PlanSummary.parse(JSON.parse(JSON.stringify(plan)))).toEqual(plan);
  });

  it("finds changes in a lone import, move, forget or output, and none in reads and no-ops", () => {
    const root = rootModule(engine);
    const a = resource("a");
    const imported = root.plan(`${a}import {\nto = terraform_data.a\nid = "some-id"\n}\n`);
    expect([actions(imported), imported.stateIsEmpty]).toEqual([{ "terraform_data.a": "import" }, true]);
    expect(JSON.stringify(imported)).not.toContain("some-id");

    root.apply(a);
    root.write("other.tfstate", '{"version":4,"serial":1,"lineage":"x","outputs":{},"resources":[]}');
    const read = 'data "terraform_remote_state" "r" {\nbackend = "local"\nconfig = { path = "other.tfstate" }\n';
    const plans = [
      imported,
      root.plan(`${resource("b")}moved {\nfrom = terraform_data.a\nto = terraform_data.b\n}\n`),
      root.plan("removed {\nfrom = terraform_data.a\nlifecycle { destroy = false }\n}\n"),
      root.plan(a + output("o", "1")),
      root.plan(`${a}${read}defaults = { at = timestamp() }\n}\n`),
    ];
    expect(plans.map((plan) => [plan.hasChanges, nonZero(plan)])).toEqual([
      [true, { import: 1 }],
      [true, { move: 1 }],
      [true, { forget: 1 }],
      [true, { outputs: 1 }],
      [false, {}],
    ]);
    expect(plans.map((plan) => plan.leavesResources)).toEqual([true, true, false, true, true]);
  });

  it("keeps no value, and no key of a sensitive value", () => {
    const secret = 'sensitive({ "hidden-key" = "hunter2" })';
    const input = `input = { name = "in-clear", secret = ${secret}, "a b" = [timestamp(), "x-${UNKNOWN_PLACEHOLDER}"] }`;
    const plan = rootModule(engine).plan(resource("a", input) + output("o", secret, true));
    expect(JSON.stringify(plan)).not.toMatch(/in-clear|hunter2|hidden-key/);
    expect(plan.changes[0]?.values).toMatchObject({
      unknown: ['.input["a b"][0]', '.input["a b"][1]', ".id", ".output"],
      sensitive: [".input.secret"],
    });
    expect(plan.stateIsEmpty).toBe(true);
  });

  it("digests provisioners in nested modules, and sees their resources in the state", () => {
    const root = rootModule(engine);
    const code = 'module "outer" {\nsource = "./outer"\ncount = 1\n}\n';
    const running = (command: string) => resource("a", `provisioner "local-exec" { command = "${command}" }`);
    root.write("outer/main.tf", 'module "inner" { source = "../inner" }');
    root.write("inner/main.tf", running("true") + resource("plain"));
    root.apply(code);
    const first = root.plan(code);
    root.write("inner/main.tf", running("false") + resource("plain"));
    const second = root.plan(code);
    expect(Object.keys(first.provisioners)).toEqual(["module.outer.module.inner.terraform_data.a"]);
    expect(second.provisioners).not.toEqual(first.provisioners);
    expect(second).toMatchObject({ hasChanges: false, stateIsEmpty: false });
  });

  it("refuses a plan that errored, and a state", () => {
    const root = rootModule(engine);
    root.apply(resource("a"));
    const errored = root.json(resource("a", "triggers_replace = 1", "lifecycle { prevent_destroy = true }"));
    expect(() => summarisePlan(errored)).toThrow("met an error");
    expect(() => summarisePlan(root.run("show", "-json"))).toThrow("planned_values");
  });
});

it("does not take a state for empty when all in it was deleted outside", () => {
  const resource_drift = [{ address: "aws_vpc.a", mode: "managed", change: { actions: ["delete"] } }];
  expect(summarisePlan(planJson([{ actions: ["create"] }], { resource_drift })).stateIsEmpty).toBe(false);
});

it("sees an output named __proto__", () => {
  const json = planJson([], { output_changes: { x: { actions: ["create"], after: 1 } } }).replace('"x"', '"__proto__"');
  expect(summarisePlan(json).outputChanges).toMatchObject([{ name: "__proto__" }]);
});

const nested = (length: number, leaves: number) =>
  Array.from({ length }).reduce<unknown>((inner) => ({ ["k".repeat(200)]: inner }), Array(leaves).fill(0));

it.each([
  ["text that is cut short", planJson([{ actions: ["create"], after: { a: "hunter2" } }]).slice(0, -9)],
  ["null", "null"],
  ["an empty object", "{}"],
  ["a later format", planJson([], { format_version: "2.0" })],
  ["changes that are no list", planJson([], { resource_changes: { a: "hunter2" } })],
  ["an unknown action", planJson([{ actions: ["explode"] }])],
  ["an unknown pair of actions", planJson([{ actions: ["update", "delete"] }])],
  ["a managed resource that is read", planJson([{ actions: ["read"] }])],
  ["a data source that is created", planJson([{ mode: "data", actions: ["create"] }])],
  ["an unknown action on an output", planJson([], { output_changes: { o: { actions: ["forget"] } } })],
  ["a create with no values", planJson([{ actions: ["create"], after: null }])],
  ["deferred changes", planJson([], { deferred_changes: [{}] })],
  ["endless nesting", '{"a":'.repeat(100_000)],
  ["one resource twice", planJson([{ actions: ["create"] }, { actions: ["delete"] }])],
  ["a very long path", planJson([{ actions: ["create"], after: nested(30, 1) }])],
  ["a small text with very many long paths", planJson([{ actions: ["create"], after: nested(19, 40_000) }])],
])("refuses %s", (_, json) => {
  expect(() => summarisePlan(json)).toThrow(UnreadablePlanError);
  expect(() => summarisePlan(json)).not.toThrow("hunter2");
});
