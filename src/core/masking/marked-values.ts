import { ExactNumber, parseExact } from "../plans/exact-json.ts";
import type { Outputs } from "../plans/plan.ts";
import { leaves } from "./secret-forms.ts";

/** In plan JSON, the field that marks the sensitive parts of its sibling. */
const MARKS = {
  before: "before_sensitive",
  after: "after_sensitive",
  values: "sensitive_values",
  value: "sensitive",
  config_values: "config_sensitive",
};

export function sensitiveOutputValues(outputs: Outputs): string[] {
  return Object.values(outputs).flatMap(({ json, sensitive }) => (sensitive ? leaves(json) : []));
}

/** A plan or a state, with numbers as they are written wherever a double could spell them differently. */
export function parseForMarks(json: string): unknown {
  try {
    if (/[:,[]\s*-?[\d.]{16}|0\.0{6}/.test(json)) return parseExact(json);
  } catch {
    // It may only be nested too deeply for that.
  }
  return JSON.parse(json);
}

/** Every value that `show -json` marks sensitive: in changes, in both states, in outputs and in variables. */
export function sensitivePlanValues(plan: unknown): string[] {
  const found = new Set<string>();
  const add = (value: unknown, marks: unknown): void => marked(value, marks).forEach((text) => found.add(text));
  const visit = (node: unknown): void => {
    for (const [key, child] of entries(node)) {
      if (Object.hasOwn(MARKS, key)) add(child, field(node, MARKS[key as keyof typeof MARKS]));
      if (key !== "configuration") visit(child);
    }
  };
  visit(plan);
  for (const [name, declared] of entries(field(plan, "configuration", "root_module", "variables"))) {
    add(field(plan, "variables", name, "value"), field(declared, "sensitive"));
  }
  return [...found];
}

/** What the state holds where the plan marks the new value. It was made in the same way, but saved with no mark. */
export function valuesBeforeMarks(plan: unknown): string[] {
  return changesOf(plan).flatMap((change) => marked(field(change, "before"), field(change, "after_sensitive")));
}

/** Whether an apply of the plan can come by a sensitive value that the plan does not hold. */
export function makesSensitiveValues(plan: unknown): boolean {
  const isBoth = (sensitive: unknown, unknown: unknown): boolean => {
    if (sensitive === true || unknown === true) return hasMark(sensitive) && hasMark(unknown);
    return entries(sensitive).some(([key, marks]) => isBoth(marks, field(unknown, key)));
  };
  return changesOf(plan).some((change) => isBoth(field(change, "after_sensitive"), field(change, "after_unknown")));
}

function changesOf(plan: unknown): unknown[] {
  return [
    ...entries(field(plan, "resource_changes")).map(([, resource]) => field(resource, "change")),
    ...entries(field(plan, "output_changes")).map(([, change]) => change),
  ];
}

const hasMark = (marks: unknown): boolean => marks === true || entries(marks).some(([, inner]) => hasMark(inner));

/** Every value that a state file marks sensitive. */
export function sensitiveStateValues(state: unknown): string[] {
  const instances = entries(field(state, "resources")).flatMap(([, resource]) => entries(field(resource, "instances")));
  const ofResources = instances.flatMap(([, instance]) =>
    entries(field(instance, "sensitive_attributes")).flatMap(([, path]) => {
      const value = entries(path).reduce((node, [, step]) => stepInto(node, step), field(instance, "attributes"));
      return marked(withoutType(value), true);
    }),
  );
  const ofOutputs = entries(field(state, "outputs")).flatMap(([, output]) =>
    marked(field(output, "value"), field(output, "sensitive")),
  );
  return [...new Set([...ofResources, ...ofOutputs])];
}

/** A step is `{ type: "get_attr", value: name }` or `{ type: "index", value: { value: key } }`. */
function stepInto(node: unknown, step: unknown): unknown {
  const key = String(field(step, "type") === "index" ? field(step, "value", "value") : field(step, "value"));
  return field(withoutType(node), key) ?? field(node, key);
}

/** A state keeps an attribute of any type as `{ value, type }`. */
function withoutType(node: unknown): unknown {
  const type = field(node, "type");
  const isType = Array.isArray(type) || type === "string" || type === "number" || type === "bool";
  return isType && entries(node).length === 2 ? (field(node, "value") ?? node) : node;
}

function marked(value: unknown, marks: unknown): string[] {
  if (!marks) return [];
  if (value instanceof ExactNumber) return marks === true ? [value.text] : [];
  if (typeof value === "string" || typeof value === "number") return marks === true ? [String(value)] : [];
  return entries(value).flatMap(([key, child]) => marked(child, marks === true || field(marks, key)));
}

function entries(value: unknown): [string, unknown][] {
  return typeof value === "object" && value !== null ? Object.entries(value) : [];
}

function field(value: unknown, ...path: string[]): unknown {
  return path.reduce((node, key) => (typeof node === "object" && node ? Reflect.get(node, key) : undefined), value);
}
