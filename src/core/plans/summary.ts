import { z } from "zod";
import { digest } from "../digest.ts";
import { stringifyExact } from "./exact-json.ts";
import { Inputs, inputsOf } from "./inputs.ts";
import { Invocation, invocationsIn, invokedActions } from "./invocations.ts";
import {
  type Change,
  type ConfigModule,
  type PlanJson,
  readPlanJson,
  type ResourceChange,
  type StateModule,
  UnreadablePlanError,
} from "./plan-json.ts";
import { Action, Counts } from "./plan.ts";
import { restores } from "./restores.ts";
import { type Budget, NO_VALUES, Values, valuesOf } from "./values.ts";

export const PlannedChange = z.object({
  address: z.string(),
  type: z.string(),
  /** `import` and `move` only when nothing else happens to the resource. */
  action: Action,
  /** How a replacement is done, as in `create,delete`. */
  steps: z.string().optional(),
  /** A digest of the id or identity that is imported. */
  importing: z.string().optional(),
  previousAddress: z.string().optional(),
  /** The key of an old object that an earlier replacement left behind. */
  deposed: z.string().optional(),
  /** The true address and previous address, where those above are masked. For rules to match, and never shown. */
  unmasked: z.array(z.string()).optional(),
  values: Values,
});
export type PlannedChange = z.infer<typeof PlannedChange>;

export const OutputChange = z.object({
  name: z.string(),
  action: z.enum(["create", "update", "delete"]),
  values: Values,
});
export type OutputChange = z.infer<typeof OutputChange>;

/** What the engine's refresh found, whether or not the plan acts on it. */
export const OutsideChange = z.object({
  address: z.string(),
  isDeleted: z.boolean(),
  changed: z.array(z.string()),
  /** The plan puts back what the state held, and changes nothing else there. */
  isRestored: z.boolean().optional(),
  unmasked: PlannedChange.shape.unmasked,
});
export type OutsideChange = z.infer<typeof OutsideChange>;

/** For rules to match and to tell resources apart by. It is never shown. */
export const trueAddress = ({ address, unmasked }: Pick<PlannedChange, "address" | "unmasked">): string =>
  unmasked?.[0] ?? address;

/** All that is needed to judge a plan, with no value in clear. */
export const PlanSummary = z.object({
  changes: z.array(PlannedChange),
  outputChanges: z.array(OutputChange),
  counts: Counts,
  hasChanges: z.boolean(),
  /** No managed resource was in the state before the refresh. */
  stateIsEmpty: z.boolean(),
  /** The state will hold a managed resource once this plan is applied. */
  leavesResources: z.boolean(),
  /** A digest of each resource block's provisioners and of each invoked action, by address without instance keys. */
  provisioners: z.record(z.string(), z.string()),
  invocations: z.array(Invocation).optional(),
  outsideChanges: z.array(OutsideChange).optional(),
  inputs: Inputs.optional(),
});
export type PlanSummary = z.infer<typeof PlanSummary>;

/** Enough for about 1.5 million attributes. */
const VALUE_BUDGET = 80_000_000;

const MANAGED_ACTIONS = new Map<string, Action | "no-op">([
  ["no-op", "no-op"],
  ["create", "create"],
  ["update", "update"],
  ["delete", "delete"],
  ["forget", "forget"],
  ["delete,create", "replace"],
  ["create,delete", "replace"],
  ["forget,create", "replace"],
  ["create,forget", "replace"],
]);
/** What can happen to a data source or an ephemeral resource. None of it changes anything. */
const PASSING_ACTIONS = new Set(["no-op", "read", "open", "delete"]);

/** Reads the output of `show -json`. Throws `UnreadablePlanError` for anything that it does not fully understand. */
export function summarisePlan(json: string): PlanSummary {
  const plan = readPlanJson(json);
  const budget = { left: VALUE_BUDGET };
  const changes = plan.resource_changes.flatMap((resource) => plannedChange(resource, budget) ?? []);
  const outputChanges = plan.output_changes.flatMap(([name, change]) => outputChange(name, change, budget) ?? []);
  if (new Set(changes.map(({ address, deposed }) => `${deposed} ${address}`)).size < changes.length) {
    throw new UnreadablePlanError("it lists one resource twice");
  }
  const invocations = invocationsIn(plan, budget);
  const count = (action: Action): number => changes.filter((change) => change.action === action).length;
  return {
    changes,
    outputChanges,
    counts: {
      create: count("create"),
      update: count("update"),
      replace: count("replace"),
      delete: count("delete"),
      forget: count("forget"),
      import: changes.filter((change) => change.importing !== undefined).length,
      move: changes.filter((change) => change.previousAddress !== undefined).length,
      outputs: outputChanges.length,
    },
    hasChanges: changes.length + outputChanges.length > 0,
    stateIsEmpty: stateIsEmpty(plan),
    leavesResources: plan.resource_changes.some(
      ({ mode, change }) => mode === "managed" && change.actions.some((step) => step !== "delete" && step !== "forget"),
    ),
    provisioners: Object.fromEntries([
      ...provisionersIn(plan.configuration?.root_module, "", budget),
      ...invokedActions(invocations),
    ]),
    ...(invocations.length > 0 && { invocations }),
    ...(changes.length + outputChanges.length > 0 && {
      outsideChanges: outsideChanges(plan),
      inputs: inputsOf(plan.configuration?.root_module, changes, outputChanges),
    }),
  };
}

