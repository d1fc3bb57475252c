import { type Actor, authorise } from "../../core/access/authorise.ts";
import type { Pipeline } from "../../core/config/promotion.ts";
import type { ApiStaged, ApiStages } from "../../core/promotion/api-schemas.ts";
import { runningPins } from "../../core/promotion/proofs.ts";
import { idIn, placeOf } from "../../core/promotion/stages.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import { pageAcross } from "../people/paging.ts";
import { knownRepository } from "../people/permit.ts";
import { mayView } from "../people/visible.ts";
import type { Ports } from "../ports.ts";

const PAGE_SIZE = 200;

/** One page of the layers that stand in a pipeline, with what each runs. */
export async function listStages(
  ports: Ports<"deployment" | "table">,
  actor: Actor,
  repository: string,
  cursor: string | undefined,
): Promise<ApiStages> {
  const { promotion: pipelines } = knownRepository(ports, repository);
  // This list is of one repository, so its cursors go without that name.
  const prefix = `${repository}:`;
  const { items: layers, next } = await pageAcross(
    ports,
    actor,
    { repository, cursor: cursor && prefix + cursor },
    {
      size: PAGE_SIZE,
      places: /^layer#./s,
      async read(_, from) {
        const page = await ports.table.layers.page({ repository, layer: "" }, from);
        const staged = page.items.flatMap((layer) => (mayView(actor, layer) && apiStaged(pipelines, layer)) || []);
        return { items: staged.map((one) => [`layer#${one.layer}`, one]), next: page.next };
      },
    },
  );
  const maySee = layers.length > 0 || authorise(actor, "view", { repository });
  return {
    pipelines: maySee ? pipelines : [],
    layers: await withHiddenStages(ports, actor, { repository, pipelines }, layers),
    next: next?.slice(prefix.length),
  };
}

async function withHiddenStages(
  { table }: Ports<"table">,
  actor: Actor,
  { repository, pipelines }: { repository: string; pipelines: readonly Pipeline[] },
  layers: ApiStaged[],
): Promise<ApiStaged[]> {
  if (authorise(actor, "view", { repository })) return layers;
  const stagesOf = ({ pipeline }: ApiStaged): Pipeline["stages"] => pipelines[pipeline]?.stages ?? [];
  const ids = new Set(layers.flatMap((one) => stagesOf(one).map((stage) => idIn(stage, one.stack))));
  const found = await table.layers.getMany([...ids].map((layer) => ({ repository, layer })));
  const hidden = new Set(found.filter((one) => !one.removed && !mayView(actor, one)).map((one) => one.definition.id));
  return layers.map((one) => {
    const stages = stagesOf(one).filter((stage) => hidden.has(idIn(stage, one.stack)));
    return stages.length > 0 ? { ...one, hiddenStages: stages.map(({ match }) => match) } : one;
  });
}

function apiStaged(pipelines: readonly Pipeline[], layer: Layer): ApiStaged | undefined {
  const { definition, removed, synced, status, reasonCode, reason } = layer;
  const place = placeOf(pipelines, definition);
  if (!place || removed) return undefined;
  const { pipeline, stage, stack } = place;
  const runs = synced && { commit: synced.commit, pins: runningPins(layer) };
  const staged = { pipeline: pipelines.indexOf(pipeline), stage: stage.match, stack, layer: definition.id };
  return { ...staged, status, reasonCode, reason, runs, pins: definition.pins ?? [] };
}
