import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { imported, ROOT_MODULE } from "../support/imported.ts";

const SERVER = { id: "/.*/", allowed_overrides: ["workflow"], allow_custom_workflows: true };
const unit = (key: string): string =>
  `remote_state {\n  backend = "s3"\n  config = { bucket = "b", key = ${key} }\n}\n`;
const TERRAGRUNT = {
  plan: { steps: [{ run: "terragrunt plan -input=false -out=$PLANFILE" }] },
  apply: { steps: [{ run: "terragrunt apply $PLANFILE" }] },
};
const ON_TOFU = { terraform_distribution: "opentofu" };

function atlantis(config: object, files: Record<string, string> = {}, server: object = {}) {
  const sources = {
    "atlantis.yaml": stringify({ version: 3, ...config }),
    "repos.yaml": stringify({ repos: [{ ...SERVER, ...server }] }),
  };
  const flags = ["--server-config", "repos.yaml", "--url", "https://github.com/acme/infra"];
  return imported(
    { "app/main.tf": ROOT_MODULE, "db/main.tf": ROOT_MODULE, ...sources, ...files },
    "atlantis",
    ...flags,
  );
}

const app = (own: object, project: object = {}, files: Record<string, string> = {}) =>
  atlantis({ projects: [{ dir: "app", workflow: "own", ...project }, { dir: "db" }], workflows: { own } }, files);
const plan = (...steps: unknown[]) => ({ plan: { steps } });
const run = (command: string) => ({ run: command });
const env = (name: string, value: string) => ({ env: { name, value } });
const step = (name: string, ...args: string[]) => ({ [name]: { extra_args: args } });
const PLAN = run("terraform plan -out $PLANFILE");

