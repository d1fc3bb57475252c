import { type Command, reasonAgainst } from "./extra-args.ts";

/** A flag as the engines read it, however it was written. A bare switch has no value. */
export interface Flag {
  readonly name: string;
  readonly value?: string;
}

interface Traits {
  readonly kind: "switch" | "value";
  /** The commands that get it. None for a flag that Tostada sets itself, or that would only change what is printed. */
  readonly reaches: readonly Command[] | "refused";
}

const ALL = ["init", "plan", "apply"] as const;
const RUNS = ["plan", "apply"] as const;

/** Every flag of `init`, `plan`, `apply` and `destroy`, up to OpenTofu 1.12 and Terraform 1.15. */
const FLAGS = new Map<string, Traits>(
  Object.entries({
    // A saved plan holds these, so the apply is told nothing new.
    var: { kind: "value", reaches: ["init", "plan"] },
    "var-file": { kind: "value", reaches: ["init", "plan"] },
    refresh: { kind: "switch", reaches: ["plan"] },

    lock: { kind: "switch", reaches: ALL },
    "lock-timeout": { kind: "value", reaches: ALL },
    "compact-warnings": { kind: "switch", reaches: ALL },
    "consolidate-warnings": { kind: "switch", reaches: ALL },
    "consolidate-errors": { kind: "switch", reaches: ALL },
    concise: { kind: "switch", reaches: ALL },
    deprecation: { kind: "value", reaches: ALL },
    "json-into": { kind: "value", reaches: ALL },
    parallelism: { kind: "value", reaches: RUNS },
    backup: { kind: "value", reaches: ["apply"] },
    "suppress-forget-errors": { kind: "switch", reaches: ["apply"] },

    backend: { kind: "switch", reaches: ["init"] },
    cloud: { kind: "switch", reaches: ["init"] },
    "backend-config": { kind: "value", reaches: ["init"] },
    reconfigure: { kind: "switch", reaches: ["init"] },
    "from-module": { kind: "value", reaches: ["init"] },
    get: { kind: "switch", reaches: ["init"] },
    upgrade: { kind: "switch", reaches: ["init"] },
    lockfile: { kind: "value", reaches: ["init"] },
    "plugin-dir": { kind: "value", reaches: ["init"] },
    "test-directory": { kind: "value", reaches: ["init"] },
    "ignore-remote-version": { kind: "switch", reaches: ["init"] },

    out: { kind: "value", reaches: [] },
    "auto-approve": { kind: "switch", reaches: [] },
    input: { kind: "switch", reaches: [] },
    "no-color": { kind: "switch", reaches: [] },
    json: { kind: "switch", reaches: [] },
    "detailed-exitcode": { kind: "switch", reaches: [] },
    "show-sensitive": { kind: "switch", reaches: [] },
    // A fresh clone has no earlier backend to move a state from.
    "migrate-state": { kind: "switch", reaches: [] },
    "force-copy": { kind: "switch", reaches: [] },

    target: { kind: "value", reaches: "refused" },
    "target-file": { kind: "value", reaches: "refused" },
    exclude: { kind: "value", reaches: "refused" },
    "exclude-file": { kind: "value", reaches: "refused" },
    "allow-deferral": { kind: "switch", reaches: "refused" },
    replace: { kind: "value", reaches: "refused" },
    invoke: { kind: "value", reaches: "refused" },
    destroy: { kind: "switch", reaches: "refused" },
    "refresh-only": { kind: "switch", reaches: "refused" },
    "generate-config-out": { kind: "value", reaches: "refused" },
    state: { kind: "value", reaches: "refused" },
    "state-out": { kind: "value", reaches: "refused" },
    chdir: { kind: "value", reaches: "refused" },
  } satisfies Record<string, Traits>),
);

/**
 * Takes one dash or two, and a value after `=` or as the next word. Terragrunt moves the values of flags that it does not
 * know to the end, so a flag that lacks its value takes the next stray word. Other stray words, such as a plan file's
 * name, are left out.
 */
export function parseFlags(words: readonly string[]): Flag[] {
  const flags: { name: string; value?: string }[] = [];
  const lacking: typeof flags = [];
  for (const [at, word] of words.entries()) {
    const [, name, value] = /^--?([^-=][^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    if (name === undefined) {
      const before = words[at - 1]?.replace(/^--?/, "");
      const [flag] = lacking.splice(
        Math.max(
          0,
          lacking.findIndex((one) => one.name === before),
        ),
        1,
      );
      if (flag) flag.value = word;
      continue;
    }
    const flag = value === undefined ? { name } : { name, value };
    flags.push(flag);
    if (value === undefined && FLAGS.get(name)?.kind === "value") lacking.push(flag);
  }
  return flags;
}

export const asArgument = ({ name, value }: Flag): string => (value === undefined ? `-${name}` : `-${name}=${value}`);

export const isOff = ({ value }: Flag): boolean => /^(0|f|F|false|False|FALSE)$/.test(value ?? "");

export const setsVariables = ({ name }: Flag): boolean => name === "var" || name === "var-file";

/** The arguments among these flags that have one of the names. */
export function argumentsNamed(words: readonly string[], ...names: string[]): string[] {
  return parseFlags(words)
    .filter(({ name }) => names.includes(name))
    .map(asArgument);
}

/** Those of a unit's flags that Tostada's own call of this command gets. */
export function flagsFor(command: Command, flags: readonly Flag[]): Flag[] {
  return flags.filter(({ name }) => {
    const reaches = FLAGS.get(name)?.reaches ?? "refused";
    return reaches !== "refused" && reaches.includes(command);
  });
}

/** Why a Terragrunt unit may not give this flag, if it may not. */
export function whyRefusedInUnit(flag: Flag): string | undefined {
  const traits = FLAGS.get(flag.name);
  const refusal = (reason: string | undefined): string => `-${flag.name} is not allowed: ${reason}`;
  if (!traits) return refusal("Tostada does not know this flag, and so cannot tell what it would do to the plan");
  if (traits.kind === "value" && flag.value === undefined) return `-${flag.name} lacks its value`;
  if (traits.reaches !== "refused" || (traits.kind === "switch" && isOff(flag))) return undefined;
  return refusal(reasonAgainst(flag.name));
}
