import { MAX_YAML_BYTES, TOO_LARGE } from "../config/yaml-size.ts";
import type { Contracts } from "./contracts.ts";
import type { Tree } from "../git/tree.ts";
import { Fuel } from "../hcl/evaluate.ts";
import type { Problem } from "../problem.ts";
import type { Catalogue, DiscoveredLayer } from "./catalogue.ts";
import { Checkout, CODE_FILE } from "./checkout.ts";
import type { Draft, Survey } from "./draft.ts";
import { findLayers } from "./find-layers.ts";
import { Findings } from "./findings.ts";
import { fitsInDefinition, givenTo } from "./given.ts";
import { checkNames } from "./layer-names.ts";
import type { Edge, Layer } from "./layer.ts";
import { checkLimit, LimitError, LIMITS } from "./limits.ts";
import { linkLayers } from "./link-layers.ts";
import { checkMissingFiles } from "./missing-files.ts";
import { Modules } from "./module.ts";
import type { ParseCache } from "./parse-cache.ts";
import { REPOSITORY_FILE } from "./paths.ts";
import type { Rules } from "./rules.ts";
import type { Setup } from "./setup.ts";
import { checkVariantStates } from "./shared-states.ts";
import { findUnits } from "./terragrunt/find-units.ts";
import { Watcher } from "./watcher.ts";

export interface Progress {
  readonly step: "files" | "units" | "roots";
  readonly done: number;
  readonly total: number;
}

export interface DiscoverOptions {
  /** The environment that a layer will run with. The process's own is never read. */
  readonly env?: (layer: { id: string; path: string }) => Record<string, string>;
  readonly cache?: ParseCache;
  /** Files that are inputs only where the code names them, and not for lying in its directory. */
  readonly onlyIfNamed?: ReadonlySet<string>;
  /** The `modules` of an earlier revision. */
  readonly formerModules?: readonly string[] | undefined;
  readonly onSetup?: (layer: string, setup: Setup) => void;
  readonly onProgress?: (progress: Progress) => void;
}

/** Finds a tree's layers, what each reads and how they are ordered. It runs nothing and stays inside the tree. */
export async function discover(tree: Tree, options: DiscoverOptions = {}): Promise<Catalogue> {
  try {
    const checkout = new Checkout(tree, options.cache);
    await checkout.loadLinks();
    const rules = await readRules(tree, checkout);
    return Array.isArray(rules) ? unusable(rules) : await catalogueOf(checkout, rules, options);
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    return unusable([{ file: ".", line: 1, message: error.message }]);
  }
}

function unusable(problems: Problem[]): Catalogue {
  return { layers: [], problems, unusable: true };
}

async function readRules(tree: Tree, checkout: Checkout): Promise<Rules | Problem[] | undefined> {
  const { kind, path, links } = checkout.locate(REPOSITORY_FILE);
  if (kind === "missing" && links.length === 0) {
    return checkout.has("tostada.yml")
      ? [{ file: "tostada.yml", line: 1, message: `rename this file to ${REPOSITORY_FILE}` }]
      : undefined;
  }
  if (kind !== "file")
    return [{ file: REPOSITORY_FILE, line: 1, message: "this must be a file, or a link to one in the repository" }];
  if ((tree.size?.(path) ?? 0) > MAX_YAML_BYTES) return [{ file: REPOSITORY_FILE, line: 1, message: TOO_LARGE }];
  // Loading the YAML and schema libraries takes longer than discovering a small repository.
  const [{ parseRepositoryFile }, { Rules }] = await Promise.all([
    import("../config/repository-file.ts"),
    import("./rules.ts"),
  ]);
  const parsed = parseRepositoryFile(REPOSITORY_FILE, tree.readSync?.(path) ?? (await tree.read(path)));
  return parsed.ok ? new Rules(parsed.value, checkout) : parsed.problems;
}

