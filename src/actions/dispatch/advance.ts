import { randomBytes } from "node:crypto";
import { copyPublished } from "../store/copy-published.ts";
import type { Items, Stored } from "../../adapters/table/items.ts";
import type { SlotAnswer } from "../../adapters/table/slots.ts";
import { logger } from "../../adapters/logger.ts";
import { repositoryNamed, settingsFor } from "../../core/config/layer-settings.ts";
import { digest } from "../../core/digest.ts";
import type { BusEvent, Target } from "../../core/events.ts";
import { newRun } from "../../core/runs/run.ts";
import { pullRequestsShowing } from "../../core/scheduling/apply-view.ts";
import { decideLayer } from "../../core/scheduling/layer-decision.ts";
import { decidePreview } from "../../core/scheduling/preview-decision.ts";
import { outOfLine } from "../../core/scheduling/queue.ts";
import { type Decision, isDue, type Scheduled, TELLING_MS } from "../../core/scheduling/scheduled.ts";
import { surroundings } from "../../core/scheduling/surroundings.ts";
import type { Ports } from "../ports.ts";
import { assessed } from "./assess.ts";
import { dropLayer } from "./drop.ts";
import { followMove } from "./follow-move.ts";
import { readPreviewWorld, readWorld } from "./read-world.ts";
import { wakeAfterLayer, wakeAfterPreview } from "./wake.ts";
import { requestReads } from "./request-reads.ts";

export type DispatchPorts = Ports<"deployment" | "table" | "bucket" | "bus" | "executions" | "now">;

export interface Progress {
  /** Where it now waits for a slot. */
  readonly ready?: { readonly lane: string; readonly dueAt: number } | undefined;
  /** What must be looked at next: those that it woke, or itself when someone else wrote it meanwhile. */
  readonly next?: readonly Target[];
  readonly atRest?: boolean;
  /** The merged pull requests whose comments have news of it. */
  readonly merged?: readonly number[];
  readonly refused?: Exclude<SlotAnswer, "taken">;
}

/** How dispatch handles one kind of item. */
interface Kind<T extends Scheduled, K> {
  readonly items: Items<T, K>;
  readonly key: K;
  decide(item: Stored<T>): Promise<Decision<T>>;
  wake(item: T): Promise<Target[]>;
  /** For an item that is to go once all have heard of it. `drop` is false when someone else wrote it first. */
  readonly end?: { isDue(item: T): boolean; drop(item: Stored<T>): Promise<boolean> };
}

/** Decides on one layer or preview and stores the answer. If it is ready in lane `starting`, its run is started. */
export async function advance(ports: DispatchPorts, target: Target, starting?: string): Promise<Progress> {
  const { table, bucket, deployment } = ports;
  const repository = repositoryNamed(deployment, target.repository);
  // Items of a repository that left the deployment stay as they are, and out of the index.
  const parked = async <T extends Scheduled>(item: T): Promise<Decision<T>> => ({
    item: outOfLine(item),
    atRest: false,
  });

  const { pullRequest } = target;
  if (pullRequest !== undefined) {
    return step(ports, target, starting, {
      items: table.previews,
      key: { ...target, pullRequest },
      decide: async (preview) =>
        repository ? decidePreview(preview, await readPreviewWorld(ports, repository, preview)) : parked(preview),
      wake: (preview) => wakeAfterPreview(ports, preview),
    });
  }
  let merged: number[] = [];
  const progress = await step(ports, target, starting, {
    items: table.layers,
    key: target,
    async decide(stored) {
      if (!repository) return parked(stored);
      const settings = settingsFor(repository, stored.definition);
      const layer = await assessed(bucket, await followMove(ports, stored), settings);
      const world = await readWorld(ports, repository, layer);
      const decision = decideLayer(layer, world, surroundings(layer, world));
      const { owed, justApplied } = pullRequestsShowing(layer);
      const hasNews = decision.atRest || (starting !== undefined && decision.run?.order.phase === "apply");
      if (settings.apply !== "never") merged = [...justApplied, ...(hasNews ? owed : [])];
      return decision;
    },
    async wake(layer) {
      if (layer.wake === "readers") await copyPublished(ports, layer);
      return wakeAfterLayer(ports, layer);
    },
    end: { isDue: ({ removed }) => removed?.dropped !== undefined, drop: (layer) => dropLayer(ports, layer) },
  });
  return { ...progress, merged };
}

