import type { Actor } from "../../core/access/authorise.ts";
import type { ApiRejectionRequest } from "../../core/api-schemas.ts";
import { settingsFor } from "../../core/config/layer-settings.ts";
import { rejected, whyNotRejectable } from "../../core/scheduling/rejection.ts";
import { presentPlan } from "../../core/scheduling/removal.ts";
import { stopped } from "../../core/scheduling/seen.ts";
import { workChanged } from "../events.ts";
import type { Ports } from "../ports.ts";
import { noSuchLayer, Refusal } from "../refusal.ts";
import { knownRepository, permit } from "./permit.ts";

/** Keeps one plan from being applied: the named one, or else the one that is waiting now. */
export async function rejectPlan(
  ports: Ports<"deployment" | "table" | "bus" | "now">,
  actor: Actor,
  name: string,
  { layer: id, plan: named, reason }: ApiRejectionRequest,
): Promise<void> {
  const { table, bus, now } = ports;
  const repository = knownRepository(ports, name);
  const key = { repository: name, layer: id };
  const seen = await table.layers.get(key);
  const planId = named ?? (seen && presentPlan(seen))?.runId;
  await permit(ports, {
    actor,
    rights: ["approve"],
    repository: name,
    layers: [seen?.definition ?? { id, path: id }],
    what: `reject plan ${planId ?? "(none)"} of ${id}${reason ? ` because "${reason}"` : ""}`,
  });

  await table.layers.update(key, (held) => {
    if (!held) throw noSuchLayer(name, id);
    const objection = whyNotRejectable(held, planId, settingsFor(repository, held.definition).apply !== "never");
    if (objection) throw new Refusal("conflict", objection);
    return rejected(stopped(held, "rejection", actor.name, now()), actor.name, reason, now());
  });
  await bus.publish(workChanged([key]));
}
