import { z } from "zod";
import { digest } from "../digest.ts";
import { APPLY_HOOKS } from "../plans/plan.ts";
import type { Layer, LayerPlan } from "../scheduling/layer.ts";
import type { Pin } from "./pin.ts";

/** A time when a layer came to be in sync with something new. */
export const Proof = z.object({
  /** The sync that its plan was made from. */
  sequence: z.int(),
  at: z.number(),
  codeHash: z.string(),
  /** A hash of the module versions that the code pinned. */
  pinned: z.string(),
  /** The last sync before its code changed again. */
  until: z.int().optional(),
});
export type Proof = z.infer<typeof Proof>;

/** The syncs that changed a layer since it was last proven, and the code that it had then. */
export const Attempts = z.object({ from: z.string(), sequences: z.array(z.int()) });

const KEPT_PROOFS = 5;
const KEPT_ATTEMPTS = 20;

/** What the next stage goes by, once the layer is in sync as of this plan. */
export function provenBy(layer: Layer, plan: LayerPlan): Pick<Layer, "proofs" | "failedAfterApply" | "attempts"> {
  const { synced, proofs = [] } = layer;
  // A plan with no changes runs no hook, so it does not make up for one that failed.
  const hooksAreGone = synced?.provisioners[APPLY_HOOKS] !== undefined && !plan.provisioners[APPLY_HOOKS];
  if (layer.failedAfterApply && !hooksAreGone) return { proofs: undefined, failedAfterApply: layer.failedAfterApply };

  const isNew = synced?.fingerprint !== plan.fingerprint || plan.movedModules.length > 0 || proofs.length === 0;
  if (!isNew) return { proofs, failedAfterApply: undefined };
  const { sequence, codeHash } = plan;
  const pinned = digest(plan.pins?.map(({ source, version }) => [source, version]));
  const proof = { sequence, codeHash, pinned, at: layer.lastRun?.endedAt ?? plan.madeAt };
  // The same code with new values takes the last one's place: those values may be part of the same change.
  const earlier = proofs.at(-1)?.codeHash === codeHash ? proofs.slice(0, -1) : proofs;
  // Changes may have been merged while this one was being applied.
  const attempts = layer.attempts && {
    from: codeHash,
    sequences: layer.attempts.sequences.filter((one) => one > sequence),
  };
  return { proofs: [...earlier, proof].slice(-KEPT_PROOFS), failedAfterApply: undefined, attempts };
}

/** Its proofs once this sync has changed its code. */
export function proofsBefore({ proofs, synced, codeHash }: Layer, sequence: number): Layer["proofs"] {
  const last = proofs?.at(-1);
  const wasInSync = synced?.codeHash === codeHash && synced.fingerprint !== undefined;
  return last && wasInSync ? proofs?.with(-1, { ...last, until: sequence - 1 }) : proofs;
}

/** Tracks the changes that are not proven yet, so that taking them back is not mistaken for a proof of them. */
export function attemptsAfterChange(
  layer: Layer,
  codeHash: string,
  sequence: number,
): Pick<Layer, "attempts" | "reverted"> {
  const { attempts, reverted, proofs } = layer;
  if (proofs?.at(-1)?.codeHash === layer.codeHash)
    return { attempts: { from: layer.codeHash, sequences: [sequence] }, reverted };
  if (attempts?.from !== codeHash)
    return {
      attempts: attempts && { ...attempts, sequences: [...attempts.sequences, sequence].slice(-KEPT_ATTEMPTS) },
      reverted,
    };
  const earlier = reverted?.from === codeHash ? reverted.sequences : [];
  const sequences = [...earlier, ...attempts.sequences].slice(-KEPT_ATTEMPTS);
  return { attempts: { from: codeHash, sequences: [] }, reverted: { from: codeHash, sequences } };
}

/** A layer that was put in a stage after its last plan has no record of them. */
export function runningPins({ synced, codeHash, definition }: Layer): Pin[] {
  return (synced?.codeHash === codeHash ? definition.pins : synced?.pins) ?? [];
}
