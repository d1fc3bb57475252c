import type { DiscoveredLayer } from "../discovery/catalogue.ts";
import { isWithin, relative } from "../discovery/paths.ts";
import type { Setup } from "../discovery/setup.ts";
import { itemOf } from "../hcl/operators.ts";
import { HOLE, isDict, stringsIn, type Value } from "../hcl/value.ts";
import { environmentOf } from "../reports/environment.ts";

export interface Environment {
  readonly name: string;
  readonly globs: readonly string[];
}

/** What a repository's layers need of a deployment. A `*` stands for what only a run can tell. */
export interface Needs {
  readonly layers: number;
  readonly engines: readonly string[];
  readonly environments: readonly Environment[];
  readonly backends: readonly string[];
  readonly withoutBackend: readonly string[];
  /** Layers that hold several backend files, none of which `tostada.yaml` gives them. */
  readonly withBackendFiles: readonly string[];
  readonly buckets: readonly string[];
  readonly lockTables: readonly string[];
  readonly providers: readonly string[];
  readonly roles: readonly string[];
  readonly awsProfiles: readonly string[];
}

/** Each gets a profile, which costs resources of the stack. */
const MOST_ENVIRONMENTS = 8;
const BACKEND_FILE = /\.(?:tf)?backend$|backend.{0,200}\.(?:hcl|conf|config|tfvars)$/;

const distinct = (texts: readonly string[]): string[] => [...new Set(texts)].toSorted();

function textsAt(value: Value | undefined, ...path: string[]): string[] {
  const found = path.reduce<Value>((at, key) => (isDict(at) ? itemOf(at, key) : null), value ?? null);
  return stringsIn(found)
    .filter((text) => text.replaceAll(HOLE, "") !== "" && text.length <= 300)
    .map((text) => text.replaceAll(HOLE, "*"));
}

export function needsOf(layers: readonly DiscoveredLayer[], setups: ReadonlyMap<string, Setup>): Needs {
  const all = [...setups.values()];
  const backends = all.flatMap(({ backend }) => backend ?? []);
  const providers = all.flatMap((setup) => setup.providers);
  const onAws = [...backends, ...providers].filter(({ type }) => type === "s3" || type === "aws");
  const ofBackends = (key: string): string[] => distinct(backends.flatMap(({ config }) => textsAt(config, key)));
  const assumed = onAws.flatMap(({ config }) => {
    const block = isDict(config) ? config.get("assume_role") : undefined;
    const named = textsAt(block, "role_arn");
    return [...textsAt(config, "role_arn"), ...(block && named.length === 0 ? ["*"] : named)];
  });
  return {
    layers: layers.length,
    engines: distinct(layers.map(({ engine }) => engine)),
    environments: environmentsOf(layers),
    backends: distinct(backends.flatMap(({ type }) => textsAt(type))),
    withoutBackend: layers.map(({ id }) => id).filter((id) => (setups.get(id)?.backend?.type ?? "local") === "local"),
    withBackendFiles: layers.filter(hasUnusedBackendFiles).map(({ id }) => id),
    buckets: ofBackends("bucket"),
    lockTables: ofBackends("dynamodb_table"),
    providers: distinct(providers.flatMap(({ type }) => textsAt(type))).filter((name) => name !== "terraform"),
    roles: distinct([...assumed, ...all.flatMap(({ role }) => textsAt(role))]),
    awsProfiles: distinct(onAws.flatMap(({ config }) => textsAt(config, "profile"))),
  };
}

function hasUnusedBackendFiles({ path, inputs, options }: DiscoveredLayer): boolean {
  const own = inputs.filter((file) => isWithin(file, path)).map((file) => relative(path, file));
  return !options?.backendFiles && !options?.backend && own.filter((file) => BACKEND_FILE.test(file)).length > 1;
}

/** Those that a directory is named after. Later rules win, so production comes last. */
function environmentsOf(layers: readonly DiscoveredLayer[]): Environment[] {
  const folders = new Map<string, Set<string>>();
  for (const { path } of layers) {
    const parts = path.split("/");
    const names = parts.map((id) => (/^[\w.-]+$/.test(id) ? environmentOf({ id, path: id }) : ""));
    const at = names.findIndex(Boolean);
    const name = names[at];
    if (name) folders.set(name, (folders.get(name) ?? new Set()).add(parts.slice(0, at + 1).join("/")));
  }
  const isProduction = (name: string): number => Number(/^(prod|prd)/.test(name));
  return [...folders]
    .toSorted(([a], [b]) => isProduction(a) - isProduction(b) || (a < b ? -1 : 1))
    .slice(-MOST_ENVIRONMENTS)
    .map(([name, found]) => {
      const isExact = found.size <= 3 && [...found].every((folder) => /^[\w./-]+$/.test(folder));
      return { name, globs: distinct([...found].map((at) => `${isExact ? at : `**/${at.split("/").at(-1)}`}/**`)) };
    });
}
