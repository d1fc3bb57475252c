import { z } from "zod";
import { CheckOutcome } from "../checks/outcome.ts";
import { Published, ValueRef } from "../contracts/contract.ts";
import { Approver } from "../access/requirements.ts";
import { LayerDefinition, OutputRead } from "../discovery/catalogue.ts";
import { StateEngine } from "../engines/state-engine.ts";
import { Counts } from "../plans/plan.ts";
import { Pin } from "../promotion/pin.ts";
import { Attempts, Proof } from "../promotion/proofs.ts";
import { EngineLock } from "../runs/protocol.ts";
import { PlanFacts } from "../runs/run.ts";
import { Unapplied } from "./merge-history.ts";
import { Scheduled } from "./scheduled.ts";
import { StateAtRisk } from "./state-at-risk.ts";

export const Status = z.enum([
  "in-sync",
  "queued",
  "planning",
  "applying",
  "pending",
  "blocked",
  "drifted",
  "failed",
  "removed",
]);
export type Status = z.infer<typeof Status>;

/** The layer's last plan from the tracked branch. */
export const LayerPlan = PlanFacts.extend({
  runId: z.string(),
  madeAt: z.number(),
  commit: z.string(),
  snapshot: z.string(),
  sequence: z.int(),
  codeHash: z.string(),
  fingerprint: z.string(),
  basis: z.string(),
  shape: z.string().optional(),
  /** The keys of the upstream outputs that it was given with their sensitive values. */
  inputs: z.array(z.string()),
  /** It has changes, or changes provisioners, and has not been applied. */
  needsApply: z.boolean(),
  changedProvisioners: z.array(z.string()),
  /** Module sources in other repositories that resolve to something else than when the layer was last in sync. */
  movedModules: z.array(z.string()),
  pins: z.array(Pin).optional(),
  /** It stands only once its upstreams' outputs have been read at this time or later. */
  needsReadsSince: z.number().optional(),
});
export type LayerPlan = z.infer<typeof LayerPlan>;

/** A merged pull request that affected the layer and has not been applied yet. */
export const Review = z.object({
  pullRequest: z.int(),
  sequence: z.int(),
  /** The layer's code hashes without and with the pull request; absent where the layer did not exist. */
  before: z.string().optional(),
  after: z.string().optional(),
  /** Whether reviewers had Tostada's word on this layer for the final head. */
  planned: z.boolean(),
  /** `modules` holds a `moduleMark` for each module of another repository, as that plan resolved it. */
  plan: z
    .object({
      runId: z.string(),
      provisional: z.boolean(),
      modules: z.array(z.string()),
      newEngine: z.string().optional(),
    })
    .optional(),
  /** That plan deletes or replaces resources, and the comment did not name them. */
  hasUnnamedLosses: z.boolean().optional(),
  /** It added the layer, and nobody with the right to create one stood behind that. */
  mayNotCreate: z.boolean().optional(),
  /** Absent in a repository with no requirement. */
  approvers: z.array(Approver).optional(),
  approvedBy: z.string().optional(),
});
export type Review = z.infer<typeof Review>;

/** What comparing the plan with reviews, approvals and `protect` gave. Kept, because it takes reading objects. */
export const Assessment = z.object({
  /** A hash of all that it was worked out from. */
  of: z.string(),
  /** A person approved this plan, or one that covers it. */
  approved: z.boolean(),
  /** It only creates, and people approved every pull request that its code comes from. */
  creationApproved: z.boolean(),
  protectedResources: z.array(z.string()),
  /** Sentences on the code that no planned pull request brought in. */
  unreviewedCode: z.array(z.string()),
  /** Sentences on the changes that no pull request's plan showed. */
  unreviewedChanges: z.array(z.string()),
  /** Sentences on the approvals that its pull requests lacked. Absent when there are none. */
  unmetRequirements: z.array(z.string()).optional(),
  /** For a plan of code that is already applied: what differs, less what the operator ignores. */
  drift: z.object({ lines: z.array(z.string()), isIgnored: z.boolean(), digest: z.string() }).optional(),
  /** For a plan of new code or inputs: where it also undoes drift, since when plans have, and why that needs a person. */
  undoneDrift: z
    .object({ addresses: z.array(z.string()), since: z.number(), objection: z.string().optional() })
    .optional(),
});
export type Assessment = z.infer<typeof Assessment>;

/** What can hold an approved plan, and a person with the right can override. */
export const Hold = z.enum(["upstream", "window", "pause", "policy", "requirements", "promotion"]);
export type Hold = z.infer<typeof Hold>;

const Failure = z.object({ runId: z.string(), fingerprint: z.string(), basis: z.string(), message: z.string() });

