import type { Outputs } from "../plans/plan.ts";
import { sensitivePlanValues, valuesBeforeMarks } from "./marked-values.ts";
import { leaves } from "./secret-forms.ts";

/**
 * The secrets in a plan whose inputs were marked on trial. The upstreams' own outputs are left out: the sensitive ones
 * are known already, and the others are marked only because a mark covers a whole variable.
 */
export function valuesInTrial(plan: unknown, upstreams: readonly Outputs[]): string[] {
  const given = new Set(upstreams.flatMap((outputs) => Object.values(outputs)).flatMap(({ json }) => leaves(json)));
  return [...new Set([...sensitivePlanValues(plan), ...valuesBeforeMarks(plan)])].filter((value) => !given.has(value));
}

/** In the form in which a run reports the secrets that it has read. */
export function asSensitiveOutputs(values: readonly string[]): Outputs {
  return Object.fromEntries(
    values.map((value, at) => [`derived-${at}`, { json: JSON.stringify(value), type: "string", sensitive: true }]),
  );
}
