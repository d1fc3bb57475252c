import { z } from "zod";
import { Provided, ValueRef } from "../contracts/contract.ts";
import { CheckOutcome } from "../checks/outcome.ts";
import { LayerDefinition } from "../discovery/catalogue.ts";
import { StateEngine } from "../engines/state-engine.ts";
import { Target } from "../events.ts";
import { Action, Counts } from "../plans/plan.ts";
import { EngineLock, FailureCause, Phase } from "./protocol.ts";
import { StepTimes } from "./timings.ts";

/** What the table keeps of a plan. The whole summary is an object in the bucket. */
export const PlanFacts = z.object({
  engineVersion: z.string(),
  hasChanges: z.boolean(),
  counts: Counts,
  /** The first few changes, and a hash of all. */
  changes: z.array(z.object({ address: z.string(), action: Action })),
  changesDigest: z.string(),
  /** Of a plan with changes: a hash of the lines that change, and some addresses at which it undoes drift. */
  diffDigest: z.string().optional(),
  undoes: z.array(z.string()).optional(),
  /** The first few blocks whose new values hold the ARN of a role that plans run with. */
  planRoleUses: z.array(z.string()).optional(),
  provisioners: z.record(z.string(), z.string()),
  modules: z.record(z.string(), z.string()),
  mocked: z.array(z.string()),
  /** The engine read a state itself, so only a new plan can show that this one is current. */
  readsStates: z.boolean().optional(),
  /** The key of the sensitive outputs that it read so. */
  readSecrets: z.string().optional(),
  doubts: z.array(z.string()).optional(),
  stateEngine: StateEngine.optional(),
  holdsRescuedState: z.boolean().optional(),
  stateAddress: z.string(),
  stateIsEmpty: z.boolean(),
  /** Whether the state would hold a resource after the apply. */
  leavesResources: z.boolean(),
  savedPlanSha256: z.string().optional(),
  /** The key of the layer's outputs: as they are, or for a pull request as they would be. Absent if there are none. */
  outputs: z.string().optional(),
  hasUnknownOutputs: z.boolean(),
  /** The first few of those, in a plan that 0.2.0 stored. */
  unknownOutputs: z.array(z.string()).optional(),
  /** Its declared outputs, like `outputs`. Absent where this plan's apply has yet to make them. */
  provided: Provided.optional(),
  /** Gravest first; absent when all passed. */
  failedChecks: z.array(CheckOutcome).optional(),
  lock: EngineLock.optional(),
});
export type PlanFacts = z.infer<typeof PlanFacts>;

export const RunResult = z.discriminatedUnion("outcome", [
  z.object({ outcome: z.literal("planned"), plan: PlanFacts }),
  z.object({
    outcome: z.literal("applied"),
    outputsRead: z.boolean(),
    provided: Provided.optional(),
    outputs: z.string().optional(),
    failedChecks: z.array(CheckOutcome).optional(),
  }),
  z.object({
    outcome: z.literal("failed"),
    cause: FailureCause,
    message: z.string(),
    mayHaveChanged: z.boolean(),
    /** Sentences on what happened to the state and what to do. */
    stateAtRisk: z.string().optional(),
    /** Whether a plan's hooks left findings in the bucket. */
    hasFindings: z.boolean().optional(),
    lock: EngineLock.optional(),
  }),
  z.object({ outcome: z.literal("unlocked") }),
  z.object({
    outcome: z.literal("read"),
    stateAddress: z.string(),
    outputs: z.string().optional(),
    provided: Provided.optional(),
  }),
  /** It was no longer wanted when its task came for the job, or ECS had no room for a task. It did nothing. */
  z.object({ outcome: z.literal("superseded") }),
  /** Its execution vanished, or never began, before anything was changed. */
  z.object({ outcome: z.literal("abandoned") }),
]);
export type RunResult = z.infer<typeof RunResult>;

