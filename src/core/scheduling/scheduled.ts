import { z } from "zod";
import { LayerDefinition } from "../discovery/catalogue.ts";
import { Notice } from "../events.ts";
import { Phase } from "../runs/protocol.ts";
import type { Run, RunOrder } from "../runs/run.ts";
import { StateAtRisk } from "./state-at-risk.ts";
import type { Pool } from "./slots.ts";
import type { LayerRef } from "./layer-name.ts";

/** Whom to look at again: nobody, those that wait for this item, or also those that read its outputs or state. */
export const Wake = z.enum(["nobody", "waiters", "readers"]);
export type Wake = z.infer<typeof Wake>;

/** How often in a row a run may come to nothing, through no fault of the code, before that counts as a failure. */
export const MAX_SETBACKS = 3;

/** What one function makes due now must be due for the next, whose clock may be a little behind. */
const CLOCK_SKEW_MS = 1000;

/** How long other dispatchers leave it to one to wake an item's waiters. Lambda retries a failed call after a minute. */
export const TELLING_MS = 45_000;

/** What a layer and a preview have in common. */
export const Scheduled = z.object({
  repository: z.string(),
  definition: LayerDefinition,
  /** The sync that last wrote it. It is not acted on until that sync has made its last write. */
  sequence: z.int(),
  /** A removed layer with resources that this one may be a move of. `alike` when the two share a file. */
  movedFrom: z
    .object({
      layer: z.string(),
      alike: z.boolean(),
      /** What its managed state is called, if not by its id. */
      stateName: z.string().optional(),
      stateAtRisk: StateAtRisk.optional(),
    })
    .optional(),
  /** The lock. */
  activeRun: z.object({ id: z.string(), phase: Phase, outputsOnly: z.boolean().optional() }).optional(),
  setbacks: z.int(),
  /** Written together with the change that caused them and cleared once done, so that a crash loses neither. */
  notices: z.array(Notice),
  wake: Wake,
  /** A person asked for a plan, and none has been started since. */
  planRequest: z.object({ at: z.number(), overridesWindow: z.boolean() }).optional(),
  /** No run starts until someone asks for one or the code changes. */
  cancelledBy: z.string().optional(),
  /** Names the webhook that brought its present code, for the logs alone. A layer forgets it once that is applied. */
  correlationId: z.string().optional(),
  /**
   * Its place in the index. In lane `decide` it is to be looked at from `dueAt` on. In any other it has waited for a slot
   * since `readySince`, and `dueAt` is its rank.
   */
  lane: z.string().optional(),
  dueAt: z.number().optional(),
  readySince: z.number().optional(),
});
export type Scheduled = z.infer<typeof Scheduled>;

/** Puts the item before dispatch. */
export function stirred<T extends Scheduled>(item: T, now: number, wake: Wake = "nobody"): T {
  const wider = Wake.options.indexOf(wake) > Wake.options.indexOf(item.wake) ? wake : item.wake;
  return { ...item, wake: wider, lane: "decide", dueAt: now };
}

export function isDue({ lane, dueAt = Number.POSITIVE_INFINITY }: Scheduled, now: number): boolean {
  return lane === "decide" ? dueAt <= now + CLOCK_SKEW_MS : lane !== undefined;
}

/** A run is under way or in line, or dispatch has yet to finish with a change: what the item shows may be out of date. */
export function isBusy(item: Scheduled, now: number): boolean {
  const isTelling = item.wake !== "nobody" && isDue(item, now + TELLING_MS);
  return item.activeRun !== undefined || isDue(item, now) || isTelling;
}

/** Its run, unless that only reads its outputs for another layer. */
export function ownRun({ activeRun }: Pick<Scheduled, "activeRun">): Scheduled["activeRun"] {
  return activeRun?.outputsOnly ? undefined : activeRun;
}

/** A request made while the run was under way still stands. */
export function answered<T extends Scheduled>(item: T, run: Run): T {
  return (item.planRequest?.at ?? 0) > run.createdAt ? item : { ...item, planRequest: undefined };
}

/** A layer's wish to have an upstream's outputs read at `since` or later. */
export interface ReadRequest {
  readonly upstream: LayerRef;
  readonly since: number;
  /** A removed layer no longer watches its upstreams, so the request must name it. */
  readonly removedReader?: LayerRef | undefined;
}

export interface Decision<T extends Scheduled> {
  /** The item as it should be stored. */
  readonly item: T;
  /** It will not move again by itself, so those that wait for it can be woken. */
  readonly atRest: boolean;
  /** The run that it waits for a slot for, and the item as it should be stored once that run holds the lock. */
  readonly run?: { readonly order: RunOrder; readonly pools: readonly Pool[]; readonly started: T };
  /** The upstreams whose outputs must be read again. */
  readonly reads?: readonly ReadRequest[];
}
