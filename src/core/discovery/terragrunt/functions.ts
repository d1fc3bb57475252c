import { evaluate, type Fuel, type Scope } from "../../hcl/evaluate.ts";
import { callFunction } from "../../hcl/functions.ts";
import { toJson } from "../../hcl/plain-value.ts";
import { ANY, FAILED, Failure, fromOption, HOLE, oneOf, optionsOf, Unknown, type Value } from "../../hcl/value.ts";
import type { Environment, Survey } from "../draft.ts";
import { FILE_FUNCTIONS, type FileReader } from "../file-reader.ts";
import type { Findings } from "../findings.ts";
import { absolutePath } from "../module-scope.ts";
import { absolute, childOf, parentOf, relative, resolve, ROOT, shown } from "../paths.ts";
import { constantScope } from "../root-variables.ts";
import { type Place, problemAt, type Source } from "../source.ts";

/** Where one file is being evaluated. */
export interface Surroundings {
  /** Of the configuration: for an included file, that of the file that includes it. */
  readonly directory: string;
  /** Of the file itself. `file` and its kin start here; all else starts at `directory`. */
  readonly fileDirectory: string;
  readonly includes: ReadonlyMap<string, { readonly directory: string }>;
}

/** The unit that is being evaluated. */
interface Unit {
  readonly survey: Survey;
  readonly directory: string;
  readonly env: Environment;
  readonly fuel: Fuel;
  readonly files: FileReader;
  readonly findings: Findings;
  read(path: string, place: Place): Value;
  stackValues(): Value;
}

/** Nothing is ever run or fetched: `run_cmd`, the AWS functions and any that is not listed give an unknown. */
export function callTerragrunt(
  unit: Unit,
  where: Surroundings,
  name: string,
  args: readonly Value[],
  place: Place,
  scope: Scope,
): Value {
  const [first, second] = args;
  const { directory } = where;
  const here = (): string => directory;
  const repository = (): string => unit.survey.checkout.repositoryOf(directory);
  const parent = (use: (directory: string) => string): Value => {
    const [only] = where.includes.values();
    const include = where.includes.size > 1 ? where.includes.get(String(first)) : (only ?? where);
    return include ? use(include.directory) : ANY;
  };
  switch (name) {
    case "get_terragrunt_dir":
      return absolute(directory);
    case "get_original_terragrunt_dir":
      return absolute(unit.directory);
    case "get_parent_terragrunt_dir":
      return parent(absolute);
    case "path_relative_to_include":
      return parent((from) => relative(from, directory));
    case "path_relative_from_include":
      return parent((to) => relative(directory, to));
    case "get_repo_root":
      return absolute(repository());
    case "get_path_from_repo_root":
      return relative(repository(), directory);
    case "get_path_to_repo_root":
      return relative(directory, repository());
    case "get_platform":
      return "linux";
    case "abspath":
      return absolutePath(first ?? FAILED, () => unit.directory);
    case "get_env":
      // With no default, a variable that is not configured may still be one of the profile's secrets.
      if (typeof first !== "string") return ANY;
      return Object.hasOwn(unit.env, first) ? (unit.env[first] ?? ANY) : (second ?? ANY);
    case "find_in_parent_folders":
      return eachOption(first ?? "terragrunt.hcl", (file) => findInParents(unit, directory, file, second, place));
    case "read_terragrunt_config":
      return eachOption(first ?? FAILED, (path) => readConfig(unit, directory, path, second, place));
    case "read_tfvars_file":
      return unit.files.read(first ?? FAILED, here, place, (_, path) =>
        varFileJson(unit, unit.survey.checkout.source(path)),
      );
    case "sops_decrypt_file":
      return unit.files.read(first ?? FAILED, here, place, () => ANY);
    case "mark_as_read":
      unit.files.read(first ?? FAILED, here, place, () => ANY);
      return first ?? FAILED;
    case "mark_glob_as_read":
      unit.files.call(
        "fileset",
        typeof first === "string" && first.startsWith(ROOT)
          ? [ROOT, first.slice(ROOT.length + 1)]
          : [".", first ?? FAILED],
        here,
        place,
        scope,
      );
      return ANY;
    case "run_cmd":
      unit.files.mention(args, [here, () => where.fileDirectory], false);
      return ANY;
    default:
      return FILE_FUNCTIONS.has(name)
        ? unit.files.call(name, args, () => where.fileDirectory, place, scope)
        : callFunction(name, args);
  }
}

function eachOption(value: Value, use: (text: string) => Value): Value {
  if (value instanceof Failure) return value;
  const results = optionsOf(value).map((option) => (typeof option === "string" ? use(option) : FAILED));
  return value instanceof Unknown ? oneOf(results) : (results[0] ?? FAILED);
}

function findInParents(
  { survey, findings }: Unit,
  directory: string,
  name: string,
  fallback: Value | undefined,
  place: Place,
): Value {
  if (name.includes(HOLE)) {
    const options: Value[] = fallback === undefined ? [] : [fallback];
    for (let at = directory; at !== "."; at = parentOf(at)) options.push(`${absolute(parentOf(at))}/${name}`);
    return oneOf(options);
  }
  const found = directory === "." ? undefined : survey.checkout.findUpwards(parentOf(directory), name);
  if (found === undefined) {
    // The runner's checkout is a git repository, and people look for `.git` to find its root.
    if (name === ".git") return `${ROOT}/.git`;
    return (
      fallback ??
      new Failure(problemAt(place, `no parent directory holds ${shown(name)}; correct the name, or commit the file`))
    );
  }
  survey.watcher.file(findings, found);
  return absolute(found);
}

function readConfig(unit: Unit, directory: string, written: string, fallback: Value | undefined, place: Place): Value {
  const target = resolve(directory, written);
  if (target === childOf(unit.directory, "terragrunt.values.hcl")) return unit.stackValues();
  const isDirectory = target !== undefined && unit.survey.checkout.directoryAt(target);
  const path = isDirectory ? absolute(childOf(target, "terragrunt.hcl")) : fromOption(written);
  let exists = false;
  const config = unit.files.read(
    path,
    () => directory,
    place,
    (_, named) => {
      exists = true;
      return unit.read(named, place);
    },
  );
  return !exists && config instanceof Failure && fallback !== undefined ? fallback : config;
}

const varFiles = new WeakMap<Source, Value>();

function varFileJson({ findings, fuel }: Unit, source: Source): Value {
  findings.checkSyntax(source);
  let json = varFiles.get(source);
  if (json === undefined) {
    const values = new Map(
      source.body.attributes.map(({ name, value }) => [name, evaluate(value, constantScope(fuel))]),
    );
    varFiles.set(source, (json = (!source.fault && toJson(values)) || ANY));
  }
  return json;
}
