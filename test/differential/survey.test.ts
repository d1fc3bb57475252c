import { expect, it } from "vitest";
import { Clone } from "../../bench/differential-plain.ts";
import { survey } from "../../bench/differential-survey.ts";
import { repositoryWith } from "../support/local-command.ts";

const provisioner = (command: string) =>
  `resource "terraform_data" "it" {\n  provisioner "local-exec" {\n    command = "${command}"\n  }\n}\n`;

it("the benchmark lists each directory, and runs none that could reach beyond its clone", async () => {
  const { path, scratch } = repositoryWith({
    "examples/plain/main.tf": `# backend "s3" {}\n${provisioner("echo hello")}`,
    "backend/main.tf": 'terraform {\n  backend "s3" {}\n}\n',
    "state/main.tf": 'terraform {\n  backend "local" {\n    path = "/srv/real.tfstate"\n  }\n}\n',
    "registry/main.tf": 'module "it" {\n  source = "example/network/aws"\n}\n',
    "script/main.tf": provisioner("sh ${path.module}/run.sh"),
    "script/run.sh": "curl example.invalid\n",
    "modules/cloud/main.tf": 'resource "aws_vpc" "it" {}\n',
    "unit/terragrunt.hcl": 'terraform {\n  source = "../modules//cloud"\n}\n',
    "reader/terragrunt.hcl": 'dependency "unit" {\n  config_path = "../unit"\n}\n',
    "live/root.hcl": "locals {\n  account = get_aws_account_id()\n}\n",
    "live/app/terragrunt.hcl": 'include {\n  path = find_in_parent_folders("root.hcl")\n}\n',
  });
  const candidates = await survey(await Clone.of(path, scratch));
  expect(Object.fromEntries(candidates.map(({ id, skipped }) => [id, skipped ?? "run"]))).toEqual({
    "examples/plain": "run",
    backend: "a remote backend: s3 in backend/main.tf",
    state: "a state file outside the clone: /srv/real.tfstate in state/main.tf",
    registry: "a remote source: example/network/aws in registry/main.tf",
    script: "a command that reaches other machines: curl in script/run.sh",
    "modules/cloud": "a module: other code calls it",
    unit: "another provider: aws in modules/cloud/main.tf",
    reader: "an upstream that is skipped: unit",
    "live/app": "a cloud call: get_aws_account_id in live/root.hcl",
  });
});
