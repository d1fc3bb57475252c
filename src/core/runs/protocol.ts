import { z } from "zod";
import { FailedCheck, MAX_CHECKS } from "../checks/check.ts";
import { EngineDefaults } from "../config/engines.ts";
import { Hooks } from "../config/hooks.ts";
import { LayerDefinition } from "../discovery/catalogue.ts";
import { StateEngine } from "../engines/state-engine.ts";
import { Outputs } from "../plans/plan.ts";
import { StepTimes } from "./timings.ts";
import { JobUpstream, UpstreamReport } from "./upstreams.ts";

export const Phase = z.enum(["plan", "apply"]);
export type Phase = z.infer<typeof Phase>;

/** Also the name of the run's execution. */
export const RunId = z.string().regex(/^[a-z0-9-]{1,64}$/);

/** What a task is told through its environment. The first two come as overrides, the rest from the task definition. */
export const RunnerEnv = z.object({
  TOSTADA_RUN_ID: RunId,
  TOSTADA_CLAIM_CODE: z.string(),
  /** The HTTP API's base URL. Requests to `GATEWAY_ROUTES` are signed for `execute-api` with the task's role. */
  TOSTADA_GATEWAY_URL: z.url(),
  /** The HTTP API's base URL for `MIRROR_ROUTES`. Engines take a mirror over https alone. */
  TOSTADA_MIRROR_URL: z.url().optional(),
  /** The same in every task, because a saved plan holds absolute paths. */
  TOSTADA_WORK_DIR: z.string(),
  AWS_REGION: z.string(),
  /** How long an interrupted engine has before it is killed. The default suits a `stopTimeout` of 120 s. */
  TOSTADA_STOP_GRACE_SECONDS: z.coerce.number().positive().optional(),
});
export type RunnerEnv = z.infer<typeof RunnerEnv>;

/** Both are POST with JSON. A refusal is 403 or 409 with `{ message }`, and is final; 429 and 5xx can be retried. */
export const GATEWAY_ROUTES = { claim: "/runner/claim", link: "/runner/link" } as const;

export const Job = z.object({
  phase: Phase,
  repository: z.string(),
  commit: z.string(),
  layer: LayerDefinition,
  /** Absent on the tracked branch. */
  pullRequest: z.int().optional(),
  timeoutSeconds: z.number(),
  /** The operator's hooks, from each rule that matches the layer. The repository's are in `layer`. */
  operatorHooks: z.array(Hooks).optional(),
  engineDefaults: EngineDefaults.optional(),
  /** What last wrote the layer's state, as far as is known. */
  stateEngine: StateEngine.optional(),
  /** For a plan: report whether the backend holds `rescued-state`. */
  checkRescuedState: z.boolean().optional(),
  /** This is only an outline: the job is too large for an answer, and is the object `job`. */
  isInBucket: z.boolean().optional(),
  /** Opens the mirror until the run has a result, and nothing else. */
  mirrorToken: z.string().optional(),
  /** The hosts whose providers the engine fetches itself. */
  directRegistries: z.array(z.string()).optional(),
  /** Environment variables whose values are secrets. */
  secretNames: z.array(z.string()),
  /** The role that each AWS profile name stands for in this phase. */
  accountRoles: z.record(z.string(), z.string()).optional(),
  /** How many packs make up the snapshot. None for an apply whose snapshot has expired. */
  packs: z.int(),
  /** Absent for a snapshot of 0.2.0, which is laid out as it was then so that its code finds the same state. */
  clone: z.object({ directory: z.string(), origin: z.string(), branch: z.string() }).optional(),
  /** The outputs of each layer in `layer.reads`, by id; empty where it has none yet. None for an apply. */
  upstreams: z.array(JobUpstream),
  /** The JSON text of each value that the layer consumes, by variable. An apply gets those of its plan. */
  values: z.record(z.string(), z.string()).optional(),
  /** Those of `values` that are sensitive, by variable. */
  sensitiveVariables: z.array(z.string()).optional(),
  /** Upstreams' sensitive values that the layer is given, or was given earlier and may still have in its state. */
  alsoMask: z.array(z.string()).optional(),
  /** Where a layer with no backend keeps its state. Absent when managed state is off. */
  managedState: z
    .object({ bucket: z.string(), key: z.string(), region: z.string(), endpoint: z.string().optional() })
    .optional(),
  /** Whether a `local` backend outside the checkout is allowed. */
  localState: z.boolean(),
  /** Whether to upload the saved plan. A pull request's plan is never applied, so it is not kept. */
  keepPlan: z.boolean(),
  /** For an apply: the hash that the saved plan must have. */
  savedPlanSha256: z.string().optional(),
  /** For an apply: apply nothing, and remove the engine's lock if it has this id. The saved plan only names the backend. */
  unlock: z.string().optional(),
  /** For a plan: plan nothing, and report the outputs that the state holds. */
  outputsOnly: z.boolean().optional(),
  /** For a Terragrunt plan: the `.hcl` files that discovery found the unit to read. */
  configFiles: z.array(z.string()).optional(),
  /** Plan to delete all that the state holds; after the apply, the state must be empty. */
  destroy: z.boolean().optional(),
  correlationId: z.string().optional(),
});
export type Job = z.infer<typeof Job>;

/** `nonce` is random and the task's own: with it, a claim whose answer was lost can be repeated by that task alone. */
export const ClaimRequest = z.object({ runId: RunId, code: z.string().max(200), nonce: z.string().min(32).max(200) });
export const ClaimResponse = z.object({ token: z.string(), job: Job });

