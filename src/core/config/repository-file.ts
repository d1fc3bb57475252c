import { z } from "zod";
import { Consumes, Provides } from "../contracts/contract.ts";
import { Engine } from "../discovery/catalogue.ts";
import { alternativesOf } from "../discovery/glob.ts";
import { EngineDefaults } from "./engines.ts";
import { Hooks } from "./hooks.ts";
import { optionKeys } from "./layer-options.ts";
import { lineFinder, type Parsed, parseYamlFile, shortenedNumbers } from "./yaml-file.ts";

/** From the repository root. People write `./a`, `/a` and `a/`; all are `a`. */
const Path = z
  .string()
  .min(1)
  .max(512)
  .refine((path) => !path.split("/").includes(".."), "a path here starts at the repository root and cannot hold ..")
  .refine((path) => !/[\\\p{Cc}]/u.test(path), "separate directories with /, and use no control characters")
  .transform(
    (path) =>
      path
        .split("/")
        .filter((part) => part !== "" && part !== ".")
        .join("/") || ".",
  );

const Glob = Path.refine(
  (glob) => !/[*+?@!]\(|^!/.test(glob) && alternativesOf(glob) !== undefined,
  "a glob can use *, **, ?, [a-z] and {a,b} with up to 256 alternatives, but no leading ! and no +(a|b)",
);

const Names = z
  .array(z.string().regex(/^\w[\w.-]{0,89}$/, "expected up to 90 letters, digits or . - _"))
  .min(1)
  .max(200);

const Rule = z.strictObject({
  match: Glob.refine((match) => !match.endsWith("@"), "expected the name of a workspace or variant after @").describe(
    "A glob with `*`, `**`, `?`, `[a-z]` and `{a,b}`, for layers' ids or paths. With no wildcard it also declares the directory a layer, even after a glob that ignores it, and `app@prod` declares that workspace, or that variant where the directory has `variants`.",
  ),
  ignore: z.boolean().optional().meta({ description: "The layers are not run.", default: false }),
  name: z
    .string()
    .regex(/^\P{Cc}{1,100}$/u, "expected up to 100 characters on one line")
    .optional()
    .describe("Shown by `discover` and `graph`, and usable in `dependsOn`. The id does not change."),
  engine: Engine.optional().describe(
    "The engine to run. For a Terragrunt unit, the one underneath. Without it, what the code suggests, or else OpenTofu.",
  ),
  workspaces: Names.optional().describe(
    "One layer for each, with the id `path@workspace`. `default` is the layer `path`.",
  ),
  variants: Names.optional().describe(
    "One layer for each, with the id `path@variant`, and no workspace selected. Give each its own state with `$variant` in `backendFiles` or `backend`. `default` is the layer `path`. It replaces an earlier rule's `workspaces`, and the other way round.",
  ),
  varFiles: z
    .array(Path)
    .optional()
    .describe("Passed as `-var-file`. They outrank `terraform.tfvars`, `TF_VAR_` values and Terragrunt's inputs."),
  versions: EngineDefaults.optional().describe(
    "A pin for each program. It outranks version files and the operator's `engines`.",
  ),
  ...optionKeys,
  backendFiles: z.array(Path).optional().describe("Passed as `-backend-config`, before `backend`."),
  dependsOn: z
    .array(Glob)
    .optional()
    .describe(
      "Layers to apply first: ids, paths, names or globs. A path with workspaces or variants means the one named like the layer's own, or else all of them.",
    ),
  watch: z.array(Glob).optional().describe("More inputs: files, directories or globs."),
  stateName: Path.optional().describe(
    "Names the managed state in place of the id. After moving a layer, set it to the old id.",
  ),
  hooks: Hooks.optional().describe(
    "Commands and linters around plans and applies. The last rule that sets it replaces the others' at all four stages.",
  ),
  provides: Provides.optional().describe(
    "By output, the JSON Schema of each value that the layer publishes. `{}` takes any value.",
  ),
  consumes: Consumes.optional().describe("By variable, where each value that the layer is given comes from."),
});
export type Rule = z.output<typeof Rule>;

export const RepositoryFile = z.strictObject({
  layers: z
    .array(
      Rule.refine((rule) => !(rule.workspaces && rule.variants), {
        path: ["variants"],
        error: "a rule can have `workspaces` or `variants`, but not both",
      }),
    )
    .max(10_000)
    .nullish()
    .transform((rules) => rules ?? [])
    .describe(
      "Rules for the layers that discovery finds. For each key the last rule wins: lists are replaced, and engine settings and contracts are joined name by name. Paths start at the repository's root.",
    ),
});

export interface RepositoryRules {
  readonly rules: readonly Rule[];
  /** The line of a rule, of one of its keys, or of an item under that key. */
  lineOf(rule: Rule, ...path: (string | number)[]): number;
}

export function parseRepositoryFile(file: string, bytes: Uint8Array): Parsed<RepositoryRules> {
  const parsed = parseYamlFile(file, bytes, RepositoryFile);
  if (!parsed.ok) return parsed;
  const rules = parsed.value.layers;
  const problems = rules.some((rule) => rule.variables ?? rule.backend) ? shortenedNumbers(file, bytes) : [];
  if (problems.length > 0) return { ok: false, problems };
  const lineAt = lineFinder(bytes);
  return { ok: true, value: { rules, lineOf: (rule, ...path) => lineAt(["layers", rules.indexOf(rule), ...path]) } };
}