/** These only explain a plan, so one that is too large to compare is left out and the plan still stands. */
function outsideChanges({ resource_drift, resource_changes }: PlanJson): OutsideChange[] {
  const planned = new Map(resource_changes.filter((one) => !one.deposed).map((one) => [one.address, one.change]));
  const budget = { left: VALUE_BUDGET / 8 };
  return resource_drift.flatMap(({ mode, address, deposed, change }) => {
    if (mode !== "managed" || deposed || !address || !change) return [];
    const isDeleted = change.actions.includes("delete");
    try {
      const changed = isDeleted ? [] : (valuesOf(change, budget).changed ?? []);
      return {
        address,
        isDeleted,
        changed,
        ...(restores(planned.get(address), change, { left: VALUE_BUDGET / 8 }) && { isRestored: true }),
      };
    } catch (error) {
      if (error instanceof UnreadablePlanError) return [];
      throw error;
    }
  });
}

function plannedChange(resource: ResourceChange, budget: Budget): PlannedChange | undefined {
  const { address, type, deposed, change } = resource;
  const steps = change.actions.join();
  if (resource.mode !== "managed" && PASSING_ACTIONS.has(steps)) return undefined;
  const main = resource.mode === "managed" ? MANAGED_ACTIONS.get(steps) : undefined;
  if (!main) throw unknownAction(address, steps);

  const importing = change.importing ? digest(stringifyExact(change.importing)) : undefined;
  const previousAddress = resource.previous_address === address ? undefined : resource.previous_address;
  if (main === "no-op" && !importing && !previousAddress) return undefined;
  const action = main === "no-op" ? (importing ? "import" : "move") : main;
  const writes = action === "create" || action === "update" || action === "replace";
  if (writes && !change.after && !change.after_unknown) throw new UnreadablePlanError(`${address} has no values`);
  return {
    address,
    type,
    action,
    ...(action === "replace" && { steps }),
    ...(importing && { importing }),
    ...(previousAddress && { previousAddress }),
    ...(deposed && { deposed }),
    values: writes ? valuesOf(change, budget) : NO_VALUES,
  };
}

function outputChange(name: string, change: Change, budget: Budget): OutputChange | undefined {
  const steps = change.actions.join();
  if (steps === "no-op") return undefined;
  const action = OutputChange.shape.action.safeParse(steps).data;
  if (!action) throw unknownAction(`output ${name}`, steps);
  return { name, action, values: action === "delete" ? NO_VALUES : valuesOf(change, budget) };
}

function unknownAction(subject: string, steps: string): UnreadablePlanError {
  return new UnreadablePlanError(
    `Tostada does not know the action "${steps.slice(0, 40)}" on ${subject.slice(0, 200)}`,
  );
}

/** `prior_state` is the state after the refresh: it lacks what was deleted outside, and has what is being imported. */
function stateIsEmpty({ prior_state, resource_changes, resource_drift }: PlanJson): boolean {
  const imported = new Set(resource_changes.filter(({ change }) => change.importing).map(({ address }) => address));
  const isEmpty = (module: StateModule): boolean =>
    module.resources.every(({ mode, address }) => mode !== "managed" || imported.has(address)) &&
    module.child_modules.every(isEmpty);
  const root = prior_state?.values?.root_module;
  return resource_drift.every(({ mode }) => mode !== "managed") && (!root || isEmpty(root));
}

function* provisionersIn(module: ConfigModule | undefined, prefix: string, budget: Budget): Iterable<[string, string]> {
  for (const { address, provisioners } of module?.resources ?? []) {
    if (provisioners.length === 0) continue;
    budget.left -= prefix.length + address.length;
    if (budget.left < 0) throw new UnreadablePlanError("it has too many provisioners to compare; split the layer");
    yield [prefix + address, digest(stringifyExact(provisioners))];
  }
  for (const [name, call] of module?.module_calls ?? []) {
    yield* provisionersIn(call.module, `${prefix}module.${name}.`, budget);
  }
}
