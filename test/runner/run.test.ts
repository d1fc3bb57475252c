import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { TASK_SECRETS } from "../support/runner-gateway.ts";
import { outputsOf, useRunner, valuesIn } from "../support/runner-task.ts";

const runner = useRunner();
const ONE_RESOURCE = { "app/main.tf": `resource "terraform_data" "a" {}` };
const eventually = (check: () => void) => vi.waitFor(check, { timeout: 90_000, interval: 100 });
const localBackend = (path: string) => ({
  "app/backend.tf": `terraform {\n backend "local" { path = "${path}" }\n}`,
});

describe.each([
  ["opentofu", "OpenTofu"],
  ["terraform", "Terraform"],
] as const)("a layer run by %s", (engine, product) => {
  it("is planned in one task and applied in another, on managed state", async () => {
    const layer = runner.layer(
      {
        "vars/app.tfvars": `name = "blue"\npass = "once"`,
        "modules/m/main.tf": `output "big" { value = 9007199254740993 }`,
        "app/main.tf": `
          variable "name" {}
          variable "token" {}
          variable "pass" { ephemeral = true }
          module "m" { source = "../modules/m" }
          resource "terraform_data" "a" {
            input = path.cwd
            provisioner "local-exec" { command = "test -z \\"$TOSTADA_CLAIM_CODE$AWS_ENDPOINT_URL$AWS_ENDPOINT_URL_S3\\"" }
          }
          output "name" { value = "\${var.name} \${var.token}" }
          output "big" { value = module.m.big }`,
      },
      {
        layer: { engine, varFiles: ["vars/app.tfvars"] },
        env: { AWS_ACCESS_KEY_ID: "the-users-own", AWS_SECRET_ACCESS_KEY: "the-users-secret" },
      },
    );
    const planned = await layer.plan({ env: { TF_VAR_token: "as-planned" } });
    expect(planned.report, planned.log).toMatchObject({
      outcome: "planned",
      engineVersion: expect.stringMatching(`^${product} \\d`),
      stateAddress: `s3://state/${layer.stateKey}`,
      outputs: {},
      mocked: [],
    });
    const steps = planned.report.steps.map(({ step }: { step: string }) => step);
    expect(steps).toEqual(["tools", "checkout", "init", "plan", "upload", "other"]);
    expect(planned.text("plan-text")).toContain("terraform_data.a will be created");
    expect(JSON.parse(planned.text("plan-json")).resource_changes).toMatchObject([{ address: "terraform_data.a" }]);
    expect(readdirSync(runner.workDirectory)).toEqual([]);

    const applied = await layer.apply(planned, {
      job: { secretNames: ["OLD_TOKEN"] },
      env: { TF_VAR_token: "as-applied", OLD_TOKEN: "as-planned" },
    });
    expect(applied.report.outputs?.name.sensitive, applied.log).toBe(true);
    expect(valuesIn(applied).name).toBe("blue as-planned");
    expect(applied.report.outputs.big).toEqual({ json: "9007199254740993", type: "number", sensitive: false });
    expect(applied.code).toBe(0);
    expect(applied.printed.trim().split("\n")).toHaveLength(2);
    expect(await (await runner.bucket().object(layer.stateKey)).text()).toContain("terraform_data");

    const again = await layer.apply(planned, { env: { TF_VAR_token: "as-planned" } });
    expect(again.report).toMatchObject({ outcome: "failed", cause: "stale", mayHaveChanged: false });
    expect(runner.bucket().denied).toEqual([]);
  });
});

