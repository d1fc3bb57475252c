import type { EngineDefaults } from "../config/engines.ts";
import { pinOf } from "./pin.ts";
import { type PlainEngine, type Product, PRODUCTS } from "./products.ts";
import { compareVersions, isConstraint, isVersion, satisfies, withoutPreRelease } from "./version.ts";
import type { Constraint, LayerVersions, Wanted } from "./wanted.ts";

export const OPERATOR_FILE = "deployment.yaml";

/** Whether the layer can run on this version. The engines hold a pre-release to a constraint by its numbers alone. */
export function allows({ pin, constraints = [] }: Wanted, version: string): boolean {
  const limit = pin && isConstraint(pin.text) ? pin.text : undefined;
  if (limit === undefined) return constraints.every(({ text }) => satisfies(version, text));
  return satisfies(version, limit) && !constraints.some((constraint) => excludes(constraint, version));
}

export function excludes({ text }: Constraint, version: string): boolean {
  return !satisfies(version, text) && !satisfies(withoutPreRelease(version), text);
}

/** What is left to try when no version satisfies every constraint: those that ignore some of them. */
export function withoutIgnored({ pin, constraints = [] }: Wanted): Wanted | undefined {
  const ignored = constraints.find(({ ignoredFrom }) => ignoredFrom !== undefined);
  if (!ignored) return undefined;
  const from = { text: `>= ${ignored.ignoredFrom}`, file: ignored.file, line: ignored.line };
  return { pin, constraints: [...constraints.filter(({ ignoredFrom }) => ignoredFrom === undefined), from] };
}

/** Whether any version at all could satisfy both the pin and the constraints. */
export function canHold(wanted: Wanted): boolean {
  const exact = exactVersion(wanted);
  if (exact) return allows(wanted, exact);
  // If there is one, the oldest is at a bound or just past it.
  const texts = [wanted.pin?.text, ...(wanted.constraints ?? []).map(({ text }) => text), "0"].join(" ");
  return [...texts.matchAll(/(\d+)(?:\.(\d+))?(?:\.(\d+))?/g)].some(([, major, minor = 0, patch = 0]) =>
    [0, 1].some((past) => allows(wanted, `${major}.${minor}.${Number(patch) + past}`)),
  );
}

export function exactVersion({ pin }: Wanted): string | undefined {
  return pin && isVersion(pin.text) ? pin.text : undefined;
}

/** `latest` and `min-required` mean one end of all releases, so a program at hand is not enough to go by. */
export function needsList({ pin }: Wanted): boolean {
  return pin !== undefined && !isConstraint(pin.text);
}

/** The newest that the layer allows, or for `min-required` the oldest. */
export function chooseVersion(wanted: Wanted, offered: readonly string[]): string | undefined {
  const allowed = offered
    .filter((version) => isVersion(version) && allows(wanted, version))
    .filter((version) => !version.includes("-") || !isUnlimited(wanted))
    .toSorted(compareVersions);
  return allowed.at(wanted.pin?.text === "min-required" ? 0 : -1);
}

function isUnlimited({ pin, constraints = [] }: Wanted): boolean {
  return constraints.length === 0 && !(pin && isConstraint(pin.text));
}

/** The operator's default stands in for a missing pin, and gives way to a constraint that excludes it. */
export function withDefault(wanted: Wanted, written: string | undefined): Wanted {
  const text = wanted.pin || written === undefined ? undefined : pinOf(written);
  if (text === undefined) return wanted;
  const pinned = { ...wanted, pin: { text, file: OPERATOR_FILE } };
  return !isVersion(text) || allows(pinned, text) ? pinned : wanted;
}

/** For a Terragrunt unit: what its repository says, else the one engine that the operator names, else what is at hand. */
export function engineUnder(
  versions: LayerVersions | undefined,
  { opentofu, terraform }: EngineDefaults,
  has: (program: string) => boolean,
): PlainEngine {
  if (versions?.over) return versions.over;
  if (opentofu !== undefined || terraform !== undefined) return opentofu === undefined ? "terraform" : "opentofu";
  return !has("tofu") && has("terraform") ? "terraform" : "opentofu";
}

/** Each thing that was asked for, and where. */
export function describeWanted({ pin, constraints = [] }: Wanted): string {
  return [
    ...(pin ? [`"${pin.text}" (${pin.file})`] : []),
    ...constraints.map(({ text, file, line }) => `"${text}" (${file}:${line})`),
  ].join(" and ");
}

export function noVersionMessage(product: Product, wanted: Wanted, offered: readonly string[]): string {
  const newest = chooseVersion({}, offered);
  const onOffer = newest === undefined ? "None is on offer." : `The newest on offer is ${newest}.`;
  const hint = product === "opentofu" ? " If the layer is meant for Terraform, set `engine` in tostada.yaml." : "";
  return `No version of ${PRODUCTS[product].title} satisfies ${describeWanted(wanted)}. ${onOffer}${hint}`;
}
