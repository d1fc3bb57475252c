import { groupBy } from "../../group-by.ts";
import type { Problem } from "../../problem.ts";
import type { Survey } from "../draft.ts";
import { type Edge, type Layer, nearest, WEIGHTS } from "../layer.ts";
import { checkLimit, LIMITS } from "../limits.ts";
import { resolve, shown, upwardsFrom } from "../paths.ts";
import { type Place, problemAt } from "../source.ts";
import { type Entry, readStacks, type TerramateStack } from "./stacks.ts";

interface Step {
  readonly to: TerramateStack;
  readonly place: Place;
  readonly weight: number;
}

/** The edges that Terramate's stacks ask for, by layer. What a stack watches is added to its layers' inputs. */
export async function terramateEdges(
  { checkout, watcher }: Survey,
  layers: readonly Layer[],
  notes: Problem[],
): Promise<Map<Layer, Edge[]>> {
  const found: Problem[] = [];
  const stacks = await readStacks(checkout, found);
  const upstreams = stepsOf(stacks, found);
  for (const note of found) if (checkout.repositoryOf(note.file) === ".") notes.push(note);

  const byPath = groupBy(stacks.size > 0 ? layers : [], ({ path }) => path);
  const edges = new Map<Layer, Edge[]>();
  let count = 0;
  for (const stack of stacks.values()) {
    for (const layer of byPath.get(stack.path) ?? []) {
      const { findings } = layer.draft;
      for (const entry of stack.watch) watcher.file(findings, pathOf(stack, entry));
      for (const entry of stack.after) watcher.ifInEmptySubmodule(findings, pathOf(stack, entry));
      const own: Edge[] = [];
      const passed = new Set([stack]);
      const steps = [...(upstreams.get(stack) ?? [])];
      for (const { to, place, weight } of steps) {
        checkLimit(++count, LIMITS.edges, "edges between layers");
        const targets = to === stack ? [] : nearest(layer, byPath.get(to.path));
        for (const target of targets ?? [])
          own.push({ to: target, isCertain: true, weight, problem: (message) => problemAt(place, message) });
        if (targets || passed.has(to)) continue;
        // What a stack that is no layer follows still comes first.
        passed.add(to);
        for (const next of upstreams.get(to) ?? []) steps.push({ ...next, weight: Math.min(weight, next.weight) });
      }
      edges.set(layer, own);
    }
  }
  return edges;
}

/** Each stack's direct upstreams: its parent, its `after`, and those that name it under `before`. */
function stepsOf(stacks: ReadonlyMap<string, TerramateStack>, notes: Problem[]): Map<TerramateStack, Step[]> {
  const all = [...stacks.values()];
  const steps = new Map(all.map((stack) => [stack, [] as Step[]]));
  /** By a directory, or by a tag filter. */
  const named = new Map<string, TerramateStack[]>();
  const byTag = new Map<string, TerramateStack[]>();
  for (const stack of all) {
    for (const tag of stack.tags) if (!byTag.get(tag)?.push(stack)) byTag.set(tag, [stack]);
    const directories = upwardsFrom(stack.path);
    for (const directory of directories)
      if (!named.get(`/${directory}`)?.push(stack)) named.set(`/${directory}`, [stack]);
    const parent = stacks.get(directories.slice(1).find((directory) => stacks.has(directory)) ?? "");
    if (parent) steps.get(stack)?.push({ to: parent, place: stack.place, weight: WEIGHTS.nesting });
  }

  let count = 0;
  const namedBy = (stack: TerramateStack, entry: Entry): TerramateStack[] => {
    const isFilter = entry.text.startsWith("tag:");
    if (isFilter && !named.has(entry.text)) named.set(entry.text, tagged(byTag, entry.text.slice("tag:".length)));
    const others = named.get(isFilter ? entry.text : `/${pathOf(stack, entry) ?? ""}`) ?? [];
    if (others.length === 0)
      notes.push(problemAt(entry.place, `${shown(entry.text)} names no Terramate stack, so it orders nothing`));
    checkLimit((count += others.length), LIMITS.edges, "edges between layers");
    return others.filter((other) => other !== stack);
  };
  const weight = WEIGHTS.writtenOrder;
  for (const stack of all) {
    for (const entry of stack.after)
      for (const to of namedBy(stack, entry)) steps.get(stack)?.push({ to, place: entry.place, weight });
    for (const entry of stack.before)
      for (const from of namedBy(stack, entry)) steps.get(from)?.push({ to: stack, place: entry.place, weight });
  }
  return steps;
}

/** A path that starts with a slash starts at the repository's root. */
function pathOf({ path }: TerramateStack, { text }: Entry): string | undefined {
  return resolve(text.startsWith("/") ? "." : path, `./${text}`);
}

/** `a:b,c` is (a and b) or c. */
function tagged(byTag: ReadonlyMap<string, TerramateStack[]>, filter: string): TerramateStack[] {
  const matches = filter.split(",").flatMap((clause) => {
    const wanted = clause.split(":");
    return byTag.get(wanted[0] ?? "")?.filter(({ tags }) => wanted.every((tag) => tags.has(tag))) ?? [];
  });
  return [...new Set(matches)];
}
