import { Fuel } from "../../hcl/evaluate.ts";
import { itemOf } from "../../hcl/operators.ts";
import { attributeOf, blocksOf, type Body } from "../../hcl/syntax.ts";
import { ANY, Failure, HOLE, isDict, oneOf, stringsIn, truthOf, type Value } from "../../hcl/value.ts";
import type { Problem } from "../../problem.ts";
import type { Draft, Survey } from "../draft.ts";
import { moduleDirectories, ModuleWalk } from "../follow-modules.ts";
import { backendSettings } from "../given.ts";
import { floatingSource, isRemoteSource } from "../module-source.ts";
import { type Module, moduleOf } from "../module.ts";
import { childOf } from "../paths.ts";
import { automaticVarFiles, rootVariables } from "../root-variables.ts";
import { problemAt, type Source } from "../source.ts";
import { addressesOf, type Backend } from "../state-address.ts";
import { ConfigReader } from "./config.ts";
import { dependenciesOf } from "./dependencies.ts";
import { extraArguments } from "./extra-arguments.ts";
import { generatedCode, NAMES_BACKEND, NAMES_PATHS, NAMES_PROVIDER } from "./generated-code.ts";
import { blocksIn, type Config, type Found, type Part, valueIn } from "./parts.ts";
import { requiredByConfig } from "./required.ts";

export interface Unit extends Draft {
  readonly path: string;
  /** Absent when its code is in another repository. */
  readonly file?: string;
  /** The files that it includes, that it reads as configuration, and that it reads as text. */
  readonly parents: ReadonlySet<string>;
  readonly reads: readonly string[];
  readonly texts: readonly string[];
  /** The local directories that it runs. */
  readonly sources: readonly string[];
  readonly hasSource: boolean;
  /** Submodules that were not fetched, and whose files may say which directory it runs. */
  readonly sourceHiddenBy?: readonly string[];
  /** Why it is not run, when its own code says so. */
  readonly leftOut: Problem | undefined;
}

export function unitFile({ checkout }: Survey, directory: string): string | undefined {
  const names = ["terragrunt.hcl.json", "terragrunt.hcl"].map((name) => childOf(directory, name));
  return names.find((path) => checkout.isLink(path) || checkout.has(path));
}

export function draftUnit(survey: Survey, path: string, file: string, values?: Value): Unit {
  const reader = new ConfigReader(survey, path, new Fuel(), values);
  const { findings, fuel, given } = reader;
  const config = reader.open(file);
  survey.watcher.ownFiles(findings, path);
  const terraform = blocksIn(config, "terraform");
  const source = terraform.findLast(({ block }) => attributeOf(block, "source"));
  const isSourceKnown = source !== undefined && typeof valueIn(source.part, source.block, "source") === "string";
  const sourceHiddenBy = isSourceKnown ? [] : [...findings.emptySubmodules];
  const sources = source ? sourcesOf(reader, source) : { directories: [], isGuess: false };
  const bases = [...sources.directories.slice(0, 1), path].map((directory) => () => directory);

  const inputs = itemOf(config.value, "inputs");
  reader.files.mention(inputs, bases, false);
  const extra = extraArguments(reader, terraform, bases);
  const generated = generatedCode(config, NAMES_PATHS);
  const walks = (sources.directories.length > 0 ? sources.directories : [path]).flatMap((directory) => {
    const module = workingModule(survey, directory, path, generated);
    if (module.sources.length === 0 && directory === path) return [];
    const files = [...new Set([directory, path])].flatMap((from) => automaticVarFiles(survey, from));
    const fromFiles = rootVariables(survey, findings, fuel, {
      directory,
      files: [...files, ...extra.files],
      given,
    });
    const argument = (name: string): Value | undefined => {
      const value = fromFiles(name) ?? (isDict(inputs) ? inputs.get(name) : itemOf(inputs, name));
      return extra.mayOverride ? oneOf([value ?? ANY, ANY]) : value;
    };
    return [
      new ModuleWalk(survey, findings, fuel, { module, workspace: given.workspace, readsTofu: true, argument }).run(),
    ];
  });

  const dependencies = dependenciesOf(reader, config);
  const configured = backendSettings(survey, findings, fuel, given);
  const required = requiredByConfig(config);
  reader.files.mention(required.binary ?? null, bases, false);
  const ofCode = sources.isGuess || walks.length > 1 ? [] : (walks[0]?.constraints() ?? []);
  const anyWalk = (): ModuleWalk =>
    walks[0] ??
    new ModuleWalk(survey, findings, fuel, {
      module: moduleOf(path, []),
      workspace: undefined,
      readsTofu: true,
      argument: () => ANY,
    });
  function backend(): Backend {
    const walk = anyWalk();
    const named =
      remoteState(config) ?? walk.backend(moduleOf(path, generatedCode(config, NAMES_BACKEND))) ?? walk.backend();
    return configured(named ?? { type: "local", config: new Map() });
  }
  return {
    path,
    file,
    findings,
    fuel,
    dependencies,
    stateReads: sources.isGuess ? [] : walks.flatMap((walk) => [...walk.stateReads.values()]),
    unknownCode: reader.unknownCode,
    parents: reader.included,
    texts: [...reader.files.texts],
    reads: [...reader.configs.keys()].filter((other) => other !== file),
    sources: sources.isGuess ? [] : sources.directories,
    hasSource: source !== undefined || blocksIn(config, "generate").length > 0,
    sourceHiddenBy,
    required: { ...required, engine: [...required.engine, ...ofCode] },
    leftOut: whyLeftOut(reader, config),
    addresses: (workspace) => addressesOf(backend(), workspace, path),
    setup() {
      const walk = anyWalk();
      const providers = [...walk.providers(), ...walk.providers(moduleOf(path, generatedCode(config, NAMES_PROVIDER)))];
      return { backend: backend(), providers, role: itemOf(config.value, "iam_role") };
    },
  };
}

