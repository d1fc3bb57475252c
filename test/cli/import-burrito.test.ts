import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { imported, ROOT_MODULE } from "../support/imported.ts";

const object = (kind: string, name: string, spec: object, metadata: object = {}) => ({
  apiVersion: "config.terraform.padok.cloud/v1alpha1",
  kind,
  metadata: { name, namespace: "ops", ...metadata },
  spec,
});
const repository = (spec: object = {}) =>
  object("TerraformRepository", "infra", {
    repository: { url: "https://bot:dummy-token@github.com/acme/infra.git" },
    terraform: { enabled: true, version: "~> 1.9.0" },
    remediationStrategy: { autoApply: true },
    ...spec,
  });
const layer = (path: string, spec: object = {}, metadata: object = {}) =>
  object(
    "TerraformLayer",
    `${path}-layer`,
    { path, branch: "main", repository: { name: "infra", namespace: "ops" }, ...spec },
    metadata,
  );
const CODE = {
  "app/main.tf": ROOT_MODULE,
  "db/main.tf": ROOT_MODULE,
  "scratch/main.tf": ROOT_MODULE,
  "shared/a.txt": "",
};
const stream = (objects: object[]): string => objects.map((one) => stringify(one)).join("---\n");
const burrito = (...objects: object[]) =>
  imported({ ...CODE, "all.yaml": stream(objects) }, "burrito", "all.yaml", "--no-server-config");
const window = { kind: "deny", schedule: "0 18 * * 5", duration: "1h30m", layers: ["app-*"], actions: ["apply"] };

