import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { runCommand } from "../support/command.ts";
import { directoryWith, imported, ROOT_MODULE } from "../support/imported.ts";

const URL = ["--url", "git@github.com:acme/infra.git"];
const OPEN = `repos:
  - id: /.*/
    allowed_overrides: [workflow, apply_requirements, plan_requirements]
    allow_custom_workflows: true
`;
const CODE = { "app/main.tf": ROOT_MODULE, "db/main.tf": ROOT_MODULE, "scratch/main.tf": ROOT_MODULE };

const atlantis = (config: string, server = OPEN, files: Record<string, string> = {}) =>
  imported(
    { ...CODE, "atlantis.yaml": config, "repos.yaml": server, ...files },
    "atlantis",
    "--server-config",
    "repos.yaml",
    ...URL,
  );
const withWorkflow = (workflow: string, version = 3): string =>
  `version: ${version}\nprojects: [{ dir: app, workflow: own }, { dir: db }]\nworkflows:\n  own: ${workflow}\n`;

describe("tostada import atlantis", () => {
  it("carries projects over, and runs no others", async () => {
    const config = `version: 3
projects:
  - &app
    name: app-staging
    dir: ./app/
    workspace: staging
    terraform_version: 1.10
    depends_on: [database]
    autoplan: { when_modified: ["*.tf", "../shared/**/*.json", "!../shared/old"] }
  - <<: *app
    name: app-prod
    workspace: prod
    terraform_distribution: opentofu
    apply_requirements: [approved]
    execution_order_group: 1
  - { name: database, dir: db }
  - { dir: scratch, branch: /^release/ }
`;
    const files = { "shared/a/b.json": "{}", "app/env/prod.tfvars": "", "db/nested/main.tf": "" };
    const { code, layers, operator, said, deployment } = await atlantis(config, OPEN, files);
    expect(code).toBe(0);
    expect(Object.keys(layers)).toEqual(["app@prod", "app@staging", "db"]);
    expect(layers["app@prod"]).toMatchObject({
      engine: "opentofu",
      varFiles: ["app/env/prod.tfvars"],
      dependsOn: ["app@staging", "db"],
    });
    expect(layers["app@staging"]).toMatchObject({
      engine: "terraform",
      varFiles: [],
      versions: { engine: { pin: { text: "1.10.0" } } },
    });
    expect(layers["app@staging"]!.inputs).toContain("shared/a/b.json");
    expect(layers["db"]!.inputs).toContain("db/nested/main.tf");
    expect(operator("app@prod")).toMatchObject({ apply: "manual", requirements: [{ approvals: 1 }] });
    expect(operator("app@staging")).toMatchObject({ apply: "manual", requirements: [] });
    expect(deployment.repositories[0]).toMatchObject({
      url: "https://github.com/acme/infra",
      pullRequests: { forks: "never" },
    });
    expect(said("dropped")).toEqual([
      expect.stringMatching(/^atlantis.yaml:9: .*exclusions/),
      expect.stringMatching(/^atlantis.yaml:17: .*not for main/),
    ]);
  });

  it("takes each setting from the server's last matching entry, and keeps its hooks from the repository", async () => {
    const server = `repos:
  - id: /.*/
    apply_requirements: [mergeable]
    pre_workflow_hooks: [{ run: tflint --recursive, commands: plan }]
  - { id: github.com/acme/infra, apply_requirements: [approved], workflow: linted }
  - { id: /other/, apply_requirements: [] }
workflows:
  linted: { plan: { steps: [init, plan, { run: conftest test $SHOWFILE }] } }
`;
    const { code, operator, layers } = await atlantis("version: 3\nautodiscover: { ignore_paths: [scr*] }", server);
    expect([code, Object.keys(layers)]).toEqual([0, ["app", "db"]]);
    expect(layers["app"]!.hooks).toBeUndefined();
    expect(operator("later")).toMatchObject({
      requirements: [{ approvals: 1 }],
      hooks: [
        {
          beforePlan: [{ run: expect.stringContaining("tflint --recursive") }],
          afterPlan: [{ run: expect.stringContaining("conftest") }],
        },
      ],
    });
  });

  it("turns flags and variables into settings", async () => {
    const steps = `[{ env: { name: STAGE, value: live } }, { init: { extra_args: ["-backend-config=key=$WORKSPACE/state"] } },
      { plan: { extra_args: [-var-file, "../$STAGE.tfvars", -var, "'note=a b'", -parallelism=3, -no-color] } }]`;
    const { code, layers } = await atlantis(withWorkflow(`{ plan: { steps: ${steps} } }`), OPEN, { "live.tfvars": "" });
    expect(code).toBe(0);
    expect(layers["app"]).toMatchObject({
      varFiles: ["live.tfvars"],
      options: {
        environment: { STAGE: "live" },
        backend: { key: "default/state" },
        variables: { note: "a b" },
        args: { plan: ["-parallelism=3"] },
      },
    });
  });

  it("keeps Terragrunt's units in the workspace that their commands use", async () => {
    const config = `version: 3
projects: [{ dir: live, workspace: live, workflow: tg, terraform_distribution: opentofu }]
workflows:
  tg:
    plan: { steps: [{ run: "terragrunt plan -input=false -out $PLANFILE" }, { run: "terragrunt show -json $PLANFILE > $SHOWFILE" }] }
    apply: { steps: [{ run: "terragrunt apply $PLANFILE" }] }
`;
    const { code, layers } = await atlantis(config, OPEN, { "live/a/terragrunt.hcl": "", "live/b/terragrunt.hcl": "" });
    expect([code, Object.keys(layers)]).toEqual([0, ["live/a", "live/b"]]);
    expect(layers["live/a"]!.hooks).toBeUndefined();
  });

  it.each([
    [3, "it's $(x)|a  b\n"],
    [2, "it's $(x)|a b\n"],
  ])("gives a version %i command the text that it had", async (version, printed) => {
    const run = version === 3 ? `echo "$PROJECT_NAME|a  b"` : String.raw`echo $PROJECT_NAME\\\|"a  b"`;
    const config = withWorkflow(JSON.stringify({ plan: { steps: [{ run }, "plan"] } }), version).replace(
      "dir: app",
      `dir: app, name: "it's $(x)"`,
    );
    const [hook] = (await atlantis(config)).layers["app"]!.hooks!.beforePlan!;
    expect(execFileSync("sh", ["-ec", hook!.run!], { encoding: "utf8" })).toBe(printed);
  });

  it.each([
    ["a target", "{ plan: { steps: [{ plan: { extra_args: [-target=a.b] } }] } }", "-target is not allowed"],
    ["an apply that is turned off", "{ apply: { steps: [{ run: exit 1 }] } }", "no step here is a plain apply"],
    [
      "a missing variable file",
      "{ plan: { steps: [{ plan: { extra_args: [-var-file=no.tfvars] } }] } }",
      "does not exist",
    ],
    [
      "a computed variable",
      "{ plan: { steps: [{ env: { name: A, command: date } }, plan] } }",
      "A comes from a command",
    ],
    [
      "a check of who applies",
      '{ apply: { steps: [{ run: "test $USER_NAME = x" }, apply] } }',
      "nothing like $USER_NAME",
    ],
    ["an unknown key", "{ aply: {} }", 'unknown key "aply"'],
  ])("holds only the layer with %s", async (_, workflow, message) => {
    const { code, operator, said } = await atlantis(withWorkflow(workflow));
    expect([code, operator("app").apply, operator("db").apply]).toEqual([1, "never", "manual"]);
    expect(said("held")).toEqual([expect.stringContaining(message)]);
  });

  it.each([
    ["an override that is not allowed", "repos: [{ id: /.*/, apply_requirements: [approved] }]"],
    ["another branch", `${OPEN}    branch: /^prod$/`],
    ["a program that authorises", `${OPEN}team_authz: { command: /bin/check }`],
    ["a policy set that is not here", `${OPEN}policies: { policy_sets: [{ name: a, path: missing, source: local }] }`],
    ["no entry for the repository", "repos: [{ id: github.com/acme/other }]"],
  ])("holds all layers for %s", async (_, server) => {
    const { code, operator } = await atlantis("version: 3\nprojects: [{ dir: app, apply_requirements: [] }]", server);
    expect([code, operator("app").apply, operator("later").apply]).toEqual([1, "never", "never"]);
  });

  it("holds applies until it is told of the server", async () => {
    const [unknown, none] = [
      await imported(CODE, "atlantis", ...URL),
      await imported(CODE, "atlantis", "--no-server-config", ...URL),
    ];
    expect([unknown.code, unknown.operator("app").apply, none.code, none.operator("app").apply]).toEqual([
      1,
      "never",
      0,
      "manual",
    ]);
  });

  it("lets nobody plan what needs a review first", async () => {
    const { deployment } = await atlantis(
      "version: 3\nprojects: [{ dir: app, plan_requirements: [approved] }, { dir: db }]",
    );
    expect(deployment.access.filter(({ rights }) => rights.includes("plan")).map(({ layers }) => layers)).toEqual([
      ["db"],
    ]);
  });

  it("holds two projects that would be one layer", async () => {
    const config = "version: 3\nprojects: [{ name: a, dir: app }, { name: b, dir: app, terraform_version: 1.9.0 }]";
    expect((await atlantis(config)).operator("app").apply).toBe("never");
  });

  it("copies no secret", async () => {
    const steps = [
      { env: { name: "DB_PASSWORD", value: "dummy-one" } },
      { run: "curl -H 'Authorization: Bearer dummy-two' http://127.0.0.1" },
      { plan: { extra_args: ["-var", "url=https://u:dummy-three@127.0.0.1", "-var", "copy=$DB_PASSWORD"] } },
    ];
    const { code, output } = await atlantis(withWorkflow(JSON.stringify({ plan: { steps } })));
    expect(code).toBe(1);
    expect(output).not.toContain("dummy-");
  });

  it("keeps odd names as text", async () => {
    const config = 'version: 3\nprojects: [{ dir: "a(1|2) #x", "b\\napply: auto": 1 }, { dir: "a1 #x" }]';
    const { layers, operator } = await atlantis(config, OPEN, { "a(1|2) #x/main.tf": "", "a1 #x/main.tf": "" });
    expect(Object.keys(layers).map((id) => [id, operator(id).apply])).toEqual([
      ["a(1|2) #x", "never"],
      ["a1 #x", "manual"],
    ]);
  });

  it("says that a repository may now set what only the server could", async () => {
    const differences = async (server: string) => (await atlantis("version: 3", server)).said("differs").join();
    expect(await differences("repos: [{ id: /.*/ }]")).toContain("no workflows of its own");
    expect(await differences(OPEN)).not.toContain("no workflows of its own");
  });

  it("refuses a directory below the repository's root, from which no rule would match its layer", async () => {
    const root = directoryWith(CODE);
    execFileSync("git", ["init", "--quiet", root]);
    const run = (dir: string) => runCommand("import", "atlantis", "--dir", dir, "--no-server-config", "--dry-run");
    expect(await run(join(root, "app"))).toMatchObject({ code: 2, stderr: expect.stringContaining("--dir") });
    expect((await run(root)).code).toBe(0);
  });

  it("writes nothing in a dry run, over a file, or from a faulty source", async () => {
    const root = directoryWith({
      ...CODE,
      "tostada.yaml": "# mine\n",
      "bad.yaml": "version: 3\nprojects:\n  - dir: [a]\n",
    });
    const run = (...args: string[]) => runCommand("import", "atlantis", "--dir", root, "--no-server-config", ...args);
    expect(await run("--dry-run")).toMatchObject({ code: 0, stdout: expect.stringContaining("apply: manual") });
    expect(await run()).toMatchObject({ code: 1, stderr: expect.stringContaining("--force") });
    expect(await run(join(root, "bad.yaml"), "--force")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("bad.yaml:3: dir: expected text"),
    });
    expect([readFileSync(join(root, "tostada.yaml"), "utf8"), existsSync(join(root, "deployment.yaml"))]).toEqual([
      "# mine\n",
      false,
    ]);
    expect([(await run("--force")).code, (await runCommand("validate", root)).code]).toEqual([0, 0]);
  });
});
