import { onceLoaded } from "../hcl/libraries.ts";
import type { Problem } from "../problem.ts";
import type { Draft, Survey } from "./draft.ts";
import type { Findings } from "./findings.ts";
import { watchHookInputs, watchTestModules } from "./hook-inputs.ts";
import { checkGiven, type Given } from "./given.ts";
import { engineSign, versionFilesOver, versionsOf } from "./layer-versions.ts";
import type { Layer } from "./layer.ts";
import { checkLimit, LIMITS } from "./limits.ts";
import { draftInEmptySubmodule } from "./missing-files.ts";
import { shown } from "./paths.ts";
import { draftPlainLayer } from "./plain-layer.ts";
import { automaticVarFiles } from "./root-variables.ts";
import { Roots } from "./roots.ts";
import type { LayerName, Rules, Settings } from "./rules.ts";
import { faultOf } from "./source.ts";
import type { Units } from "./terragrunt/find-units.ts";

export interface Search {
  readonly survey: Survey;
  readonly rules: Rules | undefined;
  /** For what belongs to no layer. */
  readonly general: Findings;
  readonly formerModules?: readonly string[] | undefined;
  onDraft(draft: Draft, total: number): void;
}

/** Decides which directories are layers, and drafts the plain ones. */
export async function findLayers(
  search: Search,
  { units, stackProblems }: Units,
): Promise<{ layers: Layer[]; modules: string[] }> {
  const { survey, rules, general } = search;
  const code = [...survey.checkout.directories].filter(([, { hasCode }]) => hasCode).map(([path]) => path);
  const roots = await onceLoaded(() => new Roots(survey, code, search.formerModules));
  const isDeclared = (path: string): boolean => rules?.declared.has(path) ?? false;
  const isIgnored = (path: string): boolean => rules?.settingsFor({ id: path, path }).ignore?.value ?? false;
  const namesAt = (path: string): { name: LayerName; settings: Settings }[] =>
    (rules?.layersAt(path) ?? [{ id: path, path }])
      .map((name) => ({ name, settings: rules?.settingsFor(name) ?? {} }))
      .filter(({ settings }) => !settings.ignore?.value);

  const layers: Layer[] = [];
  const used = new Set([...units.values()].flatMap(({ parents, reads }) => [...parents, ...reads]));
  for (const unit of units.values()) {
    const { path, stack } = unit;
    if (!isDeclared(path) && unit.role !== "unit") {
      const message = `${path} is not a layer: it has units below it, and no code or source of its own`;
      if (unit.role === "parent" && unit.file && !used.has(unit.file) && !isIgnored(path) && !roots.isSample(path))
        general.notes.push({ file: unit.file, line: 1, message });
      continue;
    }
    for (const { name, settings } of namesAt(path)) {
      const draft = name.id === path ? unit : await unit.draftFor(name);
      const leftOut =
        draft.leftOut ?? (!isDeclared(path) && roots.isSample(stack ?? path) ? sampleNote(survey, path) : undefined);
      if (leftOut) general.notes.push(leftOut);
      else layers.push({ ...name, engine: "terragrunt", given: survey.given(name), stack, settings, draft });
    }
    checkLimit(layers.length, LIMITS.layers, "layers");
  }
  for (const [path, problems] of stackProblems)
    if (!isIgnored(path) && !roots.isSample(path)) general.problems.push(...problems);

  // A submodule's own units must not decide what the directories around it are.
  const own = [...units.values()].filter(({ path }) => isDeclared(path) || survey.checkout.repositoryOf(path) === ".");
  const terragrunt = {
    hasUnits: layers.length > 0,
    sources: new Set(own.flatMap(({ sources }) => sources)),
    files: new Set(own.flatMap(({ texts }) => texts)),
  };
  const isLayer = (path: string): boolean => !units.has(path) && (isDeclared(path) || roots.isRoot(path, terragrunt));
  const candidates = code.filter(isLayer).map(namesAt);
  const total = candidates.flat().length;
  checkLimit(layers.length + total, LIMITS.layers, "layers");
  const plain: Layer[] = [];
  for (const siblings of candidates) {
    const all = siblings.map((sibling) => ({ ...sibling, given: survey.given(sibling.name) }));
    const allFiles = all.flatMap(({ given }) => filesOf(given));
    for (const { name, settings, given } of all) {
      const layer = await onceLoaded(() => plainLayer(survey, name, settings, given, allFiles));
      plain.push(layer);
      search.onDraft(layer.draft, total);
    }
  }
  // Evaluating a source may have shown that a candidate is a module after all.
  for (const layer of plain) if (isLayer(layer.path)) layers.push(layer);
  // Or it may be the source of a unit whose configuration cannot be read, and must not be applied on its own meanwhile.
  for (const submodule of new Set(own.flatMap(({ sourceHiddenBy = [] }) => sourceHiddenBy))) {
    for (const { path, draft } of plain)
      if (!isDeclared(path) && roots.mayBeSource(path)) survey.watcher.file(draft.findings, submodule);
  }

  for (const path of code) {
    const hasState = survey.modules.at(path).backend && !units.has(path) && !isDeclared(path);
    if (hasState && roots.isSample(path) && !isIgnored(path)) general.notes.push(sampleNote(survey, path));
    const faults = survey.modules.at(path).sources.flatMap((source) => faultOf(source) ?? []);
    if (faults.length > 0 && !isIgnored(path) && !roots.isSample(path)) general.problems.push(...faults);
  }
  for (const [path, { rule }] of rules?.declared ?? []) {
    if (units.has(path) || survey.checkout.directories.get(path)?.hasCode) continue;
    const location = survey.checkout.locate(path);
    if (location.kind === "submodule") {
      for (const { name, settings } of namesAt(path)) {
        const [engine, draft] = [settings.engine?.value ?? "opentofu", draftInEmptySubmodule(location.path)];
        layers.push({ ...name, engine, given: survey.given(name), settings, draft });
      }
      continue;
    }
    const hint = survey.checkout.directories.has(path)
      ? `holds no code; write ${path}/** for the layers under it`
      : "is not a directory of the repository";
    if (rules) general.problems.push(rules.problemAt(rule, `${shown(path)} ${hint}`, "match"));
  }
  for (const [index, layer] of layers.entries()) {
    const { workspace, settings, draft } = layer;
    // The rule names the layer by its id, so it came too late to decide what the directory's layers are.
    if (workspace !== undefined && settings.variants)
      draft.findings.breaks(
        settings.variants.problem(`\`variants\` belongs in a rule that matches ${shown(layer.path)}, with no @`),
      );
    await onceLoaded(() => watchTestModules(survey, layer));
    addInputs(search, layer);
    checkGiven(survey, layer);
    layers[index] = { ...layer, versions: await onceLoaded(() => versionsOf(survey, layer)) };
  }
  const modules = code.filter((path) => !units.has(path) && !isLayer(path) && roots.isOrWasModule(path, terragrunt));
  for (const path of modules.filter((one) => roots.isOrphan(one, terragrunt) && !isIgnored(one))) {
    const message =
      "this was a module and nothing calls it now; to run it, give it a backend or name it under `match` in tostada.yaml";
    general.notes.push({ file: path, line: 1, message });
  }
  return { layers, modules: modules.toSorted() };
}

