import { describe, expect, it } from "vitest";
import { useRunner, valuesIn } from "../../support/runner-task.ts";

const runner = useRunner();

describe("a workspace that does not exist", () => {
  it.each(["opentofu", "terraform"] as const)(
    "is in doubt only beside a default one with resources (%s)",
    async (engine) => {
      // One on managed state, and one on the local backend, which makes its workspaces by itself.
      const states = runner.scratch();
      const backend = `terraform {\nbackend "local" {\npath = "${states}/default.tfstate"\nworkspace_dir = "${states}"\n}\n}`;
      const layer = runner.layer(
        { "app/main.tf": `resource "terraform_data" "a" {}\n${engine === "terraform" ? backend : ""}` },
        { layer: { engine }, job: { localState: true } },
      );
      const plan = (workspace: string) => layer.plan({ layer: { workspace } });

      const first = await plan("dev");
      expect(first.report.doubts, first.log).toBeUndefined();
      valuesIn(await layer.apply(first));
      valuesIn(await layer.apply(await layer.plan()));

      expect((await plan("dev")).report).not.toHaveProperty("doubts");
      for (const _ of ["first", "again"])
        expect((await plan("prod")).report.doubts).toEqual([
          expect.stringMatching(/^Workspace prod .*has resources.*`variants`/),
        ]);
    },
  );
});
