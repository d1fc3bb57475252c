import { Fuel, withVariables } from "../../hcl/evaluate.ts";
import { attributeOf, blocksOf } from "../../hcl/syntax.ts";
import { ANY, stringsIn, truthOf, type Value } from "../../hcl/value.ts";
import type { Dependency, Survey } from "../draft.ts";
import { whyNot } from "../file-reader.ts";
import { Findings } from "../findings.ts";
import { checkLimit, LIMITS } from "../limits.ts";
import { floatingSource, isRemoteSource } from "../module-source.ts";
import { absolute, childOf, isWithin, parentOf, resolve, shown, upwardsFrom } from "../paths.ts";
import { type Place, problemAt } from "../source.ts";
import { ConfigReader } from "./config.ts";
import { declaredIn } from "./dependencies.ts";
import { blocksIn, type Config, type Found, valueIn } from "./parts.ts";
import type { Unit } from "./unit.ts";

export const STACK_FILE = "terragrunt.stack.hcl";

/** A unit that `terragrunt stack generate` will make. */
export interface StackUnit {
  readonly path: string;
  /** The directory that it is copied from; undefined when that is in another repository, or missing. */
  readonly template: string | undefined;
  readonly values: Value;
  /** Those that its `autoinclude` block adds. */
  readonly dependencies: readonly Dependency[];
  /** Of the stack files above it, and of its own block. */
  readonly findings: readonly Findings[];
  readonly place: Place;
}

export interface Stack {
  readonly directory: string;
  readonly units: StackUnit[];
  /** Where each local template is copied to, and from. */
  readonly copies: Map<string, string>;
  /** Of all its files and blocks. */
  readonly findings: Findings[];
  isTemplate: boolean;
}

export function expandStack(survey: Survey, directory: string): Stack {
  const stack: Stack = { directory, units: [], copies: new Map(), findings: [], isTemplate: false };

  function expand(
    at: string,
    templates: readonly string[],
    values: Value | undefined,
    above: readonly Findings[],
  ): void {
    const reader = new ConfigReader(survey, at, new Fuel(), values);
    const config = reader.open(childOf(at, STACK_FILE), childOf(templates.at(-1) ?? at, STACK_FILE));
    stack.findings.push(reader.findings);
    for (const found of [...blocksIn(config, "unit"), ...blocksIn(config, "stack")]) {
      const { part: own, block } = found;
      if (truthOf(valueIn(own, block, "enabled")) === false) continue;
      const findings = new Findings();
      checkLimit(stack.findings.push(findings), LIMITS.layers, "units in a stack");
      const place = { source: own.source, at: attributeOf(block, "source")?.at ?? block.at };
      const fault = (message: string): void =>
        findings.breaks(problemAt(place, `${block.type} ${shown(block.labels[0] ?? "")}: ${message}`));
      const [source, path] = [valueIn(own, block, "source"), destinationOf(at, found)];
      if (path === undefined || path === at || !isWithin(path, at)) {
        fault("its path must be known without running anything, and lie inside the stack's directory");
        continue;
      }

      let template: string | undefined;
      if (typeof source === "string" && !isRemoteSource(source)) {
        const places = [at, templates.at(-1) ?? at].map((from) => survey.watcher.file(findings, resolve(from, source)));
        template = places.find(({ kind }) => kind === "directory")?.path;
        if (template === undefined)
          fault(`the source ${shown(source)} ${whyNot(places[0]?.kind ?? "missing", "directory")}`);
        else stack.copies.set(path, template);
      } else {
        findings.floating.push(
          ...stringsIn(source ?? null).flatMap((address) => floatingSource(address, undefined, place) ?? []),
        );
      }

      const given = valueIn(own, block, "values") ?? new Map();
      // The values are worked out now, so that the files they need count as the stack's.
      stringsIn(given);
      const chain = [...above, reader.findings, findings];
      const files = block.type === "unit" ? ["terragrunt.hcl", "terragrunt.hcl.json"] : [STACK_FILE];
      const isUnchecked = truthOf(valueIn(own, block, "no_validation")) === true;
      const nested =
        isUnchecked && template !== undefined && !files.some((file) => survey.checkout.has(childOf(template, file)))
          ? holdersOf(survey, template)
          : [];
      // Terragrunt copies such a source whole, and finds the units or stacks inside it. The values do not reach them.
      for (const { directory: inner, below, isStack } of nested) {
        const copy = resolve(path, `./${below}`) ?? path;
        stack.copies.set(copy, inner);
        if (!isStack)
          stack.units.push({
            path: copy,
            template: inner,
            values: new Map(),
            dependencies: [],
            findings: chain,
            place,
          });
        else if (templates.includes(inner) || templates.length > LIMITS.nesting)
          fault("stacks hold each other in a cycle");
        else expand(copy, [...templates, inner], undefined, chain);
      }
      if (nested.length > 0) continue;
      if (block.type === "unit")
        stack.units.push({
          path,
          template,
          values: given,
          dependencies: autoincluded(reader, config, found, path),
          findings: chain,
          place,
        });
      else if (template === undefined) {
        if (!findings.broken)
          fault("its units are in another repository, so they cannot be found; list them here, or copy that stack in");
      } else if (templates.includes(template) || templates.length > LIMITS.nesting) {
        fault(`stacks hold each other in a cycle, or too deeply: ${[...templates, template].join(" → ")}`);
      } else if (!survey.checkout.has(childOf(template, STACK_FILE))) fault(`its source has no ${STACK_FILE}`);
      else expand(path, [...templates, template], given, chain);
    }
    stack.isTemplate ||= reader.lacksValues;
  }

  expand(directory, [directory], undefined, []);
  return stack;
}

