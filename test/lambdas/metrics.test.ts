import { DynamoDBDocumentClient } from "@aws-sdk/lib-dynamodb";
import { afterEach, describe, expect, it, vi } from "vitest";
import { metricsApp } from "../../lambdas/api/metrics-app.ts";
import { dispatch } from "../../src/actions/dispatch/dispatch.ts";
import { count } from "../../src/actions/metrics/count.ts";
import { sendGauges } from "../../src/actions/metrics/survey.ts";
import { finishRun } from "../../src/actions/runs/record.ts";
import { type Actor, OPERATOR } from "../../src/core/access/authorise.ts";
import { CLOUDWATCH, METRICS } from "../../src/core/metrics/catalogue.ts";
import { mirrorAsked, OUTCOMES, runEnded } from "../../src/core/metrics/occurrence.ts";
import type { RunResult } from "../../src/core/runs/run.ts";
import { type Layer, Status } from "../../src/core/scheduling/layer.ts";
import { stirred } from "../../src/core/scheduling/scheduled.ts";
import { everyFeature, synthesize } from "../lib/synthesize.ts";
import { embeddedMetrics, seriesName } from "../support/embedded-metrics.ts";
import { aLayer, DAY, facts, failure, NOW, start } from "../support/layers.ts";
import { memoryPorts } from "../support/memory-ports.ts";
import { promtoolCheck, samplesIn } from "../support/prometheus.ts";

afterEach(() => void vi.restoreAllMocks().unstubAllEnvs());

const viewer = (grant: object): Actor => ({ name: "viewer", via: "api", grants: [{ rights: ["view"], ...grant }] });
const PEOPLE: Record<string, Actor> = {
  operator: OPERATOR,
  apps: viewer({ repository: "apps" }),
  prod: viewer({ repository: "infra", layers: "prod/**" }),
};
const IN_SYNC: RunResult = { outcome: "planned", plan: facts({ hasChanges: false }) };

async function setUp(service = "prefix") {
  const repositories = ["infra", "apps"].map((name) => ({
    name,
    host: "github",
    url: `https://example.com/a/${name}`,
    profile: "default",
  }));
  let now = NOW;
  const ports = {
    ...(await memoryPorts({}, { maxConcurrentRuns: 1, repositories })),
    executions: { start: async () => {}, isRunning: async () => true },
    tasks: { ensureStopped: async () => true },
    now: () => now,
  };
  const { table } = ports;
  const written: string[] = [];
  vi.stubEnv(CLOUDWATCH.variable, service);
  vi.spyOn(process.stdout, "write").mockImplementation((line) => written.push(String(line)) > 0);
  const newInstance = () => metricsApp(ports, async (token) => PEOPLE[token]);
  const get = (token: string, app = newInstance()) =>
    app.request("/metrics", { headers: { authorization: `Bearer ${token}` } });
  const put = (layer: Layer) => table.layers.put({ repository: layer.repository, layer: layer.definition.id }, layer);
  const pass = (seconds: number) => void (now += seconds * 1000);

  /** Gives the one slot to the next in line, and its result after that long. Returns the run's id. */
  async function run(seconds: number, result: RunResult) {
    await dispatch(ports, [], now + 60_000);
    const [runId = ""] = Object.keys(await table.slots.holders());
    await table.runs.update(runId, (held) => ({ ...held!, claims: 1, result }));
    pass(seconds);
    return runId;
  }

  return {
    ports,
    newInstance,
    get,
    put,
    pass,
    run,
    scrape: async (token = "operator", app = newInstance()) => samplesIn(await (await get(token, app)).text()),
    sent: () => embeddedMetrics(written),
    /** Two layers run in turn and one of them fails. Then a third runs, a pull request waits, and three have drifted. */
    async story() {
      for (const id of ["prod/a", "dev/b", "dev/c"]) {
        await put(stirred(aLayer(id), now));
        if (id === "prod/a") await run(0, IN_SYNC);
        await dispatch(ports, [], now + 60_000);
        pass(1);
      }
      await finishRun(ports, await run(42, IN_SYNC));
      await finishRun(ports, await run(200, failure({ mayHaveChanged: false })));
      await run(5, IN_SYNC);
      const preview = {
        ...aLayer("prod/new"),
        pullRequest: 7,
        change: "added",
        listed: true,
        head: "h",
        turn: 0,
        onRequest: false,
        state: "queued",
      } as const;
      await table.previews.put(
        { repository: "infra", pullRequest: 7, layer: "prod/new" },
        { ...preview, lane: "ready#global", dueAt: now + DAY, readySince: now - 247_000 },
      );
      const drifted = (id: string, days: number): Layer => ({
        ...aLayer(id),
        status: "drifted",
        driftedSince: now - days * DAY,
      });
      await put(drifted("dev/old", 2));
      await put({ ...drifted("dev/snoozed", 9), snoozed: { by: "someone", until: now + DAY } });
      await put({ ...drifted("web", 1), repository: "apps" });
      for (const [id, isCached] of [false, true, true].entries()) await count(ports, mirrorAsked(`${id}`, isCached));
    },
  };
}

