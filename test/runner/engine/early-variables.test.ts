import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { pathWithEarlyTerraform } from "../../support/early-terraform.ts";
import { useRunner, valuesIn } from "../../support/runner-task.ts";

const runner = useRunner();
const env = { PATH: "" };
beforeAll(async () => void (env.PATH = await pathWithEarlyTerraform()), 300_000);

const files = (mark: string) => ({
  "app/modules/small-red/main.tf": `resource "terraform_data" "it" { input = "small" }\noutput "name" { value = terraform_data.it.output }`,
  "app/prod.tfvars": `flavour = "small"`,
  "app/main.tf": `
    variable "flavour" {\ntype = string\n${mark}\n}
    variable "colour" {\ntype = string\n${mark}\n}
    module "m" { source = "./modules/\${var.flavour}-\${var.colour}" }
    output "name" { value = module.m.name }`,
});

const UNIT = `terraform {
  extra_arguments "early" {
    commands           = get_terraform_commands_that_need_vars()
    arguments          = ["-var", "colour=red"]
    required_var_files = ["\${get_terragrunt_dir()}/prod.tfvars"]
  }
}`;

describe("variables that the engine reads at init", () => {
  it.each([
    ["terraform", "a layer"],
    ["terraform", "a unit"],
    ["opentofu", "a unit"],
  ] as const)("reach every call of %s for %s, from a new workspace to its destruction", async (over, kind) => {
    const layer = runner.layer(
      {
        ...files(over === "terraform" ? "const = true" : ""),
        ...(kind === "a unit" && { "app/terragrunt.hcl": UNIT }),
      },
      {
        env,
        layer: {
          workspace: "prod",
          ...(kind === "a unit"
            ? { engine: "terragrunt", versions: { over } }
            : { engine: over, varFiles: ["app/prod.tfvars"], options: { variables: { colour: "red" } } }),
        },
      },
    );
    expect(valuesIn(await layer.apply(await layer.plan()))).toEqual({ name: "small" });

    const destruction = await layer.plan({ job: { destroy: true } });
    const key = `${layer.stateKey}.workspaces/prod/${layer.stateKey}.tflock`;
    await runner.bucket().object(key, { method: "PUT", body: Buffer.from('{"ID":"4f1c"}') });
    const unlocked = await layer.apply(destruction, { job: { unlock: "4f1c" } });
    expect(unlocked.report, unlocked.log).toMatchObject({ outcome: "unlocked" });
    expect(valuesIn(await layer.apply(destruction))).toEqual({});
  });

  it("come from the task's own arguments for a plan", async () => {
    const layer = runner.layer(files("const = true"), {
      env: { ...env, TF_CLI_ARGS_plan: "-var-file prod.tfvars", TF_VAR_colour: "red" },
      layer: { engine: "terraform" },
    });
    expect(valuesIn(await layer.apply(await layer.plan()))).toEqual({ name: "small" });
  });

  it("name OpenTofu's state when a unit gives them only to its plan, where its last block wins", async () => {
    const states = runner.scratch();
    const layer = runner.layer(
      {
        "app/main.tf": `variable "stage" {}\nvariable "base" {}
          terraform {\nbackend "local" { path = "\${var.base}/\${var.stage}.tfstate" }\n}
          output "stage" { value = var.stage }`,
        "root.hcl": `terraform {\nextra_arguments "usual" {\ncommands = ["plan"]
          env_vars = { TF_CLI_ARGS_plan = "-var stage=dev", TF_VAR_base = "${states}/usual" }\n}\n}`,
        "app/terragrunt.hcl": `include "root" { path = find_in_parent_folders("root.hcl") }
          terraform {\nextra_arguments "stage" {\ncommands = ["plan"]
          env_vars = { TF_CLI_ARGS_plan = "-var stage=prod", TF_VAR_base = "${states}" }\n}\n}`,
      },
      { layer: { engine: "terragrunt" }, job: { localState: true } },
    );
    const planned = await layer.plan();
    expect(planned.report.stateAddress, planned.log).toBe(`file://${join(states, "prod.tfstate")}`);
    expect(valuesIn(await layer.apply(planned))).toEqual({ stage: "prod" });
  });
});
