import { expect, it } from "vitest";
import { sharedRepository, TAKES_WORD, type TestRoot } from "./both-ways.ts";

const unit = (path: string, body: string) => ({
  [`${path}/main.tf`]: TAKES_WORD,
  [`${path}/terragrunt.hcl`]: `include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n${body}\n`,
});

it("Terragrunt units give the same plans and states as in a clone", async () => {
  const { commit, states, compareBothWays } = sharedRepository();
  const head = commit("main", {
    "root.hcl": `
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${states}/\${basename(get_repo_root())}/\${path_relative_to_include()}.tfstate" }
}`,
    ...unit(
      "asks-git",
      `locals {
  commit = run_cmd("--terragrunt-quiet", "git", "rev-parse", "HEAD")
  branch = run_cmd("--terragrunt-quiet", "git", "rev-parse", "--abbrev-ref", "HEAD")
}
inputs = { word = "\${basename(get_repo_root())} \${local.branch} \${local.commit}" }`,
    ),
    ...unit(
      "own-arguments",
      `terraform {
  extra_arguments "word" {
    commands  = get_terraform_commands_that_need_vars()
    arguments = ["-var", "word=from two arguments"]
  }
  extra_arguments "keep" {
    commands  = ["plan"]
    arguments = ["-out=unit.plan"]
  }
  after_hook "as_json" {
    commands = ["plan"]
    execute  = ["sh", "-c", "tofu show -json unit.plan > unit.json"]
  }
}`,
    ),
    ...unit("excluded", `inputs = { word = "real" }\nexclude {\n  if = true\n  actions = ["all_except_output"]\n}`),
    ...unit(
      "reader",
      `dependency "layer" {
  config_path  = "../own-arguments"
  mock_outputs = { word = "yet to come" }
}
dependency "excluded" {
  config_path  = "../excluded"
  mock_outputs = { word = "mock" }
}
inputs = { word = "\${dependency.layer.outputs.word}, \${dependency.excluded.outputs.word}" }`,
    ),
    ...unit(
      "constant-mocks",
      `dependency "skipped" {
  config_path  = "../own-arguments"
  skip_outputs = true
  mock_outputs = { word = "skipped" }
}
dependency "disabled" {
  config_path  = "../asks-git"
  enabled      = false
  mock_outputs = { word = "disabled" }
}
inputs = { word = "\${dependency.skipped.outputs.word}, \${dependency.disabled.outputs.word}" }`,
    ),
  });

  const roots: TestRoot[] = [
    { path: "asks-git", word: `my infra main ${head}` },
    { path: "own-arguments", word: "from two arguments" },
    { path: "excluded", word: "real", byHand: true },
    { path: "reader", word: "from two arguments, real" },
    { path: "constant-mocks", word: "skipped, disabled" },
  ];
  expect(await compareBothWays(roots.map((root) => ({ ...root, program: "terragrunt" })))).toEqual({});
});
