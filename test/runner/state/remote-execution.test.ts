import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { pathWithEarlyTerraform } from "../../support/early-terraform.ts";
import { type HostedWorkspace, startHostedBackend } from "../../support/hosted-backend.ts";
import { useRunner, valuesIn } from "../../support/runner-task.ts";

const runner = useRunner();
let service: Awaited<ReturnType<typeof startHostedBackend>>;
let PATH: string;
beforeAll(async () => {
  service = await startHostedBackend(runner.scratch());
  PATH = await pathWithEarlyTerraform();
});
afterAll(() => service.close());

// Each kind of block finds its workspace by name with one engine, and through the layer's workspace with the other.
describe.each([
  ["opentofu", "cloud", "name"],
  ["terraform", "cloud", "tags"],
  ["opentofu", 'backend "remote"', "prefix"],
  ["terraform", 'backend "remote"', "name"],
] as const)("%s with %s by %s", (engine, block, by) => {
  function hosted(workspace: HostedWorkspace) {
    const name = `app-${service.workspaces.size}`;
    service.workspaces.set(name, workspace).set(`${name}-other`, { mode: "remote" });
    const mapping = { name: `name = "${name}"`, tags: `tags = ["app"]`, prefix: `prefix = "app-"` }[by];
    const code = `terraform {\n${block} {\n${service.settings}\nworkspaces { ${mapping} }\n}\n}
      resource "terraform_data" "it" { input = "here" }
      output "word" { value = terraform_data.it.output }`;
    const selected = { name: undefined, tags: name, prefix: name.slice("app-".length) }[by];
    const layer = runner.layer(
      { "app/main.tf": code },
      {
        env: { ...service.env, PATH },
        layer: { engine, workspace: selected, options: { args: { plan: ["-parallelism=10"] } } },
      },
    );
    return { layer, name };
  }

  it("is refused before anything is uploaded, if the workspace runs remotely", async () => {
    const { layer, name } = hosted({ mode: by === "name" ? "remote" : "agent" });
    const { report, log } = await layer.plan();
    expect(report, log).toMatchObject({
      cause: "refused",
      message: expect.stringMatching(new RegExp(`^The \`${block}\` block .*/acme/${name}, .*execution mode to Local`)),
    });
    expect(service.unexpected).toEqual([]);
  });

  it("is planned, unlocked and applied in the task, if the workspace runs locally", async () => {
    const workspace: HostedWorkspace = { mode: "local", locked: true };
    const { layer, name } = hosted(workspace);
    const planned = await layer.plan();
    expect(planned.report.stateAddress, planned.log).toBe(`remote://${service.host}/acme/${name}`);

    const unlocked = await layer.apply(planned, { job: { unlock: `acme/${name}` } });
    expect(unlocked.report, unlocked.log).toMatchObject({ outcome: "unlocked" });
    expect(valuesIn(await layer.apply(planned))).toEqual({ word: "here" });
    expect(JSON.parse(workspace.state!).resources).toHaveLength(1);
    expect([workspace.locked, service.unexpected]).toEqual([false, []]);
  });
});
