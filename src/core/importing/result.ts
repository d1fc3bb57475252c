import { Deployment } from "../config/deployment.ts";
import { parseYamlFile } from "../config/yaml-file.ts";
import type { Catalogue } from "../discovery/catalogue.ts";
import { REPOSITORY_FILE } from "../discovery/paths.ts";
import type { Backend } from "../discovery/state-address.ts";
import type { Tree } from "../git/tree.ts";
import { describeProblem } from "../problem.ts";
import { deploymentText } from "./deployment-text.ts";
import { idOf, type Imported, type ImportedLayer } from "./imported.ts";
import { type Remark, SourceFault } from "./remarks.ts";
import { repositoryText } from "./repository-text.ts";
import { discoverWith, tryRules } from "./try-rules.ts";
import { holdAlikeVariants } from "./variants.ts";

export interface ImportResult {
  readonly files: Readonly<Record<"tostada.yaml" | "deployment.yaml", string>>;
  readonly layers: readonly { readonly id: string; readonly held: boolean }[];
  readonly remarks: readonly Remark[];
}

/** Writes both files, and reads them back as a deploy and a sync would. */
export async function resultOf(tree: Tree, imported: Imported): Promise<ImportResult> {
  const layers = await tryRules(tree, imported, imported.layers);
  const backends = new Map<string, Backend | undefined>();
  const catalogue = await discoverWith(
    tree,
    repositoryText(imported, layers),
    layers.some(({ variant }) => variant) ? { onSetup: (id, { backend }) => void backends.set(id, backend) } : {},
  );
  holdAlikeVariants(layers, backends);
  if (!catalogue.unusable) compare(layers, catalogue);
  // Written again, with the holds that the comparison added.
  const repository = repositoryText(imported, layers);
  const deployment = deploymentText(imported, layers);
  const parsed = parseYamlFile("deployment.yaml", new TextEncoder().encode(deployment), Deployment);
  const faults = [
    ...catalogue.problems.filter(({ file }) => catalogue.unusable || file === REPOSITORY_FILE),
    ...(parsed.ok ? [] : parsed.problems),
  ];
  if (faults.length > 0)
    throw new SourceFault(
      faults.map((fault) => ({ ...fault, message: `the result would not be valid: ${fault.message}` })),
    );

  const all = [imported, ...imported.layers].flatMap(({ remarks }) => remarks.all);
  const distinct = [...new Map(all.map((remark) => [describeProblem(remark), remark])).values()];
  return {
    files: { "tostada.yaml": repository, "deployment.yaml": deployment },
    layers: layers.map((layer) => ({
      id: idOf(layer),
      held: imported.remarks.holds.length + layer.remarks.holds.length > 0,
    })),
    remarks: distinct.toSorted((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1)),
  };
}

function compare(layers: readonly ImportedLayer[], catalogue: Catalogue): void {
  const found = new Map(catalogue.layers.map((layer) => [layer.id, layer]));
  for (const layer of layers) {
    const { remarks, place, settings } = layer;
    const discovered = found.get(idOf(layer));
    if (discovered) layer.checkCode?.(discovered);
    if (!discovered) remarks.drop(place, "Terragrunt skips or excludes this unit, so it is not a layer");
    else if (discovered.broken)
      remarks.differ(
        place,
        `the layer cannot run until ${discovered.broken.file}:${discovered.broken.line} is mended; see tostada discover`,
      );
    else if (settings.dependsOn?.some((id) => id !== discovered.id && !discovered.dependsOn.includes(id)))
      remarks.hold(place, "`dependsOn` cannot single out the default workspace of a layer that this one follows");
  }
}
