import { digest } from "../digest.ts";
import type { FloatingSource, LayerDefinition } from "./catalogue.ts";

/** A table item holds 400 KB, and a layer's item can have three definitions beside its plans and reviews. */
const MAX_DEFINITION_BYTES = 96 * 1024;
const MOST_FLOATING = 50;

const sizeOf = (value: unknown = null): number => Buffer.byteLength(JSON.stringify(value));

const PARTS = {
  dependsOn: "dependencies",
  reads: "reads of other layers",
  varFiles: "variable files",
  floating: "module sources",
  pins: "pinned modules",
  hooks: "hooks",
  provides: "provided outputs",
  consumes: "consumed values",
} as const;

/** The definition as it fits in the table. One that cannot is broken by name, so that no other layer is held up. */
export function storedDefinition(whole: LayerDefinition): LayerDefinition {
  const definition = whole.floating ? { ...whole, floating: fewFloating(whole.floating) } : whole;
  if (sizeOf(definition) <= MAX_DEFINITION_BYTES) return definition;
  const parts = Object.keys(PARTS) as (keyof typeof PARTS)[];
  const [largest = "dependsOn"] = parts.toSorted((a, b) => sizeOf(definition[b]) - sizeOf(definition[a]));
  const { id, path, engine, workspace, variant, stateName, stack } = definition;
  const message = `the description of ${id} is past the limit of ${MAX_DEFINITION_BYTES / 1024} KiB, mostly for its ${PARTS[largest]}; split the layer`;
  const broken = { file: path, line: 1, message };
  return { id, path, engine, workspace, variant, stateName, stack, varFiles: [], dependsOn: [], reads: [], broken };
}

/** They are stored only to compare two stages, so past a few one entry stands for them all. */
function fewFloating(all: FloatingSource[]): FloatingSource[] {
  const [first] = all;
  if (!first || all.length <= MOST_FLOATING) return all;
  const distinct = new Map(all.map((one) => [JSON.stringify([one.source, one.version]), one]));
  if (distinct.size <= MOST_FLOATING) return [...distinct.values()];
  return [{ ...first, source: `${distinct.size} modules`, version: digest([...distinct.keys()].toSorted()) }];
}
