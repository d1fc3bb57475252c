import { reportOrSetAside } from "../../src/actions/report/report-or-set-aside.ts";
import { HostError } from "../../src/adapters/hosts/retries.ts";
import type { BusEvent } from "../../src/core/events.ts";
import type { CommitStatus } from "../../src/core/reports/pull-request-view.ts";
import type { PlanFacts } from "../../src/core/runs/run.ts";
import type { Layer } from "../../src/core/scheduling/layer.ts";
import type { Preview, PullRequest } from "../../src/core/scheduling/preview.ts";
import { aLayer, aWorld, facts, NOW } from "./layers.ts";

/** The real report action for pull request 1, with its items in maps: cheap enough to run hundreds of times over. */
export function reportedPullRequest(ids: readonly string[], settings: object = {}) {
  const world = aWorld(settings);
  const layers = new Map<string, Layer>(ids.map((id) => [id, aLayer(id)]));
  const previews = new Map<string, Preview>();
  const objects = new Map<string, unknown>();
  const pullRequest: PullRequest = {
    repository: "infra",
    number: 1,
    state: "open",
    head: "head",
    base: "base",
    stamp: "stamp",
    terms: "",
    outcome: "",
    sequence: 1,
    problems: [],
  };
  const host = {
    writes: [] as string[],
    comment: "",
    statuses: new Map<string, CommitStatus>(),
    /** Writes of this kind fail. */
    refuses: undefined as "comment" | "status" | undefined,
    refusal: new HostError("The host is down.", 503),
  };
  const write = (kind: "comment" | "status", what: string) => {
    if (host.refuses === kind) throw host.refusal;
    host.writes.push(`${kind}: ${what}`);
  };
  const seen = { lists: 0, events: [] as BusEvent[], deadLetters: [] as object[] };
  const clock = { now: NOW };

  type Key = { layer: string; pullRequest: number };
  const preview = ({ layer, pullRequest: number }: Key) => previews.get(`${number} ${layer}`);
  const own = () => [...previews.values()].filter((one) => one.pullRequest === 1);
  const ports = {
    consoleUrl: "https://console.example",
    deployment: world.deployment,
    now: () => clock.now,
    bus: { publish: async (...events: BusEvent[]) => void seen.events.push(...events) },
    deadLetters: { send: async (_: string, letter: object) => void seen.deadLetters.push(letter) },
    bucket: {
      getJson: async (key: string) => objects.get(key),
      get: async (key: string) => (objects.has(key) ? Buffer.from(String(objects.get(key))) : undefined),
    },
    table: {
      pullRequests: {
        get: async () => ({ ...pullRequest }),
        update: async (_: unknown, change: (held: PullRequest) => object) =>
          Object.assign(pullRequest, change(pullRequest)),
      },
      previews: {
        get: async (key: Key) => preview(key),
        getMany: async (keys: Key[]) => keys.flatMap((key) => preview(key) ?? []),
        list: async () => (seen.lists++, own()),
        update: async (key: Key, change: (held: Preview) => object) =>
          Object.assign(preview(key)!, change(preview(key)!)),
      },
      layers: {
        get: async ({ layer }: Key) => layers.get(layer),
        getMany: async (keys: Key[]) => keys.flatMap(({ layer }) => layers.get(layer) ?? []),
      },
      dropped: { getMany: async () => [] },
      stateUsers: {
        list: async ({ address }: { address: string }) =>
          [...layers].filter(([, { addresses }]) => addresses.includes(address)).map(([layer]) => ({ layer })),
      },
      watchers: {
        list: async ({ of: layer }: { of: string }) =>
          [1, 2, 3].map((number) => ({ layer, pullRequest: number })).filter(preview),
      },
    },
    connect: async () => ({
      host: {
        async putComment(_: number, { body }: { body: string }) {
          write("comment", body.split("\n")[1]!);
          host.comment = body;
          return "7";
        },
        async setStatus(commit: string, status: CommitStatus) {
          write("status", status.description);
          host.statuses.set(commit, status);
        },
      },
    }),
  };

  function setPreview(id: string, fields: Partial<Preview> = {}): void {
    const { definition, setbacks, notices, wake } = layers.get(id)!;
    const made = { repository: "infra", definition, setbacks, notices, wake, sequence: 1, turn: ids.indexOf(id) };
    const code = {
      change: "changed",
      listed: true,
      onRequest: false,
      head: "head",
      before: "v1",
      after: "v2",
    } as const;
    const one: Preview = { ...made, ...code, pullRequest: 1, state: "queued", reason: "", ...fields };
    previews.set(`${one.pullRequest} ${id}`, one);
  }
  for (const id of ids) setPreview(id);

  return {
    world,
    pullRequest,
    layers,
    objects,
    host,
    seen,
    clock,
    setPreview,
    finishPlan(id: string, more: Partial<PlanFacts> = {}) {
      const plan = facts({ stateAddress: `s3://states/${id}`, diffDigest: "diff", ...more });
      objects.set(`plans/plan-${id}/plan.txt`, '  # a.b will be updated in-place\n  ~ resource "a" "b" {}');
      const result = { runId: `plan-${id}`, fingerprint: "", before: "v1", guessed: [], plan };
      setPreview(id, { state: "planned", result });
    },
    report: () => reportOrSetAside(ports as never, { id: "", repository: "infra", number: 1 }),
  };
}
