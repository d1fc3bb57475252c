import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { output, resource, rootModule } from "../../support/root-module.ts";
import { outputsOf, useRunner, valuesIn } from "../../support/runner-task.ts";

const runner = useRunner();

/** A layer whose state is a file, which the plain engine can reach too. */
function onDisk(engine: string) {
  const state = join(runner.scratch(), "terraform.tfstate");
  const backend = `terraform {\n  backend "local" { path = "${state}" }\n}\n`;
  const plain = rootModule(engine);
  plain.write("main.tf", backend);
  plain.run("init");
  return {
    state,
    plain,
    apply: (code: string) => plain.apply(backend + code),
    layer: (code: string) => runner.layer({ "app/main.tf": backend + code }, { job: { localState: true } }),
  };
}

it("reports a rescued state as restored only once it has been pushed", async () => {
  const { state, plain, apply, layer } = onDisk("tofu");
  apply(resource("a"));
  const before = plain.run("state", "pull");
  apply(resource("a") + resource("b"));
  const rescued = plain.run("state", "pull");
  writeFileSync(state, before);

  // The code has dropped what the backend lacks, so the plan itself shows nothing.
  const check = () =>
    layer(resource("a")).plan({ job: { checkRescuedState: true }, objects: { "rescued-state": rescued } });
  const lacking = await check();
  expect([lacking.report.outcome, lacking.report.holdsRescuedState], lacking.log).toEqual(["planned", undefined]);
  plain.write("rescued.tfstate", rescued);
  plain.run("state", "push", "rescued.tfstate");
  const restored = await check();
  expect(restored.report.holdsRescuedState, restored.log).toBe(true);
});

it("stays on the engine that wrote the state, unless the repository names the other", async () => {
  const { plain, apply, layer } = onDisk("terraform");
  const version = JSON.parse(plain.run("version", "-json")).terraform_version;
  apply(resource("a"));
  const app = layer(resource("a") + resource("b"));
  const stateEngine = { engine: "terraform", version };

  const named = await app.plan({ layer: { namesEngine: true } });
  expect(named.report, named.log).toMatchObject({ engineVersion: expect.stringContaining("OpenTofu"), stateEngine });
  const open = await app.plan();
  expect(open.report, open.log).toMatchObject({ engineVersion: `Terraform ${version}`, stateEngine });
  expect((await app.apply(open)).log).toContain(`Applying with Terraform ${version}`);
});

it("applies an output of 5 MB, and plans its removal", async () => {
  const big = 'join("", [for n in range(1000) : format("%05000d", n)])';
  const { layer } = onDisk("tofu");
  const app = layer(output("big", big));
  expect(valuesIn(await app.apply(await app.plan())).big).toHaveLength(5_000_000);
  expect((await layer("").plan()).report.outcome).toBe("planned");
});

it("takes a job that is too large for an answer from the bucket", async () => {
  const app = runner.layer({ "app/main.tf": resource("a") });
  const { job } = await app.plan({ job: { packs: 0, outputsOnly: true } });
  const upstreams = [{ id: "net", path: "net", outputs: outputsOf({ big: "x".repeat(6_400_000) }) }];
  const whole = { ...job, upstreams, outputsOnly: false, managedState: undefined };
  const { report } = await app.plan({ job: { isInBucket: true }, objects: { job: JSON.stringify(whole) } });
  expect(report.message).toContain("turn on managedState");
});

it("keeps a Terragrunt unit on the engine that wrote its state", async () => {
  const { state, apply } = onDisk("terraform");
  apply(resource("a"));
  const main = `terraform {\n  backend "local" { path = "${state}" }\n}\n${resource("a")}${resource("b")}`;
  const unit = runner.layer({ "app/terragrunt.hcl": "", "app/main.tf": main }, { layer: { engine: "terragrunt" } });
  const { report, log } = await unit.plan({ job: { localState: true } });
  expect(report.engineVersion, log).toMatch(/^Terraform .* under Terragrunt/);
});
