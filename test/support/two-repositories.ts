import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { DynamoDBDocumentClient } from "@aws-sdk/lib-dynamodb";
import { expect, onTestFinished, vi } from "vitest";
import { stringify } from "yaml";
import { dispatch } from "../../src/actions/dispatch/dispatch.ts";
import { reportPullRequest } from "../../src/actions/report/report.ts";
import { claimJob } from "../../src/actions/runs/claim.ts";
import { judgeRun } from "../../src/actions/runs/judge.ts";
import { linkFor } from "../../src/actions/runs/link.ts";
import { prepareLaunch } from "../../src/actions/runs/prepare.ts";
import { finishRun } from "../../src/actions/runs/record.ts";
import { handleSignal } from "../../src/actions/sync/sync.ts";
import { openTable } from "../../src/adapters/table/table.ts";
import { STARTING_RULE } from "../../src/core/config/access.ts";
import { Deployment, type Repository } from "../../src/core/config/deployment.ts";
import { callerOf } from "../../src/core/runs/caller.ts";
import type { Run } from "../../src/core/runs/run.ts";
import { Random } from "../simulation/random.ts";
import { Scheduler } from "../simulation/scheduler.ts";
import { simulatedBucket } from "../simulation/services/bucket.ts";
import { sendTo } from "../simulation/services/document-client.ts";
import { Dynamo } from "../simulation/services/dynamo.ts";
import { GitHost } from "../simulation/services/git-host.ts";
import { edited } from "../simulation/toy/code.ts";

const ROLE = "arn:aws:iam::111111111111:role/Runner";
const CALLER = callerOf("arn:aws:sts::111111111111:assumed-role/Runner/task")!;
type Name = "infra" | "apps";
type Files = Record<string, string | undefined>;
type Values = Record<string, unknown>;

/** Stands for an output's value: known only after the apply, when it is `value`. */
export const later = (value: unknown) => ({ later: value });

/** A layer with these outputs. Each variable that it is given is an output too. */
export const layerWith = (id: string, outputs: Values = {}) => ({
  [`${id}/main.tf`]: `terraform {\n  backend "s3" {}\n}\n# ${JSON.stringify(outputs)}\n`,
});
export const rules = (byMatch: Record<string, object>) => ({
  "tostada.yaml": stringify({ layers: Object.entries(byMatch).map(([match, rule]) => ({ match, ...rule })) }),
});

/** The simulation's services, with no clock: each call takes effect at once. */
class AtOnce extends Scheduler {
  override call = async <T>(_kind: string, _label: string, effect: () => T) => effect();
  override after = (_delay: number, run: () => void) => run();
}

