import { resolve, ROOT } from "../discovery/paths.ts";
import { type Command, whyRefused } from "../engines/extra-args.ts";
import { whyReserved } from "../engines/reserved-variables.ts";
import type { ImportedLayer } from "./imported.ts";
import type { Place } from "./remarks.ts";
import { isSecretName, mayHoldSecret } from "./secrets.ts";
import { shellWords } from "./shell-words.ts";

const TAKES_VALUE =
  /^(var|var-file|backend-config|out|target|exclude|replace|parallelism|lock-timeout|lockfile|tf-path)$/;
const RUNNERS_OWN =
  /^(no-color|input(=false)?|out=.*|auto-approve|(refresh|lock|get|backend)(=true)?|(terragrunt-)?non-interactive|tf-forward-stdout|(terragrunt-)?log-[a-z-]+(=.*)?)$/s;
const ONLY_SLOWER = /^(upgrade(=true|=false)?|(refresh|lock)=false)$/;
const RUNNERS_VARIABLE =
  /^(TF_(IN_AUTOMATION|INPUT|LOG\w*|PLUGIN_\w+)|CHECKPOINT_DISABLE|(TG|TERRAGRUNT)_(TF_?PATH|NON_INTERACTIVE|LOG_\w+|PROVIDER_CACHE\w*|DOWNLOAD\w*))$/;
/** `tostada.yaml` would fill these in, and has no way to escape them. */
const PLACEHOLDER = /\$(path|workspace|variant)\b/;

/** Each flag with its value, wherever that is written. A word that is no flag has no name. */
export function flagsIn(words: readonly string[]): { name?: string; value?: string }[] {
  const flags = [];
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, name, given] = /^--?([a-z][a-z-]{0,40})(?:=(.*))?$/s.exec(word) ?? [];
    if (name === undefined) flags.push({ value: word });
    else flags.push({ name, value: given ?? (TAKES_VALUE.test(name) ? rest.shift() : undefined) });
  }
  return flags;
}

/** The flags that give variables. */
export const inputsIn = (words: readonly string[]): unknown[] =>
  flagsIn(words).filter(({ name }) => name === "var" || name === "var-file");

/** What the engine puts before a command's own arguments, in its order. */
export function flagsFrom(command: Command, valueOf: (variable: string) => string | undefined): string[] {
  return [`TF_CLI_ARGS_${command}`, "TF_CLI_ARGS"].flatMap((name) => {
    const value = valueOf(name) ?? "";
    return shellWords(value) ?? [`'${value}`];
  });
}

/** Carries the flags of an init, a plan or an apply over to the layer's settings. */
export function addFlags(layer: ImportedLayer, command: Command, words: readonly string[], place: Place): void {
  const { settings, remarks } = layer;
  for (const { name, value } of flagsIn(words)) {
    if (name === undefined) {
      remarks.hold(place, `an argument of ${command} is not a flag that Tostada knows`);
      continue;
    }
    const flag = value === undefined ? name : `${name}=${value}`;
    if (RUNNERS_OWN.test(flag)) continue;
    if (ONLY_SLOWER.test(flag)) remarks.drop(place, whyRefused(command, `-${flag}`) ?? "");
    else if (command === "plan" && name === "var") addPair(layer, "variables", value ?? "", place);
    else if (command === "plan" && name === "var-file") addFile(layer, "varFiles", value ?? "", place);
    else if (command === "init" && name === "backend-config" && value?.includes("="))
      addPair(layer, "backend", value, place);
    else if (command === "init" && name === "backend-config") addFile(layer, "backendFiles", value ?? "", place);
    else if (name === "var" || name === "var-file")
      remarks.drop(place, `-${name} is given to plans only, not to ${command}`);
    else {
      const refusal = whyRefused(command, `-${flag}`);
      if (refusal) remarks.hold(place, refusal);
      else
        settings.args = {
          ...settings.args,
          [command]: [...new Set([...(settings.args?.[command] ?? []), `-${flag}`])],
        };
    }
  }
}

function addFile(layer: ImportedLayer, key: "varFiles" | "backendFiles", written: string, place: Place): void {
  const { settings, remarks } = layer;
  const file = resolve(layer.path, written);
  if (file === undefined || file.includes("\0") || PLACEHOLDER.test(file))
    return remarks.hold(
      place,
      `a file for \`${key}\` is outside the repository, or has $path, $workspace or $variant in its name`,
    );
  const pairs = key === "varFiles" ? "variables" : "backend";
  if (settings[pairs])
    remarks.hold(
      place,
      `a file outranks single values here, but \`${pairs}\` outrank \`${key}\`; see that they do not overlap`,
    );
  settings[key] = [...(settings[key] ?? []).filter((other) => other !== file), file];
}

function addPair(layer: ImportedLayer, key: "variables" | "backend", pair: string, place: Place): void {
  const [, name, value = ""] = /^([A-Za-z_][\w-]*)=(.*)$/s.exec(pair) ?? [];
  if (name === undefined) layer.remarks.hold(place, `a value for \`${key}\` is not of the form name=value`);
  else if (/^\s*[[{]/.test(value))
    layer.remarks.hold(place, `${name} may be a list or a map; write it under \`${key}\` in tostada.yaml`);
  else addValue(layer, key, name, value, place);
}

function addValue(
  { settings, remarks }: ImportedLayer,
  key: "variables" | "backend" | "environment",
  name: string,
  value: string,
  place: Place,
): void {
  if (isWithheld(name, value))
    remarks.hold(
      place,
      `${name} may be a secret, so its value was not copied; give it under the profile's \`secrets\``,
    );
  else if (!isKnown(value))
    remarks.hold(place, `${name} holds a path or a version that only a run knows; write it out under \`${key}\``);
  else if (PLACEHOLDER.test(value))
    remarks.hold(
      place,
      `tostada.yaml would fill in the $path, $workspace or $variant in ${name}, so it was not copied`,
    );
  else Object.assign(settings, { [key]: { ...settings[key], [name]: value } });
}

export const isRunnersVariable = (name: string): boolean => RUNNERS_VARIABLE.test(name);

export const isWithheld = (name: string, value: string): boolean => isSecretName(name) || mayHoldSecret(value);

const isKnown = (value: string): boolean => !value.includes(ROOT) && !value.includes("\0");

export const isCopiedToHooks = (name: string, value: string): boolean => isKnown(value) && !whyReserved(name);

/** The flags of `TF_CLI_ARGS` are left to `flagsFrom`. */
export function addEnvironment(layer: ImportedLayer, name: string, value: string, place: Place): void {
  const { remarks } = layer;
  if (/^TF_CLI_ARGS(_(init|plan|apply))?$/.test(name)) return;
  const reserved = whyReserved(name);
  if (!/^[A-Za-z_]\w*$/.test(name)) remarks.hold(place, "this is not the name of an environment variable");
  else if (name === "TF_WORKSPACE") layer.workspace = value || layer.workspace;
  else if (reserved && isRunnersVariable(name)) remarks.drop(place, reserved);
  else if (reserved) remarks.hold(place, reserved);
  else addValue(layer, "environment", name, value, place);
}