const nonZero = (samples: Record<string, number>) =>
  Object.fromEntries(Object.entries(samples).filter(([series, value]) => value > 0 && !/_bucket|_count/.test(series)));
const PLANNED = 'repository="infra",phase="plan",outcome="planned"';
const FAILED = 'repository="infra",phase="plan",outcome="failed"';
const MIRROR = {
  'tostada_mirror_downloads_total{result="hit"}': 2,
  'tostada_mirror_downloads_total{result="miss"}': 1,
};

describe("/metrics", () => {
  it("is accepted by promtool, with samples in every family", async () => {
    const { get, story } = await setUp();
    expect(promtoolCheck(await (await get("operator")).text())).toEqual({ status: 0, said: "" });
    await story();
    const response = await get("operator");
    const text = await response.text();
    expect(response.headers.get("content-type")).toBe("text/plain; version=0.0.4; charset=utf-8");
    for (const { family } of Object.values(METRICS))
      expect(text).toMatch(new RegExp(`^${family}(_sum)?\\{.* [1-9]`, "m"));
    expect(promtoolCheck(text)).toEqual({ status: 0, said: "" });
    expect(promtoolCheck(text.replaceAll("runs_total", "runs")).said).toContain('"_total" suffix');
    expect(promtoolCheck(text.replace('le="+Inf"', "le=+Inf")).status).toBe(1);
  });

  it("tells how things stand and what has happened", async () => {
    const { scrape, story } = await setUp();
    await story();
    const samples = await scrape();
    expect(nonZero(samples)).toEqual({
      'tostada_layers{repository="infra",status="in-sync"}': 1,
      'tostada_layers{repository="infra",status="failed"}': 1,
      'tostada_layers{repository="infra",status="planning"}': 1,
      'tostada_layers{repository="infra",status="drifted"}': 2,
      'tostada_layers{repository="apps",status="drifted"}': 1,
      'tostada_drift_age_seconds{repository="infra"}': 172_800,
      'tostada_drift_age_seconds{repository="apps"}': 86_400,
      'tostada_queue_depth{repository="infra"}': 1,
      'tostada_queue_age_seconds{repository="infra"}': 247,
      'tostada_queue_wait_seconds_sum{repository="infra",phase="plan"}': 44,
      [`tostada_runs_total{${PLANNED}}`]: 1,
      [`tostada_runs_total{${FAILED}}`]: 1,
      [`tostada_run_duration_seconds_sum{${PLANNED}}`]: 45,
      [`tostada_run_duration_seconds_sum{${FAILED}}`]: 200,
      ...MIRROR,
    });
    const waits = ["1", "15", "60", "+Inf"].map(
      (le) => samples[`tostada_queue_wait_seconds_bucket{repository="infra",phase="plan",le="${le}"}`],
    );
    expect(waits).toEqual([1, 1, 2, 2]);
    expect(samples['tostada_runs_total{repository="apps",phase="apply",outcome="failed"}']).toBe(0);
  });

  it("needs a sign-in, and shows only what the caller may view", async () => {
    const { get, newInstance, scrape, story } = await setUp();
    await story();
    expect([(await get("guess")).status, (await newInstance().request("/metrics")).status]).toEqual([401, 401]);
    expect(Object.keys(await scrape("apps")).join()).not.toContain("infra");
    const ofProd = await scrape("prod");
    expect(Object.keys(ofProd).join()).not.toMatch(/apps|tostada_run/);
    expect(nonZero(ofProd)).toEqual({
      'tostada_layers{repository="infra",status="in-sync"}': 1,
      'tostada_queue_depth{repository="infra"}': 1,
      'tostada_queue_age_seconds{repository="infra"}': 247,
      ...MIRROR,
    });
  });

  it("reads 6,000 layers once in two minutes, for all callers, and counters each time", async () => {
    const { ports, newInstance, scrape, pass } = await setUp();
    const rows = Array.from({ length: 3000 }, (_, at) => ({ ...aLayer(), id: `prod/${at}` }));
    const list = vi.spyOn(ports.table.rows, "list").mockResolvedValue(rows);
    const app = newInstance();
    for (let scrapes = 1; scrapes <= 5; scrapes++, pass(30)) {
      await count(ports, mirrorAsked(`${scrapes}`, true));
      const samples = await scrape(scrapes === 2 ? "apps" : "operator", app);
      expect(samples['tostada_mirror_downloads_total{result="hit"}']).toBe(scrapes);
      expect(samples['tostada_layers{repository="infra",status="queued"}']).toBe(scrapes === 2 ? undefined : 3000);
      expect(list).toHaveBeenCalledTimes(scrapes < 5 ? 2 : 4);
    }
  });
});