export const RunObject = z.discriminatedUnion("name", [
  /** GET. */
  z.object({ name: z.literal("pack"), index: z.int().min(0) }),
  /** GET: a `Job`, without its `mirrorToken`. */
  z.object({ name: z.literal("job") }),
  /** PUT: the next piece of the masked log, counted from 0. */
  z.object({ name: z.literal("log"), index: z.int().min(0).max(99_999) }),
  /** PUT in a plan, GET in an apply: the plan file, and what the plan changed in the checkout. */
  z.object({ name: z.literal("saved-plan") }),
  /** PUT, in a plan: `show -json`, with the profile's secrets masked. */
  z.object({ name: z.literal("plan-json") }),
  /** PUT, in a plan: the masked, uncoloured text of the plan. */
  z.object({ name: z.literal("plan-text") }),
  /** PUT, in an apply: state that the engine could not save. GET, in a plan with `checkRescuedState`. */
  z.object({ name: z.literal("rescued-state") }),
  /** PUT, last of all: a `Report`. An apply also puts one before its `afterApply` hooks. */
  z.object({ name: z.literal("report") }),
]);
export type RunObject = z.infer<typeof RunObject>;

export const LinkRequest = z.object({ runId: RunId, token: z.string().max(200), object: RunObject });
export const LinkResponse = z.object({ url: z.string() });

export const MAX_MESSAGE_LENGTH = 4000;
export const MAX_DOUBTS = 5;
export const MAX_DOUBT_LENGTH = 1000;
export const MAX_REPORT_BYTES = 48 * 1024 * 1024;
export const MAX_PLAN_JSON_BYTES = 128 * 1024 * 1024;

export const FailureCause = z.enum([
  /** The engine refused the code or a provider failed. Trying again would not help. */
  "engine",
  /** A download or a service failed, or the task was told to stop. */
  "transient",
  "timeout",
  /** The layer has no place to keep state that outlasts the task. */
  "no-state",
  /** Tostada cannot give the engine what a clone would. The message has the cause and the way on. */
  "refused",
  /** The engine's own lock is held; the message gives its id, holder and age. */
  "locked",
  /** A hook that blocks did not pass. */
  "hook",
  /** The state changed after the plan was saved. */
  "stale",
]);
export type FailureCause = z.infer<typeof FailureCause>;

/** These show as `blocked`, not `failed`: the engine found nothing wrong with the code. */
export const isBlocking = (cause: FailureCause): boolean => cause === "no-state" || cause === "refused";

/** The engine's own lock on a state. `createdAt` is in epoch milliseconds, and absent where the lock does not say. */
export const EngineLock = z.object({
  id: z.string().min(1).max(200),
  who: z.string().max(200),
  createdAt: z.number().optional(),
});
export type EngineLock = z.infer<typeof EngineLock>;

const FailedHook = FailedCheck.extend({ kind: z.literal("hook"), effect: z.enum(["block", "warn"]) });
export type FailedHook = z.infer<typeof FailedHook>;
const failedHooks = z.array(FailedHook).max(MAX_CHECKS).optional();
/** Only for show, so times that cannot be read are dropped and the report stands. */
const steps = StepTimes.optional().catch(undefined);

/** Repository code runs beside the runner, so nothing here is trusted beyond its shape. */
export const Report = z.discriminatedUnion("outcome", [
  z.object({
    outcome: z.literal("planned"),
    engineVersion: z.string().max(200),
    /** Names the state, as in `s3://bucket/key`. Equal for two layers exactly when they share one; holds no secret. */
    stateAddress: z.string().min(1).max(1000),
    /** The outputs in the state as it is now. */
    outputs: Outputs,
    ...UpstreamReport.shape,
    /** Signs that the plan may make or replace what exists already. With one, its changes wait for a person. */
    doubts: z.array(z.string().max(MAX_DOUBT_LENGTH)).max(MAX_DOUBTS).optional(),
    stateEngine: StateEngine.optional(),
    holdsRescuedState: z.boolean().optional(),
    savedPlanSha256: z.string().length(64).optional(),
    /** What each module source in another repository or a registry resolved to: a commit or a version. */
    modules: z.record(z.string().max(1000), z.string().max(200)).optional(),
    /** A lock that was held as the plan ended. Only an S3 lock file can be seen without taking it. */
    lock: EngineLock.optional(),
    /** With one that blocks, the plan is shown and never applied. */
    failedHooks,
    steps,
  }),
  /** `outputs` is absent when the apply succeeded but they could not be read afterwards. */
  z.object({ outcome: z.literal("applied"), outputs: Outputs.optional(), failedHooks, steps }),
  /** What the state holds, for `Job.outputsOnly`. */
  z.object({
    outcome: z.literal("read"),
    stateAddress: z.string().min(1).max(1000),
    outputs: Outputs,
    readSecrets: UpstreamReport.shape.readSecrets,
    steps,
  }),
  /** The lock that `Job.unlock` named is gone. */
  z.object({ outcome: z.literal("unlocked"), steps }),
  z.object({
    outcome: z.literal("failed"),
    cause: FailureCause,
    /** Masked and uncoloured. */
    message: z.string().max(MAX_MESSAGE_LENGTH),
    /** False only when it is certain that no resource and no state was changed. */
    mayHaveChanged: z.boolean(),
    /** `rescued`: uploaded as `rescued-state`. `lost`: the engine had to be killed, or that upload failed. */
    stateAtRisk: z.enum(["rescued", "lost"]).optional(),
    /** With the cause `locked`: the lock that is in the way. */
    lock: EngineLock.optional(),
    failedHooks,
    steps,
  }),
]);
export type Report = z.infer<typeof Report>;

/** The input of a run's execution. */
export interface ExecutionInput {
  readonly runId: string;
  readonly profile: string;
  readonly phase: Phase;
}
