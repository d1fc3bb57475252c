import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import type { Outputs } from "../../../src/core/plans/plan.ts";
import { type Files, outputsOf, useRunner, valuesIn } from "../../support/runner-task.ts";

const runner = useRunner();

function unit(files: Files, upstreams: Record<string, Outputs> = {}) {
  const ids = Object.keys(upstreams);
  return runner.layer(files, {
    layer: { engine: "terragrunt", reads: ids.map((id) => ({ via: "dependency", layer: id, name: id })) },
    job: { upstreams: ids.map((id) => ({ id, path: id, outputs: upstreams[id]! })) },
  });
}

const dependency = (name: string, settings: string) =>
  `dependency "${name}" {\nconfig_path = "../${name}"\n${settings}\n}\n`;

describe("a Terragrunt unit", () => {
  it("gets its upstream's outputs from the job, and applies with files made at plan time", async () => {
    const layer = unit(
      {
        "root.hcl": `remote_state {
          backend  = "local"
          generate = { path = "backend.tf", if_exists = "error" }
          config   = { path = "\${get_terragrunt_dir()}/terraform.tfstate" }
        }`,
        // It cannot be evaluated without outputs that the job does not have.
        "db/terragrunt.hcl": `${dependency("network", "")}inputs = { id = dependency.network.outputs.id }`,
        "network/terragrunt.hcl": "",
        "app/size.tfvars": `size = "from the file"`,
        "app/terragrunt.hcl": `
          include { path = find_in_parent_folders("root.hcl") }
          generate "once" {
            path      = "once.txt"
            contents  = "Terragrunt refuses to write this twice."
            if_exists = "error"
          }
          terraform {
            source = "\${get_repo_root()}/modules//app"
            before_hook "build" {
              commands = ["plan"]
              execute  = ["sh", "-c", "printf built > made.txt"]
            }
            extra_arguments "size" {
              commands           = get_terraform_commands_that_need_vars()
              required_var_files = ["\${get_terragrunt_dir()}/size.tfvars"]
            }
          }
          ${dependency("db", `mock_outputs = { host = "mock", id = 0 }`)}
          inputs = { db = dependency.db.outputs, size = "from inputs", stamp = uuid() }`,
        "modules/app/main.tf": `
          variable "db" { type = object({ host = string, id = number }) }
          variable "size" {}
          variable "stamp" {}
          resource "terraform_data" "a" {
            input = [path.cwd, file("\${path.cwd}/made.txt"), var.stamp]
            provisioner "local-exec" { command = "test -f made.txt" }
          }
          output "seen" { value = "\${var.db.host} \${var.db.id} \${var.size} \${terraform_data.a.output[1]}" }`,
      },
      {
        db: {
          ...outputsOf({ host: "db.internal" }),
          id: { json: "9007199254740993", type: "number", sensitive: false },
        },
      },
    );
    const planned = await layer.plan();
    expect(planned.report, planned.log).toMatchObject({ mocked: [], stateAddress: `s3://state/${layer.stateKey}` });
    expect(valuesIn(await layer.apply(planned))).toEqual({ seen: "db.internal 9007199254740993 from the file built" });
  });

  it.each([
    `arguments = ["-target", "terraform_data.a"]`,
    `env_vars = { TF_CLI_ARGS_plan = "'-target=terraform_data.a'" }`,
  ])("cannot plan only a part of itself with %s", async (setting) => {
    const { report } = await unit({
      "app/terragrunt.hcl": `terraform {\nextra_arguments "part" {\ncommands = ["plan"]\n${setting}\n}\n}`,
      "app/main.tf": `resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}`,
    }).plan();
    expect(report).toMatchObject({ outcome: "failed", message: expect.stringContaining("-target is not allowed") });
  });

  it("reports each dependency whose mocks it uses for outputs to come, and such a plan is never applied", async () => {
    const merge = (strategy: string) => `mock_outputs_merge_strategy_with_state = "${strategy}"\n`;
    const real = outputsOf({ a: 1, map: { x: 1 } });
    const layer = unit(
      {
        "app/main.tf": `resource "terraform_data" "a" {}`,
        "shared/reads.hcl":
          dependency("indirect", `${merge("shallow")}mock_outputs = { b = 0 }`) +
          dependency("whole", `${merge("shallow")}mock_outputs = { a = 0 }`),
        "app/terragrunt.hcl": [
          `locals { shared = read_terragrunt_config("\${get_repo_root()}/shared/reads.hcl") }\n`,
          dependency("empty", "mock_outputs = { a = 0 }"),
          dependency("real", "mock_outputs = { a = 0, b = 0 }"),
          dependency("deep", `${merge("deep_map_only")}mock_outputs = { map = { y = 0 } }`),
          dependency("skipped", "skip_outputs = true\nmock_outputs = { a = 0 }"),
          `terraform {\nextra_arguments "x" {\ncommands = ["plan"]\narguments = ["-parallelism=2"]\n}\n}\n`,
          dependency("unused", `${merge("shallow")}mock_outputs = { a = 0, b = 0 }`),
          dependency("planned", `skip_outputs = get_terraform_command() == "plan"\nmock_outputs = { a = 0 }`),
          `inputs = { all = [
            dependency.empty.outputs.a, dependency.real.outputs.a, dependency.deep.outputs.map,
            dependency.skipped.outputs.a, dependency.unused.outputs.a, dependency.planned.outputs.a,
            local.shared.dependency.indirect.outputs.b, local.shared.dependency.whole.outputs.a,
          ] }`,
        ].join(""),
      },
      { empty: {}, real, deep: real, skipped: real, indirect: real, whole: real, unused: real, planned: real },
    );
    const planned = await layer.plan();
    expect(planned.report.mocked, planned.log).toEqual(["deep", "empty", "indirect", "planned"]);
    expect((await layer.apply(planned)).report).toMatchObject({
      message: expect.stringContaining("mock outputs"),
      mayHaveChanged: false,
    });
  });

  it("says so when an upstream has no outputs yet", async () => {
    const files = {
      "app/main.tf": "",
      "app/terragrunt.hcl": `${dependency("db", "")}inputs = { a = dependency.db.outputs.a }`,
    };
    const { report } = await unit(files, { db: {} }).plan();
    expect(report).toMatchObject({
      cause: "engine",
      message: expect.stringMatching(/^Terragrunt detected no outputs in db,/),
    });
  });

  it("is unlocked without its apply hooks, then applied once and reported as failed, whatever its errors block says", async () => {
    const tries = join(runner.scratch(), "tries");
    const hooked = join(runner.scratch(), "hooked");
    const layer = unit({
      "app/terragrunt.hcl": `terraform {
        before_hook "count" {
          commands = ["apply"]
          execute  = ["touch", "${hooked}"]
        }
      }
      errors {
        retry "all" {
          retryable_errors   = ["(?s).*provisioner.*"]
          max_attempts       = 2
          sleep_interval_sec = 0
        }
        ignore "rest" { ignorable_errors = ["(?s).*twice.*"] }
      }`,
      "app/main.tf": `resource "terraform_data" "a" {
        provisioner "local-exec" { command = "echo x >> '${tries}'; exit 1" }
      }`,
    });
    const planned = await layer.plan();
    const lock = (init?: RequestInit) => runner.bucket().object(`${layer.stateKey}.tflock`, init);
    await lock({ method: "PUT", body: Buffer.from('{"ID":"4f1c"}') });
    for (const _ of ["held", "already gone"]) {
      const unlocked = await layer.apply(planned, { job: { unlock: "4f1c" } });
      expect(unlocked.report, unlocked.log).toMatchObject({ outcome: "unlocked" });
      expect([(await lock()).status, existsSync(hooked)]).toEqual([404, false]);
    }

    const { report, log } = await layer.apply(planned);
    expect(existsSync(hooked)).toBe(true);
    expect(log).toContain("does not try an apply twice");
    expect(report).toMatchObject({
      mayHaveChanged: true,
      message: expect.stringMatching(/^Error: local-exec provisioner error/),
    });
    expect(readFileSync(tries, "utf8")).toBe("x\n");
  });

  it("comes from a stack, names the commits of its modules, and stops gracefully", async () => {
    const [modules, started] = [runner.scratch(), join(runner.scratch(), "started")];
    writeFileSync(
      join(modules, "main.tf"),
      `resource "terraform_data" "a" {\nprovisioner "local-exec" { command = "touch '${started}'; exec sleep 100" }\n}`,
    );
    const git = (...args: string[]) => execFileSync("git", args, { cwd: modules, encoding: "utf8" }).trim();
    git("init", "--quiet");
    git("add", ".");
    git("commit", "--quiet", "--message", "Add a module");
    const source = `git::file://${encodeURI(modules)}`;
    const path = "live/.terragrunt-stack/app";
    const layer = runner.layer(
      {
        "live/terragrunt.stack.hcl": `unit "app" {\nsource = "../units/app"\npath = "app"\n}`,
        "units/app/terragrunt.hcl": `terraform { source = "${source}//." }`,
        "units/app/more.tf": `module "m" { source = "${source}" }`,
      },
      { layer: { engine: "terragrunt", id: path, path, stack: "live" } },
    );
    const planned = await layer.plan();
    const commit = git("rev-parse", "HEAD");
    expect(planned.report.modules, planned.log).toEqual({ [source]: commit, [`${source}//.`]: commit });

    const task = await layer.startApply(planned);
    await vi.waitFor(() => expect(existsSync(started)).toBe(true), { timeout: 90_000, interval: 100 });
    task.child.kill("SIGTERM");
    expect((await task.ended).report).toEqual({
      steps: expect.any(Array),
      outcome: "failed",
      cause: "transient",
      message: "The task was told to stop.",
      mayHaveChanged: true,
    });
    expect((await runner.bucket().object(`${layer.stateKey}.tflock`)).status).toBe(404);
  });
});
