import { type Actor, authorise, type Right, type Subject } from "../../core/access/authorise.ts";
import { possiblePaths } from "../../core/scheduling/layer-row.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import type { Ports } from "../ports.ts";

export const mayView = (actor: Actor, { repository, definition }: Pick<Layer, "repository" | "definition">): boolean =>
  authorise(actor, "view", { repository, layer: definition });

/** Those of the ids that the actor may view, or has one of `rights` on. A layer is read only where the answer hangs on its path. */
export async function visibleIds(
  { table }: Ports<"table">,
  actor: Actor,
  repository: string,
  ids: readonly string[],
  rights: readonly Right[] = ["view"],
): Promise<Set<string>> {
  const may = (layer: Subject["layer"]): boolean =>
    rights.some((right) => authorise(actor, right, { repository, layer }));
  const visible = new Set<string>();
  const unsure: string[] = [];
  for (const id of new Set(ids)) {
    const answers = possiblePaths(id).map((path) => may({ id, path }));
    if (!answers.includes(false)) visible.add(id);
    else if (answers.includes(true)) unsure.push(id);
  }
  const layers = await table.layers.getMany(unsure.map((layer) => ({ repository, layer })));
  for (const { definition } of layers) if (may(definition)) visible.add(definition.id);
  return visible;
}
