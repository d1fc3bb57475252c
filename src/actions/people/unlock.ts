import type { Actor } from "../../core/access/authorise.ts";
import { settingsFor } from "../../core/config/layer-settings.ts";
import { planToUnpack } from "../../core/scheduling/engine-lock.ts";
import { presentPlan } from "../../core/scheduling/removal.ts";
import { stirred } from "../../core/scheduling/scheduled.ts";
import { workChanged } from "../events.ts";
import { noSuchLayer, Refusal } from "../refusal.ts";
import { knownRepository, type PeoplePorts, permit } from "./permit.ts";

/** Has a task with the apply role remove the engine's lock from the layer's state, if that lock has this id. */
export async function requestUnlock(
  ports: PeoplePorts,
  actor: Actor,
  name: string,
  id: string,
  lockId: string,
): Promise<void> {
  const { table, bus, now } = ports;
  const repository = knownRepository(ports, name);
  const key = { repository: name, layer: id };
  const definition = (await table.layers.get(key))?.definition ?? { id, path: id };
  await permit(ports, {
    actor,
    rights: ["administer"],
    repository: name,
    layers: [definition],
    what: `unlock ${id}, lock ${lockId}`,
  });

  await table.layers.update(key, (layer) => {
    if (!layer || layer.removed?.dropped) throw noSuchLayer(name, id);
    if (settingsFor(repository, definition).apply === "never") {
      throw new Refusal("conflict", `The apply mode of ${id} is never, so Tostada may not write to its backend.`);
    }
    if (layer.activeRun?.phase === "apply")
      throw new Refusal("conflict", `An apply of ${id} is running, and may hold that lock.`);
    if (layer.removed && !presentPlan(layer))
      throw new Refusal(
        "conflict",
        `${id} is removed. Its backend is known again once \`tostada destroy\` has planned it.`,
      );
    if (!layer.removed && layer.definition.broken)
      throw new Refusal("conflict", `No run of ${id} can start until its code is mended: ${layer.reason}`);
    if (!planToUnpack(layer))
      throw new Refusal("conflict", `${id} has no plan, from which its backend would be known. It is ${layer.status}.`);
    return stirred({ ...layer, unlockRequest: lockId }, now());
  });
  await bus.publish(workChanged([key]));
}
