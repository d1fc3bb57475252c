import type { Layer, LayerPlan } from "./layer.ts";
import { stirred } from "./scheduled.ts";

export type Removed = NonNullable<Layer["removed"]>;

/** The plan that a person can look at and decide on. For a removed layer that is only ever the plan of its destruction. */
export function presentPlan({ plan, removed }: Layer): LayerPlan | undefined {
  return removed ? removed.destruction?.plan : plan;
}

/** That plan, if it has something to apply. */
export function waitingPlan(layer: Layer): LayerPlan | undefined {
  const plan = presentPlan(layer);
  return plan?.needsApply && layer.status !== "in-sync" ? plan : undefined;
}

/** An apply that is under way, or failed, may have made resources that no plan has seen yet. */
export function mayHaveResources({ state, applyFailure, activeRun }: Layer): boolean {
  return Boolean(state?.hasResources || state?.mayHaveResources || applyFailure || activeRun?.phase === "apply");
}

/** The layer as the code of its kept snapshot has it. */
export function asKept(layer: Layer): Layer {
  const { definition = layer.definition, codeHash = layer.codeHash } = layer.removed?.kept ?? {};
  return { ...layer, definition, codeHash };
}

export function withRemoved(layer: Layer, change: Partial<Removed>): Layer {
  return layer.removed ? { ...layer, removed: { ...layer.removed, ...change } } : layer;
}

/** An earlier request's plan and approval go with it. */
export function destructionRequested(layer: Layer, by: string, now: number): Layer {
  const fresh = { ...layer, setbacks: 0, cancelledBy: undefined, unlockRequest: undefined, assessment: undefined };
  const shown = {
    status: "queued",
    reasonCode: "needs-plan",
    reason: "Waiting for its destruction to be planned.",
  } as const;
  return stirred(withRemoved({ ...fresh, ...shown }, { destruction: { by, at: now }, setAside: undefined }), now);
}

/** Ends the request. Only a person makes another. */
export function destructionSetAside(layer: Layer, why: string, hasFailed = false): Layer {
  const ended = { ...layer, setbacks: 0, unlockRequest: undefined, assessment: undefined };
  return withRemoved(ended, { destruction: undefined, setAside: { why, hasFailed } });
}

/** Dispatch takes it off the lists once all that waited for it have been woken. */
export function dropped(layer: Layer, how: NonNullable<Removed["dropped"]>, now: number): Layer {
  const { published } = layer;
  const left: Layer = {
    ...layer,
    published: published && { values: {}, faults: {}, serial: published.serial + 1 },
    plan: undefined,
    approval: undefined,
    assessment: undefined,
    announced: undefined,
    unlockRequest: undefined,
    reviews: [],
  };
  return stirred(withRemoved(left, { dropped: how, destruction: undefined, setAside: undefined }), now, "readers");
}

/** It keeps what it knows of its state, so that neither its return nor a move of it makes anything twice. */
export function forgotten(layer: Layer, by: string, now: number): Layer {
  // Readers of its outputs must not take them for current if it comes back.
  const synced = layer.synced && { ...layer.synced, fingerprint: undefined };
  const forgottenBy = mayHaveResources(layer) ? by : undefined;
  const shown = { status: "removed", reasonCode: "removed", reason: DROPPED.forgotten } as const;
  return dropped({ ...layer, ...shown, synced, forgottenBy }, "forgotten", now);
}

/** Its state goes on under another name. Its return takes that state back as any known one. */
export function movedTo(layer: Layer, id: string, now: number): Layer {
  const left = { ...forgotten(layer, id, now), forgottenBy: undefined };
  return withRemoved(left, { movedTo: id });
}

export const DROPPED = {
  forgotten: "It is forgotten, and is about to leave the list. Its resources and its state are untouched.",
  destroyed: "It is destroyed, and is about to leave the list.",
} as const;
