import { digest } from "../digest.ts";
import type { Layer } from "./layer.ts";
import { covers, type Pause, pauseId } from "./pause.ts";
import { describeRejection } from "./rejection.ts";
import { presentPlan } from "./removal.ts";

/** What a request can overrule or lose, apart from a plan, a run or a lock, which it names by id. */
const FACTS = ["stop", "snooze", "removal", "pauses"] as const;
export type Fact = (typeof FACTS)[number];

const STOPS = { rejection: "rejected its plan", cancel: "cancelled its work", snooze: "snoozed its drift" };

/** What the author of a request saw. One with neither acts on the layer as it is. */
export interface Sight {
  /** The layer's `seen` as the API gave it. */
  readonly seen?: string | undefined;
  /** When they wrote the request or were sent its button, for a channel that can carry no more. */
  readonly writtenAt?: number | undefined;
}

interface State {
  /** Undefined when there is nothing to overrule. */
  readonly value: unknown;
  readonly since: number;
  readonly news: string;
}

function statesOf(layer: Layer, pauses: readonly Pause[]): Record<Fact, State> {
  const { lastStop, snoozed, removed, repository, definition } = layer;
  const holding = pauses.filter((pause) => covers(pause, repository, definition));
  const last = holding.at(-1);
  return {
    stop: { value: lastStop, since: lastStop?.at ?? 0, news: describeStop(layer) ?? "" },
    snooze: { value: snoozed, since: 0, news: `${snoozed?.by} snoozed its drift` },
    removal: {
      value: removed && [removed.at, removed.destruction?.at, removed.destruction?.approval, removed.setAside],
      since: 0,
      news: "its removal or its destruction has moved on",
    },
    pauses: {
      value: last && pauseId(last),
      since: last ? Date.parse(last.at) : 0,
      news: `${last?.by} paused its applies ("${last?.reason}")`,
    },
  };
}

const markOf = ({ value }: State): string => digest(value ?? null).slice(0, 12);

/** A mark of each fact, for a client to send back with what the person then asks for. */
export function seenOf(layer: Layer, pauses: readonly Pause[]): string {
  const states = statesOf(layer, pauses);
  return FACTS.map((fact) => markOf(states[fact])).join(".");
}

/** Why the request is refused: one of these facts is not as its author saw it. */
export function whyUnseen(
  layer: Layer,
  { seen, writtenAt }: Sight,
  facts: readonly Fact[],
  pauses: readonly Pause[] = [],
): string | undefined {
  const states = statesOf(layer, pauses);
  const marks = seen?.split(".");
  const changed = facts.find((fact) => {
    const state = states[fact];
    if (state.value === undefined) return false;
    return marks ? marks[FACTS.indexOf(fact)] !== markOf(state) : state.since > (writtenAt ?? Infinity);
  });
  return changed && `${layer.definition.id} has changed since you looked: ${states[changed].news}. Look at it again.`;
}

/** What an approval of the layer's plan would overrule, in words. */
export function overruled(layer: Layer, now: number): string | undefined {
  const { rejection, cancelledBy, snoozed, assessment, driftedSince } = layer;
  if (layer.removed) return undefined;
  const undoesDrift = driftedSince !== undefined || assessment?.undoneDrift !== undefined;
  const stops = [
    rejection?.codeHash === layer.codeHash &&
      describeRejection(rejection, rejection.plan === layer.plan?.runId ? "this plan" : "an earlier plan of this code"),
    cancelledBy !== undefined && `${cancelledBy} ${STOPS.cancel}`,
    undoesDrift && snoozed && snoozed.until > now && `${snoozed.by} snoozed the drift that this plan undoes`,
  ].filter(Boolean);
  return stops.length > 0 ? `${stops.join(", and ")}.` : undefined;
}

function describeStop({ lastStop, rejection }: Layer): string | undefined {
  if (lastStop?.kind === "rejection" && rejection) return describeRejection(rejection, "its plan");
  return lastStop && `${lastStop.by} ${STOPS[lastStop.kind]}`;
}

/** Notes that a person has held the layer back, so that no request from before can overrule them. */
export function stopped(layer: Layer, kind: keyof typeof STOPS, by: string, at: number): Layer {
  return { ...layer, lastStop: { by, kind, at, plan: presentPlan(layer)?.runId } };
}
