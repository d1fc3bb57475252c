import { canHold, excludes, withoutIgnored } from "../engines/choose-version.ts";
import { PIN_ADVICE, pinOf } from "../engines/pin.ts";
import { type PlainEngine, type Product, PRODUCTS } from "../engines/products.ts";
import { TOOL_VERSIONS, versionFileOf, versionIn } from "../engines/version-files.ts";
import { isAtLeast, isVersion } from "../engines/version.ts";
import type { Constraint, LayerVersions, Wanted } from "../engines/wanted.ts";
import type { Problem } from "../problem.ts";
import type { Checkout } from "./checkout.ts";
import type { Requirements, Survey } from "./draft.ts";
import type { Layer } from "./layer.ts";
import { childOf, parentOf, REPOSITORY_FILE, shown } from "./paths.ts";
import { LOCK_FILE } from "./plain-layer.ts";
import { type CodeConstraint, hasLanguageBlock, requiredBy } from "./required-versions.ts";
import type { Settings } from "./rules.ts";

const ENGINES = ["opentofu", "terraform"] as const;
const VERSION_FILES = [...[...ENGINES, "terragrunt" as const].map(versionFileOf), TOOL_VERSIONS];
/** The engine itself checks those past this number. */
const MAX_CONSTRAINTS = 30;

interface Written {
  readonly text: string;
  readonly file: string;
  problem(message: string): Problem;
}

/** The version files in and above a directory, nearest first. */
export function versionFilesOver(survey: Survey, path: string): readonly string[] {
  const { checkout, watcher } = survey;
  const mayHoldOne = checkout.directories.get(path)?.files.some((file) => /-versions?$/.test(file)) ?? true;
  if (!mayHoldOne) return path === "." ? [] : versionFilesOver(survey, parentOf(path));
  return watcher.remember(`versions ${path}`, () => [
    ...VERSION_FILES.map((name) => childOf(path, name)).filter((file) => checkout.has(file)),
    ...(path === "." ? [] : versionFilesOver(survey, parentOf(path))),
  ]);
}

/** The engine that `tostada.yaml` names, or else the nearest sign in the repository whose pin the code allows. */
export function engineSign(
  survey: Survey,
  path: string,
  settings: Settings,
  required?: Requirements,
): PlainEngine | undefined {
  const { binary } = required ?? {};
  if (settings.engine && settings.engine.value !== "terragrunt") return settings.engine.value;
  if (binary && /(^|\/)(tofu|terraform)$/.test(binary)) return binary.endsWith("tofu") ? "opentofu" : "terraform";
  if (survey.checkout.directoryAt(path)?.files.some((file) => /\.tofu(\.json)?$/.test(file))) return "opentofu";
  const module = survey.modules.at(path);
  if (hasLanguageBlock(module)) return "opentofu";

  const nearest = nearestSign(survey, path, settings);
  if (!nearest) return undefined;
  const other = otherThan(nearest);
  const [first, second] = [nearest, other].map((engine) => pinFor(survey, { path, settings }, engine));
  if (!first || !second) return nearest;
  const all = required?.engine ?? requiredBy(module);
  const fits = ({ text, file }: Written, { constraints }: Wanted): boolean =>
    canHold({ pin: { text: pinOf(text) ?? "latest", file }, constraints });
  const [ofFirst, ofSecond] = [{ constraints: meantFor(nearest, all) }, { constraints: meantFor(other, all) }];
  // Side by side, neither pin says that the layer has moved to its engine, so even an ignored constraint decides.
  const hasMoved = nearest === "opentofu" && parentOf(first.file) !== parentOf(second.file);
  const rest = hasMoved ? withoutIgnored(ofFirst) : undefined;
  return !fits(first, ofFirst) && !(rest && fits(first, rest)) && fits(second, ofSecond) ? other : nearest;
}

function meantFor(engine: PlainEngine, all: readonly CodeConstraint[]): Constraint[] {
  return all.flatMap(({ only = engine, ...constraint }) => (only === engine ? constraint : []));
}

const otherThan = (engine: PlainEngine | undefined): PlainEngine => (engine === "terraform" ? "opentofu" : "terraform");

