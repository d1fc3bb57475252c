import type { Layer } from "../../core/scheduling/layer.ts";
import { refOf } from "../../core/scheduling/layer-name.ts";
import { movedTo } from "../../core/scheduling/removal.ts";
import { openRisk } from "../../core/scheduling/state-at-risk.ts";
import type { Ports } from "../ports.ts";
import { stateUsersBut } from "./read-world.ts";

/** Forgets a removed layer once a layer on the branch has been planned on its state. Nothing is left for a person to decide. */
export async function followMove({ table, now }: Ports<"table" | "now">, layer: Layer): Promise<Layer> {
  const { removed, state, activeRun } = layer;
  if (!removed || removed.dropped || removed.destruction || activeRun || !state) return layer;
  const risk = openRisk(layer);
  const heir = (await stateUsersBut(table, state.address, refOf(layer))).find(
    (other) =>
      !other.removed &&
      other.repository === layer.repository &&
      other.state?.address === state.address &&
      (other.state.hasResources || !state.hasResources) &&
      (!risk || other.stateAtRisk?.runId === risk.runId),
  );
  return heir ? movedTo(layer, heir.definition.id, now()) : layer;
}
