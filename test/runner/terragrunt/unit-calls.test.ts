import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { type Files, useRunner, valuesIn } from "../../support/runner-task.ts";
import { PLATFORM, PROVIDER_VERSIONS, providerProgram } from "../../support/upstream-programs.ts";

const runner = useRunner();

const MAIN = `
  variable "word" { default = "unset" }
  variable "size" { default = "unset" }
  variable "zone" { default = "unset" }
  resource "terraform_data" "it" { input = "\${var.word} \${var.size} \${var.zone} \${terraform.workspace}" }
  output "seen" { value = terraform_data.it.output }`;

const extra = (name: string, commands: string, settings: string) =>
  `extra_arguments "${name}" {\ncommands = ${JSON.stringify(commands.split(" "))}\n${settings}\n}\n`;
const hook = (kind: string, command: string, script: string) =>
  `${kind}_hook "${kind}_${command}" {\ncommands = ["${command}"]\nexecute = ["sh", "-c", ${JSON.stringify(script)}]\n}\n`;

function unit(terraform: string, files: Files = {}, more = "") {
  return runner.layer(
    { "app/main.tf": MAIN, "app/terragrunt.hcl": `terraform {\n${terraform}}\n${more}`, ...files },
    { layer: { engine: "terragrunt" }, job: { localState: true } },
  );
}

describe("a unit's own arguments", () => {
  it("work in every spelling, and its hooks get its own plan file", async () => {
    const kept = runner.scratch();
    const layer = unit(
      extra("word", "plan apply", `arguments = ["-var", "word=hello", "--lock-timeout", "5s", "-json"]`) +
        extra("keep", "plan", `arguments = ["-out", "unit.plan", "-detailed-exitcode", "-show-sensitive"]`) +
        extra("env", "plan apply", `env_vars = { TF_CLI_ARGS = "-parallelism 2 -var 'size=very big'" }`) +
        extra("raw", "plan apply", `env_vars = { TF_CLI_ARGS_output = "-raw", TF_CLI_ARGS_plan = "-json" }`) +
        extra("saved", "apply", `arguments = ["-auto-approve", "unit.plan"]`) +
        hook("after", "plan", `TF_CLI_ARGS= tofu show -json unit.plan > '${kept}/plan.json'; echo spoilt > unit.plan`) +
        hook("after", "apply", `TF_CLI_ARGS= TF_CLI_ARGS_output= "$TG_CTX_TF_PATH" output -raw seen > '${kept}/seen'`),
      { "app/secret.tf": `output "secret" {\nvalue = upper("hunter-two")\nsensitive = true\n}` },
    );
    const planned = await layer.plan();
    expect(planned.text("plan-text"), planned.log).toMatch(/secret += \(sensitive value\)/);
    expect(JSON.parse(readFileSync(join(kept, "plan.json"), "utf8")).variables.word).toEqual({ value: "hello" });
    expect(valuesIn(await layer.apply(planned))).toMatchObject({ seen: "hello very big unset default" });
    expect(readFileSync(join(kept, "seen"), "utf8")).toBe("hello very big unset default");
  });

  it("reach the plan when only the apply has them, and the destruction when only destroy has", async () => {
    const layer = unit(
      extra("both", "plan apply", `arguments = ["-var=word=hello"]`) +
        extra("late", "apply", `required_var_files = ["size.tfvars"]\nenv_vars = { TF_VAR_zone = "a" }`) +
        extra("end", "destroy", `arguments = ["-var", "size=none", "-auto-approve"]`),
      { "app/size.tfvars": `size = "big"` },
    );
    expect(valuesIn(await layer.apply(await layer.plan()))).toEqual({ seen: "hello big a default" });
    const destruction = await layer.plan({ job: { destroy: true } });
    expect(JSON.parse(destruction.text("plan-json")).variables.size, destruction.log).toEqual({ value: "none" });
  });

  it.each([
    [extra("a", "apply", `arguments = ["-replace", "terraform_data.it"]`), "-replace is not allowed"],
    [extra("a", "plan apply", `env_vars = { TF_CLI_ARGS_apply = "--state=a.tfstate" }`), "-state is not allowed"],
    [extra("a", "apply", `env_vars = { TF_WORKSPACE = "prod" }`), "TF_WORKSPACE differs"],
    [extra("a", "init", `arguments = ["-backend=false"]`), "-backend=false (which"],
    [
      extra("a", "plan", `arguments = ["-var=size=1"]`) + extra("b", "apply", `required_var_files = ["b.tfvars"]`),
      "the variable size is set differently for plan and for apply",
    ],
  ])("are refused by name before the plan (%#)", async (blocks, why) => {
    const files = { "app/b.tfvars": "size = 2", "app/backend.tf": `terraform {\nbackend "local" {}\n}` };
    const { report, log } = await unit(blocks, files).plan();
    expect(report, log).toMatchObject({ cause: "refused", message: expect.stringContaining(why) });
    expect(log).not.toContain("Planning");
  });

  it("say where the state is, and a hook's init and workspace have the last word", async () => {
    const states = runner.scratch();
    const layer = unit(
      extra("where", "init", `arguments = ["-backend-config", "workspace_dir=${states}/first"]`) +
        extra("default", "init", `arguments = ["-backend-config=path=${states}/default.tfstate"]`) +
        hook(
          "after",
          "init",
          `"$TG_CTX_TF_PATH" init -reconfigure '-backend-config=workspace_dir=${states}/second' '-backend-config=path=${states}/default.tfstate'`,
        ) +
        hook("before", "plan", "tofu workspace select -or-create blue"),
      { "app/backend.tf": `terraform {\nbackend "local" {}\n}` },
    );
    const planned = await layer.plan();
    const file = join(states, "second/blue/terraform.tfstate");
    expect(planned.report.stateAddress, planned.log).toBe(`file://${file}`);
    expect(valuesIn(await layer.apply(planned))).toEqual({ seen: "unset unset unset blue" });
    expect(existsSync(file)).toBe(true);
  });

  it("reach each init, and the unlock of the workspace that they name", async () => {
    const plugins = runner.scratch();
    const directory = join(plugins, "registry.opentofu.org/hashicorp/null", PROVIDER_VERSIONS.null, PLATFORM);
    mkdirSync(directory, { recursive: true });
    copyFileSync(await providerProgram("null"), join(directory, "terraform-provider-null"));
    chmodSync(join(directory, "terraform-provider-null"), 0o755);
    const layer = unit(
      extra("plugins", "init", `arguments = ["-plugin-dir", "${plugins}", "-upgrade"]`) +
        extra("workspace", "plan apply", `env_vars = { TF_WORKSPACE = "blue" }`),
      { "app/null.tf": `resource "null_resource" "a" {}\nterraform {\nbackend "local" {}\n}` },
    );
    const planned = await layer.plan();
    expect(valuesIn(await layer.apply(planned))).toEqual({ seen: "unset unset unset blue" });
    const key = `${layer.stateKey}.workspaces/blue/${layer.stateKey}.tflock`;
    await runner.bucket().object(key, { method: "PUT", body: Buffer.from('{"ID":"4f1c"}') });
    const unlocked = await layer.apply(planned, { job: { unlock: "4f1c" } });
    expect(unlocked.report, unlocked.log).toMatchObject({ outcome: "unlocked" });
    expect((await runner.bucket().object(key)).status).toBe(404);
  });
});