function sampleNote({ checkout }: Survey, path: string): Problem {
  const why = checkout.repositoryOf(path) === "." ? "looks like an example or a test" : "is in a submodule";
  const message = `this ${why}, so it is not a layer; to run it, name it under \`match\` in tostada.yaml`;
  return { file: path, line: 1, message };
}

function filesOf({ varFiles, options }: Given): string[] {
  return [...varFiles, ...(options?.backendFiles ?? [])];
}

function plainLayer(
  survey: Survey,
  name: LayerName,
  settings: Settings,
  given: Given,
  allFiles: readonly string[],
): Layer {
  const own = [...filesOf(given), ...automaticVarFiles(survey, name.path)];
  const othersFiles = allFiles.filter((file) => !own.includes(file));
  const draftFor = (engine: string): Draft => draftPlainLayer(survey, { path: name.path, engine, given, othersFiles });
  const likely = engineSign(survey, name.path, settings) ?? "opentofu";
  const first = draftFor(likely);
  // Where pins name both engines, the constraint of a module that it calls may decide.
  const sign = engineSign(survey, name.path, settings, first.required);
  const engine = sign ?? likely;
  const draft = engine === likely ? first : draftFor(engine);
  if (settings.engine?.value === "terragrunt")
    draft.findings.breaks(settings.engine.problem(`${name.path} has no terragrunt.hcl, so Terragrunt cannot run it`));
  return { ...name, engine, namesEngine: sign === "opentofu", given, settings, draft };
}

function addInputs({ survey, rules }: Search, layer: Layer): void {
  const { watcher } = survey;
  const { findings, unknownCode, fuel } = layer.draft;
  for (const file of [...versionFilesOver(survey, layer.path), ...filesOf(layer.given)]) watcher.file(findings, file);
  watchHookInputs(survey, layer);
  const { watch } = layer.settings;
  if (watch) rules?.watch(watcher, findings, layer, watch);
  (watch ? findings.notes : findings.problems).push(...unknownCode);
  if (fuel.steps <= 0) {
    const message = "this layer's expressions are past the limit of what discovery evaluates; simplify them";
    findings.breaks({ file: layer.path, line: 1, message });
  }
}
