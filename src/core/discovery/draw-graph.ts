import type { LayerDefinition } from "./catalogue.ts";
import { termsBySource } from "./consumed-terms.ts";

export type GraphFormat = "mermaid" | "dot";

interface Box {
  readonly id: string;
  /** By default its id. */
  readonly label: string | undefined;
  readonly isBroken: boolean;
}

interface Arrow {
  readonly from: string;
  readonly to: string;
  readonly isRead: boolean;
  /** What passes by contract: outputs, or for a key of the store its variables. */
  readonly label: string;
}

/**
 * Lines of a drawing. Arrows run in the order of applying: solid where outputs are read, dotted where they are not, and
 * labelled where there is a contract. Keys of the store and other repositories' layers have round corners.
 */
export function drawGraph(layers: readonly LayerDefinition[], format: GraphFormat): string[] {
  const boxes = layers.map((layer) => ({ id: layer.id, label: labelOf(layer), isBroken: layer.broken !== undefined }));
  return drawBoxes(boxes, layers.flatMap(arrowsTo), format);
}

export function drawBoxes(layers: readonly Box[], edges: readonly Arrow[], format: GraphFormat): string[] {
  const ids = new Set(layers.map(({ id }) => id));
  const outside = [...new Set(edges.map(({ from }) => from))].filter((name) => !ids.has(name));
  if (format === "dot") {
    const quoted = (text: string): string => `"${text.replaceAll(/["\\]/g, String.raw`\$&`)}"`;
    const looks = ({ label, isBroken }: Box): string =>
      (label ? ` [label=${quoted(label)}]` : "") + (isBroken ? " [color=red]" : "");
    const line = ({ label, isRead }: Arrow): string =>
      label ? ` [label=${quoted(label)}]` : isRead ? "" : " [style=dotted]";
    return [
      "digraph layers {",
      "  rankdir=LR;",
      "  node [shape=box];",
      ...layers.map((layer) => `  ${quoted(layer.id)}${looks(layer)};`),
      ...outside.map((name) => `  ${quoted(name)} [style=rounded];`),
      ...edges.map((edge) => `  ${quoted(edge.from)} -> ${quoted(edge.to)}${line(edge)};`),
      "}",
    ];
  }
  const nodes = new Map([...ids, ...outside].map((id, at) => [id, `n${at}`]));
  const escaped = (text: string): string =>
    text.replaceAll(/["#&<>`%$*]/g, (character) => `#${character.codePointAt(0)};`);
  const line = ({ label, isRead }: Arrow): string => (label ? `-->|"${escaped(label)}"|` : isRead ? "-->" : "-.->");
  return [
    "flowchart LR",
    ...layers.map((layer) => `  ${nodes.get(layer.id)}["${escaped(layer.label ?? layer.id)}"]`),
    ...outside.map((name) => `  ${nodes.get(name)}("${escaped(name)}")`),
    ...edges.map((edge) => `  ${nodes.get(edge.from)} ${line(edge)} ${nodes.get(edge.to)}`),
    ...layers.filter(({ isBroken }) => isBroken).map(({ id }) => `  style ${nodes.get(id)} stroke:red`),
  ];
}

function arrowsTo(layer: LayerDefinition): Arrow[] {
  const terms = termsBySource(layer);
  return [...new Set([...layer.dependsOn, ...terms.keys()])].map((from) => ({
    from,
    to: layer.id,
    isRead: layer.reads.some((read) => read.layer === from),
    label: terms.get(from)?.join(", ") ?? "",
  }));
}

function labelOf({ name, id, path }: LayerDefinition): string | undefined {
  return name === undefined ? undefined : name + id.slice(path.length);
}
