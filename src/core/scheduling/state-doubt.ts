import type { PlanFacts } from "../runs/run.ts";
import type { Layer } from "./layer.ts";
import { describeRisk, type MayBeAtRisk, openRisk } from "./state-at-risk.ts";

/** Why applying this plan could make a second copy of resources that exist, or undefined if there is no such sign. */
export function stateDoubt(
  layer: Pick<Layer, "state" | "changedByUpgrade" | "movedFrom" | "definition" | "forgottenBy"> & MayBeAtRisk,
  plan: Pick<PlanFacts, "hasChanges" | "doubts" | "stateAddress" | "stateIsEmpty">,
): string | undefined {
  const { state, movedFrom, definition, forgottenBy, changedByUpgrade } = layer;
  const risk = openRisk(layer);
  // Even a plan with no changes: code that has dropped a resource finds nothing amiss in a state that lacks it.
  if (risk) return describeRisk(risk);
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
  if (movedFrom && plan.stateIsEmpty && definition.stateName !== definition.id) {
    const name = movedFrom.stateName ?? movedFrom.layer;
    const carry =
      definition.stateName === name
        ? `It has the \`stateName\` of that layer, so check that it also has its profile and workspace; `
        : `To carry a managed state over, give ${definition.id} the rule \`stateName: ${name}\` in tostada.yaml; `;
    return (
      `Its state is empty, and it may be ${movedFrom.layer} under a new name, whose resources still exist. ` +
      carry +
      "with a backend of your own, keep the old key or copy the state. " +
      `If it is a new layer, say so with \`stateName: ${definition.id}\`.`
    );
  }
  return (
    forgottenBy && `${forgottenBy} had Tostada forget it, and something else may have taken over its resources since.`
  );
}
