import type { Rule } from "../config/repository-file.ts";
import { hasWildcard } from "../discovery/rules.ts";
import { describeProblem } from "../problem.ts";
import { idOf, type Imported, type ImportedLayer, isSame, type RuleSettings } from "./imported.ts";
import type { Remark } from "./remarks.ts";
import { variantRules } from "./variants.ts";
import { type Comment, yamlText } from "./yaml-text.ts";

const SHAREABLE = ["engine", "versions", "varFiles", "args", "environment", "watch"] as const;

/** A failed `afterPlan` hook lets the plan be shown and never applied, also where there is no `deployment.yaml`. */
const HOLD = {
  name: "held by the import",
  run: "echo 'Not applied until this hook is deleted. The HELD comment in tostada.yaml says what to settle first.'; exit 1",
};

export function ruleOf(layer: ImportedLayer): Rule {
  const match = idOf(layer);
  const own = `${layer.path}/`;
  const short = (paths: readonly string[] | undefined): string[] | undefined =>
    paths?.map((path) => (path.startsWith(own) && !hasWildcard(own) ? `$path/${path.slice(own.length)}` : path));
  const { name, engine, versions, varFiles, backendFiles, watch, ...rest } = layer.settings;
  return {
    match,
    // Naming a directory undoes an earlier `ignore`, unless its name looks like a glob.
    ignore: hasWildcard(match) ? false : undefined,
    name,
    engine,
    versions,
    varFiles: short(varFiles),
    backendFiles: short(backendFiles),
    watch: short(watch),
    ...rest,
  };
}

export function repositoryText({ tool, ignored, remarks }: Imported, layers: readonly ImportedLayer[]): string {
  const isHeld = (layer: ImportedLayer): boolean => remarks.holds.length + layer.remarks.holds.length > 0;
  const heldIds = new Set(layers.filter(isHeld).map(idOf));
  const rules = layers.map((layer) => {
    const rule = ruleOf(layer);
    if (isHeld(layer)) rule.hooks = { ...rule.hooks, afterPlan: [...(rule.hooks?.afterPlan ?? []), HOLD] };
    // The default workspace's rule reaches this one too.
    else if (heldIds.has(layer.path)) rule.hooks ??= {};
    return rule;
  });
  const common: RuleSettings = {};
  // Where nothing else holds them, what holds all layers is lifted in one place.
  const sharesHold = remarks.holds.length > 0 && layers.every((layer) => layer.remarks.holds.length === 0);
  for (const key of rules.length > 1 ? [...SHAREABLE, ...(sharesHold ? (["hooks"] as const) : [])] : []) {
    if (!rules.every((rule) => isSame(rule[key], rules[0]?.[key]))) continue;
    Object.assign(common, { [key]: rules[0]?.[key] });
    for (const rule of rules) delete rule[key];
  }
  const general = [
    ...(isSame(common, {}) ? [] : [{ match: "**", ...common }]),
    ...ignored.map((match) => ({ match, ignore: true })),
  ];
  const comments = general.map((rule, at): Comment => [
    ["layers", at],
    ["ignore" in rule ? `${tool} does not run these, but for those named below.` : "What all layers have in common."],
  ]);
  const declaring = variantRules(layers);
  for (const [at, layer] of layers.entries())
    comments.push([["layers", general.length + declaring.length + at], heldComment(layer.remarks.holds, "its")]);
  const heading = [
    `Imported from ${tool}. Paths start at the repository's root.`,
    `\`watch\` plans a layer whenever ${tool} would. Tostada finds the files that code reads by itself, so it can be trimmed.`,
    ...heldComment(remarks.holds, "each"),
  ];
  return yamlText(heading, { layers: [...general, ...declaring, ...rules] }, comments);
}

function heldComment(holds: readonly Remark[], whose: "its" | "each"): string[] {
  if (holds.length === 0) return [];
  const reasons = new Set(holds.map((hold) => `  ${describeProblem(hold)}`));
  return [`HELD. Settle these, then delete ${whose} hook "${HOLD.name}":`, ...reasons];
}
