import type { Actor } from "../../core/access/authorise.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import type { Preview } from "../../core/scheduling/preview.ts";
import { withoutApprovals } from "../../core/scheduling/review.ts";
import { isDue, ownRun } from "../../core/scheduling/scheduled.ts";
import { inParallel } from "../in-parallel.ts";
import { Refusal } from "../refusal.ts";
import type { PeoplePorts } from "./permit.ts";
import { changeSelected, idsOf, type Selection } from "./select.ts";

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

/**
 * Stops what is queued or running, and keeps it from starting again until someone asks or its code changes. A running
 * engine gets its time to save state. With `run`, it stops that run or nothing. Returns the ids of the layers
 * that had something to cancel.
 */
export async function cancelWork(
  ports: PeoplePorts,
  actor: Actor,
  { run: only, ...selection }: Selection & { readonly run?: string | undefined },
): Promise<string[]> {
  const { table, bus, now } = ports;
  const cancelled = { cancelledBy: actor.name, planRequest: undefined };
  const isMeant = ({ activeRun }: Layer | Preview): boolean => only === undefined || activeRun?.id === only;
  const layer = (held: Layer): Layer | undefined => {
    if (!isMeant(held)) return undefined;
    if (hasWork(held, now())) {
      return {
        ...held,
        ...cancelled,
        approval: undefined,
        reviews: withoutApprovals(held.reviews),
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

  // Stopping an apply half way changes resources, so it takes the right to approve one.
  const rights = [selection.pullRequest === undefined ? "approve" : "plan"] as const;
  const what = only === undefined ? "cancel" : `cancel run ${only}`;
  const items = await changeSelected(
    ports,
    { ...selection, withDestructions: true },
    { actor, rights, what, layer, preview },
  );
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
  return idsOf(items);
}