describe("a layer", () => {
  it("is planned in a workspace that does not exist yet, which its apply creates, and whose lock is seen and removed", async () => {
    const files = { "app/main.tf": `resource "terraform_data" "a" {}\noutput "in" { value = terraform.workspace }` };
    const layer = runner.layer(files, { layer: { engine: "terraform", id: "app@prod", workspace: "prod" } });
    const first = await layer.plan();
    expect(valuesIn(await layer.apply(first))).toEqual({ in: "prod" });

    const lockKey = `${first.report.stateAddress.replace("s3://state/", "")}.tflock`;
    const lock = { ID: "4f1c", Who: "root@task", Created: "2026-03-01T13:30:00.123456789Z" };
    await runner.bucket().object(lockKey, { method: "PUT", body: Buffer.from(JSON.stringify(lock)) });
    const second = await layer.plan();
    expect(second.report.lock).toEqual({
      id: "4f1c",
      who: "root@task",
      createdAt: Date.UTC(2026, 2, 1, 13, 30, 0, 123),
    });
    expect((await layer.apply(second, { job: { unlock: "4f1c" } })).report.outcome).toBe("unlocked");
    expect(second.text("plan-text")).toContain("No changes");
    expect(second.report.stateAddress).toBe(first.report.stateAddress);
    expect((await runner.bucket().object(second.report.stateAddress.replace("s3://state/", ""))).status).toBe(200);
    expect(valuesIn(await layer.apply(second))).toEqual({ in: "prod" });
    expect(runner.bucket().denied).toEqual([]);
  });

  it("reads remote state from the job, and keeps its own in a file outside the checkout where allowed", async () => {
    const file = join(runner.scratch(), "x.tfstate");
    const main = `
      data "terraform_remote_state" "db" {
        backend = "http"
        config  = { address = "http://127.0.0.1:1/db" }
      }
      resource "terraform_data" "a" { input = data.terraform_remote_state.db.outputs.password }
      output "id" { value = data.terraform_remote_state.db.outputs.id }`;
    const outputs = {
      ...outputsOf({ password: "upstream-password" }, ["password"]),
      id: { json: "9007199254740993", type: "number", sensitive: false },
    };
    const layer = runner.layer(
      { "app/main.tf": main, ...localBackend(file) },
      {
        layer: { reads: [{ via: "remote-state", layer: "db", name: "db", directory: "app" }] },
        job: { upstreams: [{ id: "db", path: "db", outputs }], localState: true },
      },
    );
    const planned = await layer.plan();
    const applied = await layer.apply(planned);
    expect(applied.report.outputs.id.json).toBe("9007199254740993");
    expect(planned.text("plan-text")).toMatch(/input += "\*\*\*"/);
    expect(planned.log + applied.log).not.toContain("upstream-password");
    expect(planned.report.stateAddress).toBe(`file://${file}`);
    expect(readFileSync(file, "utf8")).toContain("terraform_data");
  });
});

describe("state", () => {
  it.each([
    ["no backend, and managed state off", ONE_RESOURCE, { managedState: undefined }, "turn on managedState"],
    [
      "a committed state file",
      {
        ...localBackend("x.tfstate"),
        "app/x.tfstate":
          '{"version":4,"terraform_version":"1.0.0","serial":1,"lineage":"a","resources":[],"outputs":{"a":{"value":1,"type":"number"}}}',
      },
      {},
      "app/x.tfstate is a state file in the repository",
    ],
    [
      "a file on the task's disk",
      localBackend(join(runner.scratch(), "x.tfstate")),
      {},
      "a disk that ends with the task",
    ],
  ])("has no home with %s", async (_, files, job, advice) => {
    const { report } = await runner.layer(files, { job }).plan();
    expect(report).toMatchObject({
      cause: "no-state",
      message: expect.stringContaining(advice),
      mayHaveChanged: false,
    });
  });

  it.each([undefined, "new"])("is rescued when the backend does not take it (workspace: %s)", async (workspace) => {
    const layer = runner.layer(ONE_RESOURCE, { layer: { workspace } });
    const planned = await layer.plan();
    runner.bucket().refuseResources = true;
    const applied = await layer.apply(planned).finally(() => (runner.bucket().refuseResources = false));
    expect(applied.report).toMatchObject({ outcome: "failed", mayHaveChanged: true, stateAtRisk: "rescued" });
    expect(JSON.parse(applied.text("rescued-state")).resources).toMatchObject([{ type: "terraform_data", name: "a" }]);
  });
});