function nearestSign(survey: Survey, path: string, settings: Settings): PlainEngine | undefined {
  const { checkout } = survey;
  for (const file of versionFilesOver(survey, path)) {
    const named = ENGINES.find((engine) => file.endsWith(versionFileOf(engine)) || writtenIn(checkout, file, engine));
    if (named) return named;
  }
  const pinned = ENGINES.filter((engine) => settings.versions?.value[engine] !== undefined);
  if (pinned.length === 1) return pinned[0];
  const lock = textOf(checkout, childOf(path, LOCK_FILE));
  if (/"tofu init"|"registry\.opentofu\.org\//.test(lock)) return "opentofu";
  return /"terraform init"|"registry\.terraform\.io\//.test(lock) ? "terraform" : pinned[0];
}

/** What the repository says of the versions that a layer runs on. A pin that cannot hold breaks the layer. */
export function versionsOf(survey: Survey, layer: Layer): LayerVersions | undefined {
  const { path, settings, draft } = layer;
  const isUnit = layer.engine === "terragrunt";
  const sign = engineSign(survey, path, settings, draft.required);
  const engine = layer.engine === "terragrunt" ? sign : layer.engine;
  const pins = [engine, isUnit ? ("terragrunt" as const) : undefined].map(
    (product) => product && pinFor(survey, layer, product),
  );
  const [ofEngine, ofTerragrunt] = [
    wantedOf(layer, pins[0], constraintsFor(sign, pins[0], draft.required?.engine)),
    wantedOf(layer, pins[1], draft.required?.terragrunt),
  ];
  const other = otherThan(engine);
  const { versions } = settings;
  if (engine && versions?.value[other] !== undefined && versions.value[engine] === undefined) {
    const message = `this is left out for ${path}, which runs on ${PRODUCTS[engine].title}; \`engine\` changes that`;
    draft.findings.notes.push(versions.problem(message, other));
  }
  const over = isUnit ? engine : undefined;
  if (!over && !ofEngine && !ofTerragrunt) return undefined;
  return {
    ...(over && { over }),
    ...(ofEngine && { engine: ofEngine }),
    ...(ofTerragrunt && { terragrunt: ofTerragrunt }),
  };
}

/** Code is taken past its `required_version` only where the repository has chosen OpenTofu: else it may be Terraform's. */
function constraintsFor(
  sign: PlainEngine | undefined,
  pin: Written | undefined,
  written: readonly CodeConstraint[] = [],
): Constraint[] {
  const all = meantFor(sign ?? "opentofu", written);
  if (sign !== "opentofu") return all.map(({ text, file, line }) => ({ text, file, line }));
  const version = pinOf(pin?.text ?? "") ?? "";
  // Of two that say the same, only the first is kept.
  return all
    .filter(({ ignoredFrom }) => !(ignoredFrom && isVersion(version) && isAtLeast(version, ignoredFrom)))
    .toSorted((a, b) => Number(a.ignoredFrom !== undefined) - Number(b.ignoredFrom !== undefined));
}

function wantedOf({ draft }: Layer, written: Written | undefined, all: readonly Constraint[] = []): Wanted | undefined {
  const distinct = all.filter(({ text }, index) => all.findIndex((other) => other.text === text) === index);
  // `system` is a version manager's word for whatever is installed.
  const text = written && written.text !== "system" ? pinOf(written.text) : undefined;
  if (written && written.text !== "system" && text === undefined)
    draft.findings.breaks(written.problem(`${shown(written.text)} is not valid; ${PIN_ADVICE}`));
  const against = text && isVersion(text) ? distinct.find((constraint) => excludes(constraint, text)) : undefined;
  if (written && against) {
    const message = `version ${text} is outside "${against.text}", which ${against.file}:${against.line} requires; change one of the two`;
    draft.findings.breaks(written.problem(message));
  }
  if (text === undefined && distinct.length === 0) return undefined;
  return {
    ...(written && text !== undefined && { pin: { text, file: written.file } }),
    ...(distinct.length > 0 && { constraints: distinct.slice(0, MAX_CONSTRAINTS) }),
  };
}

function pinFor(
  survey: Survey,
  { path, settings: { versions } }: Pick<Layer, "path" | "settings">,
  product: Product,
): Written | undefined {
  const text = versions?.value[product];
  if (versions && text !== undefined)
    return { text, file: REPOSITORY_FILE, problem: (message) => versions.problem(message, product) };
  for (const file of versionFilesOver(survey, path)) {
    const written = writtenIn(survey.checkout, file, product);
    if (written) return written;
  }
  return undefined;
}

function writtenIn(checkout: Checkout, file: string, product: Product): Written | undefined {
  if (!file.endsWith(versionFileOf(product)) && !file.endsWith(TOOL_VERSIONS)) return undefined;
  // Windows PowerShell writes UTF-16, which for these few ASCII characters is the same but for the padding.
  const found = versionIn(file, textOf(checkout, file).replaceAll(/[\0\uFFFD]/g, ""), product);
  return found && { text: found.text, file, problem: (message) => ({ file, line: found.line, message }) };
}

function textOf(checkout: Checkout, file: string): string {
  const { kind, path } = checkout.locate(file);
  return (kind === "file" && checkout.contents.text(path)) || "";
}
