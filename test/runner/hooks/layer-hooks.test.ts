import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import type { z } from "zod";
import { Hooks } from "../../../src/core/config/hooks.ts";
import { type TaskOptions, useRunner, valuesIn } from "../../support/runner-task.ts";

const runner = useRunner();
const FILES = { "app/main.tf": `resource "terraform_data" "a" {}\noutput "name" { value = "blue" }` };

type Written = z.input<typeof Hooks>;
const hooked = (repository: Written, operator: Written = {}, more: TaskOptions = {}): TaskOptions => ({
  ...more,
  layer: { ...more.layer, hooks: Hooks.parse(repository) },
  job: { ...more.job, operatorHooks: [Hooks.parse(operator)] },
});
const isRunning = (pid: string): boolean =>
  existsSync(`/proc/${pid}/stat`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

describe("hooks", () => {
  it("run around a plan and its apply, the operator's first, and cannot spoil either", async () => {
    const journal = join(runner.scratch(), "journal");
    const note = (text: string) => `echo "$TOSTADA_PHASE $TOSTADA_STAGE ${text}" >> '${journal}'`;
    const readsPlan = `grep -q terraform_data.a "$TOSTADA_PLAN_JSON"`;
    const install = (name: string, says: string) =>
      `printf '#!/bin/sh\\necho ${says}' > "$TOSTADA_BIN/${name}"; chmod +x "$TOSTADA_BIN/${name}"`;
    const options = hooked(
      {
        beforePlan: [
          note("$TOSTADA_LAYER $TOSTADA_COMMIT $TOSTADA_ENGINE [$TOSTADA_PULL_REQUEST] ${PWD#$TOSTADA_ROOT} $(tool)"),
          install("tool", "replaced"),
          `echo 'output "made" { value = "by a hook" }' > made.tf`,
          { run: "exit 1", pullRequestsOnly: true },
        ],
        afterPlan: [
          `${readsPlan}; echo > "$TOSTADA_PLAN_JSON"; rm -r ./* ../../../kept/*`,
          `${readsPlan}; ${note("$(tool)$OWN")}`,
        ],
        beforeApply: [`${readsPlan}; ${note("")}`, { name: "advice", run: "echo slow; exit 3", onFailure: "warn" }],
        afterApply: [`grep -q blue "$TOSTADA_OUTPUTS_JSON"; ${note("")}`, "false\ntrue", note("is skipped")],
      },
      { beforePlan: [install("tool", "installed")], afterPlan: [note("$(tool)$OWN")] },
      { layer: { options: { environment: { OWN: "!" } } } },
    );
    const layer = runner.layer(FILES, options);
    const planned = await layer.plan();
    expect(planned.report.failedHooks, planned.log).toBeUndefined();
    expect(planned.text("plan-json")).toContain("terraform_data.a");

    const applied = await layer.apply(planned);
    expect(valuesIn(applied)).toEqual({ name: "blue", made: "by a hook" });
    expect(applied.report).toMatchObject({
      outcome: "applied",
      failedHooks: [
        { name: "false true", effect: "block", findings: [{ message: "It exited with code 1." }] },
        { name: "advice", effect: "warn", findings: [{ message: "It exited with code 3.\nslow" }] },
      ],
    });
    expect(readFileSync(journal, "utf8").trim().split(/ *\n/)).toEqual([
      "plan beforePlan app c0ffee tofu [] /app installed",
      "plan afterPlan installed",
      "plan afterPlan replaced!",
      "apply beforeApply",
      "apply afterApply",
    ]);
  });

  it("stop an apply before it changes anything, but leave a finished one applied even when its task dies", async () => {
    const layer = runner.layer(FILES, hooked({ beforeApply: ['eval "$BEFORE"'], afterApply: ["kill -9 $PPID"] }));
    const planned = await layer.plan();
    for (const [BEFORE, message] of [
      ["echo Frozen; exit 1", /nothing was applied:\n- The hook .*: It exited with code 1. Frozen$/],
      ["echo >> ../../../kept/plan.tfplan", /changed the saved plan/],
    ] as const) {
      const { report } = await layer.apply(planned, { env: { BEFORE } });
      expect(report).toMatchObject({ outcome: "failed", cause: "hook", mayHaveChanged: false });
      expect(report.message).toMatch(message);
    }
    expect((await runner.bucket().object(layer.stateKey)).status).toBe(404);

    const killed = await layer.apply(planned);
    expect(killed.code).toBeNull();
    expect(killed.report).toMatchObject({ outcome: "applied", failedHooks: [{ name: "afterApply" }] });
    expect(valuesIn(killed)).toEqual({ name: "blue" });
  });

  it("name what is missing, and hide secrets", async () => {
    const beforePlan = [
      { run: "./main.tf", onFailure: "warn" as const },
      { run: 'seq 100000; echo "is $TOKEN" >&2; false', onFailure: "warn" as const },
      "no-such-linter --strict",
      "echo is never run",
    ];
    const more = { env: { TOKEN: "hunter2-s3cr3t" }, job: { secretNames: ["TOKEN"] } };
    const { report, log, objects } = await runner.layer(FILES, hooked({ beforePlan }, {}, more)).plan();
    expect(report).toMatchObject({ outcome: "failed", cause: "hook" });
    expect(report.message).toMatch(/nothing was planned:\n.*was not found .*no-such-linter: (command )?not found$/);
    expect(report.failedHooks.map(({ findings }: any) => findings[0].message).slice(1)).toEqual([
      expect.stringContaining("cannot be executed"),
      expect.stringMatching(/^It exited with code 1.\n…\n99\d{3}\n[^]*\n100000\nis \*\*\*$/),
    ]);
    expect(log).toContain("is ***");
    expect(log + JSON.stringify(report)).not.toMatch(/s3cr3t|never run/);
    expect(objects.has("saved-plan")).toBe(false);
  });

  it("are killed at their limit with all that they started, and leave nothing behind when they pass", async () => {
    const pids = join(runner.scratch(), "pids");
    const start = (redirect: string) => `sleep 600 ${redirect} & echo $! >> '${pids}'`;
    const beforePlan = [
      start(">/dev/null 2>&1"),
      { run: `trap '' INT; ${start("")}; echo waiting; wait`, timeout: "1s" },
    ];
    const more = { env: { TOSTADA_STOP_GRACE_SECONDS: "0.2" } };
    const { report } = await runner.layer(FILES, hooked({ beforePlan }, {}, more)).plan();
    expect(report).toMatchObject({ outcome: "failed", cause: "hook" });
    expect(report.message).toMatch(/stopped at its limit of 1s.* waiting$/);
    await vi.waitFor(() =>
      expect(readFileSync(pids, "utf8").trim().split("\n").map(isRunning)).toEqual([false, false]),
    );
  });
});

describe("presets", () => {
  const MODULE = `terraform { required_version = ">= 1.0" }
variable "name" { type = string }
variable "unused" {
  type    = string
  default = ""
}
output "name" { value = var.name }
`;
  const TEST = `run "named" {
  command = plan
  assert {
    condition     = output.name == "green"
    error_message = "It is \${output.name}."
  }
}`;
  const LENIENT = `rule "terraform_unused_declarations" { enabled = false }`;

  it("take a repository's configuration for its own hooks, and not for the operator's", async () => {
    const files = {
      "app/main.tf": MODULE,
      "app/.tflint.hcl": LENIENT,
      "app/a.tftest.hcl": TEST,
      "a.tfvars": `name = "blue"`,
    };
    const more = {
      layer: { engine: "terraform" as const, varFiles: ["a.tfvars"], options: { variables: { unused: "" } } },
    };
    const operator = { beforePlan: [{ preset: "tflint" as const, name: "strict" }] };
    const { report, log } = await runner
      .layer(files, hooked({ beforePlan: ["tflint", "test"] }, operator, more))
      .plan();
    expect(report, log).toMatchObject({
      outcome: "failed",
      cause: "hook",
      failedHooks: [
        { name: "strict", findings: [{ file: "app/main.tf", line: 3, rule: "terraform_unused_declarations" }] },
        {
          name: "test",
          findings: [
            { file: "app/a.tftest.hcl", line: 4, rule: "named", message: "Test assertion failed: It is blue." },
          ],
        },
      ],
    });
    expect(log).toContain('app/main.tf:3: variable "unused" is declared but not used');
  });

  it("check a Terragrunt unit's module with its inputs, and name the files that it was copied from", async () => {
    const files = {
      ".tflint.hcl": `rule "terraform_naming_convention" { enabled = true }`,
      "modules/alike/main.tf": MODULE,
      "modules/m/README.md": "",
      "modules/m/main.tf": MODULE,
      "modules/m/tests/a.tftest.hcl": TEST,
      "app/terragrunt.hcl": `
        terraform { source = "../modules/m" }
        generate "extra" {
          path      = "extra.tf"
          if_exists = "overwrite"
          contents  = "output \\"badName\\" { value = 1 }"
        }
        inputs = { name = "blue" }`,
    };
    const hooks = { beforePlan: ["test -f terragrunt.hcl"], afterPlan: ["tflint", "test"] };
    const more = { layer: { engine: "terragrunt" as const }, job: { keepPlan: false } };
    const { report, log } = await runner.layer(files, hooked(hooks, {}, more)).plan();
    expect(report, log).toMatchObject({
      outcome: "planned",
      failedHooks: [
        {
          effect: "block",
          findings: [
            { message: expect.stringMatching(/^extra.tf:\d: .*badName/) },
            { file: "modules/m/main.tf", line: 3 },
          ],
        },
        { findings: [{ file: "modules/m/tests/a.tftest.hcl", message: expect.stringContaining("It is blue.") }] },
      ],
    });
  });
});
