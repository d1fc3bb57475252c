import type { Actor } from "../../core/access/authorise.ts";
import { whyIndestructible } from "../../core/scheduling/destruction-obstacles.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import { destructionRequested, forgotten } from "../../core/scheduling/removal.ts";
import { type Sight, whyUnseen } from "../../core/scheduling/seen.ts";
import { surroundings } from "../../core/scheduling/surroundings.ts";
import { readWorld } from "../dispatch/read-world.ts";
import { workChanged } from "../events.ts";
import type { Ports } from "../ports.ts";
import { noSuchLayer, Refusal } from "../refusal.ts";
import { knownRepository, permit } from "./permit.ts";

type RemovePorts = Ports<"deployment" | "table" | "bucket" | "bus" | "now">;

/** Has the destruction of a removed layer planned. Nothing is destroyed until someone approves that plan by its id. */
export async function requestDestruction(
  ports: RemovePorts,
  actor: Actor,
  name: string,
  id: string,
  sight: Sight = {},
): Promise<void> {
  const { deployment, now } = ports;
  const repository = knownRepository(ports, name);
  const seen = await permitted(ports, actor, name, id, "plan the destruction of");
  refuse(whyIndestructible(seen, deployment) ?? whyBusy(seen));
  const asked = destructionRequested(seen, actor.name, now());
  const { destruction } = surroundings(asked, await readWorld(ports, repository, asked));
  refuse(destruction?.obstacle ?? destruction?.inputs.lack);

  await change(ports, seen, (held) => {
    refuse(whyIndestructible(held, deployment) ?? whyBusy(held) ?? whyUnseen(held, sight, ["removal"]));
    return destructionRequested(held, actor.name, now());
  });
}

/** Drops a removed layer, and leaves its resources and its state as they are. */
export async function forgetLayer(
  ports: RemovePorts,
  actor: Actor,
  name: string,
  id: string,
  sight: Sight = {},
): Promise<void> {
  knownRepository(ports, name);
  await change(ports, await permitted(ports, actor, name, id, "forget"), (held) => {
    if (!held.removed)
      refuse(`${id} is on the tracked branch, and is ${held.status}. Only a removed layer can be forgotten.`);
    refuse(whyBusy(held) ?? whyUnseen(held, sight, ["removal"]));
    return held.removed?.dropped ? undefined : forgotten(held, actor.name, ports.now());
  });
}

/** Once the layer is dropped, the audit record is where people find its state. */
async function permitted(ports: RemovePorts, actor: Actor, name: string, id: string, verb: string): Promise<Layer> {
  const layer = await ports.table.layers.get({ repository: name, layer: id });
  const address = layer?.state?.address ?? layer?.addresses[0];
  await permit(ports, {
    actor,
    rights: ["administer"],
    repository: name,
    layers: [layer?.definition ?? { id, path: id }],
    what: `${verb} ${id}${address === undefined ? "" : `, whose state is at ${address}`}`,
  });
  if (!layer) throw noSuchLayer(name, id);
  return layer;
}

async function change(
  { table, bus }: RemovePorts,
  { repository, definition: { id } }: Layer,
  next: (held: Layer) => Layer | undefined,
): Promise<void> {
  const key = { repository, layer: id };
  await table.layers.update(key, (held) => {
    if (!held) throw noSuchLayer(repository, id);
    return next(held);
  });
  await bus.publish(workChanged([key]));
}

function whyBusy({ activeRun, definition }: Layer): string | undefined {
  return activeRun && `Run ${activeRun.id} of ${definition.id} is under way. Wait for its end, or cancel it.`;
}

function refuse(objection: string | undefined): void {
  if (objection !== undefined) throw new Refusal("conflict", objection);
}
