import { expect, it } from "vitest";
import { outputsOf, useRunner } from "../../support/runner-task.ts";

const runner = useRunner();

it("sees the arguments and mocks of a unit whose engine block crashes Terragrunt's rendering", async () => {
  const unit = (outputs: Record<string, unknown>, flag: string) =>
    runner.layer(
      {
        "db/terragrunt.hcl": "",
        "app/main.tf": 'variable "id" {}\noutput "id" { value = var.id }\n',
        "app/terragrunt.hcl": `
          engine { source = "./not-used-without-the-experiment" }
          dependency "db" {
            config_path  = "../db"
            mock_outputs = { id = "mock" }
            mock_outputs_merge_strategy_with_state = "shallow"
          }
          terraform {
            extra_arguments "own" {
              commands  = ["apply"]
              arguments = ["${flag}"]
            }
          }
          inputs = { id = dependency.db.outputs.id }`,
      },
      {
        layer: { engine: "terragrunt", reads: [{ via: "dependency", layer: "db", name: "db" }] },
        job: { upstreams: [{ id: "db", path: "db", outputs: outputsOf(outputs) }] },
      },
    );

  expect((await unit({ other: 1 }, "-parallelism=2").plan()).report).toMatchObject({
    outcome: "planned",
    mocked: ["db"],
  });
  expect(JSON.stringify((await unit({ id: "real" }, "-target=a.b").plan()).report)).toContain("-target");
});
