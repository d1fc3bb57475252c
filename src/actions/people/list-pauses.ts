import { type Actor, authorise, holdsAnywhere } from "../../core/access/authorise.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import { covers, type Pause, pauseId } from "../../core/scheduling/pause.ts";
import type { PeoplePorts } from "./permit.ts";
import { mayView } from "./visible.ts";

export async function listPauses(ports: PeoplePorts, actor: Actor): Promise<Pause[]> {
  return visiblePauses(ports, actor, (await ports.table.pauses.get(undefined))?.pauses ?? []);
}

/** Those that hold something which the actor may view, and those that the actor may end. */
export async function visiblePauses({ table }: PeoplePorts, actor: Actor, pauses: readonly Pause[]): Promise<Pause[]> {
  const layersOf = new Map<string, Layer[]>();
  async function isVisible(pause: Pause): Promise<boolean> {
    const { repository, match } = pause;
    if (repository === undefined) return holdsAnywhere(actor, "view") || holdsAnywhere(actor, "administer");
    if (authorise(actor, "view", { repository }) || authorise(actor, "administer", { repository })) return true;
    if (!holdsAnywhere(actor, "view", repository)) return false;
    if (match === undefined) return true;
    const layers = layersOf.get(repository) ?? (await table.layers.list({ repository, layer: "" }));
    layersOf.set(repository, layers);
    return layers.some((layer) => covers(pause, repository, layer.definition) && mayView(actor, layer));
  }
  const visible: Pause[] = [];
  for (const pause of pauses) if (await isVisible(pause)) visible.push({ ...pause, id: pauseId(pause) });
  return visible;
}