/** What it takes to plan a layer whose code has left the branch. None of it expires. */
const Kept = z.object({
  commit: z.string(),
  packs: z.array(z.string()),
  codeHash: z.string().optional(),
  /** Absent when it is the layer's own. */
  definition: LayerDefinition.optional(),
  /** As they were at the removal: the keys of its upstreams' outputs by id, and its consumed values by variable. */
  outputs: z.record(z.string(), z.string()).optional(),
  values: z.record(z.string(), ValueRef).optional(),
});

const Removal = z.object({
  at: z.number(),
  kept: Kept.optional(),
  /**
   * A person's request to destroy it. Its plan and approval are kept here, apart from the layer's own, so that no rule for
   * ordinary plans can reach them, and so that they are gone when the layer comes back.
   */
  destruction: z
    .object({
      by: z.string(),
      at: z.number(),
      plan: LayerPlan.optional(),
      approval: z.object({ by: z.string(), overrides: z.array(Hold) }).optional(),
    })
    .optional(),
  /** What ended the last request. `hasFailed` when its apply did. */
  setAside: z.object({ why: z.string(), hasFailed: z.boolean() }).optional(),
  /** A destruction that failed may have deleted something. */
  wasHarmed: z.boolean().optional(),
  dropped: z.enum(["destroyed", "forgotten"]).optional(),
  /** The layer that took over its state, so that it was forgotten with no person asking. */
  movedTo: z.string().optional(),
});

/** A layer on the tracked branch. */
export const Layer = Scheduled.extend({
  codeHash: z.string(),
  /** The commit that last changed it, and the sync that read that commit. */
  commit: z.string(),
  changedIn: z.int(),
  /** The sync that brought the first of the changes that no successful plan has seen. */
  unplannedSince: z.int().optional(),
  /** The last few, oldest first. A failed apply or blocking hook clears them. */
  proofs: z.array(Proof).optional(),
  /** The changes since its last proof, and those that were taken back without one. */
  attempts: Attempts.optional(),
  reverted: Attempts.optional(),
  /** The blocking hooks that failed after its last apply. */
  failedAfterApply: z.array(CheckOutcome).optional(),
  published: Published.optional(),
  removed: Removal.optional(),
  /** It was forgotten with its resources, has come back, and has not been in sync since. */
  forgottenBy: z.string().optional(),
  /** The upgrade from 0.2 changed its code, and it has not been in sync since. */
  changedByUpgrade: z.boolean().optional(),
  /** The removed layer whose resources it may have taken over, by a copy of the state or by importing them. */
  heirOf: z.string().optional(),
  /** Its code still reads the states of these former upstreams, which discovery no longer knows. */
  strayReads: z.array(OutputRead).optional(),
  /** When code and state last agreed. `fingerprint` is absent once an apply has left that in doubt. */
  synced: LayerPlan.pick({
    commit: true,
    snapshot: true,
    codeHash: true,
    provisioners: true,
    modules: true,
    pins: true,
  })
    .extend({
      fingerprint: z.string().optional(),
      /** That code's definition. Stored only once the layer has other code. */
      definition: LayerDefinition.optional(),
    })
    .optional(),
  /** The state that is known to be this layer's. */
  state: z
    .object({ address: z.string(), hasResources: z.boolean(), mayHaveResources: z.boolean().optional() })
    .optional(),
  stateAtRisk: StateAtRisk.optional(),
  /** What last wrote that state, and the other engine or version that a merged pull request's plan showed it moving to. */
  stateEngine: StateEngine.optional(),
  reviewedEngine: z.string().optional(),
  /** The last few state addresses that it reported, to find the layers it may have blocked. */
  addresses: z.array(z.string()),
  /** The key of its recorded outputs, which is made from their content. Absent while it has none. */
  outputs: z.string().optional(),
  /** When those were last read from its state, or when and why that failed. */
  outputsRead: z.object({ at: z.number(), failure: z.string().optional() }).optional(),
  /** A layer that uses those wants them read at this time or later. */
  outputsRequest: z
    .object({
      at: z.number(),
      setbacks: z.int(),
      removedReaders: z.array(z.object({ repository: z.string(), layer: z.string() })),
    })
    .optional(),
  /** When its present work came up, and for the code of which sync. Absent while it is at rest. */
  workSince: z.object({ at: z.number(), changedIn: z.int() }).optional(),
  /** The keys of the upstream outputs whose sensitive values its state may hold, and a plan may print as old values. */
  inputsInState: z.array(z.string()).optional(),
  lastApply: z.string().optional(),
  /** Its last few applies of merged pull requests, newest first, for their comments. */
  applies: z
    .array(
      z.object({
        runId: z.string(),
        pullRequests: z.array(z.int()),
        counts: Counts,
        checkFailed: z.boolean().optional(),
        undoneDrift: z.array(z.string()).optional(),
        plan: LayerPlan.pick({ runId: true, codeHash: true, commit: true }).optional(),
      }),
    )
    .optional(),
  /** Likewise, the last few times that they were not applied. */
  unapplied: z.array(Unapplied).optional(),
  lastRun: z.object({ id: z.string(), endedAt: z.number() }).optional(),
  plan: LayerPlan.optional(),
  /** The plan of its last apply, while no later one has succeeded. It is never applied; an unlock unpacks it. */
  spentPlan: LayerPlan.optional(),
  planFailure: Failure.extend({ blocks: z.boolean(), isRefusal: z.boolean().optional() }).optional(),
  applyFailure: Failure.optional(),
  reviews: z.array(Review),
  /** Nobody with the right to create stood behind it, and it came into sync with nothing to apply. */
  awaitsCreator: z.boolean().optional(),
  approval: z
    .object({
      by: z.string(),
      plan: LayerPlan,
      overrides: z.array(Hold),
      /** It is what ended `stateAtRisk`, which comes back if the approval is withdrawn. */
      endsRisk: z.boolean().optional(),
    })
    .optional(),
  /** That plan is not applied, and any later one of the same code needs approval. */
  rejection: z
    .object({ by: z.string(), reason: z.string().optional(), plan: z.string(), codeHash: z.string() })
    .optional(),
  /** The last time that a person held its work back, which an approval would overrule. `plan` was its plan then. */
  lastStop: z
    .object({
      by: z.string(),
      kind: z.enum(["rejection", "cancel", "snooze"]),
      at: z.number(),
      plan: z.string().optional(),
    })
    .optional(),
  /** The last plan that found drift, and the apply before it. It outlasts changes of code. */
  driftPlan: z.object({ runId: z.string(), after: z.string().optional() }).optional(),
  /** When the first of an unbroken row of plans found drift. */
  driftedSince: z.number().optional(),
  /** Its drift is neither checked, told of nor fixed until then. */
  snoozed: z.object({ by: z.string(), until: z.number() }).optional(),
  /** The engine's own lock on the state, as a run last saw it. */
  lock: EngineLock.extend({ unlockFailure: z.string().optional() }).optional(),
  /** The id of the engine's lock that a person wants removed. */
  unlockRequest: z.string().optional(),
  /** The last apply that may have left that lock behind. */
  stoppedApply: z.object({ runId: z.string(), from: z.number(), to: z.number() }).optional(),
  assessment: Assessment.optional(),
  status: Status,
  reasonCode: z.string(),
  reason: z.string(),
  /** The trouble that people were last told of, so that they hear of each once. */
  announced: z.string().optional(),
});
export type Layer = z.infer<typeof Layer>;

