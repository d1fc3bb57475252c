import { RepositoryFile } from "../config/repository-file.ts";
import type { Catalogue } from "../discovery/catalogue.ts";
import { discover, type DiscoverOptions } from "../discovery/discover.ts";
import { newParseCache } from "../discovery/parse-cache.ts";
import { REPOSITORY_FILE } from "../discovery/paths.ts";
import type { Tree } from "../git/tree.ts";
import { submodulePathsOf, type WorkingTree } from "../git/working-tree.ts";
import { idOf, type Imported, type ImportedLayer } from "./imported.ts";
import { ruleOf } from "./repository-text.ts";
import { variantRules } from "./variants.ts";

/** Discovery as it would go with this text for `tostada.yaml`. */
export function discoverWith(tree: Tree, text: string, options?: DiscoverOptions): Promise<Catalogue> {
  const isOurs = (path: string): boolean => path === REPOSITORY_FILE;
  const overlaid: WorkingTree = {
    submodulesOnDisk: [...submodulePathsOf(tree)],
    missing: tree.missing,
    files: new Map([...tree.files, [REPOSITORY_FILE, "file"]]),
    blobId: (path) => (isOurs(path) ? path : tree.blobId(path)),
    read: async (path) => (isOurs(path) ? new TextEncoder().encode(text) : tree.read(path)),
  };
  return discover(overlaid, options);
}

/**
 * Takes out each setting that Tostada refuses for this repository, such as a variable file that is not committed, and
 * holds its layer. Returns the layers that can be named at all.
 */
export async function tryRules(
  tree: Tree,
  imported: Imported,
  all: readonly ImportedLayer[],
): Promise<ImportedLayer[]> {
  let layers = all.filter((layer) => fitsSchema(layer, imported));
  const cache = newParseCache();
  for (let isSettled = false; !isSettled;) {
    // A line for each key, so that a problem's line says which setting it is about.
    const lines = layers.flatMap((layer) =>
      Object.entries(ruleOf(layer))
        .filter(([key, value]) => value !== undefined && (key !== "watch" || layer.settings.watch?.length))
        .map(([key, value], at) => ({
          layer,
          key,
          text: `${at > 0 ? " " : "-"} ${key}: ${JSON.stringify(key === "watch" ? [] : value)}`,
        })),
    );
    const declaring = variantRules(layers);
    const first = [
      "layers:",
      '- { match: "**", ignore: true }',
      ...declaring.map((rule) => `- ${JSON.stringify(rule)}`),
    ];
    const text = [...first, ...lines.map((line) => line.text)].join("\n");
    const { problems } = await discoverWith(tree, text, { cache });
    isSettled = true;
    for (const { file, line, message } of problems) {
      const culprit = file === REPOSITORY_FILE ? lines[line - first.length - 1] : undefined;
      if (culprit && takeOut(culprit.layer, culprit.key, message)) isSettled = false;
    }
    // Variants may come to share a state as settings are taken out, so they are judged last.
    for (const { file, line } of isSettled ? problems : []) {
      const path = file === REPOSITORY_FILE ? declaring[line - 3]?.match : undefined;
      if (path !== undefined) [layers, isSettled] = [withOneLayerAt(path, layers), false];
    }
  }
  return layers;
}

function withOneLayerAt(path: string, layers: readonly ImportedLayer[]): ImportedLayer[] {
  const [first, ...others] = layers.filter((layer) => layer.path === path);
  for (const { place } of others)
    first?.remarks.hold(
      place,
      "another entry has this directory and state with other settings, and only the first is planned; give each its own state under `variants`",
    );
  // Other layers' `dependsOn` may name the variants.
  const ids = new Set(layers.filter((layer) => layer.path === path).map(idOf));
  for (const { settings } of layers)
    settings.dependsOn &&= [...new Set(settings.dependsOn.map((id) => (ids.has(id) ? path : id)))];
  delete first?.variant;
  return layers.filter((layer) => !others.includes(layer));
}

function fitsSchema(layer: ImportedLayer, { remarks }: Imported): boolean {
  const issues = RepositoryFile.safeParse({ layers: [ruleOf(layer)] }).error?.issues ?? [];
  if (issues.some(({ path }) => path[2] === "match") || !/^\w[\w.-]{0,89}$/.test(layer.workspace)) {
    remarks.hold(
      layer.place,
      `tostada.yaml cannot name the directory or workspace of ${JSON.stringify(idOf(layer))}; rename it`,
    );
    return false;
  }
  for (const { path, message } of issues) takeOut(layer, String(path[2]), message);
  return true;
}

function takeOut({ settings, remarks, place }: ImportedLayer, key: string, why: string): boolean {
  if (!Object.hasOwn(settings, key)) return false;
  Reflect.deleteProperty(settings, key);
  remarks[key === "name" ? "drop" : "hold"](place, `\`${key}\` is left out of tostada.yaml: ${why}`);
  return true;
}
