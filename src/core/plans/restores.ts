import type { Change } from "./plan-json.ts";
import { differingPaths } from "./value-differences.ts";
import { type Budget, valuesOf } from "./values.ts";

/** Whether a planned change only puts back what the state held before the refresh found the `outside` change. */
export function restores(planned: Change | undefined, outside: Change, budget: Budget): boolean {
  if (!planned?.after || !outside.before || planned.actions.includes("no-op")) return false;
  const recorded = valuesOf(
    { actions: ["create"], after: outside.before, after_sensitive: outside.before_sensitive },
    budget,
  );
  if (planned.before) return differingPaths(valuesOf(planned, budget), [{ ...recorded, changed: [] }]).length === 0;
  // A creation leaves null what the provider then fills with a default, so only the values that it sets can differ.
  const { known } = valuesOf(planned, budget);
  const unset = valuesOf({ actions: ["create"], after: null }, budget).known[""];
  return Object.entries(known).every(([path, value]) => value === unset || recorded.known[path] === value);
}