describe("an apply", () => {
  const slowLayer = (command: string) => {
    const started = join(runner.scratch(), "started");
    const main = `
      resource "terraform_data" "quick" {}
      resource "terraform_data" "slow" {
        depends_on = [terraform_data.quick]
        provisioner "local-exec" { command = "echo at work; touch '${started}'; ${command}" }
      }`;
    return {
      ...runner.layer({ "app/main.tf": main }),
      started: () => eventually(() => expect(existsSync(started)).toBe(true)),
    };
  };

  it("streams its log, and saves state and unlocks when the task is told to stop", async () => {
    const layer = slowLayer("exec sleep 100");
    const task = await layer.startApply(await layer.plan());
    await eventually(() => expect(task.log()).toContain("(local-exec): at work"));
    task.child.kill("SIGTERM");
    await eventually(() => expect(task.child.kill("SIGTERM")).toBe(false));
    const { report, code, log } = await task.ended;
    expect(report).toEqual({
      steps: expect.any(Array),
      outcome: "failed",
      cause: "transient",
      message: "The task was told to stop.",
      mayHaveChanged: true,
    });
    expect(code).toBe(0);
    expect(log).not.toContain("Two interrupts");
    expect(await (await runner.bucket().object(layer.stateKey)).text()).toContain('"quick"');
    expect((await runner.bucket().object(`${layer.stateKey}.tflock`)).status).toBe(404);
  });

  it("that cannot stop in time is killed, and the next one names the lock that it left, which no other id removes", async () => {
    const layer = slowLayer("kill -STOP $PPID");
    const planned = await layer.plan();
    const task = await layer.startApply(planned, { env: { TOSTADA_STOP_GRACE_SECONDS: "0.5" } });
    await layer.started();
    await eventually(() => expect(task.log()).toContain("Creating..."));
    task.child.kill("SIGTERM");
    expect((await task.ended).report).toMatchObject({ outcome: "failed", mayHaveChanged: true, stateAtRisk: "lost" });

    const lock = (await (await runner.bucket().object(`${layer.stateKey}.tflock`)).json()) as {
      ID: string;
      Who: string;
      Created: string;
    };
    const held = { id: lock.ID, who: lock.Who, createdAt: Date.parse(lock.Created) };
    const { report } = await layer.apply(planned);
    expect(report).toMatchObject({ cause: "locked", mayHaveChanged: false, lock: { id: held.id, who: held.who } });
    expect(report.lock.createdAt).toBe(held.createdAt - (held.createdAt % 1000));
    expect(report.message).toMatch(new RegExp(`Lock ${lock.ID} was taken by ${lock.Who} \\d+ min ago`));

    const wrong = await layer.apply(planned, { job: { unlock: "another-id" } });
    expect(wrong.report).toMatchObject({ cause: "locked", mayHaveChanged: false, lock: { id: held.id } });
    expect((await runner.bucket().object(`${layer.stateKey}.tflock`)).status).toBe(200);
  });

  it("runs once, even if it fails with what looks like a passing fault", async () => {
    const tries = join(runner.scratch(), "tries");
    const layer = slowLayer(`echo x >> '${tries}'; echo Error: Saved plan is stale; exit 1`);
    const planned = await layer.plan();

    const forged = await layer.apply(planned, { job: { savedPlanSha256: "0".repeat(64) } });
    expect(forged.report).toMatchObject({
      message: expect.stringContaining("does not have the hash"),
      mayHaveChanged: false,
    });

    const { report } = await layer.apply(planned);
    expect(report).toMatchObject({ cause: "engine", mayHaveChanged: true });
    expect(report.message).toMatch(/^Error: local-exec provisioner error/);
    expect(readFileSync(tries, "utf8")).toBe("x\n");
  });
});

