import { publishedAfter } from "../contracts/published.ts";
import { listOutcomes } from "../checks/outcome.ts";
import { engineOf, newEngineOf } from "../engines/state-engine.ts";
import { provenBy } from "../promotion/proofs.ts";
import { isBlocking } from "../runs/protocol.ts";
import type { PlanFacts, Run, RunResult } from "../runs/run.ts";
import { afterDestructionRun } from "./after-destruction.ts";
import { type Failed, KEEPS_VANISHING, planFrom, setBack } from "./run-ends.ts";
import { withNotice } from "./announce.ts";
import { describeLock, isStale, withoutLock } from "./engine-lock.ts";
import { exists, type Layer, type LayerPlan } from "./layer.ts";
import { unappliedAfterFailure } from "./merge-history.ts";
import { describePlan } from "./next-step.ts";
import { withoutApprovals } from "./review.ts";
import { answered, stirred } from "./scheduled.ts";
import { riskFrom, withRisk } from "./state-at-risk.ts";
import { stateDoubt } from "./state-doubt.ts";
import { afterRead, readBy } from "./after-read.ts";
import { isReadWanted } from "./fresh-outputs.ts";

const MOST_APPLIES = 10;

/** Frees the layer's lock and takes in what the run found. */
export function layerAfterRun(held: Layer, run: Run, result: RunResult, now: number): Layer {
  const layer: Layer = { ...held, activeRun: undefined, lastRun: { id: run.id, endedAt: now } };
  const next = run.outputsOnly
    ? afterRead({ ...held, activeRun: undefined }, run, result, now)
    : run.unlock === undefined
      ? withLock(
          run.destroy
            ? afterDestructionRun(layer, run, result, now)
            : withSyncedDefinition(outcome(layer, run, result, now), run),
          run,
          result,
          now,
        )
      : unlocked(layer, run.unlock, result);
  const readersCare =
    next.outputs !== held.outputs ||
    next.lastApply !== held.lastApply ||
    exists(next) !== exists(held) ||
    next.published?.serial !== held.published?.serial;
  const isQuietCheck = held.synced?.fingerprint === run.fingerprint && next.synced?.fingerprint === run.fingerprint;
  const isNewAddress = next.addresses[0] !== held.addresses[0];
  const isAwaited = run.outputsOnly || isReadWanted(held) || held.outputsRead?.failure !== undefined;
  const isNews = !isQuietCheck || isNewAddress || isAwaited;
  return stirred(next, now, readersCare ? "readers" : isNews ? "waiters" : "nobody");
}

/** Other code may have come while the run was under way. */
function withSyncedDefinition(layer: Layer, { codeHash, definition }: Run): Layer {
  const { synced } = layer;
  const isBehind = synced?.codeHash === codeHash && layer.codeHash !== codeHash;
  return isBehind ? { ...layer, synced: { ...synced, definition } } : layer;
}

function outcome(layer: Layer, run: Run, result: RunResult, now: number): Layer {
  const failed = run.phase === "plan" ? planFailed : applyFailed;
  switch (result.outcome) {
    case "planned":
      return planned(
        withRisk(answered(layer, run), result.plan.holdsRescuedState ? "restored" : undefined),
        run,
        result.plan,
      );
    case "applied":
      return applied(layer, run, result, now);
    case "superseded":
    case "unlocked":
    case "read":
      return layer;
    case "abandoned":
      return setBack(layer) ?? failed(layer, run, KEEPS_VANISHING);
    case "failed": {
      // No task claimed it, as after a deploy that retired its task definition. A new execution may fare better.
      if (run.phase === "apply" && run.claims === 0) return setBack(layer) ?? failed(layer, run, result);
      // The engine refuses a stale plan before it touches anything, so this is not an apply that failed.
      const again = result.cause === "stale" && !result.mayHaveChanged ? setBack(layer) : undefined;
      return again ? { ...again, plan: undefined } : failed(layer, run, result);
    }
  }
}

/** Takes in what the run saw of the engine's lock. People hear of one that is stale or has stopped an apply. */
function withLock(before: Layer, run: Run, result: RunResult, now: number): Layer {
  if (result.outcome === "applied") return { ...before, lock: undefined, stoppedApply: undefined };
  const mayBeLeft = result.outcome === "failed" && result.mayHaveChanged && result.cause !== "locked";
  const stoppedApply = mayBeLeft ? { runId: run.id, from: run.createdAt, to: now } : before.stoppedApply;
  const seen = result.outcome === "planned" ? result.plan.lock : result.outcome === "failed" ? result.lock : undefined;
  // Plans do not see most backends' locks, so one that stopped an apply stays known while that failure stands.
  const lock = seen ?? (before.applyFailure || run.destroy ? before.lock : undefined);
  const layer = { ...before, stoppedApply, lock };
  if (!seen || seen.id === before.lock?.id || (run.phase === "plan" && !isStale(layer, seen))) return layer;
  return withNotice(layer, "stale-lock", describeLock(layer, now) ?? "", run.id);
}