/** The real actions, from sync to the comment, for two repositories. In place of an engine, a layer is its outputs. */
export function twoRepositories(top: object = {}) {
  const scheduler = new AtOnce(new Random(1), false);
  const send = vi.spyOn(DynamoDBDocumentClient.prototype, "send").mockImplementation(sendTo(new Dynamo(scheduler)));
  onTestFinished(() => send.mockRestore());
  const hosts = { infra: new GitHost(scheduler, () => {}), apps: new GitHost(scheduler, () => {}) };
  for (const host of Object.values(hosts)) host.push(new Map());
  const table = openTable("table", new DynamoDBClient({ region: "us-east-1", endpoint: "http://127.0.0.1" }));
  const bucket = simulatedBucket(scheduler);
  const waiting: Run[] = [];
  const ports = {
    deployment: Deployment.parse({
      repositories: Object.keys(hosts).map((name) => ({
        name,
        host: "github",
        url: `https://example.com/acme/${name}`,
        profile: name,
        apply: "auto",
      })),
      profiles: { infra: {}, apps: {} },
      access: [STARTING_RULE, { who: ["profile:infra", "profile:apps"], rights: ["read"], keys: ["**"] }],
      maxConcurrentRuns: 0,
      ...top,
    }),
    table,
    bucket,
    bus: { publish: async () => {} },
    signals: { send: async () => {} },
    stateBucket: { bucket: "states", region: "us-east-1", endpoint: undefined },
    now: () => (scheduler.now += 100),
    rego: () => [],
    tasks: { ensureStopped: async () => true },
    connect: async ({ name }: Repository) => hosts[name as Name].connect(),
    executions: {
      isRunning: async () => true,
      start: async ({ runId }: { runId: string }) => void waiting.push((await table.runs.get(runId))!),
    },
  };
  const states = new Map<string, Values>();
  const unreadable = new Set<string>();

  /** Does what a run's execution and task do, and says what that was. */
  async function perform({ id: runId, target, commit, phase, outputsOnly }: Run): Promise<string> {
    const name = `${target.repository}:${target.layer}`;
    const code = (await prepareLaunch(ports, runId, ROLE))!;
    const claim = await claimJob(ports, CALLER, { runId, code, nonce: "n".repeat(32) }).catch((error) => {
      expect(error).toMatchObject({ kind: "conflict" });
    });
    if (claim) {
      const put = async (object: "report" | "plan-json", body: object) => {
        const link = await linkFor(ports, CALLER, { runId, token: claim.token, object: { name: object } });
        await bucket.put(link.slice("PUT ".length), JSON.stringify(body));
      };
      const { history, pullRequests } = hosts[target.repository as Name];
      const pull = pullRequests.find(({ head }) => head === commit);
      const files = pull ? edited(pull.base, pull.edits) : history.find(({ id }) => id === commit)!.files;
      const text = files.get(`${target.layer}/main.tf`)!;
      const given = Object.entries(claim.job.values ?? {}).map(([variable, json]) => [variable, JSON.parse(json)]);
      const wanted = { ...JSON.parse(text.split("# ")[1]!), ...Object.fromEntries(given) };
      if (phase === "plan") await put("plan-json", planJson(states.get(name) ?? {}, wanted));
      else
        states.set(
          name,
          mapValues(wanted, (value) => value?.later ?? value),
        );
      const outputs = mapValues(states.get(name) ?? {}, (value, output) => ({
        json: JSON.stringify(value),
        type: "dynamic",
        sensitive: output === "password",
      }));
      const plan = { engineVersion: "1", stateAddress: name, mocked: [], savedPlanSha256: "0".repeat(64) };
      const read = unreadable.has(name)
        ? { outcome: "failed", cause: "engine", message: "Access denied", mayHaveChanged: false }
        : { outcome: "read", stateAddress: name, outputs };
      const done = phase === "plan" ? { outcome: "planned", outputs, ...plan } : { outcome: "applied", outputs };
      await put("report", outputsOnly ? read : done);
      await judgeRun(ports, runId, {});
    }
    await finishRun(ports, runId);
    return `${claim ? (outputsOnly ? "read" : phase) : "refuse"} ${name}`;
  }

  /** Carries out runs until none is left, or the next is one to hold back. Returns what was done. */
  async function settle(isHeld: (run: Run) => boolean = () => false): Promise<string[]> {
    const done: string[] = [];
    for (;;) {
      await dispatch(ports, [], scheduler.now + 600_000);
      const at = waiting.findIndex((run) => !isHeld(run));
      if (at < 0) break;
      done.push(await perform(waiting.splice(at, 1)[0]!));
    }
    for await (const page of table.due("decide", scheduler.now)) expect(page).toEqual([]);
    return done;
  }

  async function review(repository: Name, number: number) {
    await handleSignal(ports, { repository, pullRequest: number });
    const runs = await settle();
    await reportPullRequest(ports, { repository, number });
    const { pullRequests, statuses } = hosts[repository];
    const { head, comments } = pullRequests[number - 1]!;
    // A comment has invisible breaks wherever the host would make a link.
    return { number, runs, comment: comments[0]?.replaceAll("\u200B", ""), status: statuses.get(head)?.state };
  }

  return {
    ports,
    states,
    unreadable,
    letTimePass: (ms: number) => void (scheduler.now += ms),
    settle,
    review,
    async push(repository: Name, files: Files, isHeld?: (run: Run) => boolean) {
      hosts[repository].push(new Map(Object.entries(files)));
      await handleSignal(ports, { repository });
      return settle(isHeld);
    },
    propose: (repository: Name, files: Files) =>
      review(repository, hosts[repository].propose(new Map(Object.entries(files))).number),
    layer: async (repository: Name, layer: string) => (await table.layers.get({ repository, layer }))!,
  };
}

const mapValues = (values: Values, change: (value: any, name: string) => unknown) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, change(value, name)]));

function planJson(state: Values, wanted: Values) {
  const changes = mapValues({ ...state, ...wanted }, (_, name) => {
    const [before, value]: any[] = [state[name], wanted[name]];
    const after = value?.later ?? value;
    const isSame = JSON.stringify(before) === JSON.stringify(after);
    const action = isSame ? "no-op" : before === undefined ? "create" : after === undefined ? "delete" : "update";
    const known = value?.later && !isSame ? { after_unknown: true } : { after };
    return { actions: [action], before, ...known, after_sensitive: name === "password" };
  });
  return { format_version: "1.2", planned_values: {}, output_changes: changes };
}
