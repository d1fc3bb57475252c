import { expect, it } from "vitest";
import { discovered, RESOURCE } from "../../support/discovered.ts";

const extra = (setting: string) => `terraform {\nextra_arguments "a" {\ncommands = ["apply"]\n${setting}\n}\n}\n`;

it.each([
  extra(`arguments = ["-var-file=../shared/it"]`),
  extra(`arguments = ["--var-file", "\${get_repo_root()}/shared/it"]`),
  extra(`arguments = ["-backend-config=\${get_terragrunt_dir()}/../shared/it"]`),
  extra(`env_vars = { TF_CLI_ARGS = "-lock=false -var-file='\${get_repo_root()}/shared/it'" }`),
])("a unit watches the file in %j", async (unit) => {
  const { outside } = await discovered({ "app/terragrunt.hcl": unit, "app/main.tf": RESOURCE, "shared/it": "" });
  expect(outside("app")).toEqual(["shared/it"]);
});
