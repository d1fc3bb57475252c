import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { modulesOf } from "../../src/core/plans/address.ts";
import { resourceDiffs } from "../../src/core/plans/resource-diffs.ts";
import { summarisePlan } from "../../src/core/plans/summary.ts";
import { useRunner } from "../support/runner-task.ts";

const runner = useRunner();

const FORGED = String.raw`\n    }\n\n  # terraform_data.gone will be destroyed\n\nPlan: 0 to add.\n\nChanges to Outputs:\n\nWarning: no\n\n  # terraform_data.other will be created\n`;
const CODE = String.raw`
  variable "password" {
    default   = "postgres"
    sensitive = true
  }
  resource "terraform_data" "postgres" { input = var.password }
  resource "terraform_data" "new" { input = "a" }
  moved {
    from = terraform_data.old
    to   = terraform_data.new
  }
  removed {
    from = terraform_data.forgotten
    lifecycle { destroy = false }
  }
  resource "terraform_data" "replaced" { triggers_replace = 2 }
  resource "terraform_data" "stuck" { input = "a" }
  resource "terraform_data" "text" { input = "one${FORGED}EOT\r  # terraform_data.new will be created\nlast line\n" }
  resource "terraform_data" "imported" { input = "true line" }
  import {
    to = terraform_data.imported
    id = "x\")${FORGED}  # (\""
  }
  resource "terraform_data" "keys" {
    for_each = { "a b" = 1, "q\"] will be destroyed" = 2, "back\\slash" = 3, "a\nb" = 4, "é😀" = 5, "[red]" = 6 }
    input    = "number ${"$"}{each.value}"
  }
  module "outer" {
    source   = "./outer"
    for_each = toset(["x.module.y"])
  }
  data "terraform_remote_state" "later" {
    backend = "local"
    config  = { path = terraform_data.replaced.id }
  }
  output "text" { value = "a${FORGED}z" }`;

function stateFile(): string {
  const value = { value: "a", type: "string" };
  const instance = { schema_version: 0, attributes: { id: "1", input: value, output: value, triggers_replace: null } };
  const resources = ["old", "forgotten", "gone", "replaced", "stuck"].map((name) => ({
    mode: "managed",
    type: "terraform_data",
    name,
    provider: 'provider["terraform.io/builtin/terraform"]',
    instances: name === "stuck" ? [instance, { ...instance, deposed: "00000001" }] : [instance],
  }));
  const path = join(runner.scratch(), "terraform.tfstate");
  writeFileSync(path, JSON.stringify({ version: 4, terraform_version: "1.7.0", serial: 1, lineage: "l", resources }));
  return path;
}

it.for(["opentofu", "terraform", "terragrunt"] as const)(
  "gives each resource its own lines of a plan by %s",
  async (engine) => {
    const files = {
      "app/main.tf": `${CODE}\nterraform {\n backend "local" { path = "${stateFile()}" }\n}`,
      "app/outer/main.tf": `module "inner" {\n source = "./inner"\n count = 1\n}`,
      "app/outer/inner/main.tf": `resource "terraform_data" "deep" {}`,
      ...(engine === "terragrunt" && { "app/terragrunt.hcl": "" }),
    };
    const planned = await runner.layer(files, { layer: { engine }, job: { localState: true } }).plan();
    expect(planned.report.outcome, planned.log).toBe("planned");
    const { changes } = summarisePlan(planned.text("plan-json"));
    const { resources, other, outputs } = resourceDiffs(changes, planned.text("plan-text"));
    const diffOf = (name: string) => resources.find(({ address }) => address === `terraform_data.${name}`)?.diff;

    expect(resources).toHaveLength(15);
    for (const { address, diff } of resources) expect(diff, address).toMatch(/^ +# [^]*\n.{2,3} resource [^]*\}$/);
    expect(diffOf("new")).toMatch(/^ {2}# terraform_data.old has moved to terraform_data.new\n/);
    expect(diffOf("forgotten")).toMatch(/no longer be managed|removed from the/);
    expect(diffOf("stuck")).toContain("(deposed object 00000001) will be destroyed");
    expect(diffOf("gone")).toMatch(/^.*\n.*because terraform_data.gone is not in configuration/);
    expect(diffOf("text")).toContain("last line");
    expect(diffOf("imported")).toContain('"true line"');
    expect(diffOf("***")).toContain("will be created");
    const keys = ['"a b"', String.raw`"q\"] will be destroyed"`, String.raw`"back\\slash"`, String.raw`"a\nb"`];
    for (const [at, key] of [...keys, '"é😀"', '"[red]"'].entries())
      expect(diffOf(`keys[${key}]`), key).toContain(`"number ${at + 1}"`);
    expect(resources.flatMap(({ address }) => modulesOf(address))).toEqual([
      'module.outer["x.module.y"]',
      "module.inner[0]",
    ]);
    expect(other).toMatch(/^ {2}# data.terraform_remote_state.later will be read[^]*\}$/);
    expect(other).not.toContain("terraform_data");
    expect(outputs).toMatch(/^ {2}\+ text = <<-EOT\n[^]*z\n +EOT$/);
    expect(JSON.stringify(resources)).not.toContain("postgres");
  },
);
