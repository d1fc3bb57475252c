import { digest } from "../digest.ts";
import { grouped } from "../group-by.ts";
import { listOf } from "./list-of.ts";
import { alert, code, paragraphs } from "./markdown.ts";
import { plural } from "./plural.ts";
import type { PreviewView } from "./pull-request-view.ts";

/** The caution at the top of the comment names this much in full. */
const IN_CAUTION = { layers: 3, addresses: 5, characters: 2500 };
const MAX_LIST_LENGTH = 24_000;
/** They are kept on the pull request's item. */
const MOST_MARKS = 5000;

type Planned = Extract<PreviewView, { state: "planned" }>;

export interface Losses {
  /** Empty when the caution names them all. */
  readonly text: string;
  readonly named: readonly Planned[];
  readonly unnamed: readonly Planned[];
}

const lostIn = ({ deleted, replaced }: Planned): string[] => [...deleted, ...replaced];
const countOf = ({ counts }: Planned): number => counts.delete + counts.replace;

/** Names each deletion and replacement, since a plan's text can be cut, left out or stood for by a similar one. */
export function lossesOf(layers: readonly PreviewView[]): Losses {
  const losing = layers.flatMap((layer) =>
    layer.state === "planned" && layer.change !== "requested" && countOf(layer) > 0 ? layer : [],
  );
  const known = losing.filter((layer) => lostIn(layer).length >= countOf(layer));
  const lines: string[] = [];
  const named = new Set(fitCaution(known) ? known : []);
  let room = MAX_LIST_LENGTH;
  const groups = named.size > 0 ? [] : grouped(known, ({ deleted, replaced }) => [deleted, replaced]);
  for (const group of groups) {
    const what = describe(group[0]);
    let length = what.length + "- In : \n".length;
    const fitting = group.filter(({ id }) => (length += code(id).length + ", ".length) <= room);
    if (fitting.length === 0) continue;
    const line = `- In ${fitting.map(({ id }) => code(id)).join(", ")}: ${what}`;
    lines.push(line);
    room -= line.length + 1;
    for (const layer of fitting) named.add(layer);
  }
  const unnamed = losing.filter((layer) => !named.has(layer));
  const title = `What is deleted or replaced in ${plural(named.size, "layer")}, by name`;
  const list =
    lines.length > 0 ? paragraphs(`<details><summary>${title}</summary>`, lines.join("\n"), "</details>") : "";
  return { text: paragraphs(alert("CAUTION", sayUnnamed(unnamed)), list), named: [...named], unnamed };
}

function fitCaution(layers: readonly Planned[]): boolean {
  return (
    layers.length <= IN_CAUTION.layers &&
    layers.every(({ deleted, replaced }) => Math.max(deleted.length, replaced.length) <= IN_CAUTION.addresses) &&
    layers.flatMap((layer) => lostIn(layer).map((address) => address + layer.id)).join().length <= IN_CAUTION.characters
  );
}

function describe({ deleted, replaced }: Planned): string {
  const list = (verb: string, all: readonly string[]): string[] =>
    all.length > 0 ? [`**${verb}** ${all.map(code).join(", ")}`] : [];
  return [...list("deletes", deleted), ...list("replaces", replaced)].join("; ");
}

function sayUnnamed(layers: readonly Planned[]): string[] {
  if (layers.length === 0) return [];
  const total = layers.reduce((sum, layer) => sum + countOf(layer), 0);
  const ids = listOf(layers.map(({ id }) => code(id)));
  const waits = layers.some(({ apply }) => apply === "reviewed")
    ? " Such a plan does not count as reviewed, and waits for approval after the merge."
    : "";
  return [
    `**This comment cannot name all** that is deleted or replaced in ${ids}: ${plural(total, "resource")}.${waits}`,
  ];
}

/** Marks the layers that will wait for a person because their losses are not named. */
export function withUnnamedHeld(layers: readonly PreviewView[]): PreviewView[] {
  const unnamed = new Set<PreviewView>(lossesOf(layers).unnamed);
  return layers.map((layer) =>
    unnamed.has(layer) && layer.apply === "reviewed" ? { ...layer, needsPerson: true } : layer,
  );
}

const markOfLayer = (id: string): string => digest(id).slice(0, 10);

/** Stands for a layer's plan, and for any later one that does the same to the same addresses. */
export const lossMark = (id: string, changesDigest: string): string => markOfLayer(id) + changesDigest.slice(0, 10);

/**
 * The marks of the plans whose losses a comment on these layers names. A layer that is being planned again keeps its
 * `earlier` mark, as its last plan is still what reviewers saw.
 */
export function namedLosses(layers: readonly PreviewView[], earlier: readonly string[] = []): string[] {
  const replanned = new Set(layers.filter(({ state }) => state !== "planned").map(({ id }) => markOfLayer(id)));
  return [
    ...lossesOf(layers).named.map(({ id, changesDigest }) => lossMark(id, changesDigest)),
    ...earlier.filter((mark) => replanned.has(mark.slice(0, 10))),
  ].slice(0, MOST_MARKS);
}
