import { WARY } from "../people.ts";
import type { System } from "../system.ts";

/** Invariant 10: a request applies to what its author saw. That one pause outlasts another's end is in `pauses.ts`. */
export function checkSight({ scheduler, observers, dynamo }: System): void {
  /** The layers that someone has stopped since the wary person last looked. */
  const stoppedUnseen = new Set<string>();
  const appliesSeen = new Set<string>();
  observers.push({
    looked(layerId, apply) {
      stoppedUnseen.delete(layerId);
      if (apply) appliesSeen.add(apply);
    },
    stoppedWork: (layerId) => stoppedUnseen.add(layerId),
  });
  dynamo.observers.push((item, before) => {
    const id = item?.definition?.M.id.S;
    const isApproved = (one: typeof item): boolean => one?.approval?.M.by.S === WARY.name;
    if (isApproved(item) && !isApproved(before) && stoppedUnseen.has(id))
      scheduler.fail(
        `Invariant 10: an approval of ${id} overrules a rejection or a cancel that its author did not see.`,
      );
    const isInterrupted = item?.sk.S === "run" && item.phase.S === "apply" && item.cancelledBy?.S === WARY.name;
    if (isInterrupted && !appliesSeen.has(item.id.S))
      scheduler.fail(`Invariant 10: a cancel interrupts ${item.id.S}, which its author did not see.`);
  });
}
