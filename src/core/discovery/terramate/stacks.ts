import { evaluate, Fuel, type Scope } from "../../hcl/evaluate.ts";
import { callFunction } from "../../hcl/functions.ts";
import { onceLoaded } from "../../hcl/libraries.ts";
import { attributeOf, type Block, blocksOf } from "../../hcl/syntax.ts";
import { ANY, isList } from "../../hcl/value.ts";
import type { Problem } from "../../problem.ts";
import type { Checkout } from "../checkout.ts";
import { childOf, nameOf, upwardsFrom } from "../paths.ts";
import { faultOf, type Place, problemAt, type Source } from "../source.ts";

const TERRAMATE_FILE = /\.tm(?:\.hcl)?$/;

export interface Entry {
  readonly text: string;
  readonly place: Place;
}

/** A directory with Terramate's `stack` block. */
export interface TerramateStack {
  readonly path: string;
  readonly place: Place;
  readonly tags: ReadonlySet<string>;
  readonly after: readonly Entry[];
  readonly before: readonly Entry[];
  readonly watch: readonly Entry[];
}

/** Imports need not be followed: Terramate refuses a `stack` block in an imported file. */
export async function readStacks(checkout: Checkout, notes: Problem[]): Promise<Map<string, TerramateStack>> {
  const stacks = new Map<string, TerramateStack>();
  const generators = new Set<string>();
  for (const [path, directory] of checkout.directories) {
    const files = directory.files.filter((file) => TERRAMATE_FILE.test(file) && !nameOf(file).startsWith("."));
    if (files.length === 0 || isSkipped(checkout, path)) continue;
    const sources = await onceLoaded(() => files.map((file) => checkout.source(file)));
    for (const source of sources) {
      const fault = /^\s{0,20}stack\s{0,20}\{/m.test(source.text) || source.text === "" ? faultOf(source) : undefined;
      if (fault) notes.push({ ...fault, message: `Terramate's order is not read from this file: ${fault.message}` });
      if (source.body.blocks.some(({ type }) => type === "generate_hcl" || type === "import")) generators.add(path);
      const [block] = blocksOf(source.body, "stack");
      if (block) stacks.set(path, await onceLoaded(() => stackOf(path, source, block, notes)));
      for (const { at } of blocksOf(source.body, "input")) {
        const message = "Terramate's `input` blocks give no values here; name them under `consumes` in tostada.yaml";
        notes.push(problemAt({ source, at }, message));
      }
    }
  }
  const parents = new Set([...stacks.keys()].flatMap((path) => upwardsFrom(path).slice(1)));
  for (const { path, place } of stacks.values()) {
    const { hasCode, hasTerragrunt } = checkout.directories.get(path) ?? {};
    if (hasCode || hasTerragrunt || parents.has(path) || !upwardsFrom(path).some((above) => generators.has(above)))
      continue;
    notes.push(
      problemAt(place, "this stack has no code, so it is not a layer; commit what `terramate generate` makes"),
    );
  }
  return stacks;
}

function isSkipped(checkout: Checkout, path: string): boolean {
  if (path !== "." && /(?:^|\/)\./.test(path)) return true;
  return upwardsFrom(path).some((directory) => checkout.isFile(childOf(directory, ".tmskip")));
}

function stackOf(path: string, source: Source, block: Block, notes: Problem[]): TerramateStack {
  // Terramate gives this block its functions, and no globals.
  const scope: Scope = {
    fuel: new Fuel(),
    variable: () => ANY,
    call: ({ name }, args) => callFunction(name.replace(/^tm_/, ""), args),
  };
  const entries = (name: string, key: string): Entry[] => {
    const attribute = attributeOf(block, name);
    if (!attribute) return [];
    const place = { source, at: attribute.at };
    const value = evaluate(attribute.value, scope) ?? [];
    const texts = isList(value) ? value.filter((item) => typeof item === "string") : [];
    if (!isList(value) || texts.length < value.length) {
      const message = `not all of Terramate's \`${name}\` can be evaluated; say what it stands for under \`${key}\` in tostada.yaml`;
      notes.push(problemAt(place, message));
    }
    return texts.map((text) => ({ text, place }));
  };
  return {
    path,
    place: { source, at: block.at },
    tags: new Set(entries("tags", "dependsOn").map(({ text }) => text)),
    after: entries("after", "dependsOn"),
    before: entries("before", "dependsOn"),
    watch: entries("watch", "watch"),
  };
}
