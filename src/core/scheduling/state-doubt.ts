import type { PlanFacts } from "../runs/run.ts";
import type { Layer } from "./layer.ts";

/** Why applying this plan could make a second copy of resources that exist, or undefined if there is no such sign. */
export function stateDoubt(
  {
    state,
    movedFrom,
    definition,
    forgottenBy,
    changedByUpgrade,
  }: Pick<Layer, "state" | "changedByUpgrade" | "movedFrom" | "definition" | "forgottenBy">,
  plan: Pick<PlanFacts, "hasChanges" | "doubts" | "stateAddress" | "stateIsEmpty">,
): string | undefined {
  if (!plan.hasChanges) return undefined;
  if ((state?.hasResources || state?.mayHaveResources) && state.address !== plan.stateAddress) {
    return (
      `Its state was at ${state.address} and is now looked for at ${plan.stateAddress}. ` +
      "Copy the state there, or change the backend back."
    );
  }
  if (state?.hasResources && plan.stateIsEmpty) {
    return `Its state at ${plan.stateAddress} held resources and is now empty. Restore an earlier version of the state.`;
  }
  if (plan.doubts?.length) return plan.doubts.join(" ");
  if (changedByUpgrade)
    return "The upgrade changed what this layer reads: Tostada 0.2 left out submodules, Git LFS content and line-end conversion. Check that the plan is what you want.";
  if (movedFrom && plan.stateIsEmpty && definition.stateName === undefined) {
    return (
      `Its state is empty, and it may be ${movedFrom.layer} under a new name, whose resources still exist. ` +
      `To carry a managed state over, give ${definition.id} the rule \`stateName: ${movedFrom.layer}\` in tostada.yaml; ` +
      "with a backend of your own, keep the old key or copy the state. " +
      `If it is a new layer, say so with \`stateName: ${definition.id}\`.`
    );
  }
  return (
    forgottenBy && `${forgottenBy} had Tostada forget it, and something else may have taken over its resources since.`
  );
}