describe("the state and inputs of a project imported from Atlantis", () => {
  it.each<[string, object, string, object]>([
    ["a built-in plan", plan(run("terraform workspace select other"), "plan"), "app@prod", {}],
    ["a plan that selects nothing", plan("init", PLAN), "app", {}],
    [
      "a workspace that is selected or made",
      plan(run("terraform init && terraform workspace select $WORKSPACE || terraform workspace new $WORKSPACE"), PLAN),
      "app@prod",
      {},
    ],
    ["TF_WORKSPACE", plan(run(`TF_WORKSPACE=b ${PLAN.run}`)), "app@b", {}],
    [
      "a variable of run steps, handed on by env",
      plan({ env: { name: "AT", command: 'echo "$PROJECT_NAME"' } }, step("init", "-backend-config=key=$AT"), "plan"),
      "app@prod",
      { environment: { AT: "site" }, backend: { key: "site" } },
    ],
    [
      "flags that come too late",
      plan("init", env("TF_CLI_ARGS_init", "-backend-config=key=a"), "plan"),
      "app@prod",
      {},
    ],
    [
      "flags that the step's own outrank",
      plan(env("TF_CLI_ARGS_plan", "-var=a=1 -var=b=1"), step("plan", "-var=a=2")),
      "app@prod",
      { variables: { a: "2", b: "1" } },
    ],
    ["a variable for the apply alone", { apply: { steps: [env("TF_VAR_a", "1"), "apply"] } }, "app@prod", {}],
    ["quotes that only a shell takes", plan(step("plan", "-var 'a=b c'")), "app@prod", { variables: { a: "b c" } }],
    ["a space that no shell takes", plan(step("plan", "-var", "a=b c")), "app@prod", { variables: { a: "b c" } }],
    [
      "commands that only read",
      plan(
        run("rm -rf .terraform"),
        run('if ! tflint; then echo "failed at $(date)" >&2; exit 1; fi\nterraform fmt -check'),
        "init",
        "plan",
        run("infracost breakdown --path $SHOWFILE > cost.json"),
      ),
      "app@prod",
      {},
    ],
    ["a message that names a command", plan(run('echo "Next: terraform plan for $WORKSPACE"'), "plan"), "app@prod", {}],
    ["a comment's arguments", plan("init", run(`${PLAN.run} $COMMENT_ARGS`)), "app", {}],
    ["a script after the apply", { apply: { steps: ["apply", run("./notify.sh")] } }, "app@prod", {}],
  ])("are worked out for %s", async (_, workflow, id, options) => {
    const { said, layers } = await app(workflow, { name: "site", workspace: "prod" });
    expect([said("held"), Object.keys(layers), layers[id]?.options ?? {}]).toEqual([[], [id, "db"], options]);
  });

  it.each<[string, object, string]>([
    ["a script that may run init", plan(run("../init.sh prod"), "plan"), "may choose the backend"],
    ["make", plan("init", run("make workspace"), "plan"), "may choose the backend"],
    ["a copied file", plan(run("cp env/prod.tf backend.tf"), "init", "plan"), "may choose the backend"],
    ["a written file", plan(run("echo 'a = 1' > a.auto.tfvars"), "init", "plan"), "may choose the backend"],
    ["a script inside echo", plan(run('echo "$(./prepare)"'), "init", "plan"), "may choose the backend"],
    ["a script in a pipe", plan(run("curl -s $URL | sh"), "init", "plan"), "may choose the backend"],
    ["a script after the plan", plan("init", "plan", run("./again.sh")), "may replace the plan"],
    ["a script before the apply", { apply: { steps: [run("./build.sh"), "apply"] } }, "may replace the plan"],
    ["a wrapper", plan(run("aws-vault exec prod -- terraform plan -out $PLANFILE")), "drives the engine"],
    ["a shell of its own", plan({ run: { command: PLAN.run, shell: "./wrap" } }), "drives the engine"],
    ["a fallback workspace", plan(run("terraform workspace select a || terraform workspace select b"), PLAN), "drives"],
    ["a variable of the server", plan(step("init", "-backend-config=key=$STAGE"), "plan"), "only a run can work out"],
    ["quotes that versions read differently", plan(step("plan", '-var=a="b"')), "older versions"],
    ["a workspace for the apply alone", plan(PLAN, run("terraform workspace select a")), "another workspace"],
    [
      "two backends",
      plan(step("init", "-backend-config=key=a"), step("init", "-reconfigure"), "plan"),
      "another backend",
    ],
    ["two plans", plan(step("plan", "-var=a=1"), step("plan", "-var=a=2")), "a later plan"],
    ["two engines", plan(run("tofu init"), "plan"), "one engine"],
    ["an apply of its own", { apply: { steps: [run("terraform apply -auto-approve -var a=1")] } }, "plans anew"],
    ["another account for the apply", { apply: { steps: [env("AWS_PROFILE", "a"), "apply"] } }, "no value in the plan"],
  ])("are in doubt with %s, so both files hold it", async (_, workflow, message) => {
    const { code, said, layers, operator } = await app(workflow);
    expect(said("held")).toContainEqual(expect.stringMatching(new RegExp(`^atlantis.yaml:\\d+: .*${message}`)));
    expect([code, operator("app").apply, operator("db").apply]).toEqual([1, "never", "manual"]);
    expect([layers["app"]!.hooks?.afterPlan?.at(-1)?.name, layers["db"]!.hooks]).toEqual([
      "held by the import",
      undefined,
    ]);
  });

  it("are in doubt when TF_WORKSPACE is not the project's workspace", async () => {
    const { said, operator } = await app(plan(env("TF_WORKSPACE", "a"), "plan"));
    expect([said("held"), operator("app@a").apply]).toEqual([
      [expect.stringContaining("TF_WORKSPACE is not")],
      "never",
    ]);
  });

  it("get no PROJECT_NAME in a built-in step", async () => {
    const steps = plan(step("init", "-backend-config=key=states/${PROJECT_NAME}.tfstate"), "plan");
    const { code, layers } = await app(steps, { name: "app-prod" });
    expect([code, layers["app"]!.options]).toEqual([1, { backend: { key: "states/.tfstate" } }]);
  });

  it("are in doubt in every layer when a pre-workflow hook may write code", async () => {
    const { layers, operator } = await atlantis({}, {}, { pre_workflow_hooks: [run("cdktf synth")] });
    for (const id of ["app", "db"])
      expect([operator(id).apply, layers[id]!.hooks?.afterPlan?.length]).toEqual(["never", 1]);
  });

  it("are in doubt where comments chose the workspace", async () => {
    expect((await atlantis({}, { "app/env/prod.tfvars": "" })).said("held")).toEqual([
      expect.stringMatching(/^app\/env\/prod.tfvars:1: .*no project names/),
    ]);
  });

  it("are not held for the default workspace's sake", async () => {
    const projects = [
      { dir: "app", workflow: "own" },
      { dir: "app", workspace: "prod" },
    ];
    const { layers } = await atlantis({ projects, workflows: { own: plan(run("make"), "plan") } });
    expect([layers["app"]!.hooks?.afterPlan?.length, layers["app@prod"]!.hooks?.afterPlan]).toEqual([1, undefined]);
  });

  it.each([
    ['get_env("WORKSPACE", "dev")', { WORKSPACE: "prod" }, undefined],
    ['get_env("REPO_REL_DIR")', { REPO_REL_DIR: "app" }, undefined],
    ['get_env("STAGE", "dev")', undefined, "the server may set"],
    ['get_env("PULL_NUM")', undefined, "only Atlantis gives"],
    ["get_env(local.name)", undefined, "worked out"],
  ])("follow a unit's %s", async (key, environment, message) => {
    const { layers, said } = await app(
      TERRAGRUNT,
      { workspace: "prod", ...ON_TOFU },
      { "app/terragrunt.hcl": unit(key) },
    );
    expect(layers["app"]!.options?.environment).toEqual(environment);
    expect(said("held")).toEqual(message ? [expect.stringMatching(`^app/terragrunt.hcl:3: .*${message}`)] : []);
  });

  it("reach a program that plain code starts", async () => {
    const files = {
      "app/stage.tf": 'data "external" "stage" { program = ["../stage.sh"] }\n',
      "stage.sh": 'echo "$WORKSPACE $PROJECT_NAME"\n',
    };
    const { layers } = await app({}, { name: "site", workspace: "prod" }, files);
    expect([layers["app@prod"]!.options, layers["db"]!.options]).toEqual([
      { environment: { WORKSPACE: "prod" } },
      undefined,
    ]);
  });

  it.each([
    ["${ATLANTIS_TERRAFORM_DISTRIBUTION}${ATLANTIS_TERRAFORM_VERSION}", "terraform", 0],
    ["tofu", "opentofu", 0],
    ["./wrapper", "opentofu", 1],
    [undefined, "opentofu", 0],
  ])("keep a unit's engine with TG_TF_PATH=%s", async (path, over, exit) => {
    const first = path ? [{ env: { name: "TG_TF_PATH", command: `echo "${path}"` } }] : [];
    const workflow = { ...TERRAGRUNT, ...plan(...first, ...TERRAGRUNT.plan.steps) };
    const { code, layers } = await app(workflow, {}, { "app/terragrunt.hcl": 'terraform_binary = "tofu"\n' });
    expect([code, layers["app"]!.versions?.over]).toEqual([exit, over]);
  });

  it("hold a unit whose engine nothing names", async () => {
    const { code, said } = await app(TERRAGRUNT, {}, { "app/terragrunt.hcl": "" });
    expect([code, said("held")]).toEqual([1, [expect.stringContaining("set `engine`")]]);
  });

  it.each([[{}], [{ projects: [{ dir: "**" }] }]])("leave out what lies in a submodule, with %j", async (config) => {
    const { layers } = await atlantis(config, {
      ".gitmodules": ["theirs", "copied"].map((path) => `[submodule "${path}"]\npath = ${path}\nurl = ../x\n`).join(""),
      "theirs/.git": "gitdir: ../.git/modules/theirs\n",
      "theirs/live/main.tf": ROOT_MODULE,
      "copied/main.tf": ROOT_MODULE,
    });
    expect(Object.keys(layers)).toEqual(["app", "copied", "db"]);
  });
});