describe("a run's end", () => {
  it("counts once, though it is recorded many times and the table gets each write twice", async () => {
    const { ports, put, run, scrape, sent } = await setUp();
    await put(stirred(aLayer(), NOW));
    const runId = await run(10, IN_SYNC);
    const { send } = DynamoDBDocumentClient.prototype as any;
    vi.spyOn(DynamoDBDocumentClient.prototype, "send").mockImplementation(async function (this: unknown, command: any) {
      if (command.input.Key?.pk === "tallies") await send.call(this, new command.constructor(command.input));
      return send.call(this, command);
    });
    await Promise.all([finishRun(ports, runId), finishRun(ports, runId), finishRun(ports, runId)]);
    await finishRun(ports, runId);
    expect((await scrape())[`tostada_runs_total{${PLANNED}}`]).toBe(1);
    expect(sent()["Tostada RunDuration outcome=planned service=prefix"]).toEqual([10]);
  });

  it("frees its lock and its slot when it cannot be counted", async () => {
    const { ports, put, run } = await setUp();
    await put(stirred(aLayer(), NOW));
    vi.spyOn(ports.table.tallies, "add").mockRejectedValue(new Error("Throttled"));
    expect(await finishRun(ports, await run(10, IN_SYNC))).toBe(true);
    expect((await ports.table.layers.get({ repository: "infra", layer: "app" }))!.activeRun).toBeUndefined();
    expect(await ports.table.slots.holders()).toEqual({});
  });
});

describe("CloudWatch", () => {
  it("gets the same story for all repositories as one, in valid lines", async () => {
    const { ports, story, sent } = await setUp();
    await story();
    await sendGauges(ports);
    expect(sent()).toEqual({
      "Tostada Layers service=prefix status=in-sync": [1],
      "Tostada Layers service=prefix status=failed": [1],
      "Tostada Layers service=prefix status=planning": [1],
      "Tostada Layers service=prefix status=drifted": [3],
      "Tostada DriftAge service=prefix": [172_800],
      "Tostada QueueDepth service=prefix": [1],
      "Tostada QueueAge service=prefix": [247],
      "Tostada QueueWait service=prefix": [0, 44],
      "Tostada RunDuration outcome=planned service=prefix": [45],
      "Tostada RunDuration outcome=failed service=prefix": [200],
      "Tostada MirrorDownloads result=hit service=prefix": [1, 1],
      "Tostada MirrorDownloads result=miss service=prefix": [1],
    });
  });

  it("gets one metric from an idle installation, and none when it is switched off", async () => {
    const { ports, story, sent } = await setUp();
    await sendGauges(ports);
    vi.stubEnv(CLOUDWATCH.variable, undefined);
    await story();
    await sendGauges(ports);
    expect(sent()).toEqual({ "Tostada Layers service=prefix status=in-sync": [0] });
  });

  it("is sent exactly the metrics that the dashboard and the alarms name", async () => {
    const template = synthesize({ ...everyFeature(), monitoring: { alarms: { queueAge: "30m", failedLayers: 5 } } });
    const services = ["-tick", "-record", "-mirror"].map(
      (name) => template.one("Lambda::Function", name).properties.Environment.Variables[CLOUDWATCH.variable],
    );
    expect(new Set(services).size).toBe(1);
    const { ports, story, put, sent } = await setUp(services[0]);
    await story();
    for (const status of Status.options) await put({ ...aLayer(status), status });
    for (const outcome of Object.values(OUTCOMES).flat())
      await count(ports, runEnded(start(aLayer()).run, outcome, NOW));
    await sendGauges(ports);
    const emitted = Object.keys(sent());

    const { widgets } = JSON.parse(template.one("CloudWatch::Dashboard").properties.DashboardBody);
    const drawn: any[][] = widgets.flatMap(({ properties }: any) => properties.metrics ?? []);
    const graphed = drawn
      .filter(([first]) => typeof first === "string")
      .map((row) => row.filter((part) => typeof part === "string"))
      .map(([namespace, name, ...pairs]) =>
        seriesName(
          namespace!,
          name!,
          Object.fromEntries(pairs.flatMap((key, at) => (at % 2 ? [] : [[key, pairs[at + 1]]]))),
        ),
      );
    expect(new Set(graphed)).toEqual(new Set(emitted));
    expect(emitted).toHaveLength(22);
    expect(graphed.length).toBeLessThanOrEqual(50);

    const alarms = template
      .all("CloudWatch::Alarm")
      .map(({ properties }) => properties)
      .filter(({ Namespace }) => !Namespace.startsWith("AWS/"));
    for (const { Namespace, MetricName, Dimensions } of alarms) {
      const dimensions = Object.fromEntries(Dimensions.map(({ Name, Value }: any) => [Name, Value]));
      expect(emitted).toContain(seriesName(Namespace, MetricName, dimensions));
    }
    expect(
      alarms.map((alarm) => [alarm.MetricName, alarm.ComparisonOperator, alarm.Threshold, alarm.TreatMissingData]),
    ).toEqual([
      ["QueueAge", "GreaterThanOrEqualToThreshold", 1800, "notBreaching"],
      ["DriftAge", "GreaterThanOrEqualToThreshold", 604_800, "notBreaching"],
      ["Layers", "GreaterThanOrEqualToThreshold", 5, "notBreaching"],
      ["Layers", "LessThanThreshold", 1, "breaching"],
    ]);
  });
});