describe("a hook that gives a unit on managed state another backend", () => {
  it.each([
    `printf 'terraform {\\nbackend "http" {}\\n}' > backend.tf; tofu init -reconfigure`,
    `"$TG_CTX_TF_PATH" init -reconfigure -backend-config=key=other`,
  ])("is refused: %s", async (script) => {
    const { report, log } = await unit(hook("before", "plan", script)).plan();
    expect(report, log).toMatchObject({ cause: "refused", message: expect.stringContaining("changes its backend") });
  });
});

describe("a unit's download_dir", () => {
  it.each(["outside the repository", "in the repository's root"])("can be %s", async (where) => {
    const outside = runner.scratch();
    const directory = where.startsWith("outside") ? outside : "${get_repo_root()}/.terragrunt-cache";
    const layer = unit(
      hook("before", "plan", "printf made > made.txt; tofu init") + hook("after", "apply", "test -f made.txt"),
      {},
      `download_dir = "${directory}"`,
    );
    expect(valuesIn(await layer.apply(await layer.plan()))).toEqual({ seen: "unset unset unset default" });
    expect(readdirSync(outside)).toEqual([]);
  });
});

describe("a unit's terraform_binary", () => {
  const wrapped = (script: string) =>
    unit(
      hook("after", "terragrunt-read-config", "chmod +x wrapper.sh"),
      { "app/wrapper.sh": `#!/bin/sh\n${script}\n` },
      `terraform_binary = "\${get_terragrunt_dir()}/wrapper.sh"`,
    );

  it("runs in the engine's place if it is in the repository", async () => {
    const layer = wrapped(`TF_VAR_word=wrapped exec tofu "$@"`);
    expect(valuesIn(await layer.apply(await layer.plan()))).toEqual({ seen: "wrapped unset unset default" });
  });

  it("is refused if it runs another engine than the layer's", async () => {
    const { report, log } = await wrapped(`exec terraform "$@"`).plan();
    expect(report, log).toMatchObject({ cause: "refused", message: expect.stringMatching(/runs Terraform 1/) });
  });
});
