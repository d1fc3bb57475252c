import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { runCommand } from "../support/command.ts";
import { repositoryWith, statusesIn, tostadaLocal } from "../support/local-command.ts";
import { scratchDirectory } from "../support/scratch-directory.ts";

const RESOURCE = 'variable "size" { default = "unset" }\nresource "terraform_data" "it" { input = var.size }\n';
const ATLANTIS = `version: 3
projects:
  - { name: app-dev, dir: app, workflow: dev }
  - { name: app-prod, dir: app, workflow: prod }
  - { dir: db, workspace: prod }
  - { dir: unit, workspace: prod, workflow: terragrunt }
  - { dir: scripted, workflow: scripted }
workflows:
  dev:
    plan: { steps: [{ init: { extra_args: [-reconfigure, -backend-config=dev.hcl] } }, plan] }
  prod:
    plan:
      steps:
        - init: { extra_args: [-reconfigure, -backend-config=prod.hcl] }
        - plan: { extra_args: [-var, size=large] }
  terragrunt:
    plan: { steps: [{ run: terragrunt plan -input=false -out=$PLANFILE }] }
    apply: { steps: [{ run: terragrunt apply $PLANFILE }] }
  scripted:
    plan: { steps: [{ run: sh ../init.sh }, plan] }
`;

it("finds the states that Atlantis's steps wrote, and with tostada.yaml alone applies no held layer", async () => {
  const states = scratchDirectory();
  const backend = (settings: string) => `terraform {\n  backend "local" {\n    ${settings}\n  }\n}\n${RESOURCE}`;
  const { path, scratch, args, git, commit } = repositoryWith({
    "atlantis.yaml": ATLANTIS,
    "repos.yaml": "repos: [{ id: /.*/, allowed_overrides: [workflow], allow_custom_workflows: true }]",
    "app/main.tf": backend(""),
    "app/dev.hcl": `path = "${states}/app-dev"\n`,
    "app/prod.hcl": `path = "${states}/app-prod"\n`,
    "db/main.tf": backend(`path = "${states}/db"\n    workspace_dir = "${states}/workspaces"`),
    "db/env/prod.tfvars": 'size = "medium"\n',
    "unit/main.tf": backend(""),
    "unit/terragrunt.hcl": `remote_state {
      backend = "local"
      config  = { path = "${states}/unit-\${get_env("WORKSPACE", "dev")}" }
    }\n`,
    "scripted/main.tf": backend(`path = "${states}/scripted-dev"`),
    "init.sh": `tofu init -input=false -backend-config=path=${states}/scripted-prod\n`,
  });

  const clone = join(scratch, "atlantis");
  git("clone", ".", clone);
  const steps = (directory: string, WORKSPACE: string, script: string) =>
    execFileSync("sh", ["-ec", script], {
      cwd: join(clone, directory),
      env: { ...process.env, WORKSPACE, PLANFILE: join(scratch, "plan") },
      stdio: "pipe",
    });
  const applied = (flags = "") => `tofu plan -input=false -out $PLANFILE ${flags}; tofu apply $PLANFILE`;
  steps("app", "default", `tofu init -reconfigure -backend-config=dev.hcl; ${applied()}`);
  steps("app", "default", `tofu init -reconfigure -backend-config=prod.hcl; ${applied("-var size=large")}`);
  steps("db", "prod", `tofu init; tofu workspace new prod; ${applied("-var-file env/prod.tfvars")}`);
  steps("unit", "prod", "terragrunt plan -input=false -out=$PLANFILE; terragrunt apply $PLANFILE");
  steps("scripted", "default", `sh ../init.sh; ${applied()}`);
  const stored = () =>
    readdirSync(states, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"))
      .filter((text) => text.includes("terraform_data"))
      .toSorted();
  const before = stored();
  expect(before).toHaveLength(5);

  const flags = ["--server-config", join(path, "repos.yaml"), "--url", "https://github.com/acme/infra"];
  const { code } = await runCommand(
    "import",
    "atlantis",
    "--dir",
    path,
    "--out",
    scratch,
    "--distribution",
    "opentofu",
    ...flags,
  );
  expect(code).toBe(1);
  commit("main", {});

  const ran = await tostadaLocal(...args, "--once", "--apply", "--json").ended;
  expect(statusesIn(ran), ran.stdout).toEqual({
    "app@dev": "in-sync",
    "app@prod": "in-sync",
    "db@prod": "in-sync",
    unit: "in-sync",
    scripted: "blocked",
  });
  expect(ran.stdout).toContain("held by the import");
  expect(stored()).toEqual(before);
});
