import { withPromotionCycles } from "../../core/promotion/cycles.ts";
import { pinsOf } from "../../core/promotion/find-pins.ts";
import { placeOf } from "../../core/promotion/stages.ts";
import { settingsFor } from "../../core/config/layer-settings.ts";
import { digest } from "../../core/digest.ts";
import { type Catalogue, LayerDefinition, type Manifest } from "../../core/discovery/catalogue.ts";
import { discover } from "../../core/discovery/discover.ts";
import { manifestOf } from "../../core/discovery/manifest.ts";
import { newParseCache } from "../../core/discovery/parse-cache.ts";
import { upwardsFrom } from "../../core/discovery/paths.ts";
import { storedDefinition } from "../../core/discovery/stored-definition.ts";
import { withLfsContent } from "../../core/git/cloned-tree.ts";
import { withinLfsLimits } from "../../core/git/lfs-budget.ts";
import type { Tree } from "../../core/git/tree.ts";
import { type Branch, type CatalogueEntry, StoredCatalogue } from "../../core/scheduling/branch.ts";
import { type LayerCode, movedFrom, originOf } from "../../core/scheduling/moves.ts";
import type { Scheduled } from "../../core/scheduling/scheduled.ts";
import { inParallel } from "../in-parallel.ts";
import { readManifest } from "../stored-code.ts";
import type { Sync } from "./context.ts";
import { readEvenIfDropped } from "./former-layers.ts";

/** Lives as long as the function's instance does, so that unchanged files are not parsed again. */
const cache = newParseCache();

export interface FoundLayer extends CatalogueEntry {
  readonly manifest: Manifest;
}

export async function readLayers(
  sync: Sync,
  tree: Tree,
): Promise<{ catalogue: Catalogue; layers: Map<string, FoundLayer> }> {
  const { deployment, repository } = sync;
  const contents = withLfsContent(tree);
  const env = (layer: { id: string; path: string }): Record<string, string> =>
    deployment.profiles[settingsFor(repository, layer).profile ?? ""]?.environment ?? {};
  const branch = await sync.table.branches.get(repository.name);
  const known = branch && (await readPublished(sync, branch));
  const options = { env, cache, formerModules: known?.modules };
  let found = await discover(contents, options);
  // Only now is it known which LFS files the layers read. Those that read one past the limits are blocked.
  const { missing } = withinLfsLimits(tree, found.layers);
  if (missing !== tree.missing) found = await discover({ ...contents, missing }, options);
  const catalogue = withPromotionCycles(found, repository.promotion);
  const layers = new Map<string, FoundLayer>();
  for (const layer of catalogue.layers) {
    const manifest = manifestOf(layer, tree);
    const pins = placeOf(repository.promotion, layer) ? await pinsOf(layer, contents) : [];
    const definition = storedDefinition(LayerDefinition.parse(pins.length > 0 ? { ...layer, pins } : layer));
    layers.set(layer.id, { definition, codeHash: digest(manifest), manifest });
  }
  for (const layer of await layersOutOfSight(sync, tree, known?.layers ?? [])) layers.set(layer.definition.id, layer);
  return { catalogue, layers };
}

/** The layers inside a submodule that cannot be fetched are blocked, and not taken for removed. */
async function layersOutOfSight(
  sync: Sync,
  { missing }: Tree,
  known: readonly CatalogueEntry[],
): Promise<FoundLayer[]> {
  const hidden = (missing?.size ? known : []).flatMap(({ definition, codeHash }) => {
    const file = upwardsFrom(definition.path).find((path) => missing?.has(path));
    if (file === undefined) return [];
    const broken = { file, line: 1, message: `${file} ${missing?.get(file)}` };
    return [{ definition: { ...definition, broken }, codeHash }];
  });
  return inParallel(hidden, async (entry) => ({
    ...entry,
    manifest: (await readManifest(sync.bucket, entry.codeHash)) ?? {},
  }));
}

/** The modules to remember. One that was a layer lately is not among them, so that a revert brings that layer back. */
export function modulesToRemember({ modules = [] }: Catalogue, removed: StoredCatalogue["removed"]): string[] {
  const formerLayers = new Set(removed.flatMap(({ id }) => [id, id.replace(/@[^/]*$/, "")]));
  return modules.filter((path) => !formerLayers.has(path));
}

export async function readPublished({ bucket }: Sync, { published }: Branch): Promise<StoredCatalogue | undefined> {
  return published && bucket.getJson(published.catalogue, StoredCatalogue);
}

/** Returns a function that tells which removed layer with resources a new one may be a move of. */
export async function moveFinder(
  { table, bucket, repository }: Sync,
  goneNow: readonly string[],
  goneEarlier: readonly string[],
): Promise<(added: FoundLayer) => Scheduled["movedFrom"]> {
  const ids = [...new Set([...goneNow, ...goneEarlier])];
  const withResources = (await readEvenIfDropped(table, repository.name, ids)).filter(originOf);
  const code = ({ id, path }: LayerDefinition, manifest: Manifest | undefined): LayerCode => ({
    id,
    path,
    manifest: manifest ?? {},
  });
  const removed = await inParallel(withResources, async (layer) => ({
    ...code(layer.definition, await readManifest(bucket, layer.codeHash)),
    justNow: goneNow.includes(layer.definition.id),
    origin: originOf(layer),
  }));
  return ({ definition, manifest }) => movedFrom(code(definition, manifest), removed);
}