describe("secrets", () => {
  it("reach no log, plan text or message", async () => {
    const [token, key] = ['p@ss "word"/<1>', "-----BEGIN KEY-----\nfirst-key-line\nsecond-key-line\n-----END KEY-----"];
    const main = `
      variable "token" {}
      variable "key" {}
      variable "marked" {
        default   = "marked-sensitive"
        sensitive = true
      }
      resource "terraform_data" "a" {
        input = { (var.token) = [base64encode("me:\${var.token}"), urlencode(var.token), var.key] }
        triggers_replace = nonsensitive(var.marked)
        provisioner "local-exec" {
          command     = "env; echo \\"$FROZEN\\" | fold -w 500; exit 1"
          environment = { FROZEN = var.key, COPY = nonsensitive(var.marked) }
        }
      }`;
    const layer = runner.layer({ "app/main.tf": main });
    const planned = await layer.plan({
      job: { secretNames: ["TF_VAR_token", "TF_VAR_key"] },
      env: { TF_VAR_token: token, TF_VAR_key: key },
    });
    const applied = await layer.apply(planned, {
      job: { secretNames: ["OTHER"] },
      env: { OTHER: "apply-only-secret" },
    });
    expect(applied.log).toContain("COPY=***");

    const ofProfile = [
      'ss \\"word',
      "p%40ss",
      btoa(`me:${token}`).slice(4),
      "first-key-line",
      "second-key-line",
      "apply-only-secret",
    ];
    const shown = [
      planned.log,
      planned.printed,
      planned.text("plan-text"),
      applied.log,
      applied.printed,
      applied.report.message,
    ].join("\n");
    for (const secret of [...ofProfile, "marked-sensitive", ...Object.values(TASK_SECRETS)])
      expect(shown).not.toContain(secret);
    for (const secret of ofProfile) expect(planned.text("plan-json")).not.toContain(secret);
    expect(JSON.parse(planned.text("plan-json")).variables).toMatchObject({
      token: { value: "***" },
      marked: { value: "marked-sensitive" },
    });
  });

  it("in the address of a module that cannot be fetched stay out too", async () => {
    const main = `module "m" { source = "git::http://token-in-the-url@127.0.0.1:1/m.git" }`;
    const { report, log } = await runner.layer({ "app/main.tf": main }).plan();
    expect(report).toMatchObject({
      cause: "transient",
      message: expect.stringMatching(/^Error: Failed to download module/),
    });
    expect(log + report.message).not.toContain("token-in-the-url");
  });
});

describe("a task", () => {
  it("does nothing when its claim is refused", async () => {
    const task = await runner
      .layer(ONE_RESOURCE)
      .plan({ fault: (path) => (path === "/runner/claim" ? 409 : undefined) });
    expect(task).toMatchObject({ code: 0, printed: expect.stringContaining("the run is over") });
    expect([...task.objects.keys()]).toEqual(["pack/0", "pack/1"]);
  });

  it("rides out passing faults, and keeps no plan unless asked to", async () => {
    const faults = new Map([
      ["/runner/claim", 429],
      ["/runner/link", 502],
      ["/objects/pack", 500],
      ["/objects/report", 503],
    ]);
    const fault = (path: string) => {
      const [route] = path.split("?") as [string];
      return [faults.get(route), faults.delete(route)][0] as number | undefined;
    };
    const task = await runner.layer(ONE_RESOURCE).plan({ fault, job: { keepPlan: false } });
    expect(task.report.outcome).toBe("planned");
    expect([faults.size, task.objects.has("saved-plan"), task.report.savedPlanSha256]).toEqual([0, false, undefined]);
  });

  it("fails when it cannot report", async () => {
    const task = await runner
      .layer(ONE_RESOURCE)
      .plan({ fault: (path) => (path === "/runner/link" ? 403 : undefined) });
    expect(task).toMatchObject({ code: 1, report: undefined });
  });

  it("waits for a live holder of its directory until its time is up, and takes over from a dead one", async () => {
    const bin = runner.scratch();
    writeFileSync(join(bin, "git"), `#!/bin/sh\ntouch "$0.started"\nwhile kill -0 $PPID; do sleep 0.2; done`, {
      mode: 0o755,
    });
    const layer = runner.layer(ONE_RESOURCE);
    const holder = await layer.startPlan({ env: { PATH: `${bin}:${process.env.PATH}` } });
    await eventually(() => expect(existsSync(join(bin, "git.started"))).toBe(true));

    const late = await layer.plan({ job: { timeoutSeconds: 1 } });
    expect(late.report).toMatchObject({ cause: "timeout", mayHaveChanged: false });
    expect(late.log).toContain("Waiting for another run");

    holder.child.kill("SIGKILL");
    await holder.ended;
    expect((await layer.plan()).report.outcome).toBe("planned");
  });
});