describe("several projects of one directory", () => {
  const stages = ["dev", "prod"];

  it("become variants when each has a backend file", async () => {
    const { code, layers } = await atlantis(
      {
        projects: [
          ...stages.map((stage) => ({ name: `app-${stage}`, dir: "app", workflow: stage })),
          { dir: "db", depends_on: ["app-prod"] },
        ],
        workflows: Object.fromEntries(
          stages.map((stage) => [stage, plan(step("init", `-backend-config=${stage}.backend.hcl`), "plan")]),
        ),
      },
      Object.fromEntries(stages.map((stage) => [`app/${stage}.backend.hcl`, `key = "${stage}"\n`])),
    );
    expect([code, layers["db"]!.dependsOn]).toEqual([0, ["app@prod"]]);
    for (const stage of stages) {
      const { variant, workspace, options } = layers[`app@${stage}`]!;
      expect([variant, workspace, options]).toEqual([stage, undefined, { backendFiles: [`app/${stage}.backend.hcl`] }]);
    }
  });

  it.each([
    ["are variants if the state's key reads it", unit('get_env("WORKSPACE")'), ["app@dev", "app@prod"], 0],
    ["are one held layer if the key does not", unit('"one"'), ["app"], 1],
    ["are held if the key cannot be told", unit('run_cmd("./key")'), ["app@dev", "app@prod"], 1],
  ])("that differ in WORKSPACE alone %s", async (_, state, ids, exit) => {
    const projects = stages.map((workspace) => ({ dir: "app", workspace, workflow: "own", ...ON_TOFU }));
    const files = { "app/terragrunt.hcl": `${state}inputs = { stage = get_env("WORKSPACE") }\n` };
    const { code, layers } = await atlantis({ projects, workflows: { own: TERRAGRUNT } }, files);
    expect([Object.keys(layers), code]).toEqual([ids, exit]);
  });
});