/** The units and stacks in or under `root`, each also as a path from there. */
function holdersOf({ checkout }: Survey, root: string): { directory: string; below: string; isStack: boolean }[] {
  const all = [root];
  for (const directory of all) all.push(...(checkout.directories.get(directory)?.directories ?? []));
  return all
    .filter((directory) => checkout.directories.get(directory)?.hasTerragrunt)
    .map((directory) => ({
      directory,
      below: root === "." ? directory : directory.slice(root.length + 1),
      isStack: checkout.has(childOf(directory, STACK_FILE)),
    }));
}

function destinationOf(directory: string, { part, block }: Found): string | undefined {
  const written = valueIn(part, block, "path");
  const base = truthOf(valueIn(part, block, "no_dot_terragrunt_stack"))
    ? directory
    : childOf(directory, ".terragrunt-stack");
  return typeof written === "string" ? resolve(base, written) : undefined;
}

/** Inside `autoinclude`, `unit.<label>.path` and `stack.<label>.path` are where the stack's other blocks go. */
function autoincluded(reader: ConfigReader, config: Config, { part, block }: Found, directory: string): Dependency[] {
  return blocksOf(block, "autoinclude").flatMap((body) => {
    const pathsOf = (type: string): Value =>
      new Map(
        blocksIn(config, type).map((found) => {
          const path = destinationOf(config.directory, found);
          return [found.block.labels[0] ?? "", new Map([["path", path === undefined ? ANY : absolute(path)]])];
        }),
      );
    const scope = withVariables(part.scope, new Map(["unit", "stack"].map((type) => [type, pathsOf(type)])));
    return declaredIn(reader, {
      directory,
      mergesDeeply: false,
      parts: [{ ...part, scope, source: { ...part.source, body } }],
    });
  });
}

/** A unit whose code is in another repository. It may include any file above it, and depend on what its values name. */
export function guessUnit({ checkout, watcher }: Survey, stack: Stack, { path, values, place }: StackUnit): Unit {
  const findings = new Findings();
  for (const directory of upwardsFrom(parentOf(path))) {
    const files = checkout.directoryAt(directory)?.files ?? [];
    watcher.all(
      findings,
      files.filter((file) => /\.(hcl|tfvars|json|ya?ml)$/.test(file) && !/^(tostada|deployment)\.yaml$/.test(file)),
    );
  }
  watcher.ownFiles(findings, stack.directory);
  const dependencies = stringsIn(values).flatMap((written): Dependency[] => {
    const target = written.includes("/") ? resolve(path, written) : undefined;
    const isUnit =
      target !== undefined &&
      (stack.units.some((unit) => unit.path === target) || checkout.directoryAt(target)?.hasTerragrunt);
    return isUnit && target !== path && target !== stack.directory
      ? [{ written, path: target, isCertain: false, place }]
      : [];
  });
  const message =
    "this unit's code is not in the repository, so the configuration files above it are watched, and it follows the units that its values name";
  findings.notes.push(problemAt(place, message));
  return {
    path,
    findings,
    fuel: new Fuel(),
    dependencies,
    stateReads: [],
    unknownCode: [],
    parents: new Set(),
    reads: [],
    texts: [],
    sources: [],
    hasSource: true,
    leftOut: undefined,
    addresses: () => [],
  };
}