/** An unlock is tried once for each request, and leaves the plan as it was. */
function unlocked(layer: Layer, id: string, result: RunResult): Layer {
  if (result.outcome === "superseded") return layer;
  const done = { ...layer, unlockRequest: undefined };
  if (result.outcome === "unlocked") return withoutLock(done, id);
  const failed = result.outcome === "failed" ? result : undefined;
  const lock = failed?.lock ?? layer.lock ?? { id, who: "" };
  return { ...done, lock: { ...lock, unlockFailure: failed?.message ?? "Its run vanished." } };
}

function planned(layer: Layer, run: Run, facts: PlanFacts): Layer {
  const { synced } = layer;
  const changedProvisioners = synced && run.mayApply ? differingKeys(synced.provisioners, facts.provisioners) : [];
  const plan: LayerPlan = {
    ...planFrom(run, facts),
    needsApply: facts.hasChanges || changedProvisioners.length > 0,
    changedProvisioners,
    movedModules: differingKeys(synced?.modules ?? {}, facts.modules).filter((source) => synced?.modules[source]),
  };
  const next: Layer = {
    ...layer,
    plan,
    spentPlan: undefined,
    planFailure: undefined,
    unplannedSince: run.codeHash === layer.codeHash ? undefined : layer.unplannedSince,
    applyFailure: layer.applyFailure?.fingerprint === run.fingerprint ? layer.applyFailure : undefined,
    approval:
      layer.approval?.plan.codeHash === run.codeHash && hasSameRisks(layer.approval.plan, facts)
        ? layer.approval
        : undefined,
    reviewedEngine: layer.reviews.findLast((review) => review.plan?.newEngine)?.plan?.newEngine ?? layer.reviewedEngine,
    ...(hasOtherShape(layer, run) && { approval: undefined, reviews: withoutApprovals(layer.reviews) }),
    setbacks: plan.needsApply ? layer.setbacks : 0,
    addresses: [...new Set([facts.stateAddress, ...layer.addresses])].slice(0, 3),
  };
  // Outputs read from a state that may not be the layer's must not reach its downstreams.
  if (stateDoubt(layer, facts)) return next;
  const trusted: Layer = {
    ...next,
    outputs: facts.outputs,
    // A plan with changes publishes nothing, so its consumers' values are only as new as they were.
    outputsRead: run.definition.provides && run.mayApply && plan.needsApply ? layer.outputsRead : readBy(run),
    published: run.mayApply ? layer.published : publishedAfter(layer.published, facts.provided),
    state: { address: facts.stateAddress, hasResources: !facts.stateIsEmpty },
    stateEngine: facts.stateEngine,
    movedFrom: facts.stateIsEmpty ? layer.movedFrom : undefined,
    // Resources that no apply of its own can have made came from somewhere.
    heirOf: (facts.stateIsEmpty || layer.state?.mayHaveResources ? undefined : layer.movedFrom?.layer) ?? layer.heirOf,
  };
  return plan.needsApply || trusted.applyFailure ? trusted : inSync(trusted, plan);
}

/** An approval covers no doubt, and no change of engine, that its own plan did not show. */
function hasSameRisks(seen: PlanFacts, plan: PlanFacts): boolean {
  const engine = newEngineOf(plan);
  return (
    (engine === undefined || engine === newEngineOf(seen)) &&
    (plan.doubts ?? []).every((one) => seen.doubts?.includes(one))
  );
}

/** The same changes can land in another account once the operator has changed the profile, so no approval covers them. */
function hasOtherShape({ approval, plan }: Layer, run: Run): boolean {
  const seen = approval?.plan ?? plan;
  return seen !== undefined && seen.fingerprint !== run.fingerprint && seen.shape !== run.shape;
}

/** The keys of `now` that are new or have another value. */
export function differingKeys(before: Record<string, string>, now: Record<string, string>): string[] {
  return Object.keys(now).filter((key) => before[key] !== now[key]);
}

