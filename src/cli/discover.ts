import { statSync } from "node:fs";
import { workingTree } from "../adapters/working-tree.ts";
import type { Catalogue, DiscoveredLayer } from "../core/discovery/catalogue.ts";
import { termsBySource } from "../core/discovery/consumed-terms.ts";
import { discover } from "../core/discovery/discover.ts";
import type { Problem } from "../core/problem.ts";
import { plural } from "../core/reports/plural.ts";
import { print, section, table, withProgress } from "./discovery-output.ts";
import { printJson } from "./output.ts";
import type { DiscoveryFlags } from "./register-discovery.ts";
import { UsageError } from "./usage-error.ts";

const FEW_FILES = 1500;

export function requireDirectory(directory: string): void {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`${directory} is not a directory`);
}

export async function discoverDirectory(directory: string, { env = {} }: DiscoveryFlags): Promise<Catalogue> {
  requireDirectory(directory);
  const unreadable: Problem[] = [];
  const tree = workingTree(directory, (file, reason) =>
    unreadable.push({ file, line: 1, message: `this cannot be read (${reason})` }),
  );
  // In so short a run, V8's optimising compiler costs more than it gives back.
  if (tree.files.size < FEW_FILES) process.getBuiltinModule("node:v8").setFlagsFromString("--no-opt");
  const catalogue = await withProgress((onProgress) => discover(tree, { env: () => env, onProgress }));
  return { ...catalogue, problems: [...unreadable, ...catalogue.problems] };
}

export async function runDiscover(directory: string, flags: DiscoveryFlags & { inputs?: boolean }): Promise<void> {
  const { layers, problems, notes = [], unusable } = await discoverDirectory(directory, flags);
  if (problems.length > 0) process.exitCode = 1;
  if (flags.json) {
    const shown = layers.map(
      ({
        id,
        path,
        engine,
        dependsOn,
        name,
        workspace,
        variant,
        varFiles,
        stack,
        broken,
        floating,
        inputs,
        provides,
        consumes,
      }) => ({
        id,
        path,
        engine,
        dependsOn,
        name,
        workspace,
        variant,
        stack,
        broken,
        floating,
        provides,
        consumes,
        varFiles: varFiles.length > 0 ? varFiles : undefined,
        inputs: flags.inputs ? inputs : undefined,
      }),
    );
    return printJson({ layers: shown, problems, notes });
  }

  const [header = "", ...rows] = table([["LAYER", "ENGINE", "FILES", "DEPENDS ON"], ...layers.map(rowOf)]);
  const inputsOf = (at: number): string[] =>
    flags.inputs ? (layers[at]?.inputs.map((file) => `    ${file}`) ?? []) : [];
  const floating = layers
    .flatMap((layer) => layer.floating ?? [])
    .map(({ file, line, source, version }) => ({ file, line, message: `${source} (${version ?? "no version"})` }));
  const edges = layers.reduce((sum, { dependsOn }) => sum + dependsOn.length, 0);
  const none = unusable
    ? "No layer can be trusted until this is mended."
    : `No layers in ${directory}. To add a directory, name it under \`match\` in tostada.yaml.`;
  print(
    [
      ...(layers.length > 0 ? [header, ...rows.flatMap((row, at) => [row, ...inputsOf(at)])] : []),
      ...section("Sources that can change with no commit here", [
        ...new Map(floating.map((one) => [JSON.stringify(one), one])).values(),
      ]),
      ...section("Notes", notes),
      ...section("Problems", problems),
      "",
      layers.length > 0
        ? `${plural(layers.length, "layer")}, ${plural(edges, "edge")}, ${plural(problems.length, "problem")}.`
        : none,
    ].filter((line, at) => line !== "" || at > 0),
  );
}

function rowOf(layer: DiscoveredLayer): string[] {
  const { id, name, broken, engine, inputs, dependsOn } = layer;
  const terms = termsBySource(layer);
  const withTerms = (source: string): string =>
    source + (terms.has(source) ? ` (${terms.get(source)?.join(", ")})` : "");
  return [
    `${id}${name ? ` (${name})` : ""}${broken ? " [broken]" : ""}`,
    engine,
    String(inputs.length),
    [...new Set([...dependsOn, ...terms.keys()])].map(withTerms).join(", "),
  ];
}
