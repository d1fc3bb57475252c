import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { outputsOf, useRunner, valuesIn } from "../../support/runner-task.ts";

const runner = useRunner();
const MARK = /"after_sensitive":(true|\{[^}]*true)/;
const db = { id: "db", path: "db", outputs: outputsOf({ password: "hunter22", host: "db-1" }, ["password"]) };

describe("a run hides what is made from", () => {
  it.each(["opentofu", "terraform"] as const)("a consumed value, and still takes one as a key (%s)", async (engine) => {
    const main = `
      variable "pin" { type = number }
      variable "user" {}
      resource "terraform_data" "a" { input = var.pin + 1 }
      resource "terraform_data" "b" { for_each = toset([var.user]) }
      output "next" { value = var.pin + 1 }
      output "plain" { value = "shown" }`;
    const job = { values: { pin: "48213", user: '"someone"' }, sensitiveVariables: ["pin", "user", "undeclared"] };
    const layer = runner.layer({ "app/main.tf": main }, { layer: { engine }, job });
    const planned = await layer.plan();
    const applied = await layer.apply(planned);
    expect(valuesIn(applied)).toEqual({ next: 48214, plain: "shown" });
    expect(applied.report.outputs).toMatchObject({ next: { sensitive: true }, plain: { sensitive: false } });
    expect(planned.log).toContain("with no mark on var.user.");
    expect(planned.log + applied.log + planned.text("plan-text")).not.toMatch(/4821[34]|someone|Error/);
  });

  it("a dependency's sensitive output", async () => {
    const files = {
      "db/terragrunt.hcl": "",
      "app/terragrunt.hcl": `
        dependency "db" { config_path = "../db" }
        inputs = merge(dependency.db.outputs, { reversed = strrev(dependency.db.outputs.password), at = dependency.db.outputs.host })`,
      "app/main.tf": `
        variable "password" {}
        variable "reversed" {}
        variable "at" {}
        resource "terraform_data" "a" { triggers_replace = [substr(var.password, 1, 6), var.reversed, var.at] }`,
    };
    const reads = [{ via: "dependency", layer: "db", name: "db" } as const];
    const layer = runner.layer(files, { layer: { engine: "terragrunt", reads }, job: { upstreams: [db] } });
    const planned = await layer.plan();
    expect(planned.text("plan-text"), planned.log).toMatch(/"\*\*\*",\n.*"\*\*\*",\n.*"db-1"/);
    expect(planned.log).not.toMatch(/unter2|22retnuh/);
    expect(planned.text("plan-json")).not.toMatch(MARK);
    expect((await layer.apply(planned)).report.outcome).toBe("applied");
  });

  it("a remote state's sensitive output", async () => {
    const main = `
      data "terraform_remote_state" "db" { backend = "http" }
      resource "terraform_data" "a" { input = "\${strrev(data.terraform_remote_state.db.outputs.password)}!" }
      output "reversed" { value = strrev(data.terraform_remote_state.db.outputs["password"]) }
      output "words" { value = "see data.terraform_remote_state.db.outputs.password" }
      output "host" { value = data.terraform_remote_state.db.outputs.host }`;
    const reads = [{ via: "remote-state", layer: "db", name: "db", directory: "app" } as const];
    const layer = runner.layer({ "app/main.tf": main }, { layer: { reads }, job: { upstreams: [db] } });
    const planned = await layer.plan();
    const applied = await layer.apply(planned);
    const words = "see data.terraform_remote_state.db.outputs.password";
    expect(valuesIn(applied)).toEqual({ reversed: "22retnuh", words, host: "db-1" });
    // The state is as the plain engine leaves it. The judge marks an output by the secrets that the plan reports.
    expect(applied.report.outputs).toMatchObject({ reversed: { sensitive: false }, host: { sensitive: false } });
    expect(JSON.stringify(planned.report.readSecrets)).toContain("22retnuh");
    expect(JSON.stringify(JSON.parse(planned.text("plan-json")).resource_changes)).not.toMatch(MARK);
    expect(planned.log + applied.log).not.toContain("22retnuh");
  });
});

describe("an apply", () => {
  const MAKES_SECRET = `
    resource "terraform_data" "seed" {}
    resource "terraform_data" "made" { input = sensitive("made-\${sha1(terraform_data.seed.id)}") }`;

  it("masks a secret that it has just made", async () => {
    const layer = runner.layer({
      "app/main.tf": `${MAKES_SECRET}
        resource "terraform_data" "told" {
          provisioner "local-exec" { command = "echo \${terraform_data.made.output}; exit 1" }
        }`,
    });
    const { log, report } = await layer.apply(await layer.plan());
    expect(log).toContain("(local-exec): ***");
    expect(report.message).toContain("echo ***");
    expect(log + report.message).not.toMatch(/made-\w{40}/);
  });

  // A directory in a file's place stands for a full disk: the engine can write neither.
  it.each(["opentofu", "terraform"] as const)(
    "rescues a state that the engine could only print (%s)",
    async (engine) => {
      const layer = runner.layer(
        {
          "app/main.tf": `${MAKES_SECRET}
          resource "terraform_data" "fill" {
            input = "only-in-the-state"
            provisioner "local-exec" { command = "mkdir errored.tfstate" }
          }`,
        },
        { layer: { engine } },
      );
      const planned = await layer.plan();
      runner.bucket().refuseResources = true;
      const applied = await layer.apply(planned).finally(() => (runner.bucket().refuseResources = false));
      expect(applied.report, applied.log).toMatchObject({ outcome: "failed", stateAtRisk: "rescued" });
      expect(JSON.parse(applied.text("rescued-state")).resources).toHaveLength(3);
      expect(applied.log).toContain("The engine printed its state here.");
      expect(applied.log + applied.report.message).not.toMatch(/only-in-the-state|lineage|made-\w{40}/);
    },
  );

  it("does not take an empty file for a rescued state", async () => {
    const command = "touch errored.tfstate; kill -9 $PPID";
    const layer = runner.layer({
      "app/main.tf": `resource "terraform_data" "a" {\n provisioner "local-exec" { command = "${command}" }\n}`,
    });
    const applied = await layer.apply(await layer.plan());
    expect(applied.report).toMatchObject({ outcome: "failed", stateAtRisk: "lost" });
    expect(applied.objects.has("rescued-state")).toBe(false);
  });
});

it("knows the secrets of a state whose code is gone before a plan prints its first line", async () => {
  const directory = join(runner.scratch(), "states");
  mkdirSync(directory);
  const instance = {
    attributes: { id: "id-and-secret", input: { value: "id-and-secret", type: "string" } },
    sensitive_attributes: [[{ type: "get_attr", value: "input" }]],
  };
  const provider = 'provider["terraform.io/builtin/terraform"]';
  const resources = [{ mode: "managed", type: "terraform_data", name: "a", provider, instances: [instance] }];
  const state = { version: 4, terraform_version: "1.9.0", serial: 1, lineage: "l", outputs: {}, resources };
  writeFileSync(join(directory, "x.tfstate"), JSON.stringify(state));
  const main = `terraform {\n backend "local" { path = "${directory}/x.tfstate" }\n}`;
  const { log } = await runner.layer({ "app/main.tf": main }, { job: { localState: true } }).plan();
  expect(log).toContain("Refreshing state... [id=***]");
  expect(log).not.toContain("id-and-secret");
});
