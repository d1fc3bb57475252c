import { readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { revisionTree } from "../src/adapters/revision-tree.ts";
import type { Catalogue } from "../src/core/discovery/catalogue.ts";
import { discover } from "../src/core/discovery/discover.ts";
import type { Clone, Root } from "./differential-plain.ts";
import { reachOf, whyUnsafe } from "./differential-screen.ts";

export interface Candidate extends Root {
  /** Ids of other candidates. */
  readonly upstreams: readonly string[];
  /** Why it is not run. */
  readonly skipped?: string;
}

const UNIT = /^terragrunt\.hcl(\.json)?$/;
const STACK = /^terragrunt\.stack\.hcl$/;
const MODULE = /\.(tf|tofu)(\.json)?$/;

export async function catalogueOf(repository: string): Promise<Catalogue> {
  const tree = await revisionTree(repository, "HEAD");
  return discover(tree).finally(tree.close);
}

/**
 * Every directory that holds a unit or a module, whatever Tostada thinks of it. Discovery only adds to the files that
 * are screened and to the order, and says which engine a root is for.
 */
export async function survey(clone: Clone): Promise<Candidate[]> {
  const { directory } = clone;
  const { layers } = await catalogueOf(directory);
  const modules = directoriesWith(directory, MODULE);
  const units = new Map<string, string | undefined>(directoriesWith(directory, UNIT).map((path) => [path, undefined]));

  const stacks: Candidate[] = [];
  // The deepest first, since a stack also generates those below it.
  for (const stack of directoriesWith(directory, STACK).toReversed()) {
    const unsafe = whyUnsafe(directory, reachOf(directory, stack).files);
    const below = stacks.find(({ path }) => stack === "." || path.startsWith(`${stack}/`));
    const failure = unsafe || below ? undefined : await clone.generate(stack);
    const skipped =
      unsafe ??
      (below && `a stack above one that is skipped: ${below.path}`) ??
      (failure && `a stack that does not generate: ${failure}`);
    const id = posix.join(stack, "terragrunt.stack.hcl");
    if (skipped) stacks.push({ id, path: stack, program: "terragrunt", upstreams: [], skipped });
    else for (const path of directoriesWith(directory, UNIT, stack)) if (!units.has(path)) units.set(path, stack);
  }

  const paths = [...new Set([...units.keys(), ...modules])].toSorted();
  const reaches = new Map(paths.map((path) => [path, reachOf(directory, path)]));
  const sources = new Set([...reaches.values()].flatMap((reach) => reach.sources));
  const candidates = [...reaches].map(([path, reach]): Candidate => {
    const layer = layers.find((one) => one.path === path);
    const named = [...reach.upstreams, ...(layer?.dependsOn ?? [])];
    const isModule = !units.has(path) && !layer && sources.has(path);
    return {
      id: path,
      path,
      program: units.has(path) ? "terragrunt" : layer?.engine === "terraform" ? "terraform" : "tofu",
      stack: units.get(path),
      upstreams: [...new Set(named)].filter((id) => reaches.has(id)),
      skipped:
        (isModule ? "a module: other code calls it" : undefined) ??
        (layer && layer.id !== path ? `workspaces or variants: ${layer.id} in tostada.yaml` : undefined) ??
        whyUnsafe(directory, [...reach.files, ...(layer?.inputs ?? [])]),
    };
  });

  const byId = new Map(candidates.map((candidate) => [candidate.id, candidate]));
  const screened = candidates.map((candidate) => {
    const unsafe = withUpstreams([candidate], byId).find(({ skipped }) => skipped);
    return { ...candidate, skipped: candidate.skipped ?? (unsafe && `an upstream that is skipped: ${unsafe.id}`) };
  });
  return [...screened, ...stacks];
}

/** These and all that they follow, upstreams first. */
export function withUpstreams(roots: readonly Candidate[], byId: ReadonlyMap<string, Candidate>): Candidate[] {
  const [seen, ordered] = [new Set<string>(), [] as Candidate[]];
  const visit = (root: Candidate | undefined): void => {
    if (!root || seen.has(root.id)) return;
    seen.add(root.id);
    for (const id of root.upstreams) visit(byId.get(id));
    ordered.push(root);
  };
  roots.forEach(visit);
  return ordered;
}

/** Sets of roots with no edge between them, each with its upstreams first. */
export function groupsOf(roots: readonly Candidate[], byId: ReadonlyMap<string, Candidate>): Candidate[][] {
  let groups: Candidate[][] = [];
  for (const root of roots) {
    const own = withUpstreams([root], byId);
    const joined = groups.filter((group) => own.some((one) => group.includes(one)));
    groups = [...groups.filter((group) => !joined.includes(group)), withUpstreams([...joined.flat(), root], byId)];
  }
  return groups;
}

function directoriesWith(repository: string, name: RegExp, from = "."): string[] {
  const entries = readdirSync(join(repository, from), { withFileTypes: true });
  const below = entries
    .filter((entry) => entry.isDirectory() && !/^\.(git|terraform|terragrunt-cache)$/.test(entry.name))
    .flatMap((entry) => directoriesWith(repository, name, posix.join(from, entry.name)));
  return entries.some((entry) => !entry.isDirectory() && name.test(entry.name)) ? [from, ...below] : below;
}
