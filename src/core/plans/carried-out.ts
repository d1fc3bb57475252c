import type { PlanSummary } from "./summary.ts";
import type { Values } from "./values.ts";

type Planned = Pick<PlanSummary, "changes" | "outputChanges">;

/**
 * How much of what the reviewed plan showed is in the applied one. A provisional plan's values may be stand-ins, so only
 * its addresses count.
 */
export function carriedOut(reviewed: Planned, applied: Planned, isProvisional: boolean): "all" | "part" | "none" {
  const done = new Map([...resourcesOf(applied), ...outputsOf(applied)]);
  const shown = reviewed.changes.length > 0 ? resourcesOf(reviewed) : outputsOf(reviewed);
  const found = shown.flatMap(([key, { action, values }]) => {
    const other = done.get(key);
    if (!other || (action === "delete") !== (other.action === "delete")) return [false];
    const paths = isProvisional || action === "delete" ? [] : changedPaths(values);
    const unknown = new Set(other.values.unknown);
    return paths.length > 0
      ? paths.map((path) => values.known[path] === other.values.known[path] || unknown.has(path))
      : [true];
  });
  return !found.includes(false) ? "all" : found.includes(true) ? "part" : "none";
}

type Keyed = [string, { action: string; values: Values }][];

const resourcesOf = ({ changes }: Planned): Keyed => changes.map((one) => [`${one.address} ${one.deposed ?? ""}`, one]);
const outputsOf = ({ outputChanges }: Planned): Keyed => outputChanges.map((one) => [one.name, one]);

function changedPaths({ changed = [], unknown }: Values): string[] {
  const computed = new Set(unknown);
  return changed.filter((path) => !computed.has(path));
}
