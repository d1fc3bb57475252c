import { grouped } from "../group-by.ts";
import { listOf } from "../reports/list-of.ts";
import { blockAddress } from "./address.ts";
import type { Invocation } from "./invocations.ts";
import type { Action } from "./plan.ts";
import { type PlannedChange, type PlanSummary, trueAddress } from "./summary.ts";
import { differingPaths } from "./value-differences.ts";

export interface ReviewedPlan {
  readonly summary: PlanSummary;
  /** Made on mock or unknown upstream values. */
  readonly provisional: boolean;
  /** The comment did not name what it deletes or replaces. */
  readonly hasUnnamedLosses?: boolean | undefined;
}

/** A change to a resource or an output. */
interface Item extends Pick<
  PlannedChange,
  "action" | "steps" | "importing" | "previousAddress" | "unmasked" | "values"
> {
  readonly subject: string;
  readonly key: string;
}
type ReviewedItem = Item & Omit<ReviewedPlan, "summary">;

const PATHS_SHOWN = 8;
const DONE: Readonly<Record<Action, string>> = {
  create: "created",
  update: "updated",
  replace: "replaced",
  delete: "deleted",
  forget: "forgotten",
  import: "imported",
  move: "moved",
};

/** One sentence, with no values in it, for each thing in `plan` that reviewers did not see. Empty when it is covered. */
export function uncoveredChanges(plan: PlanSummary, reviewed: readonly ReviewedPlan[]): string[] {
  const seen = new Map<string, ReviewedItem[]>();
  for (const { summary, ...terms } of reviewed) {
    for (const item of itemsOf(summary)) seen.set(item.key, [...(seen.get(item.key) ?? []), { ...item, ...terms }]);
  }
  const differences = itemsOf(plan).flatMap((item) => difference(item, seen.get(item.key) ?? []) ?? []);
  return [...differences, ...unseenProvisioners(plan, reviewed), ...unseenInvocations(plan, reviewed)];
}

/** True when the plan touches nothing that exists: it only adds resources and outputs. */
export function onlyCreates({ changes, outputChanges }: PlanSummary): boolean {
  return (
    changes.every((change) => change.action === "create" && !change.importing && !change.previousAddress) &&
    outputChanges.every((change) => change.action === "create")
  );
}

function itemsOf({ changes, outputChanges }: PlanSummary): Item[] {
  return [
    ...changes.map((change) => ({
      ...change,
      subject: change.deposed ? `${change.address} (deposed object ${change.deposed})` : change.address,
      key: JSON.stringify([trueAddress(change), change.type, change.deposed]),
    })),
    ...outputChanges.map((change) => ({ ...change, subject: `Output ${change.name}`, key: `output ${change.name}` })),
  ];
}

function difference(item: Item, seen: readonly ReviewedItem[]): string | undefined {
  const would = `${item.subject} would be ${describe(item)}`;
  if (seen.length === 0) return `${would}, which was not in a reviewed plan.`;

  const alike = seen.filter((other) => doesTheSame(item, other));
  if (alike.length === 0) {
    const others = [...new Set(seen.map(describe))];
    if (others.includes(describe(item))) return `${would}, but from another id than was reviewed.`;
    return `${would}, but was reviewed as ${others.join(" or ")}.`;
  }
  if ((item.action === "delete" || item.action === "replace") && alike.every((other) => other.hasUnnamedLosses))
    return `${would}, which the pull request's comment did not name.`;
  if (item.action === "create" && alike.some((other) => other.provisional)) return undefined;

  const paths = differingPaths(
    item.values,
    alike.map((other) => other.values),
  );
  if (paths.length === 0) return undefined;
  if (paths.includes("")) return `${would} with another value than was reviewed.`;

  return `${would} with other values than were reviewed for ${listOf(paths, PATHS_SHOWN)}.`;
}

function doesTheSame(item: Item, other: Item): boolean {
  // The first of two quick merges may have created it since the second was planned.
  const sameAction = item.action === other.action || (item.action === "update" && other.action === "create");
  return (
    sameAction &&
    item.steps === other.steps &&
    item.importing === other.importing &&
    (item.unmasked?.[1] ?? item.previousAddress) === (other.unmasked?.[1] ?? other.previousAddress)
  );
}

function describe({ action, steps, importing, previousAddress }: Item): string {
  return [
    importing && DONE.import,
    previousAddress && `${DONE.move} from ${previousAddress}`,
    action !== "import" && action !== "move" && DONE[action] + (steps ? ` (${steps.replace(",", ", then ")})` : ""),
  ]
    .filter(Boolean)
    .join(" and ");
}

/** Provisioners leave no trace in a change, and can come from a remote module, which no pull request shows. */
function unseenProvisioners(plan: PlanSummary, reviewed: readonly ReviewedPlan[]): string[] {
  const running = plan.changes.filter(({ action }) => ["create", "replace", "delete"].includes(action));
  return [...new Set(running.map(({ address }) => blockAddress(address)))]
    .filter((block) => Object.hasOwn(plan.provisioners, block))
    .filter((block) => !reviewed.some(({ summary }) => summary.provisioners[block] === plan.provisioners[block]))
    .map((block) => `${block} has provisioners that were not in a reviewed plan.`);
}

/** An action is compared by the values that it runs with. On mock values it is covered by its address, as a creation is. */
function unseenInvocations({ invocations = [] }: PlanSummary, reviewed: readonly ReviewedPlan[]): string[] {
  const all = reviewed.flatMap(({ summary, provisional }) =>
    (summary.invocations ?? []).map((one) => ({ ...one, provisional })),
  );
  const seen = new Map(grouped(all, ({ key }) => key).map((group) => [group[0].key, group]));
  const sentenceOn = ({ address, key, trigger, values }: Invocation): string[] => {
    const would = `${address} would be invoked${trigger ? ` for ${trigger}` : ""}`;
    const alike = seen.get(key);
    if (!alike) return [`${would}, which was not in a reviewed plan.`];
    const isSame = alike.some((other) => other.provisional || differingPaths(values, [other.values]).length === 0);
    return isSame ? [] : [`${would} with other values than were reviewed.`];
  };
  return [...new Set(invocations.flatMap(sentenceOn))];
}
