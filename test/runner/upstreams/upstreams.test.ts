import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { type Files, outputsOf, useRunner, valuesIn } from "../../support/runner-task.ts";

const runner = useRunner();

const WORD = `variable "word" {}
resource "terraform_data" "it" { input = var.word }
output "word" { value = terraform_data.it.output }`;
const reading = (settings = "") => `dependency "base" {\nconfig_path = "../base"\n${settings}\n}
inputs = { word = dependency.base.outputs.word }`;
const EXCLUDED = `inputs = { word = "real" }\nexclude {\nif = true\nactions = ["all_except_output"]\n}`;
const stateWith = (outputs: object) =>
  JSON.stringify({ version: 4, terraform_version: "1.0.0", serial: 1, lineage: "test", resources: [], outputs });

describe("a dependency that is no layer", () => {
  it("is read from its own state, with its secrets hidden, and the apply gets what the plan did", async () => {
    const state = join(runner.scratch(), "base.tfstate");
    const write = (word: string) =>
      writeFileSync(state, stateWith({ word: { value: word, type: "string", sensitive: true } }));
    write("first-secret");
    const backend = `remote_state {\nbackend = "local"\ngenerate = { path = "backend.tf", if_exists = "overwrite" }\nconfig = { path = "${state}" }\n}`;
    const layer = runner.layer(
      {
        "base/main.tf": WORD,
        "base/terragrunt.hcl": `${EXCLUDED}\n${backend}`,
        "app/main.tf": WORD,
        "app/terragrunt.hcl": reading(`mock_outputs = { word = "mock" }`),
      },
      { layer: { engine: "terragrunt" } },
    );
    const planned = await layer.plan();
    expect(planned.report, planned.log).toMatchObject({ mocked: [], readsStates: true });
    expect(Object.values(planned.report.readSecrets)).toMatchObject([{ json: '"first-secret"' }]);
    write("second-secret");
    const applied = await layer.apply(planned);
    expect(valuesIn(applied)).toEqual({ word: "first-secret" });
    expect(planned.log + planned.text("plan-text") + applied.log).not.toContain("first-secret");
  });

  it("is read from the managed state that it had as a layer", async () => {
    const managedState = { bucket: "state", key: "", region: "us-east-1" };
    const layer = runner.layer(
      { "base/main.tf": WORD, "base/terragrunt.hcl": EXCLUDED, "app/main.tf": WORD, "app/terragrunt.hcl": reading() },
      { layer: { engine: "terragrunt" } },
    );
    const keyOf = (id: string) => layer.stateKey.replace("terraform.tfstate", `${id}/terraform.tfstate`);
    const body = Buffer.from(stateWith({ word: { value: "kept", type: "string" } }));
    await runner.bucket().object(keyOf("base"), { method: "PUT", body });
    const planned = await layer.plan({ job: { managedState: { ...managedState, key: keyOf("app") } } });
    expect(planned.text("plan-text"), planned.log).toMatch(/input += "kept"/);
  });
});

it("applies mocks that are constants", async () => {
  const layer = runner.layer(
    {
      "base/terragrunt.hcl": "",
      "app/main.tf": WORD,
      "app/terragrunt.hcl": `dependency "off" {\nconfig_path = "../base"\nenabled = false\nmock_outputs = { a = "x" }\n}
        dependency "skipped" {\nconfig_path = "../base"\nskip_outputs = true\nmock_outputs = { b = "y" }\n}
        inputs = { word = "\${dependency.off.outputs.a}\${dependency.skipped.outputs.b}" }`,
    },
    { layer: { engine: "terragrunt" } },
  );
  expect(valuesIn(await layer.apply(await layer.plan()))).toEqual({ word: "xy" });
});

const remote = (files: Files, withheld: string[] = []) =>
  runner.layer(files, {
    layer: { reads: [{ via: "remote-state", layer: "up", name: "up", directory: "app" }] },
    job: { upstreams: [{ id: "up", path: "up", outputs: outputsOf({ word: "real" }), withheld }] },
  });
const UP = `data "terraform_remote_state" "up" {\nbackend = "local"\nconfig = { path = "../up/terraform.tfstate" }\n}\n`;

it("stands in for an upstream whose state is encrypted", async () => {
  const layer = remote({
    "app/main.tf": `${UP}terraform {
      encryption {
        key_provider "pbkdf2" "k" {\npassphrase = "made-up words for a test only"\niterations = 200000\n}
        method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
        state { method = method.aes_gcm.m }
        remote_state_data_sources {\ndefault { method = method.aes_gcm.m }\n}
      }
    }
    output "word" { value = data.terraform_remote_state.up.outputs.word }`,
  });
  const planned = await layer.plan();
  expect(planned.report.readsStates).toBeUndefined();
  expect(valuesIn(await layer.apply(planned))).toEqual({ word: "real" });
  const state = await (await runner.bucket().object(layer.stateKey)).text();
  expect(state).toContain("encrypted_data");
});

describe("a withheld output", () => {
  const passing = (use: string) => ({
    "app/main.tf": `${UP}locals { up = data.terraform_remote_state.up.outputs }\nmodule "m" {\nsource = "../m"\nup = local.up\n}`,
    "m/main.tf": `variable "up" {}\nresource "terraform_data" "it" { input = ${use} }`,
  });

  it("fails the plan of code that would fall back to another value", async () => {
    const { report } = await remote(passing(`lookup(var.up, "password", "")`), ["password"]).plan();
    expect(report.message).toMatch(/^The output password of up is sensitive.* main\.tf of the module m uses it/);
  });

  it("does not trouble code that passes all outputs on and uses only others", async () => {
    const { report, log } = await remote(passing("var.up.word"), ["password"]).plan();
    expect(report.outcome, log).toBe("planned");
  });

  it("fails the plan of a unit whose inputs are all outputs, where a variable has its name", async () => {
    const { report } = await runner
      .layer(
        {
          "app/main.tf": `variable "password" { default = "" }`,
          "app/terragrunt.hcl": `dependency "db" { config_path = "../db" }\ninputs = dependency.db.outputs`,
        },
        {
          layer: { engine: "terragrunt", reads: [{ via: "dependency", layer: "db", name: "db" }] },
          job: { upstreams: [{ id: "db", path: "db", outputs: outputsOf({ host: "h" }), withheld: ["password"] }] },
        },
      )
      .plan();
    expect(report.message).toMatch(/^The output password of db is sensitive/);
  });
});

it.each(["opentofu", "terragrunt"] as const)(
  "reads the outputs of a layer that lacks its inputs for that, on %s",
  async (engine) => {
    const layer = runner.layer(
      {
        "app/main.tf": WORD,
        "base/terragrunt.hcl": "",
        "app/terragrunt.hcl": reading(
          `skip_outputs = true\nmock_outputs = { word = "x" }\nmock_outputs_allowed_terraform_commands = ["init", "plan", "apply"]`,
        ),
      },
      { layer: { engine } },
    );
    const body = Buffer.from(stateWith({ word: { value: "by hand", type: "string" } }));
    await runner.bucket().object(layer.stateKey, { method: "PUT", body });
    const read = await layer.plan({ job: { outputsOnly: true } });
    expect(read.report, read.log).toMatchObject({ outcome: "read", stateAddress: `s3://state/${layer.stateKey}` });
    expect(valuesIn(read)).toEqual({ word: "by hand" });
  },
);
