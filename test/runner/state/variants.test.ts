import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { stateDoubt } from "../../../src/core/scheduling/state-doubt.ts";
import { discoveredLayer } from "../../support/discovered-task.ts";
import { useRunner, valuesIn } from "../../support/runner-task.ts";

const runner = useRunner();

it("finds the state of a root that was applied by hand with a backend file, and holds it as a workspace", async () => {
  const [states, clone] = [runner.scratch(), runner.scratch()];
  const code = {
    "app/main.tf": `terraform {
        backend "local" {}
      }
      variable "stage" {}
      resource "terraform_data" "it" { input = [var.stage, terraform.workspace] }
      output "id" { value = terraform_data.it.id }`,
    "app/env/dev.backend": `path = "${states}/dev.tfstate"\nworkspace_dir = "${states}/workspaces"`,
    "app/env/prod.backend": `path = "${states}/prod.tfstate"`,
  };
  for (const [path, text] of Object.entries(code)) {
    mkdirSync(dirname(join(clone, path)), { recursive: true });
    writeFileSync(join(clone, path), text);
  }
  const tofu = (...args: string[]) => execFileSync("tofu", args, { cwd: join(clone, "app"), encoding: "utf8" });
  tofu("init", "-backend-config=env/dev.backend");
  tofu("apply", "-auto-approve", "-var=stage=dev");

  const plan = async (key: string) => {
    const rule = `{ match: app, ${key}s: [dev, prod], backendFiles: [$path/env/$${key}.backend], variables: { stage: $${key} } }`;
    const files = { ...code, "tostada.yaml": `layers: [${rule}]` };
    return (await discoveredLayer(runner, files, "app@dev", { job: { localState: true } })).plan();
  };
  const variant = await plan("variant");
  expect(variant.log).toContain("No changes.");
  expect(valuesIn(variant).id).toBe(tofu("output", "-raw", "id"));

  const workspace = await plan("workspace");
  const layer = { definition: variant.job.layer, state: { address: variant.report.stateAddress, hasResources: true } };
  const facts = { hasChanges: true, stateIsEmpty: true, stateAddress: workspace.report.stateAddress };
  expect(stateDoubt(layer, facts)).toContain("is now looked for at");
});
