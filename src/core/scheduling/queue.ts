import type { RunOrder } from "../runs/run.ts";
import type { Decision, Scheduled } from "./scheduled.ts";
import { laneOf, type Pool } from "./slots.ts";

const MINUTE = 60_000;

/**
 * Slots go to the lowest rank: the time at which a run became ready, plus this. So anything that has waited long enough
 * gets ahead of newer work. Applies are always first; each needs a plan, so they cannot keep others out for long. A read of
 * outputs goes before the plan that asked for it.
 */
const HANDICAP_MS = {
  apply: -365 * 24 * 60 * MINUTE,
  read: -MINUTE,
  plan: 0,
  preview: 5 * MINUTE,
  check: 120 * MINUTE,
};
export type RunKind = keyof typeof HANDICAP_MS;

/** Each further layer of one pull request ranks this much later, so that pull requests take turns. */
const TURN_MS = MINUTE;

export interface Wanted<T> {
  readonly kind: RunKind;
  readonly turn?: number;
  readonly pools: readonly Pool[];
  readonly order: RunOrder;
  /** What is shown of the item while the run holds it. */
  readonly running: Partial<T>;
}

/** Puts the item in line for a slot. It keeps its place when it is decided on again. */
export function inLine<T extends Scheduled>(
  waiting: T,
  { kind, turn = 0, pools, order, running }: Wanted<T>,
  now: number,
): Decision<T> {
  const readySince = waiting.readySince ?? now;
  const item = { ...waiting, readySince, lane: laneOf(pools), dueAt: readySince + HANDICAP_MS[kind] + turn * TURN_MS };
  return { item, atRest: kind === "check", run: { order, pools, started: outOfLine({ ...item, ...running }) } };
}

/** With `until`, it is decided on again at that time. */
export function outOfLine<T extends Scheduled>(item: T, until?: number): T {
  return { ...item, readySince: undefined, lane: until === undefined ? undefined : "decide", dueAt: until };
}