async function step<T extends Scheduled, K>(
  ports: DispatchPorts,
  target: Target,
  starting: string | undefined,
  kind: Kind<T, K>,
): Promise<Progress> {
  const { items, key } = kind;
  const stored = await items.get(key);
  if (!stored || !isDue(stored, ports.now()) || stored.lane !== (starting ?? "decide")) return {};
  const decision = await kind.decide(stored);
  // Before the item is written, so that it never waits for a read that nobody was asked for.
  const { reads = [] } = decision;
  const asked = reads.map(({ upstream }) => upstream);
  if (!(await requestReads(ports, reads))) return { next: [...asked, target] };
  const progress = await store(ports, target, starting, kind, stored, decision);
  return asked.length === 0 ? progress : { ...progress, next: [...asked, ...(progress.next ?? [])] };
}

async function store<T extends Scheduled, K>(
  ports: DispatchPorts,
  target: Target,
  starting: string | undefined,
  kind: Kind<T, K>,
  stored: Stored<T>,
  { item, atRest, run }: Decision<T>,
): Promise<Progress> {
  const { items, key } = kind;
  const lostRace = { next: [target] };
  const mustWake = atRest && item.wake !== "nobody";
  // One that cannot be decided on yet keeps its place, and offering it again would keep this pass from all others.
  const ready = run && placeOf(item);
  const end = atRest && kind.end?.isDue(item) ? kind.end : undefined;

  if (item.notices.length === 0 && !mustWake && !end) {
    if (run && item.lane === starting) return start(ports, kind, stored, run, target);
    // Writing what is there already would make two dispatchers undo each other's next write in turn.
    const isSaved = digest(item) === digest(stored) || (await items.replace(key, stored, item));
    return isSaved ? { ready, atRest } : lostRace;
  }

  // It falls due again unless its notices get out and its waiters are woken, so a crash in between only repeats them.
  const told = await items.replace(key, stored, { ...item, lane: "decide", dueAt: ports.now() + TELLING_MS });
  if (!told) return lostRace;
  await ports.bus.publish(...item.notices.map((detail): BusEvent => ({ type: "Layer Notice", detail })));
  const woken = mustWake ? await kind.wake(item) : [];
  const done = end
    ? await end.drop(told)
    : await items.replace(key, told, { ...item, notices: [], wake: mustWake ? "nobody" : item.wake });
  return done ? { ready, atRest, next: woken } : { next: [...woken, target] };
}

function placeOf({ lane, dueAt }: Scheduled): Progress["ready"] {
  return lane === undefined || lane === "decide" || dueAt === undefined ? undefined : { lane, dueAt };
}

/** Slot, then lock, then execution. The sweep finds a run that stopped part of the way through by its slot. */
async function start<T extends Scheduled, K>(
  { table, executions, now }: DispatchPorts,
  { items, key }: Kind<T, K>,
  stored: Stored<T>,
  { order, pools, started }: NonNullable<Decision<T>["run"]>,
  target: Target,
): Promise<Progress> {
  const { phase, profile, outputsOnly } = order;
  const id = `${outputsOnly ? "read" : phase}-${now().toString(36)}-${randomBytes(5).toString("hex")}`;
  const answer = await table.slots.take(id, pools, now());
  if (answer !== "taken") return { refused: answer };
  const { readySince, correlationId } = stored;
  const run = { ...newRun(order, id, now()), readySince, correlationId };
  await table.runs.put(id, run);
  await table.runLists.add(run);

  const locked =
    (await items.replace(key, stored, { ...started, activeRun: { id, phase, outputsOnly } })) ?? (await items.get(key));
  if (locked?.activeRun?.id !== id) {
    await table.runLists.remove(run);
    await table.runs.remove(id);
    await table.slots.free(id);
    return { next: [target], ready: locked && placeOf(locked) };
  }
  await executions.start({ runId: id, profile, phase });
  logger.info("Run started", { runId: id, correlationId, phase, ...target });
  return {};
}