describe("tostada import burrito", () => {
  it("reads streams and lists in a directory, and lets a layer override its repository", async () => {
    const annotations = { "config.terraform.padok.cloud/additionnal-trigger-paths": "../shared" };
    const items = [
      layer("app", {}, { annotations }),
      layer("db", { opentofu: { enabled: true, version: "1.11.5" }, remediationStrategy: { autoApply: false } }),
      layer("scratch", { branch: "next" }),
    ];
    const files = {
      "k8s/repository.yaml": stream([
        { kind: "Secret", stringData: { password: "dummy-password" } },
        repository({ syncWindows: [window] }),
      ]),
      "k8s/more/layers.json": JSON.stringify({ kind: "List", items }),
      "k8s/template.yaml": "{{ if .Values.other }}: [",
      "values.yaml": stringify({
        config: {
          burrito: {
            controller: {
              maxConcurrentRunnerPods: 3,
              defaultSyncWindows: [{ ...window, schedule: "CRON_TZ=Europe/Paris 5/20 8 ? * *", layers: ["*"] }],
            },
          },
        },
      }),
    };
    const { code, layers, operator, deployment, said, output } = await imported(
      { ...CODE, ...files },
      "burrito",
      "k8s",
      "--server-config",
      "values.yaml",
    );
    expect([code, Object.keys(layers)]).toEqual([0, ["app", "db"]]);
    expect(layers["app"]).toMatchObject({ engine: "terraform", versions: { engine: { pin: { text: "~> 1.9.0" } } } });
    expect(layers["app"]!.inputs).toContain("shared/a.txt");
    expect(layers["db"]).toMatchObject({ engine: "opentofu", versions: { engine: { pin: { text: "1.11.5" } } } });
    expect(["app", "db", "scratch"].map(operator)).toMatchObject([
      { apply: "auto", fixDrift: true },
      { apply: "manual", fixDrift: false },
      { apply: "never", profile: undefined },
    ]);
    expect(deployment.repositories[0]).toMatchObject({ url: "https://github.com/acme/infra", maxConcurrentRuns: 3 });
    expect(deployment.windows).toEqual([
      { kind: "deny", cron: "0 18 * * 5", duration: "90m", timezone: "UTC", layers: ["app"], phases: ["apply"] },
      { kind: "deny", cron: "5-59/20 8 * * *", duration: "90m", timezone: "Europe/Paris", phases: ["apply"] },
    ]);
    expect(said("dropped")).toEqual([expect.stringContaining("does not follow main")]);
    expect(output).not.toContain("dummy-");
  });

  it("makes a profile for each way of running", async () => {
    const overrideRunnerSpec = {
      serviceAccountName: "admin",
      resources: { limits: { cpu: "1500m", memory: "3Gi" } },
      env: [
        { name: "TEAM", value: "web" },
        { name: "API_TOKEN", valueFrom: { secretKeyRef: { name: "api", key: "token" } } },
      ],
      extraPlanArgs: ["-parallelism", "4"],
    };
    const { code, layers, operator, deployment } = await burrito(
      repository(),
      layer("app", { overrideRunnerSpec }),
      layer("db"),
    );
    expect([code, operator("app").profile, operator("db").profile]).toEqual([0, "ops-admin", "ops"]);
    expect(deployment.profiles["ops-admin"]).toMatchObject({
      cpu: 2048,
      memory: 4096,
      apply: { policies: [], secrets: { API_TOKEN: "ops/api/token" } },
    });
    expect(layers["app"]!.options).toEqual({ environment: { TEAM: "web" }, args: { plan: ["-parallelism=4"] } });
  });

  it.each([
    ["a window with no cron", { syncWindows: [{ ...window, schedule: "@every 2h" }] }, {}],
    ["variables from the cluster", {}, { overrideRunnerSpec: { envFrom: [{ secretRef: { name: "all" } }] } }],
    ["a secret in the manifest", {}, { overrideRunnerSpec: { env: [{ name: "API_KEY", value: "dummy-key" }] } }],
    ["another region", {}, { overrideRunnerSpec: { env: [{ name: "AWS_REGION", value: "eu-west-3" }] } }],
    ["a misspelt key", {}, { remediationStrategy: { autoapply: false } }],
    ["an image of its own", {}, { overrideRunnerSpec: { image: "acme/runner:1" } }],
    [
      "flags from a secret",
      {},
      {
        overrideRunnerSpec: {
          env: [{ name: "TF_CLI_ARGS_init", valueFrom: { secretKeyRef: { name: "a", key: "b" } } }],
        },
      },
    ],
    ["flags that Kubernetes fills in", {}, { overrideRunnerSpec: { extraInitArgs: ["-backend-config=key=$(STAGE)"] } }],
    [
      "an apply that plans anew with other variables",
      { remediationStrategy: { autoApply: true, applyWithoutPlanArtifact: true } },
      { overrideRunnerSpec: { extraApplyArgs: ["-var=size=2"] } },
    ],
    ["no engine", {}, { terraform: { enabled: false } }],
  ])("holds the layer with %s", async (_, inherited, spec) => {
    const { code, operator, output } = await burrito(repository(inherited), layer("app", spec), layer("db"));
    expect([code, operator("app").apply, operator("db").apply]).toEqual([1, "never", "auto"]);
    expect(output).not.toContain("dummy-");
  });

  it("holds applies while the repository or the controller is not known", async () => {
    const alone = await burrito(
      layer("app", { terraform: { enabled: true }, remediationStrategy: { autoApply: true } }),
    );
    const untold = await imported({ ...CODE, "all.yaml": stream([repository(), layer("app")]) }, "burrito", "all.yaml");
    expect([alone, untold].map(({ code, operator }) => [code, operator("app").apply])).toEqual([
      [1, "never"],
      [1, "never"],
    ]);
  });

  it("makes variants of one directory's layers, with the flags that each pod would end up with", async () => {
    const stage = (name: string) =>
      layer(
        "app",
        {
          overrideRunnerSpec: {
            env: [{ name: "TF_CLI_ARGS_init", value: "-backend-config=bucket=replaced" }],
            extraInitArgs: [`-backend-config=key=${name}`],
          },
        },
        { name },
      );
    const { code, layers, deployment } = await burrito(
      repository({ syncWindows: [{ ...window, layers: ["prod"] }] }),
      stage("dev"),
      stage("prod"),
    );
    expect([code, Object.values(layers).map(({ id, workspace, options }) => [id, workspace, options])]).toEqual([
      0,
      [
        ["app@dev", undefined, { backend: { key: "dev" } }],
        ["app@prod", undefined, { backend: { key: "prod" } }],
      ],
    ]);
    expect(deployment.windows).toMatchObject([{ layers: ["app@prod"] }]);
  });

  it("asks which of several repositories is meant", async () => {
    await expect(burrito(repository(), object("TerraformRepository", "other", {}))).rejects.toThrow(
      "--repository: ops/infra, ops/other",
    );
  });
});
