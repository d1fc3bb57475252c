import { expect, it } from "vitest";
import { parseHcl } from "../../../src/core/hcl/parse.ts";
import { outputFlow } from "../../../src/core/plans/output-uses.ts";

const DB = "data.terraform_remote_state.db";
const flowOf = (text: string, isTerragrunt = false) =>
  outputFlow([{ file: "main.tf", body: parseHcl(text) }], { states: new Map([["db", "db"]]), isTerragrunt });
const named = (flow: ReturnType<typeof flowOf>) => flow.uses.map(({ source, output }) => `${source}.${output ?? "*"}`);

it.each([
  [`${DB}.outputs.host`, "db.host"],
  [`${DB}.outputs["host"].port`, "db.host"],
  [`${DB}[each.key].outputs.host`, "db.host"],
  [`one(${DB}[*].outputs).host`, "db.host"],
  [`${DB}.*.outputs.host`, "db.host"],
  [`lookup(local.db, "password", "")`, "db.password"],
  [`try(local.nested.inner.password, "")`, "db.password"],
  [`"\${local.block.outputs.host}:80"`, "db.host"],
  [`(var.on ? local.db : {}).host`, "db.host"],
  [`local.db[var.name]`, "db.*"],
  [`jsonencode(local.db)`, "db.*"],
  [`[for name, value in local.db : name]`, "db.*"],
  [`local.nested`, "db.*"],
  [`local.nested.other`, ""],
  [`local.db == null`, ""],
  [`data.terraform_remote_state.other.outputs`, ""],
])("%s uses %s", (expression, expected) => {
  const locals = `block = ${DB}\ndb = try(local.block.outputs, {})\nnested = { inner = local.db, other = 1 }`;
  const code = `resource "a" "b" {\ndepends_on = [${DB}]\ntag {\nvalue = ${expression}\n}\n}\nlocals {\n${locals}\n}\n`;
  expect(named(flowOf(code)).join()).toBe(expected);
});

it("hands outputs on to a module, whose own code decides", () => {
  const flow = flowOf(`module "m" {\nnetwork = ${DB}.outputs\n}\n`);
  expect(flow.uses).toEqual([]);
  const inside = [{ file: "m.tf", body: parseHcl(`output "o" {\nvalue = var.network.id\n}\n`) }];
  expect(named(outputFlow(inside, { variables: flow.calls.get("m") }))).toEqual(["db.id"]);
});

it("tells what a unit's inputs hold", () => {
  const flow = flowOf(
    `inputs = merge(dependency.a.outputs, { b = dependency.b.outputs, c = include.root.dependency.c.outputs.id })`,
    true,
  );
  expect(flow.inputs.map(({ source, keys }) => [source, ...keys])).toEqual([["a"], ["b", "b"]]);
  expect(named(flow)).toEqual(["c.id"]);
});

it.each([
  [`include.root.locals.db.port`, "db.port"],
  [`lookup(local.shared.locals.db, "password", "")`, "db.password"],
  [`local.same`, "db.port"],
  [`merge(include.root.locals, {})`, "db.*"],
  [`dependency[local.name].outputs.port`, "undefined.port"],
  [`lookup(include.root.inputs.all, "password", "")`, "db.*"],
])("in a unit with a parent, %s uses %s", (expression, expected) => {
  const root = `locals {\ndb = local.deps.dependency.db.outputs\nsame = local.db\n}\ninputs = { all = local.db }`;
  const same = expression === "local.same" ? "locals {\nsame = include.root.locals.same.port\n}\n" : "";
  const files = [`${same}inputs = { a = ${expression} }`, root].map((text) => ({ file: "f", body: parseHcl(text) }));
  expect(named(outputFlow(files, { isTerragrunt: true }))).toContain(expected);
});
