import { describe, expect, it } from "vitest";
import { affectedBy, RESOURCE } from "../../support/discovered.ts";

const unit = (name: string) => `include "root" { path = find_in_parent_folders("root.hcl") }
terraform { source = "\${get_parent_terragrunt_dir()}//modules/${name}" }`;

describe.each([
  `file(get_env("PRIVATE_SETTINGS"))`,
  `file("\${get_repo_root()}/\${run_cmd("which-file")}")`,
  `read_terragrunt_config(find_in_parent_folders(get_env("NAME")))`,
  `fileset(get_env("DIRECTORY"), "*")`,
])("with %s in root.hcl", (expression) => {
  const files = {
    "root.hcl": `locals { text = ${expression} }`,
    "live/a/terragrunt.hcl": unit("a"),
    "live/b/terragrunt.hcl": unit("b"),
    "modules/a/main.tf": RESOURCE,
    "modules/b/main.tf": RESOURCE,
  };
  it.each([
    ["modules/b/main.tf", ["live/b"]],
    ["live/a/settings.yaml", ["live/a"]],
    ["settings/prod.yaml", ["live/a", "live/b"]],
    ["live/.env", ["live/a", "live/b"]],
    ["README.md", []],
    [".github/workflows/ci.yml", []],
  ])("an edit to %s affects %j", async (path, ids) => {
    expect((await affectedBy(files, { [path]: "# edited" })).map(({ id }) => id)).toEqual(ids);
  });
});

it("still watches other units' files for an unknown path in a unit's own file", async () => {
  const files = {
    "live/a/terragrunt.hcl": `inputs = { a = file("../\${run_cmd("pick")}") }`,
    "live/b/terragrunt.hcl": "",
  };
  expect((await affectedBy(files, { "live/b/key.pub": "" })).map(({ id }) => id)).toEqual(["live/a", "live/b"]);
});
