import { z } from "zod";

/** An apply whose state was lost or rescued: resources may exist that the backend's state does not list. */
export const StateAtRisk = z.object({
  runId: z.string(),
  isRescued: z.boolean(),
  /** The layer that made that apply, if this one only took over from it. */
  from: z.string().optional(),
  /** A plan found the rescued state in the backend, or a person approved a plan of this layer by name. */
  ended: z.enum(["restored", "approved"]).optional(),
});
export type StateAtRisk = z.infer<typeof StateAtRisk>;

export interface MayBeAtRisk {
  readonly stateAtRisk?: StateAtRisk | undefined;
  readonly applyFailure?: { readonly runId: string; readonly message: string } | undefined;
  readonly movedFrom?: { readonly stateAtRisk?: StateAtRisk | undefined } | undefined;
  readonly definition: { readonly id: string; readonly stateName?: string | undefined };
}

const RESCUED = "The engine could not save its state. It was rescued to ";
const LOST = "Resources may exist that the state does not list";

export function riskFrom(runId: string, sentences: string): StateAtRisk {
  return { runId, isRescued: sentences.includes(RESCUED) };
}

/** The risk that still holds the layer. No change of code, of an upstream or of its name ends one. */
export function openRisk({ stateAtRisk, applyFailure, movedFrom, definition }: MayBeAtRisk): StateAtRisk | undefined {
  // 0.2.0 kept it only in the failure's message.
  if (applyFailure && applyFailure.runId !== stateAtRisk?.runId) {
    const { runId, message } = applyFailure;
    if (message.includes(RESCUED) || message.includes(LOST)) return riskFrom(runId, message);
  }
  if (stateAtRisk) return stateAtRisk.ended ? undefined : stateAtRisk;
  return definition.stateName === definition.id ? undefined : movedFrom?.stateAtRisk;
}

/** The run whose rescued state the layer's plans look for in the backend. Another layer's state is not theirs to read. */
export function rescuingRun(layer: MayBeAtRisk): string | undefined {
  const risk = openRisk(layer);
  return risk?.from === undefined ? risk?.runId : undefined;
}

/** Stores the open risk on the layer itself, ended if there is a cause. */
export function withRisk<T extends MayBeAtRisk>(layer: T, ended: StateAtRisk["ended"]): T {
  const risk = openRisk(layer);
  return risk ? { ...layer, stateAtRisk: { ...risk, ended } } : layer;
}

export function describeRisk({ runId, isRescued, from }: StateAtRisk): string {
  const apply = `The apply ${runId}${from === undefined ? "" : ` of ${from}`}`;
  const [what, how] = isRescued
    ? ["could not save its state", `Push the copy at rescued/${runId}.tfstate in Tostada's bucket to the backend`]
    : ["may not have saved its state", "Find in its log what it was making, and import or delete that"];
  return `${apply} ${what}, so resources may exist that the state does not list. ${how}, then run \`tostada plan\`.`;
}
