import { z } from "zod";
import { digest, sha256 } from "../digest.ts";
import { child, isObject, type Json, stringifyExact } from "./exact-json.ts";
import { type Change, UnreadablePlanError } from "./plan-json.ts";
import { UNKNOWN_PLACEHOLDER } from "./plan.ts";

/**
 * What a change writes, by attribute path: `.tags["cost centre"]`, `.ingress[0].port`, or "" for the whole. A key below
 * a sensitive value is written `[#<digest>]`. A digest gives away a value that can be guessed, so none is ever shown.
 */
export const Values = z.object({
  /** The digest of each known leaf. A list or object has an entry too, which tells only its kind. */
  known: z.record(z.string(), z.string()),
  unknown: z.array(z.string()),
  sensitive: z.array(z.string()),
  /** The paths that differ from before the change, removed ones included. Absent when there was nothing before. */
  changed: z.array(z.string()).optional(),
});
export type Values = z.infer<typeof Values>;

export const NO_VALUES: Values = { known: {}, unknown: [], sensitive: [] };

/** Characters of paths and digests that one plan may still use. A path repeats its parents, so size alone is no limit. */
export interface Budget {
  left: number;
}

const LONGEST_KEY = 200;
const LONGEST_PATH = 4000;
const DIGEST_LENGTH = 32;
const PLAIN_KEY = /^[A-Za-z_][\w-]*$/;
export const STEP = /\.[\w-]+|\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]/g;

export function valuesOf(change: Change, budget: Budget): Values {
  const marks = [change.before_sensitive, change.after_sensitive];
  const after = flatten(change.after, change.after_unknown, marks, budget);
  const values = { known: Object.fromEntries(after.known), unknown: after.unknown, sensitive: after.sensitive };
  if (change.before === undefined || change.before === null) return values;
  const before = flatten(change.before, undefined, marks, { ...budget }).known;
  const paths = new Set([...before.keys(), ...after.known.keys(), ...after.unknown]);
  const changed = [...paths].filter((path) => !after.known.has(path) || before.get(path) !== after.known.get(path));
  // Of the old values only these paths are kept.
  spend(
    budget,
    changed.reduce((sum, path) => sum + path.length, 0),
  );
  return { ...values, changed };
}

function spend(budget: Budget, characters: number): void {
  budget.left -= characters;
  if (budget.left < 0) {
    const limit = "too many values to compare (the limit is about 1.5 million attributes in the resources that change)";
    throw new UnreadablePlanError(`it changes ${limit}; split the layer, or make the change in parts`);
  }
}

/** The path's ancestors from "" down, and last the path itself. */
export function lineage(path: string): string[] {
  return ["", ...[...path.matchAll(STEP)].map((step) => path.slice(0, step.index + step[0].length))];
}

/** The keys of a partly unknown value. An object's unknown attributes are named only by `unknown`. */
export function keysOf(value: Json | undefined, unknown: Json | undefined): (string | number)[] {
  if (Array.isArray(value)) return [...value.keys()];
  if (!isObject(value)) return [];
  const missing = Object.keys(isObject(unknown) ? unknown : {}).filter((key) => !Object.hasOwn(value, key));
  return [...Object.keys(value), ...missing.filter((key) => child(unknown, key) === true)];
}

type Part = Json | undefined;

function flatten(root: Part, rootUnknown: Part, rootMarks: Part[], budget: Budget) {
  const found = { known: new Map<string, string>(), unknown: [] as string[], sensitive: [] as string[] };
  const visit = (path: string, value: Part, unknown: Part, marks: Part[], belowSensitive: boolean): void => {
    if (path.length > LONGEST_PATH)
      throw new UnreadablePlanError(`an attribute's path passes ${LONGEST_PATH} characters`);
    spend(budget, path.length + DIGEST_LENGTH);
    const sensitive = belowSensitive || marks.includes(true);
    if (sensitive && !belowSensitive) found.sensitive.push(path);
    if (unknown === true || (typeof value === "string" && value.includes(UNKNOWN_PLACEHOLDER))) {
      found.unknown.push(path);
      return;
    }
    const own = Array.isArray(value) ? "[]" : isObject(value) ? "{}" : stringifyExact(value ?? null);
    found.known.set(path, sha256(own).slice(0, DIGEST_LENGTH));
    for (const key of keysOf(value, unknown)) {
      const childMarks = marks.map((mark) => child(mark, key));
      visit(path + stepTo(key, sensitive), child(value, key), child(unknown, key), childMarks, sensitive);
    }
  };
  visit("", root, rootUnknown, rootMarks, false);
  return found;
}

function stepTo(key: string | number, sensitive: boolean): string {
  if (typeof key === "number") return `[${key}]`;
  if (sensitive || key.length > LONGEST_KEY) return `[#${digest(key)}]`;
  return PLAIN_KEY.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}
