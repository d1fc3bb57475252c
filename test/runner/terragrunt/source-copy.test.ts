import { expect, it } from "vitest";
import { useRunner, valuesIn } from "../../support/runner-task.ts";
import { packsOfTree, treeWith } from "../../support/snapshots.ts";

const runner = useRunner();
const REFUSED = { cause: "refused", message: expect.stringContaining("reads docs/theme, which is a submodule") };

/** A unit whose source has Terragrunt copy the whole repository, with a submodule that could not be fetched. */
async function unitWith(code: string, { inBlock = "", after = "", beforeApply = "true" } = {}) {
  const own = treeWith({
    "app/terragrunt.hcl": `terraform {\n source = "\${get_repo_root()}//modules/x"\n${inBlock}\n}\n${after}`,
    "modules/x/main.tf": code,
    "docs/theme": "",
    word: "hello",
  });
  const missing = new Map([["docs/theme", "is a submodule that could not be fetched: its host answered 404"]]);
  const tree = { ...own, files: new Map(own.files).set("docs/theme", "submodule"), missing };
  const hooks = { beforeApply: [{ run: beforeApply }] };
  return runner.layer(await packsOfTree(tree), { layer: { engine: "terragrunt", hooks } });
}

it("plans and applies a unit whose source only copies what is missing, also when the apply copies anew", async () => {
  const layer = await unitWith(`output "word" { value = file("../../word") }`, { beforeApply: "touch ../word" });
  const planned = await layer.plan();
  expect(planned.report, planned.log).toMatchObject({ outcome: "planned" });
  expect(valuesIn(await layer.apply(planned))).toEqual({ word: "hello" });
});

it("notices a read in the copy during the apply", async () => {
  const layer = await unitWith(`
    resource "terraform_data" "a" {
      provisioner "local-exec" { command = "cat ../../docs/theme/a || true" }
    }`);
  expect((await layer.apply(await layer.plan())).report).toMatchObject({ message: REFUSED.message });
});

const EARLY_HOOK = `before_hook "a" {\n commands = ["init"]\n execute = ["sh", "-c", "cat ../../docs/theme/a || true"]\n}`;

it.each([
  ["its module, in the copy", `output "it" { value = fileset("../../docs/theme", "*") }`, {}],
  ["its configuration", "# Empty", { after: `inputs = { it = fileset("../docs/theme", "*") }` }],
  ["a hook before init", "# Empty", { inBlock: EARLY_HOOK }],
])("blocks a unit that reads it from %s", async (_, code, config) => {
  expect((await (await unitWith(code, config)).plan()).report).toMatchObject(REFUSED);
});