/** Code and state agree as of this plan. */
export function inSync(layer: Layer, plan: LayerPlan): Layer {
  const { commit, snapshot, codeHash, fingerprint, provisioners, modules, pins } = plan;
  return {
    ...layer,
    ...provenBy(layer, plan),
    published: publishedAfter(layer.published, plan.provided),
    plan: { ...plan, needsApply: false },
    synced: { commit, snapshot, codeHash, fingerprint, provisioners, modules, pins },
    inputsInState: plan.inputs,
    applyFailure: undefined,
    forgottenBy: undefined,
    changedByUpgrade: plan.codeHash === layer.codeHash ? undefined : layer.changedByUpgrade,
    approval: undefined,
    setbacks: 0,
  };
}

function applied(layer: Layer, run: Run, result: Extract<RunResult, { outcome: "applied" }>, now: number): Layer {
  const { plan } = layer;
  if (!plan || plan.runId !== run.savedPlan?.runId)
    throw new Error(`Run ${run.id} applied a plan that its layer does not hold`);
  const pullRequests = layer.reviews.filter(({ sequence }) => sequence <= plan.sequence).map((one) => one.pullRequest);
  const apply = {
    runId: run.id,
    pullRequests,
    counts: plan.counts,
    plan: { runId: plan.runId, codeHash: plan.codeHash, commit: plan.commit },
    checkFailed: result.failedChecks?.length ? true : undefined,
    undoneDrift: layer.assessment?.undoneDrift?.addresses,
  };
  const undone = apply.undoneDrift ? ` It undid changes made outside the code: ${apply.undoneDrift.join(", ")}.` : "";
  const blocking = result.failedChecks?.filter(({ effect }) => effect === "block") ?? [];
  const next = withNotice(
    {
      ...inSync(
        { ...layer, failedAfterApply: undefined },
        { ...plan, failedChecks: result.failedChecks, provided: result.provided },
      ),
      ...(blocking.length > 0 && { failedAfterApply: blocking, proofs: undefined }),
      lastApply: run.id,
      awaitsCreator: undefined,
      applies: pullRequests.length > 0 ? [apply, ...(layer.applies ?? [])].slice(0, MOST_APPLIES) : layer.applies,
      state: { address: plan.stateAddress, hasResources: plan.leavesResources },
      stateEngine: engineOf(plan),
      reviewedEngine: undefined,
      movedFrom: undefined,
      heirOf: heirAfterApply(layer),
      reviews: layer.reviews.filter((review) => review.sequence > plan.sequence),
    },
    "applied",
    `Applied: ${describePlan(plan)}.${undone}${listOutcomes(result.failedChecks ?? [])}`,
    run.id,
  );
  // Without its new outputs the layer holds its downstreams until a plan has read them.
  return result.outputsRead ? { ...next, outputs: result.outputs, outputsRead: { at: now } } : inDoubt(next);
}

function heirAfterApply({ plan, movedFrom, heirOf }: Layer): string | undefined {
  return (plan?.counts.import ? movedFrom?.layer : undefined) ?? heirOf;
}

function inDoubt(layer: Layer): Layer {
  const synced = layer.synced && { ...layer.synced, fingerprint: undefined };
  return { ...layer, plan: undefined, spentPlan: layer.plan, synced };
}

function failureOf({ id, fingerprint, basis }: Run, { message }: Failed): NonNullable<Layer["applyFailure"]> {
  return { runId: id, fingerprint, basis, message };
}

function planFailed(layer: Layer, run: Run, result: Failed): Layer {
  const planFailure = {
    ...failureOf(run, result),
    blocks: isBlocking(result.cause),
    isRefusal: result.cause === "refused" || undefined,
  };
  return { ...answered(layer, run), planFailure, setbacks: 0 };
}

function applyFailed(layer: Layer, run: Run, result: Failed): Layer {
  const message = [result.message, result.stateAtRisk].filter(Boolean).join("\n\n");
  const next = withNotice(
    {
      ...inDoubt(layer),
      state: layer.plan && {
        address: layer.plan.stateAddress,
        hasResources: !layer.plan.stateIsEmpty,
        mayHaveResources: result.mayHaveChanged,
      },
      heirOf: heirAfterApply(layer),
      inputsInState: run.sensitiveInputs,
      proofs: undefined,
      // A cancelled apply is planned once, like any that failed.
      cancelledBy: undefined,
      applyFailure: { ...failureOf(run, result), message },
      unapplied: unappliedAfterFailure(layer, run, result.message),
      stateAtRisk: result.stateAtRisk ? riskFrom(run.id, result.stateAtRisk) : layer.stateAtRisk,
      approval: undefined,
      reviews: withoutApprovals(layer.reviews),
      setbacks: 0,
      announced: `failed:${run.id}`,
    },
    "failed",
    `The apply failed: ${result.message}`,
    run.id,
  );
  return result.stateAtRisk ? withNotice(next, "state-at-risk", result.stateAtRisk, run.id) : next;
}
