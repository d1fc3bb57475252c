import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect } from "vitest";
import type { LayerDefinition } from "../../src/core/discovery/catalogue.ts";
import type { Outputs } from "../../src/core/plans/plan.ts";
import { type Job, Report } from "../../src/core/runs/protocol.ts";
import { packageRoot } from "../../src/package-root.ts";
import { listen, startStateBucket, STATE_BUCKET, STATE_PREFIX, type StateBucket } from "./runner-bucket.ts";
import { type Fault, startGateway, TASK_SECRETS } from "./runner-gateway.ts";
import { type Files, packsFor } from "./snapshots.ts";

export type { Files };

export interface TaskOptions {
  readonly layer?: Partial<LayerDefinition>;
  readonly job?: Partial<Job>;
  readonly env?: Record<string, string>;
  readonly fault?: Fault;
  /** What a plan finds in the bucket beside its snapshot. */
  readonly objects?: Record<string, string>;
}

export function outputsOf(values: Record<string, unknown>, sensitive: string[] = []): Outputs {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [
      name,
      { json: JSON.stringify(value), type: null, sensitive: sensitive.includes(name) },
    ]),
  );
}

/** Runs the runner's built bundle as a child process, a new one for each task. */
export function useRunner() {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "tostada runner-")));
  const workDirectory = join(directory, "work");
  const bundle = join(directory, "runner.mjs");
  let bucket: StateBucket;
  let layers = 0;

  beforeAll(async () => {
    copyFileSync(join(packageRoot, "dist/runner/runner.mjs"), bundle);
    bucket = await startStateBucket(directory);
  });
  afterAll(async () => {
    await bucket.close();
    rmSync(directory, { recursive: true, force: true });
  });

  const scratch = () => mkdtempSync(join(directory, "scratch-"));

  async function start(job: Job, objects: Map<string, Buffer>, { env, fault }: TaskOptions) {
    const door = bucket.door(job.phase);
    const endpoint = await listen(door);
    const gateway = await startGateway(
      { ...job, managedState: job.managedState && { ...job.managedState, endpoint } },
      objects,
      fault,
    );
    const child = spawn(process.execPath, [bundle], {
      env: {
        PATH: process.env.PATH,
        HOME: scratch(),
        AWS_REGION: "us-east-1",
        AWS_EC2_METADATA_DISABLED: "true",
        AWS_CONTAINER_CREDENTIALS_FULL_URI: `${gateway.url}/credentials`,
        AWS_CONTAINER_AUTHORIZATION_TOKEN: TASK_SECRETS.containerToken,
        TOSTADA_RUN_ID: "run-1",
        TOSTADA_CLAIM_CODE: TASK_SECRETS.code,
        TOSTADA_GATEWAY_URL: gateway.url,
        TOSTADA_WORK_DIR: workDirectory,
        ...env,
      },
    });
    let printed = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (printed += text));
    const text = (name: string) => objects.get(name)?.toString() ?? "";
    const log = (index = 0): string => (objects.has(`log/${index}`) ? text(`log/${index}`) + log(index + 1) : "");
    const ended = once(child, "close").then(([code]) => {
      for (const server of [door, gateway.server]) server.close().closeAllConnections();
      const report: any = objects.has("report") ? Report.parse(JSON.parse(text("report"))) : undefined;
      return { code, printed, report, log: log(), text, objects, job };
    });
    return { child, log, ended };
  }
  type Ended = Awaited<Awaited<ReturnType<typeof start>>["ended"]>;

  /** A layer, at `app` unless told otherwise, in a repository of its own. It takes files, or a snapshot's packs. */
  function layer(files: Files | Buffer[], shared: TaskOptions = {}) {
    const repository = `repo-${++layers}`;
    const stateKey = `${STATE_PREFIX}${repository}/terraform.tfstate`;
    const jobFor = (options: TaskOptions): Job => ({
      phase: "plan",
      repository,
      commit: "c0ffee",
      layer: {
        id: "app",
        path: "app",
        engine: "opentofu",
        varFiles: [],
        dependsOn: [],
        reads: [],
        ...shared.layer,
        ...options.layer,
      },
      timeoutSeconds: 600,
      secretNames: [],
      packs: 0,
      clone: { directory: "infra", origin: "https://git.example.com/acme/infra.git", branch: "main" },
      upstreams: [],
      managedState: { bucket: STATE_BUCKET, key: stateKey, region: "us-east-1" },
      localState: false,
      keepPlan: true,
      ...shared.job,
      ...options.job,
    });
    const merged = (options: TaskOptions) => ({ ...options, env: { ...shared.env, ...options.env } });
    const startPlan = async (options: TaskOptions = {}) => {
      const packs = Array.isArray(files) ? files : await packsFor(files);
      const objects = new Map(packs.map((pack, index) => [`pack/${index}`, pack]));
      for (const [name, text] of Object.entries(options.objects ?? {})) objects.set(name, Buffer.from(text));
      return start({ ...jobFor(options), packs: packs.length }, objects, merged(options));
    };
    const startApply = (planned: Ended, options: TaskOptions = {}) => {
      expect(planned.report, planned.log + planned.printed).toMatchObject({ outcome: "planned" });
      const { savedPlanSha256 } = planned.report;
      const job: Job = {
        ...planned.job,
        phase: "apply",
        keepPlan: false,
        upstreams: [],
        savedPlanSha256,
        ...options.job,
      };
      const objects = [...planned.objects].filter(([name]) => /^(saved-plan|pack\/)/.test(name));
      return start(job, new Map(objects), merged(options));
    };
    return {
      stateKey,
      startPlan,
      startApply,
      plan: async (options?: TaskOptions) => (await startPlan(options)).ended,
      apply: async (planned: Ended, options?: TaskOptions) => (await startApply(planned, options)).ended,
    };
  }

  return { layer, scratch, workDirectory, bucket: () => bucket };
}

/** The values of a report's outputs. */
export function valuesIn({ report, log }: { report: any; log: string }): Record<string, unknown> {
  expect(report.outputs, `${report.message}\n${log}`).toBeDefined();
  return Object.fromEntries(
    Object.entries(report.outputs as Outputs).map(([name, { json }]) => [name, JSON.parse(json)]),
  );
}
