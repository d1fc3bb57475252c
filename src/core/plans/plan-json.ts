import { z } from "zod";
import { isObject, type Json, parseExact } from "./exact-json.ts";

/** What a runner handed in is not a plan that can be judged. The message holds none of its values. */
export class UnreadablePlanError extends Error {
  override readonly name = "UnreadablePlanError";

  constructor(fault: string) {
    super(`The plan cannot be used: ${fault}. Look at the run's log, and check the engine's version.`);
  }
}

const Value = z.custom<Json>().optional();
const Address = z.string().min(1).max(4000);
const Mode = z.enum(["managed", "data", "ephemeral"]);

/** An object as a list of entries, because `z.record` would drop one named `__proto__`. */
function entriesOf<Item extends z.ZodType>(item: Item): z.ZodType<[string, z.output<Item>][]> {
  return z
    .custom<Record<string, unknown>>(isObject)
    .default({})
    .transform((object): unknown => Object.entries(object))
    .pipe(z.array(z.tuple([Address, item]))) as z.ZodType<[string, z.output<Item>][]>;
}

const Change = z.object({
  actions: z.array(z.string()).min(1).max(2),
  before: Value,
  after: Value,
  after_unknown: Value,
  before_sensitive: Value,
  after_sensitive: Value,
  importing: Value,
});
export type Change = z.infer<typeof Change>;

const ResourceChange = z.object({
  address: Address,
  previous_address: Address.optional(),
  mode: Mode,
  type: Address,
  deposed: z.string().max(100).optional(),
  change: Change,
});
export type ResourceChange = z.infer<typeof ResourceChange>;

const ActionInvocation = z.object({
  address: Address,
  type: Address,
  config_values: Value,
  config_unknown: Value,
  config_sensitive: Value,
  lifecycle_action_trigger: z.object({ triggering_resource_address: Address.optional() }).optional(),
});

export interface StateModule {
  resources: { address: string; mode: z.infer<typeof Mode> }[];
  child_modules: StateModule[];
}
const StateModule: z.ZodType<StateModule> = z.object({
  resources: z.array(z.object({ address: Address, mode: Mode })).default([]),
  child_modules: z.array(z.lazy(() => StateModule)).default([]),
});

export interface ConfigModule {
  resources: { address: string; provisioners: Json[]; expressions?: Json }[];
  module_calls: [string, { module?: ConfigModule; expressions?: Json }][];
  outputs?: Json;
}
const ConfigModule: z.ZodType<ConfigModule> = z.object({
  resources: z
    .array(z.object({ address: Address, provisioners: z.array(z.custom<Json>()).default([]), expressions: Value }))
    .default([]),
  module_calls: entriesOf(z.object({ module: z.lazy(() => ConfigModule).optional(), expressions: Value })),
  outputs: Value,
});

/** The parts of `show -json` that Tostada reads. `planned_values` tells a plan from a state, which has none. */
const PlanJson = z.object({
  format_version: z.string().regex(/^1\.\d+$/),
  errored: z.boolean().optional(),
  planned_values: z.object({ outputs: entriesOf(z.object({ sensitive: z.boolean(), type: Value })) }),
  resource_changes: z.array(ResourceChange).default([]),
  resource_drift: z
    .array(z.object({ mode: Mode, address: Address.optional(), deposed: Value, change: Change.optional() }))
    .default([]),
  deferred_changes: z.array(z.unknown()).default([]),
  action_invocations: z.array(ActionInvocation).default([]),
  deferred_action_invocations: z.array(z.unknown()).default([]),
  output_changes: entriesOf(Change),
  prior_state: z.object({ values: z.object({ root_module: StateModule.optional() }).optional() }).optional(),
  configuration: z.object({ root_module: ConfigModule.optional() }).optional(),
});
export type PlanJson = z.infer<typeof PlanJson>;

export function readPlanJson(json: string): PlanJson {
  const parsed = PlanJson.safeParse(parse(json));
  if (!parsed.success) {
    const where = parsed.error.issues[0]?.path.join(".").slice(0, 200) || "its top level";
    throw new UnreadablePlanError(`${where} is not as \`show -json\` writes it`);
  }
  if (parsed.data.errored) throw new UnreadablePlanError("the engine met an error while it planned");
  if (parsed.data.deferred_changes.length + parsed.data.deferred_action_invocations.length > 0)
    throw new UnreadablePlanError("it puts off some of its changes");
  return parsed.data;
}

function parse(json: string): Json {
  try {
    return parseExact(json);
  } catch (error) {
    throw error instanceof SyntaxError ? new UnreadablePlanError(error.message) : error;
  }
}
