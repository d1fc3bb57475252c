import type { PlainEngine } from "../engines/products.ts";
import { isConstraint } from "../engines/version.ts";
import type { Constraint } from "../engines/wanted.ts";
import { attributeOf, type Block, blocksOf } from "../hcl/syntax.ts";
import type { Value } from "../hcl/value.ts";
import { isOverrideFile, type Module } from "./module.ts";
import { type Place, problemAt, type Source } from "./source.ts";

/** From this version, OpenTofu takes `required_version` outside `.tofu` files to be meant for Terraform. */
const TOFU_IGNORES_FROM = "1.12.0";

/** Older versions cannot read a `const` variable. */
const CONST_FROM = [
  ["opentofu", "1.12.0"],
  ["terraform", "1.15.0"],
] as const;

export interface CodeConstraint extends Constraint {
  /** The one engine that it speaks of. Both by default. */
  readonly only?: PlainEngine;
}

const known = new WeakMap<Module, CodeConstraint[]>();

/**
 * A module's `required_version` settings, where one in an override file replaces those before it, its
 * `language { compatible_with { opentofu } }`, and what its `const` variables need. `ignoredFrom` speaks of OpenTofu.
 */
export function requiredBy(module: Module): CodeConstraint[] {
  let constraints = known.get(module);
  if (!constraints) {
    const all = module.sources.flatMap((source) =>
      written(source, blocksOf(source.body, "terraform"), "required_version").map((constraint) =>
        /\.tofu(\.json)?$/.test(source.path) ? constraint : { ...constraint, ignoredFrom: TOFU_IGNORES_FROM },
      ),
    );
    const override = all.findLast(({ file }) => isOverrideFile(file));
    const kept = override ? all.filter(({ file }) => file === override.file) : all;
    known.set(module, (constraints = [...kept, ...module.sources.flatMap(ofLanguage), ...ofConstVariables(module)]));
  }
  return constraints;
}

/** Only OpenTofu has that block. */
export function hasLanguageBlock(module: Module): boolean {
  return module.sources.some(({ body }) => blocksOf(body, "language").length > 0);
}

function ofLanguage(source: Source): CodeConstraint[] {
  return blocksOf(source.body, "language")
    .flatMap((block) => [
      ...written(source, blocksOf(block, "compatible_with"), "opentofu"),
      // Older versions cannot read the block at all.
      ...constraintAt({ source, at: block.at }, `>= ${TOFU_IGNORES_FROM}`),
    ])
    .map((constraint) => ({ ...constraint, only: "opentofu" }));
}

function ofConstVariables({ variables }: Module): CodeConstraint[] {
  const first = [...variables.values()].find(({ node }) => attributeOf(node, "const"));
  if (!first) return [];
  const place = { source: first.source, at: first.node.at };
  return CONST_FROM.flatMap(([only, from]) => constraintAt(place, `>= ${from}`).map((one) => ({ ...one, only })));
}

function written(source: Source, blocks: readonly Block[], name: string): Constraint[] {
  return blocks.flatMap((block) => {
    const { value, at = 0 } = attributeOf(block, name) ?? {};
    return value?.kind === "literal" ? constraintAt({ source, at }, value.value) : [];
  });
}

/** None for what is unknown or is no constraint: the engine has the last word on that. */
export function constraintAt(place: Place, value: Value | undefined): Constraint[] {
  if (typeof value !== "string" || !isConstraint(value)) return [];
  const { file, line } = problemAt(place, "");
  return [{ text: value.trim(), file, line }];
}
