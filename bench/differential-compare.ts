import { isLosslessNumber, parse, stringify } from "lossless-json";
import { z } from "zod";
import type { Plan } from "./differential-plain.ts";

/** How a layer stood once Tostada had nothing left to do. */
export interface LayerStanding {
  readonly status: string;
  readonly reason: string;
}

/** Each value in a state's outputs, as JSON, by its path. */
export type Values = Readonly<Record<string, string>>;

/** What was seen of one root that the plain engine applies. A check whose part is absent is not made. */
export interface Observed {
  /** After Tostada was told to apply from nothing. Null if it has no such layer. */
  readonly applied?: LayerStanding | null;
  /** Tostada's plan on the plain engine's state. */
  readonly tostadaPlan?: LayerStanding | null;
  /** The plain engine's plan on Tostada's state. */
  readonly plainPlan?: Plan;
  /** `again` is of a second apply by the plain engine. What differs between its two is random, and need only be there. */
  readonly outputs?: { readonly plain: Values; readonly tostada: Values; readonly again?: Values };
}

const State = z.object({
  outputs: z.record(z.string(), z.object({ value: z.unknown(), sensitive: z.boolean().optional() })).optional(),
});
const SHOWN = 120;

/** A sentence for each way in which Tostada and the plain engine disagree. */
export function differences({ applied, tostadaPlan, plainPlan, outputs }: Observed): string[] {
  if (applied === null || tostadaPlan === null) return ["Tostada has no such layer"];
  const found: string[] = [];
  if (applied && applied.status !== "in-sync") found.push(`Tostada did not apply it: ${describe(applied)}`);
  if (tostadaPlan && tostadaPlan.status !== "in-sync")
    found.push(`on the plain engine's state, Tostada is ${describe(tostadaPlan)}`);
  if (plainPlan && plainPlan.kind !== "empty") {
    const verb = plainPlan.kind === "changes" ? "plans changes" : "fails";
    found.push(`on Tostada's state, the plain engine ${verb}: ${plainPlan.cause}`);
  }
  if (!outputs) return found;
  const { plain, tostada, again = plain } = outputs;
  for (const path of new Set([...Object.keys(plain), ...Object.keys(tostada)])) {
    const isRandom = plain[path] !== again[path] && (tostada[path] !== undefined || again[path] === undefined);
    if (plain[path] === tostada[path] || isRandom) continue;
    found.push(`output ${path} is ${show(tostada[path])}, and ${show(plain[path])} with the plain engine`);
  }
  return found;
}

/** `checkout` matches the path of a clone, which no two have in common. */
export function outputsOf(state: string, checkout?: RegExp): Values {
  const values: Record<string, string> = {};
  const add = (path: string, value: unknown): void => {
    const members = typeof value === "object" && value && !isLosslessNumber(value) ? Object.entries(value) : [];
    for (const [key, member] of members) add(Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`, member);
    if (members.length > 0) return;
    const json = stringify(value) ?? "null";
    values[path] = checkout
      ? json.replaceAll(checkout, "<clone>").replaceAll(/(?<=-cache)(\/[\w-]{27}){2}/g, "")
      : json;
  };
  for (const [name, { value, sensitive }] of Object.entries(State.parse(parse(state)).outputs ?? {})) {
    add(sensitive ? `${name} (sensitive)` : name, value);
  }
  return values;
}

export function holdsNothing(state = "{}"): boolean {
  const { resources = [], outputs = {}, encrypted_data: encrypted } = JSON.parse(state);
  return resources.length === 0 && Object.keys(outputs).length === 0 && !encrypted;
}

const describe = ({ status, reason }: LayerStanding): string =>
  `${status} (${reason.replaceAll(/\s+/g, " ").slice(0, 400)})`;
const show = (json = "absent"): string => (json.length > SHOWN ? `${json.slice(0, SHOWN)}…` : json);