async function catalogueOf(
  checkout: Checkout,
  rules: Rules | undefined,
  { env = () => ({}), onProgress, onSetup, formerModules, onlyIfNamed }: DiscoverOptions,
): Promise<Catalogue> {
  const survey: Survey = {
    checkout,
    watcher: new Watcher(checkout, onlyIfNamed),
    modules: new Modules(checkout),
    moduleFindings: new Map(),
    usedAsModule: new Set(),
    given: (layer) => givenTo(layer, env(layer), rules),
  };
  const isCode = (file: string): boolean =>
    (CODE_FILE.test(file) || /(?<!\.lock|\.tftest|\.pkr)\.hcl$/.test(file)) && checkout.isFile(file);
  const code = [...checkout.directories.values()].flatMap(({ files }) => files.filter(isCode));
  await checkout.contents.parseAhead(code, (done) => onProgress?.({ step: "files", done, total: code.length }));

  const spent = { inputs: 0, steps: 0 };
  const counter = (step: Progress["step"]): ((draft: Draft, total: number) => void) => {
    let done = 0;
    return ({ findings, fuel }, total) => {
      checkLimit((spent.inputs += findings.inputs.size), LIMITS.inputs, "inputs of all layers");
      checkLimit((spent.steps += Fuel.STEPS - Math.max(fuel.steps, 0)), LIMITS.evaluationSteps, "steps of evaluation");
      onProgress?.({ step, done: ++done, total });
    };
  };
  const general = new Findings();
  const units = await findUnits(survey, counter("units"));
  const { layers: found, modules } = await findLayers(
    { survey, rules, general, formerModules, onDraft: counter("roots") },
    units,
  );
  const stateNameOf = (layer: Layer): string | undefined =>
    layer.settings.stateName && rules?.expand(layer.settings.stateName.value, layer);
  const layers = checkNames(found, general, stateNameOf).toSorted((a, b) => (a.id < b.id ? -1 : 1));
  await checkVariantStates(layers);
  const { edges, contracts } = await linkLayers(survey, layers, units, rules, general);
  for (const layer of layers) checkMissingFiles(checkout, layer);
  if (onSetup)
    for (const { id, draft } of layers) onSetup(id, draft.setup?.() ?? { backend: undefined, providers: [] });

  const all = [general, ...layers.map(({ draft }) => draft.findings)];
  return {
    layers: layers.map((layer) =>
      definitionOf(layer, edges.get(layer.id) ?? [], contracts.get(layer.id), stateNameOf(layer)),
    ),
    problems: inOrder(all.flatMap(({ problems }) => problems)),
    notes: inOrder([...all.flatMap(({ notes }) => notes), ...(rules?.unusedRules() ?? [])]),
    ...(modules.length > 0 && { modules }),
    unusable: false,
  };
}

function definitionOf(
  {
    id,
    path,
    engine,
    namesEngine,
    workspace,
    variant,
    given: { varFiles, options },
    versions,
    stack,
    settings,
    draft,
  }: Layer,
  edges: readonly Edge[],
  contracts: Contracts | undefined,
  stateName: string | undefined,
): DiscoveredLayer {
  const { inputs, floating, broken } = draft.findings;
  return {
    id,
    path,
    engine,
    ...(namesEngine && { namesEngine }),
    ...(settings.name && { name: settings.name.value }),
    ...(workspace !== undefined && { workspace }),
    ...(variant !== undefined && { variant }),
    varFiles,
    ...(versions && { versions }),
    ...(options && fitsInDefinition(options) && { options }),
    ...(stateName !== undefined && { stateName }),
    dependsOn: [...new Set(edges.map(({ to }) => to.id))].toSorted(),
    reads: distinct(edges.flatMap(({ read }) => read ?? [])),
    ...(broken && { broken }),
    ...(stack !== undefined && { stack }),
    ...(floating.length > 0 && { floating: distinct(floating) }),
    ...(settings.hooks && { hooks: settings.hooks.value }),
    ...(contracts?.provides && { provides: contracts.provides, providesLine: settings.provides?.problem("").line }),
    ...(contracts?.consumes && { consumes: contracts.consumes, onlyConsumed: onlyConsumed(edges) }),
    inputs: [...inputs].toSorted(),
  };
}

function onlyConsumed(edges: readonly Edge[]): string[] {
  const others = new Set(edges.filter(({ isContract }) => !isContract).map(({ to }) => to));
  return [...new Set(edges.filter(({ to }) => !others.has(to)).map(({ to }) => to.id))].toSorted();
}

function distinct<T>(items: readonly T[]): T[] {
  return items.length < 2 ? [...items] : [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

function inOrder(problems: readonly Problem[]): Problem[] {
  return distinct([...new Set(problems)]).toSorted((a, b) =>
    a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1,
  );
}
