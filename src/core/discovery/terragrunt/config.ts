import { evaluate, type Fuel, type Scope } from "../../hcl/evaluate.ts";
import { attributeOf } from "../../hcl/syntax.ts";
import {
  ANY,
  FAILED,
  Failure,
  failureIn,
  HOLE,
  LazyDict,
  oneOf,
  stringsIn,
  Unknown,
  type Value,
} from "../../hcl/value.ts";
import type { Problem } from "../../problem.ts";
import type { Environment, Survey } from "../draft.ts";
import { FileReader } from "../file-reader.ts";
import { Findings } from "../findings.ts";
import type { Given } from "../given.ts";
import { LIMITS } from "../limits.ts";
import { sitesOf } from "../path-sites.ts";
import { childOf, parentOf } from "../paths.ts";
import { type Place, problemAt } from "../source.ts";
import { callTerragrunt, type Surroundings } from "./functions.ts";
import { type Config, configValue, featuresOf, includeBlocks, localsOf, type Part, valueIn } from "./parts.ts";

/** Opens the configuration of one unit or stack, and all that it reads in turn. */
export class ConfigReader {
  readonly findings = new Findings();
  readonly files: FileReader;
  readonly included = new Set<string>();
  readonly unknownCode: Problem[] = [];
  /** By path, its own among them. */
  readonly configs = new Map<string, Config>();
  readonly survey: Survey;
  readonly directory: string;
  readonly given: Given;
  readonly env: Environment;
  readonly fuel: Fuel;
  /** Set when the code asks for `values` that no stack gave it, which marks it as a template. */
  lacksValues = false;
  private readonly values: Value | undefined;
  private readonly opening: string[] = [];

  constructor(survey: Survey, directory: string, fuel: Fuel, values: Value | undefined) {
    this.survey = survey;
    this.directory = directory;
    this.fuel = fuel;
    this.given = survey.given({ id: directory, path: directory });
    this.env = this.given.env;
    this.files = new FileReader(survey.watcher, this.findings, directory, true);
    this.values = values;
  }

  /** `file` is where the contents of `path` are, which differs for a stack that is not generated yet. */
  open(path: string, file = path): Config {
    this.opening.push(path);
    try {
      const config = this.assemble(path, file);
      this.configs.set(path, config);
      return config;
    } finally {
      this.opening.pop();
    }
  }

  private assemble(path: string, file: string): Config {
    const directory = parentOf(path);
    const includes = new Map<string, { directory: string; value: Value }>();
    const exposed = (): Value =>
      includes.get("")?.value ?? new Map([...includes].map(([label, { value }]) => [label, value]));
    const own = this.partOf(file, { directory, fileDirectory: directory, includes }, exposed, () => all);
    const all = [own];
    const parts: Part[] = [];
    let mergesDeeply = false;
    for (const { label, block } of includeBlocks(own.source)) {
      const place = { source: own.source, at: attributeOf(block, "path")?.at ?? block.at };
      const target = valueIn(own, block, "path") ?? FAILED;
      if (!(target instanceof Failure) && stringsIn(target).some((text) => text.includes(HOLE))) {
        this.unknownCode.push(
          problemAt(place, "this include's path is known only in a run; name its files under `watch` in tostada.yaml"),
        );
      }
      const result = this.files.read(
        target,
        () => directory,
        place,
        (real, named) => {
          if (real === own.source.path)
            return new Failure(problemAt(place, "this file includes itself; correct the path"));
          const where = { directory: parentOf(named), value: ANY as Value };
          const part = this.partOf(
            named,
            { directory, fileDirectory: where.directory, includes: new Map([[label, where]]) },
            () => ANY,
            () => all,
          );
          where.value = configValue([part]);
          includes.set(
            label,
            target instanceof Unknown
              ? { ...where, value: oneOf([where.value, includes.get(label)?.value ?? where.value]) }
              : where,
          );
          this.included.add(real);
          all.splice(-1, 0, part);
          const strategy = valueIn(own, block, "merge_strategy");
          mergesDeeply ||= strategy === "deep";
          if (strategy !== "no_merge") parts.push(part);
          return true;
        },
      );
      this.report(result);
    }
    parts.push(own);
    for (const part of all) this.followPaths(part);
    return { directory, parts, mergesDeeply, value: configValue(parts) };
  }

  /** For `read_terragrunt_config`. */
  read(path: string, place: Place): Value {
    if (this.opening.includes(path) || this.opening.length > LIMITS.nesting) {
      const chain = [...this.opening.slice(Math.max(0, this.opening.indexOf(path))), path].join(" → ");
      const fault = this.opening.includes(path) ? "in a cycle" : `deeper than the limit of ${LIMITS.nesting}`;
      return new Failure(problemAt(place, `configurations read each other ${fault}: ${chain}`));
    }
    return (this.configs.get(path) ?? this.open(path)).value;
  }

  report(value: Value): void {
    const problem = failureIn(value)?.problem;
    if (problem) this.findings.problems.push(problem);
  }

  private followPaths({ source, scope, locals }: Part): void {
    for (const { attribute, blocks } of sitesOf(source)) {
      const type = blocks[0]?.type;
      if (type === "include") continue;
      const value = type === "locals" ? (locals.get(attribute.name) ?? null) : evaluate(attribute.value, scope);
      // A configuration that was read has reported its own faults.
      if (!(value instanceof LazyDict)) this.report(value);
    }
  }

  private partOf(path: string, where: Surroundings, include: () => Value, parts: () => readonly Part[]): Part {
    this.survey.watcher.file(this.findings, path);
    const source = this.survey.checkout.source(path);
    this.findings.checkSyntax(source);
    const definitions = localsOf(source.body);
    const locals = new LazyDict(
      () => definitions.keys(),
      (name) => {
        const definition = definitions.get(name);
        return definition ? evaluate(definition.value, scope) : source.fault && ANY;
      },
    );
    const scope: Scope = {
      fuel: this.fuel,
      variable: (name) => {
        if (name === "local") return locals;
        if (name === "include") return include();
        if (name === "feature") return featuresOf(parts(), this.env);
        return name === "values" ? this.stackValues() : ANY;
      },
      call: ({ name, at }, args, inner) => callTerragrunt(this, where, name, args, { source, at }, inner),
    };
    return { source, scope, locals };
  }

  stackValues(): Value {
    if (this.values !== undefined) return this.values;
    const file = childOf(this.directory, "terragrunt.values.hcl");
    if (this.survey.checkout.has(file))
      return (this.configs.get(file) ?? (this.opening.includes(file) ? undefined : this.open(file)))?.value ?? ANY;
    this.lacksValues = true;
    return ANY;
  }
}