/** Whether it has been in sync or has resources, so that its outputs and what it made can be relied on to be there. */
export function exists(layer: Layer | undefined): boolean {
  return layer !== undefined && (layer.synced !== undefined || layer.state?.hasResources === true);
}

/** Whether a plan has shown which state its present code names. A failed apply drops the plan that did. */
export function isPlanned({ plan, synced, codeHash, applyFailure, unplannedSince }: Layer): boolean {
  if (plan?.codeHash === codeHash || synced?.codeHash === codeHash) return true;
  return applyFailure !== undefined && unplannedSince === undefined;
}

/** Whether applying it would bring about a new layer that nobody with the right to create has stood behind. */
export function needsCreator(layer: Layer): boolean {
  const additions = layer.reviews.filter(({ before }) => before === undefined);
  // A new layer can name a state that has resources, and so seem to exist.
  if (additions.length > 0) return additions.every(({ mayNotCreate }) => mayNotCreate);
  return layer.awaitsCreator === true || !exists(layer);
}

/** Whether it was merged while held, so that in any mode its first apply waits for someone with that right. */
export function isHeldForCreator(layer: Layer): boolean {
  return (
    needsCreator(layer) && (layer.awaitsCreator === true || layer.reviews.some(({ mayNotCreate }) => mayNotCreate))
  );
}

/** Whether the plan is of code that is already applied, so that its changes come from outside. */
export function isDrift({ synced }: Layer, plan: LayerPlan): boolean {
  return synced?.fingerprint === plan.fingerprint && plan.movedModules.length === 0;
}

/** Undefined unless its last plan shows drift that no rule ignores. */
export function driftedSince(layer: Layer): number | undefined {
  const { plan, removed, assessment } = layer;
  const drifts = plan?.needsApply && !removed && isDrift(layer, plan) && !assessment?.drift?.isIgnored;
  return drifts ? (layer.driftedSince ?? plan.madeAt) : undefined;
}

export const CODE_CHANGED = { status: "queued", reasonCode: "needs-plan", reason: "Waiting to be planned." } as const;

export function newLayer(
  found: Pick<Layer, "repository" | "codeHash" | "commit" | "sequence"> & { definition: LayerDefinition },
): Layer {
  return {
    ...found,
    ...CODE_CHANGED,
    changedIn: found.sequence,
    setbacks: 0,
    notices: [],
    wake: "nobody",
    addresses: [],
    reviews: [],
  };
}
