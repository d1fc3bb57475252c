import type { Tree } from "../../git/tree.ts";
import { groupBy } from "../../group-by.ts";
import { directoriesWithCode } from "../code-directories.ts";
import { EnvironmentReads } from "../environment-reads.ts";
import { type Imported, type ImportedLayer, isSame, type ProfileInput } from "../imported.ts";
import { mergeLayers } from "../merge-layers.ts";
import { Remarks } from "../remarks.ts";
import { absent, soleDocumentOf, type SourceFile, type SourceValue } from "../source-value.ts";
import { nameVariants } from "../variants.ts";
import { checkSpec, layerOf, pathOf } from "./layer.ts";
import { type Family, familiesOf, nameOf, namespaceOf, readManifests, sectionOf } from "./manifests.ts";
import { checkImage, checkReads, importRunner, type Runner } from "./runner.ts";
import { importWindow, type NamedLayer } from "./windows.ts";

export interface BurritoSource {
  readonly tree: Tree;
  readonly manifests: readonly SourceFile[];
  /** Helm values or the controller's configuration; false when it is said to have its defaults. */
  readonly serverConfig: SourceFile | false | undefined;
  /** Picks one of the repositories, by its place in the list. */
  readonly choose: (repositories: readonly { name: string; url: string | undefined }[]) => number;
  /** Settles the address and the branch, given the manifest's URL and the layers' branches, the most used first. */
  readonly locate: (url: string | undefined, branches: readonly string[]) => Imported["repository"];
}

const urlOf = ({ repositories }: Family): string | undefined =>
  repositories[0]?.get("spec", "repository", "url").text();
const branchOf = (layer: SourceValue): string | undefined => layer.get("spec", "branch").text() || undefined;

export async function importBurrito({
  tree,
  manifests,
  serverConfig,
  choose,
  locate,
}: BurritoSource): Promise<Imported> {
  const remarks = new Remarks();
  const families = familiesOf(readManifests(manifests, remarks));
  const family = families[choose(families.map((one) => ({ name: one.name, url: urlOf(one) })))];
  if (!family) throw new Error("There is no such repository among the manifests.");
  for (const { name, repositories, layers } of families.filter((one) => one !== family))
    for (const manifest of [...repositories, ...layers])
      remarks.drop(manifest, `this is for the repository ${name}; import that in its own checkout`);
  const [manifest = absent(family.layers[0]?.file ?? "."), ...again] = family.repositories;
  if (!manifest.isSet)
    remarks.hold(
      manifest,
      `the TerraformRepository ${family.name} was not given, so its windows and defaults are not known`,
    );
  for (const twin of again)
    if (!isSame(twin.get("spec").raw, manifest.get("spec").raw))
      remarks.hold(twin, "this repository is defined twice, and only the first was read");
  checkSpec(manifest, remarks, ["maxConcurrentRunnerPods", "syncWindows"]);
  const spec = manifest.get("spec");
  spec.get("repository").expectKeys(remarks, ["url"], { secretName: "store a host token after the deploy" });
  const values = serverConfig ? soleDocumentOf(serverConfig) : absent("values.yaml");
  const controller = sectionOf(values, "controller");
  checkDefaultRunner(sectionOf(values, "runner"), remarks);
  if (serverConfig === undefined)
    remarks.hold(
      controller,
      "the controller's default sync windows are not known; give --server-config, or --no-server-config if it has none",
    );
  remarks.differ(
    manifest,
    "drift is checked once a day, where Burrito's default is ten minutes; set `drift.every`, and mind the cost of each run",
  );
  remarks.differ(
    manifest,
    "versions, variables and flags move from the cluster to tostada.yaml, where a pull request can change them and add hooks; have that file reviewed",
  );

  const branches = [...groupBy(family.layers, branchOf)].toSorted(([, a], [, b]) => b.length - a.length);
  const repository = locate(
    urlOf(family),
    branches.map(([branch]) => branch),
  );
  const code = directoriesWithCode(tree);
  const reads = await EnvironmentReads.of(tree);
  const runners = new Map<string, Runner>();
  const named = family.layers.flatMap((one): NamedLayer[] => {
    if (branchOf(one) !== repository.branch)
      remarks.drop(
        one.get("spec", "branch"),
        `this layer does not follow ${repository.branch}; import its branch on its own, with --branch`,
      );
    else if (!code.has(pathOf(one)))
      remarks.drop(one.get("spec", "path"), "this directory is missing or holds no code, so it is not a layer");
    else {
      const layer = layerOf(tree, one, spec);
      const overrides = [spec, one.get("spec")].map((part) => part.get("overrideRunnerSpec"));
      const [inherited, own] = [spec, one.get("spec")].map((part) =>
        part.get("remediationStrategy", "applyWithoutPlanArtifact"),
      );
      const plansAnew = (own?.isSet ? own : inherited) ?? absent(one.file);
      bindProfile(layer, importRunner(layer, namespaceOf(one), overrides, plansAnew), runners);
      layer.labels.push(nameOf(one));
      layer.checkCode = (found) => checkReads(layer, found, reads);
      if (nameOf(one) && nameOf(one) !== layer.path) layer.settings.name = nameOf(one);
      return [{ name: nameOf(one), layer }];
    }
    return [];
  });

  nameVariants(
    tree,
    named.map(({ layer }) => layer),
  );

  const written = [...spec.get("syncWindows").items(), ...controller.get("defaultSyncWindows").items()];
  const windows = written.flatMap((window) => importWindow(window, named, remarks));
  const limits = [spec, controller].map((part) => part.get("maxConcurrentRunnerPods").integer() ?? 0);
  const profiles: Record<string, ProfileInput> = Object.fromEntries(
    [...runners].map(([name, { profile }]) => [name, profile]),
  );
  return {
    tool: "Burrito",
    repository: { ...repository, maxConcurrentRuns: limits.find((limit) => limit > 0) },
    layers: mergeLayers(named.map(({ layer }) => layer)),
    // Only the cluster's operator could add a layer, so one that a pull request adds has no profile.
    others: { apply: "never" },
    ignored: ["**"],
    rights: ["view", "plan", "create"],
    profiles: runners.size > 0 ? profiles : { main: {} },
    extras: windows.length > 0 ? { windows } : {},
    remarks,
  };
}

function checkDefaultRunner(runner: SourceValue, remarks: Remarks): void {
  checkImage(runner.get("image", "repository"), remarks);
  for (const [key, usual] of Object.entries({ command: ["burrito"], args: ["runner", "start"] }))
    if (runner.get(key).isFilled && !isSame(runner.get(key).raw, usual))
      remarks.hold(runner.get(key), `${key}: the runner's command cannot be replaced; use hooks`);
}

function bindProfile({ governance }: ImportedLayer, runner: Runner, runners: Map<string, Runner>): void {
  const stem =
    runner.identity
      .replaceAll(/[^\w-]/g, "-")
      .replace(/^[_-]+/, "")
      .slice(0, 40) || "main";
  let name = stem;
  for (let count = 2; runners.has(name) && !isSame(runners.get(name), runner); count++) name = `${stem}-${count}`;
  runners.set(name, runner);
  governance.profile = name;
}
