import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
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

  it("reach the plan when only the apply has them, and the destruction when only destroy has, with its hooks", async () => {
    const kept = runner.scratch();
    const layer = unit(
      extra("both", "plan apply", `arguments = ["-var=word=hello"]`) +
        extra("late", "apply", `required_var_files = ["size.tfvars"]\nenv_vars = { TF_VAR_zone = "a" }`) +
        extra("end", "destroy", `arguments = ["-var", "size=none", "-var=word=bye", "-auto-approve"]`) +
        hook("before", "destroy", `tofu state list > '${kept}/before'`) +
        hook("after", "destroy", `tofu state list > '${kept}/after'`),
      { "app/size.tfvars": `size = "big"` },
    );
    expect(valuesIn(await layer.apply(await layer.plan()))).toEqual({ seen: "hello big a default" });
    const destruction = await layer.plan({ job: { destroy: true } });
    expect(destruction.report, destruction.log).toMatchObject({ outcome: "planned" });
    const { variables } = JSON.parse(destruction.text("plan-json"));
    expect(variables).toMatchObject({ size: { value: "none" }, word: { value: "bye" } });
    expect(readdirSync(kept)).toEqual([]);

    const destroyed = await layer.apply(destruction);
    expect(valuesIn(destroyed)).toEqual({});
    expect(destroyed.log).not.toContain("Plan: ");
    const listed = ["before", "after"].map((name) => readFileSync(join(kept, name), "utf8"));
    expect(listed).toEqual(["terraform_data.it\n", ""]);
  });

  it.each([
    [extra("a", "apply", `arguments = ["-replace", "terraform_data.it"]`), "-replace is not allowed"],
    [extra("a", "init", `arguments = ["-backend=false"]`), "-backend=false (which"],
  ])("are refused by name before the plan (%#)", async (blocks, why) => {
    const files = { "app/backend.tf": `terraform {\nbackend "local" {}\n}` };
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

  it("reach each init, and the unlock and the outputs of the workspace that they name", async () => {
    const plugins = runner.scratch();
    const directory = join(plugins, "registry.opentofu.org/hashicorp/null", PROVIDER_VERSIONS.null, PLATFORM);
    mkdirSync(directory, { recursive: true });
    copyFileSync(await providerProgram("null"), join(directory, "terraform-provider-null"));
    chmodSync(join(directory, "terraform-provider-null"), 0o755);
    const layer = unit(
      extra("plugins", "init", `arguments = ["-plugin-dir", "${plugins}", "-upgrade"]`) +
        extra("workspace", "plan apply", `env_vars = { TF_WORKSPACE = "blue" }`) +
        extra("raw", "output", `arguments = ["-raw"]\nenv_vars = { TF_CLI_ARGS_output = "-raw" }`) +
        hook("after", "output", "false"),
      { "app/null.tf": `resource "null_resource" "a" {}\nterraform {\nbackend "local" {}\n}` },
    );
    const planned = await layer.plan();
    expect(valuesIn(await layer.apply(planned))).toEqual({ seen: "unset unset unset blue" });
    const key = `${layer.stateKey}.workspaces/blue/${layer.stateKey}.tflock`;
    await runner.bucket().object(key, { method: "PUT", body: Buffer.from('{"ID":"4f1c"}') });
    const unlocked = await layer.apply(planned, { job: { unlock: "4f1c" } });
    expect(unlocked.report, unlocked.log).toMatchObject({ outcome: "unlocked" });
    expect((await runner.bucket().object(key)).status).toBe(404);

    const read = await layer.plan({ job: { outputsOnly: true } });
    expect(read.report, read.log).toMatchObject({ outcome: "read", stateAddress: planned.report.stateAddress });
    expect(valuesIn(read)).toEqual({ seen: "unset unset unset blue" });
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

describe("a unit's download_dir and terraform_binary", () => {
  const files = { "app/wrapper.sh": `#!/bin/sh\nTF_VAR_word=wrapped exec tofu "$@"\n` };
  const executable = hook("after", "terragrunt-read-config", "chmod +x wrapper.sh");
  const inRepository = `terraform_binary = "\${get_terragrunt_dir()}/wrapper.sh"`;

  it.each(["outside the repository", "in the repository"])("can be %s", async (where) => {
    const [outside, programs] = [runner.scratch(), runner.scratch()];
    writeFileSync(join(programs, "wrapper"), files["app/wrapper.sh"], { mode: 0o755 });
    const layer = unit(
      executable +
        hook("before", "plan", "printf made > made.txt; tofu init") +
        hook("after", "apply", "test -f made.txt"),
      files,
      where.startsWith("outside")
        ? `download_dir = "${outside}"\nterraform_binary = "${programs}/wrapper"`
        : `download_dir = "\${get_repo_root()}/.terragrunt-cache"\n${inRepository}`,
    );
    expect(valuesIn(await layer.apply(await layer.plan()))).toEqual({ seen: "wrapped unset unset default" });
    expect(readdirSync(outside)).toEqual([]);
  });

  it.each([
    ["runs another engine than the layer's", inRepository, /runs Terraform 1/],
    ["is nowhere", `terraform_binary = "terraform-1.5.7"`, /terraform-1.5.7, is neither/],
  ])("is refused with a program that %s", async (_, binary, why) => {
    const other = { "app/wrapper.sh": `#!/bin/sh\nexec terraform "$@"\n` };
    const { report, log } = await unit(executable, other, binary).plan();
    expect(report, log).toMatchObject({ cause: "refused", message: expect.stringMatching(why) });
  });
});