function sourcesOf(reader: ConfigReader, { part, block }: Found): { directories: string[]; isGuess: boolean } {
  const value = valueIn(part, block, "source") ?? null;
  const place = { source: part.source, at: attributeOf(block, "source")?.at ?? block.at };
  const { survey, findings } = reader;
  let isGuess = false;
  const directories = (value instanceof Failure && value.problem ? [] : stringsIn(value)).flatMap((address) => {
    if (isRemoteSource(address)) {
      const floating = floatingSource(address, undefined, place);
      if (floating) findings.floating.push(floating);
      return [];
    }
    isGuess ||= address.startsWith(HOLE);
    const local = address.replace(/\?.*/s, "");
    return moduleDirectories(survey, findings, reader.directory, local, place);
  });
  return { directories, isGuess };
}

/** Terragrunt copies the unit's files over its source, and adds the generated ones. */
function workingModule(
  { modules, checkout }: Survey,
  directory: string,
  unit: string,
  generated: readonly Source[],
): Module {
  const added = [
    ...(directory !== unit && checkout.directoryAt(unit)?.hasCode ? modules.at(unit).sources : []),
    ...generated,
  ];
  if (!checkout.directoryAt(directory)?.hasCode) return moduleOf(directory, added);
  return added.length === 0 ? modules.at(directory) : moduleOf(directory, [...modules.at(directory).sources, ...added]);
}

function remoteState(config: Config): Backend | undefined {
  const isSet = ({ source: { body } }: { source: { body: Body } }): unknown =>
    blocksOf(body, "remote_state")[0] ?? attributeOf(body, "remote_state");
  if (!config.parts.some(isSet)) return undefined;
  const state = itemOf(config.value, "remote_state");
  return { type: itemOf(state, "backend"), config: itemOf(state, "config") };
}

function whyLeftOut(reader: ConfigReader, config: Config): Problem | undefined {
  const own = config.parts.at(-1);
  if (!own || reader.findings.broken) return undefined;
  const leftOut = (part: Part, at: number, why: string): Problem =>
    problemAt({ source: part.source, at }, `${reader.directory} is not a layer: ${why}`);
  if (truthOf(valueIn(own, own.source.body, "skip")))
    return leftOut(own, attributeOf(own.source.body, "skip")?.at ?? 0, "it sets `skip`");
  const exclude = blocksIn(config, "exclude").at(-1);
  if (exclude && truthOf(valueIn(exclude.part, exclude.block, "if"))) {
    const actions = valueIn(exclude.part, exclude.block, "actions");
    const stopsRuns =
      Array.isArray(actions) && actions.some((action) => /^(all|all_except_output|plan|apply)$/.test(action));
    if (stopsRuns) return leftOut(exclude.part, exclude.block.at, "`exclude` applies to it");
  }
  return reader.lacksValues
    ? leftOut(own, 0, "it uses `values`, so it is a template, and no stack here names it")
    : undefined;
}
