import type { Actor } from "../../core/access/authorise.ts";
import { listOf } from "../../core/reports/list-of.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import type { Preview } from "../../core/scheduling/preview.ts";
import { withApprovalsWithdrawn } from "../../core/scheduling/review.ts";
import { isDue, ownRun } from "../../core/scheduling/scheduled.ts";
import { stopped } from "../../core/scheduling/seen.ts";
import { inParallel } from "../in-parallel.ts";
import { PartialRefusal, Refusal } from "../refusal.ts";
import type { PeoplePorts } from "./permit.ts";
import { changeEach, idsOf, permitSelected, select, type Selected, type Selection } from "./select.ts";

/** Waits that would end in a run without anyone doing more. */
const BOUND_TO_RUN = ["window-closed", "paused", "upstream-unapplied", "upstream-unreadable", "promotion-held"];

/** Until dispatch has looked, the status is still that from before a run ended or a person asked for something. */
function hasWork(layer: Layer, now: number): boolean {
  const { status, reasonCode, planRequest, unlockRequest, approval } = layer;
  if (layer.removed?.destruction) return true;
  if (ownRun(layer) || planRequest || unlockRequest !== undefined || (approval && isDue(layer, now))) return true;
  if (layer.reviews.some(({ approvedBy }) => approvedBy)) return true;
  return ["queued", "planning", "applying"].includes(status) || BOUND_TO_RUN.includes(reasonCode);
}

interface Cancellation extends Selection {
  /** It stops this run or nothing. */
  readonly run?: string | undefined;
  /** The running applies that the person saw, or else when they wrote the request. No other is interrupted. */
  readonly applies?: readonly string[] | undefined;
  readonly writtenAt?: number | undefined;
}

const applyOf = ({ activeRun }: Layer | Preview): string | undefined =>
  activeRun?.phase === "apply" ? activeRun.id : undefined;

/** Undefined when the request does not say, and so means all. */
async function appliesSeen(
  { table }: PeoplePorts,
  { applies, writtenAt }: Cancellation,
  selected: readonly Selected[],
): Promise<ReadonlySet<string> | undefined> {
  if (applies || writtenAt === undefined) return applies && new Set(applies);
  const runs = await table.runs.getMany(selected.flatMap((item) => applyOf(item) ?? []));
  // Hosts give a comment's time in whole seconds.
  return new Set(runs.filter(({ createdAt }) => createdAt < writtenAt + 1000).map(({ id }) => id));
}

/**
 * Stops what is queued or running, and keeps it from starting again until someone asks or its code changes. A running
 * engine gets its time to save state. Returns the ids of the layers that had something to cancel.
 */
export async function cancelWork(ports: PeoplePorts, actor: Actor, request: Cancellation): Promise<string[]> {
  const { table, bus, now } = ports;
  const { run: only } = request;
  const selected = await select(ports, { ...request, withDestructions: true });
  // Stopping an apply half way changes resources, so it takes the right to approve one.
  const rights = [request.pullRequest === undefined ? "approve" : "plan"] as const;
  const what = only === undefined ? "cancel" : `cancel run ${only}`;
  await permitSelected(ports, request, selected, { actor, rights, what });

  const seen = await appliesSeen(ports, request, selected);
  const unseen = new Set<string>();
  const cancelled = { cancelledBy: actor.name, planRequest: undefined };
  const isMeant = ({ activeRun }: Layer | Preview): boolean => only === undefined || activeRun?.id === only;
  const layer = (held: Layer): Layer | undefined => {
    if (!isMeant(held)) return undefined;
    const apply = applyOf(held);
    if (apply !== undefined && seen?.has(apply) === false) return void unseen.add(held.definition.id);
    if (hasWork(held, now())) {
      return {
        ...stopped(withApprovalsWithdrawn(held), "cancel", actor.name, now()),
        ...cancelled,
        unlockRequest: undefined,
      };
    }
    // A drift check that waits for a slot is skipped, as if it had just run.
    return held.readySince !== undefined && held.lastRun
      ? { ...held, lastRun: { ...held.lastRun, endedAt: now() } }
      : undefined;
  };
  const preview = (held: Preview): Preview | undefined =>
    isMeant(held) && ["queued", "planning", "waiting"].includes(held.state) ? { ...held, ...cancelled } : undefined;

  const items = await changeEach(ports, selected, { layer, preview });
  if (only !== undefined && items.length === 0)
    throw new Refusal("conflict", `Run ${only} is not under way there, so nothing was cancelled.`);
  await inParallel(
    items.flatMap((item) => ownRun(item)?.id ?? []),
    async (runId) => {
      await table.runs.update(runId, (run) =>
        run && !run.closed ? { ...run, closed: true, offer: undefined, cancelledBy: actor.name } : undefined,
      );
      await bus.publish({ type: "Run Cancelled", detail: { runId } });
    },
  );
  // The others are stopped all the same, or a busy rollout could never be.
  if (unseen.size > 0) {
    const rest = items.length > 0 ? ` Cancelled: ${listOf(idsOf(items))}.` : " Nothing was cancelled.";
    const news = `An apply of ${listOf([...unseen])} has begun since you looked, and goes on.`;
    throw new (items.length > 0 ? PartialRefusal : Refusal)(
      "conflict",
      `${news}${rest} To interrupt that apply, look at it and cancel again.`,
    );
  }
  return idsOf(items);
}
