import type { EngineLock } from "../runs/protocol.ts";
import { plainWord } from "../shell-word.ts";
import type { Layer, LayerPlan } from "./layer.ts";
import { presentPlan } from "./removal.ts";

/** The clocks of a task and of a function can differ a little. */
const SKEW_MS = 5000;

/** Whether the lock was taken while an apply of this layer ran that is known to have stopped. */
export function isStale({ stoppedApply }: Layer, { createdAt }: EngineLock): boolean {
  if (!stoppedApply || createdAt === undefined) return false;
  return createdAt >= stoppedApply.from - SKEW_MS && createdAt <= stoppedApply.to;
}

/** Sentences on the engine's own lock, if one was seen on the layer's state. */
export function describeLock(layer: Layer, now: number): string | undefined {
  const { lock, definition, stoppedApply } = layer;
  if (!lock) return undefined;
  const minutes = lock.createdAt === undefined ? undefined : Math.max(0, Math.round((now - lock.createdAt) / 60_000));
  const age =
    lock.createdAt === undefined
      ? ""
      : ` at ${new Date(lock.createdAt).toISOString()}, ${minutes} minutes before this was written`;
  const holder = isStale(layer, lock)
    ? `Its holder is gone: it was taken during run ${stoppedApply?.runId}, whose task has stopped.`
    : "No run of Tostada holds it; make sure that nobody else does.";
  const failed = lock.unlockFailure === undefined ? "" : `\nThe last try at that failed: ${lock.unlockFailure}`;
  return (
    `The state has the lock ${lock.id}, taken by ${lock.who || "someone"}${age}. ${holder} ` +
    `\`tostada unlock ${plainWord(definition.id)} --lock ${plainWord(lock.id)}\` releases it.${failed}`
  );
}

/** A failure that was only about this lock no longer asks for its release, and a plan that it stopped is made again. */
export function withoutLock(layer: Layer, id: string): Layer {
  const { applyFailure, planFailure } = layer;
  const isAboutIt = (failure: { message: string }): boolean => failure.message.includes(`is locked. Lock ${id} `);
  const message = `The state was locked then. That lock, ${id}, has been released.`;
  return {
    ...layer,
    lock: undefined,
    applyFailure: applyFailure && isAboutIt(applyFailure) ? { ...applyFailure, message } : applyFailure,
    planFailure: planFailure && isAboutIt(planFailure) ? { ...planFailure, message, basis: "" } : planFailure,
  };
}

/** The saved plan that a run with the apply role unpacks. An unlock needs it only to reach the backend, so a spent one serves. */
export function planToUnpack(layer: Layer): LayerPlan | undefined {
  return presentPlan(layer) ?? (layer.removed ? undefined : layer.spentPlan);
}