/** All that is decided about a run before it starts. */
export const RunOrder = z.object({
  target: Target,
  phase: Phase,
  profile: z.string(),
  definition: LayerDefinition,
  commit: z.string(),
  snapshot: z.string(),
  sequence: z.int(),
  codeHash: z.string(),
  fingerprint: z.string(),
  basis: z.string(),
  /** The `checksShape` that it is to be held to. */
  checks: z.string(),
  /** On the tracked branch: the `planShape` in its fingerprint. */
  shape: z.string().optional(),
  /** False in apply mode `never`. */
  mayApply: z.boolean(),
  managedState: z.boolean(),
  localState: z.boolean(),
  /** The outputs that it reads, pinned. */
  upstreams: z.array(
    z.object({
      id: z.string(),
      path: z.string(),
      outputs: z.string().optional(),
      /** For a destruction: older outputs, for those that have gone since. */
      earlier: z.string().optional(),
      withSensitive: z.boolean(),
    }),
  ),
  /** The values that it consumes, pinned, by variable. */
  values: z.record(z.string(), ValueRef).optional(),
  /** The keys of the outputs whose sensitive values it must hide. */
  sensitiveInputs: z.array(z.string()),
  /** For a pull request's plan: the layer's code hash in the base, and the upstreams that are not yet as it expects. */
  preview: z
    .object({
      before: z.string().optional(),
      guessed: z.array(z.string()),
      unknown: z.array(z.string()).optional(),
      awaited: z.array(z.string()),
    })
    .optional(),
  /** The layer was in sync with this code, so any change is drift. */
  isOfAppliedCode: z.boolean().optional(),
  /** The key of the layer's own outputs as it began. */
  recordedOutputs: z.string().optional(),
  stateEngine: StateEngine.optional(),
  /** For a plan: the apply whose unsaved state it is to look for in the backend. */
  rescuingRun: z.string().optional(),
  /** When the layer's work came up. Absent for a drift check. */
  workSince: z.number().optional(),
  /** For a run with the apply role that only removes the engine's lock with this id. */
  unlock: z.string().optional(),
  /** For a run with the plan role that only reads the state's outputs, for the layers that use them. */
  outputsOnly: z.boolean().optional(),
  /** For a run of a removed layer: when its destruction was asked for, and the kept packs that stand in for `snapshot`. */
  destroy: z.object({ requestedAt: z.number(), packs: z.array(z.string()) }).optional(),
  /** For an apply. */
  savedPlan: z.object({ runId: z.string(), sha256: z.string() }).optional(),
});
export type RunOrder = z.infer<typeof RunOrder>;

/** One phase of one layer: one execution and, unless a launch or a plan is tried again, one task. */
export const Run = RunOrder.extend({
  id: z.string(),
  createdAt: z.number(),
  /** When it began to wait for its slot. */
  readySince: z.number().optional(),
  /** Names the webhook that led to it, for the logs alone. */
  correlationId: z.string().optional(),
  launches: z.int(),
  /** How many tasks have claimed the job. Never more than 1 for an apply. */
  claims: z.int(),
  /** When the last of them did, and what it reported of its steps. */
  claimedAt: z.number().optional(),
  steps: StepTimes.optional(),
  /** Where the latest task was launched. Without a cluster, that is the shared one. */
  cluster: z.string().optional(),
  onSpot: z.boolean().optional(),
  /** The launches and claims that were on Spot, once it has fallen back. They do not count as tries. */
  spentOnSpot: z.object({ launches: z.int(), claims: z.int() }).optional(),
  /** The open offer to the task that is being launched. */
  offer: z.object({ codeHash: z.string(), roleArn: z.string() }).optional(),
  /** The task that holds the job. */
  task: z
    .object({
      id: z.string(),
      roleArn: z.string(),
      nonceHash: z.string(),
      tokenHash: z.string(),
      /** Of what follows the run's id and a dot in `Job.mirrorToken`. */
      mirrorTokenHash: z.string(),
      packs: z.array(z.string()),
    })
    .optional(),
  /** No further task can claim it. */
  closed: z.boolean(),
  cancelledBy: z.string().optional(),
  result: RunResult.optional(),
  endedAt: z.number().optional(),
  expiresAt: z.number(),
});
export type Run = z.infer<typeof Run>;

const KEPT_SECONDS = 90 * 86_400;

export function newRun(order: RunOrder, id: string, now: number): Run {
  const expiresAt = Math.floor(now / 1000) + KEPT_SECONDS;
  return { ...order, id, createdAt: now, launches: 0, claims: 0, closed: false, expiresAt };
}
