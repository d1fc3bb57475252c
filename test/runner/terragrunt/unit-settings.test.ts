import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Engine } from "../../../src/runner/engine/engine.ts";
import { namesEngine } from "../../../src/runner/terragrunt/own-binary.ts";
import { UnitArguments } from "../../../src/runner/terragrunt/unit-arguments.ts";
import { mayHaveSettings, writtenOrder } from "../../../src/runner/terragrunt/unit-settings.ts";
import { scratchDirectory } from "../../support/scratch-directory.ts";

function written(files: Record<string, string>): string {
  const directory = scratchDirectory();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text);
  }
  return directory;
}

const named = (...names: string[]) =>
  `terraform {\n${names.map((name) => `extra_arguments "${name}" {}\n`).join("")}}\n`;

describe("a unit's files", () => {
  const files = {
    "root.hcl": named("z", "m"),
    "shared/env.hcl": named("k"),
    "app/terragrunt.hcl": `include "root" { path = find_in_parent_folders("root.hcl") }
      include "env" { path = "../shared/env.hcl" }\n${named("b", "z", "a")}`,
    "json/terragrunt.hcl.json": JSON.stringify({ terraform: { extra_arguments: { y: {}, x: {} } } }),
    "heir/terragrunt.hcl": `include "root" { path = find_in_parent_folders("root.hcl") }`,
    "plain/terragrunt.hcl": `terraform {\nbefore_hook "a" {}\n}`,
  };

  it("give the order of its blocks: each include's, then its own", async () => {
    const checkout = written(files);
    expect(await writtenOrder(checkout, "app")).toEqual(["z", "m", "k", "b", "a"]);
    expect(await writtenOrder(checkout, "json")).toEqual(["y", "x"]);
  });

  it.each([
    ["heir", false, true],
    ["plain", false, false],
    ["plain", true, true],
  ])("alone decide whether it is rendered first (%s, destroyed: %s)", async (unit, destroys, expected) => {
    expect(await mayHaveSettings(written(files), unit, destroys)).toBe(expected);
  });
});

describe("extra_arguments across commands", () => {
  const block = (commands: string, words: string[], env = {}) => ({
    name: "a",
    commands: commands.split(" "),
    words,
    env,
  });
  const engine = () => ({ cwd: written({ "b.tfvars": "size = 2" }) }) as Engine;

  it.each([
    [{ TF_CLI_ARGS_apply: "--state=a.tfstate" }, "-state is not allowed"],
    [{ TF_WORKSPACE: "prod" }, "TF_WORKSPACE differs"],
  ])("are refused with %o for the apply", (env, why) => {
    expect(() => new UnitArguments([block("apply", [], env)], false).check()).toThrow(why);
  });

  it("are refused if the apply has another value than the plan", async () => {
    const given = new UnitArguments([block("plan", ["-var=size=1"]), block("apply", ["-var-file=b.tfvars"])], false);
    await expect(given.addedToPlan(engine())).rejects.toThrow(
      "the variable size is set differently for plan and for apply",
    );
  });

  it("let a later block win, and replace an earlier one's TF_CLI_ARGS", async () => {
    const blocks = [
      block("apply", ["-var-file=b.tfvars"], { TF_CLI_ARGS: "-var=gone=1", TF_VAR_zone: "a" }),
      block("apply", ["-var=size=3"], { TF_CLI_ARGS: "", TF_VAR_zone: "b" }),
    ];
    expect(await new UnitArguments(blocks, false).addedToPlan(engine())).toEqual({
      args: ["-var-file=b.tfvars", "-var=size=3"],
      env: { TF_VAR_zone: "b" },
    });
  });
});

it.each([
  ["/usr/local/bin/terraform", true],
  ["terraform.exe", true],
  ["terraform_1.5.7", true],
  ["terraform-1.5", true],
  ["terraform-1.1", false],
  ["tofu-1.5.7", false],
  ["terraform-with-vault", false],
])("Terraform 1.5.7 stands in for %s: %s", (binary, expected) => {
  expect(namesEngine(binary, { name: "terraform", version: "1.5.7" })).toBe(expected);
});
