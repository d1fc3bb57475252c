import { listOutcomes } from "../checks/outcome.ts";
import { seconds } from "../config/duration.ts";
import type { Stage } from "../config/promotion.ts";
import type { Layer } from "../scheduling/layer.ts";
import type { Proof } from "./proofs.ts";

export interface Gate {
  readonly reason: string;
  readonly opensAt?: number;
}

/** The same stack in the stage before. */
export interface Forerunner {
  readonly layer: Layer;
  /** It is in sync with the branch's head. */
  readonly isSettled: boolean;
  readonly onlyPlans: boolean;
}

/** A layer with a plan to apply. */
export interface Follower {
  readonly layer: Layer;
  /** The last sync that changed one of its upstreams, or 0. */
  readonly upstreamsChangedIn: number;
}

/** Why a layer may not apply yet, or undefined if it may. */
export function gateOf(stage: Stage, follower: Follower, forerunner: Forerunner, now: number): Gate | undefined {
  const { layer } = forerunner;
  const waiting = `Waiting for ${layer.definition.id}, in the stage before,`;
  const trouble = troubleOf(layer) ?? whyReverted(follower.layer, layer) ?? whyOtherModules(follower.layer, layer);
  if (trouble) return { reason: `${waiting} ${trouble}` };
  const proof = proofFor(follower, forerunner);
  if (!proof) return { reason: `${waiting} ${whyBehind(forerunner)}` };
  const opensAt = soakedAt(stage, proof);
  if (opensAt <= now) return undefined;
  return { reason: `${waiting} to soak for ${stage.soak}, until ${new Date(opensAt).toISOString()}.`, opensAt };
}

export const soakedAt = ({ soak }: Stage, { at }: Proof): number => (soak ? at + seconds(soak) * 1000 : 0);

/** A clause on why nothing that the layer has applied counts as proven. */
export function troubleOf({ applyFailure, failedAfterApply, published }: Layer): string | undefined {
  if (applyFailure) return "whose apply failed.";
  if (failedAfterApply) return `which failed a check after its apply:${listOutcomes(failedAfterApply)}`;
  return Object.keys(published?.faults ?? {}).length > 0 ? "whose outputs break its contract." : undefined;
}

/** The first time that the forerunner was in sync at the follower's change, or after it. */
function proofFor({ layer, upstreamsChangedIn }: Follower, forerunner: Forerunner): Proof | undefined {
  const { proofs = [], synced, codeHash } = forerunner.layer;
  const present = forerunner.isSettled ? proofs.at(-1) : undefined;
  // A change of values or settings belongs to no commit, so only the forerunner as it stands can vouch for it.
  if (layer.synced?.codeHash === layer.codeHash) return present;
  // Behind for another cause than newer code, it has new values, which may be part of the follower's change.
  if (!forerunner.isSettled && synced?.codeHash === codeHash) return undefined;
  const covers = ({ sequence, until = sequence }: Proof): boolean =>
    until >= layer.changedIn && sequence >= upstreamsChangedIn;
  return proofs.find(covers) ?? present;
}

function whyReverted({ changedIn, synced, codeHash }: Layer, { reverted, synced: theirs }: Layer): string | undefined {
  const isUntried = reverted?.sequences.includes(changedIn) && theirs?.codeHash === reverted.from;
  return isUntried && synced?.codeHash !== codeHash
    ? "whose part of this change was reverted before it had passed. Revert this part too, or bring that one back."
    : undefined;
}

/** A module that floats can move with no commit. Where both stages ask for it alike, both must get the same. */
function whyOtherModules({ plan, definition }: Layer, forerunner: Layer): string | undefined {
  const theirs = forerunner.definition.floating ?? [];
  const asksAlike = definition.floating?.every((own) =>
    theirs.some(({ source, version }) => source === own.source && version === own.version),
  );
  const runs = forerunner.synced?.modules ?? {};
  const moved = plan?.movedModules.find((source) => runs[source] && runs[source] !== plan.modules[source]);
  if (!asksAlike || !moved) return undefined;
  return `to run the same version of a module that is not pinned: it runs ${runs[moved]}, and this plan has ${plan?.modules[moved]}. \`tostada plan\` on the one that is behind brings it up.`;
}

function whyBehind({ layer: { status, reasonCode }, onlyPlans }: Forerunner): string {
  if (status === "failed") return "whose plan failed.";
  if (onlyPlans) return "whose apply mode is never. It counts once a plan of it finds nothing to change.";
  if (reasonCode === "needs-approval") return "whose plan needs approval.";
  return status === "blocked" ? "which is blocked." : "to be in sync with this change.";
}
