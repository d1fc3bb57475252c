import { listOutcomes } from "../checks/outcome.ts";
import { describeEngineChange, newEngineOf } from "../engines/state-engine.ts";
import { describeProblem } from "../problem.ts";
import { isAction } from "../plans/address.ts";
import { describePlanRoleUses } from "../plans/plan-role.ts";
import { APPLY_HOOKS } from "../plans/plan.ts";
import { describeCounts } from "../reports/counts.ts";
import { listOf } from "../reports/list-of.ts";
import { Hold, isDrift, type Layer, type LayerPlan, isHeldForCreator } from "./layer.ts";
import { heldBack, LOOK_AGAIN_MS, MAX_PLAN_AGE_MS, type Step, stoppedByChecks } from "./held-back.ts";
import { type RemovalStep, removalStep } from "./removal-step.ts";
import { describeRejection } from "./rejection.ts";
import { describeRisk, openRisk } from "./state-at-risk.ts";
import { stateDoubt } from "./state-doubt.ts";
import { type Wait, wait } from "./wait.ts";
import type { Surroundings, Upstream } from "./surroundings.ts";
import { awaitingReads, oldestUsableRead, stoppedByUnreadable } from "./fresh-outputs.ts";
import { ownRun } from "./scheduled.ts";
import { planToUnpack } from "./engine-lock.ts";

export const NO_PROFILE = "No runner profile matches it. The operator can bind one in deployment.yaml.";

export function running({ unlockRequest, removed }: Layer, phase: "plan" | "apply"): Wait {
  const destroys = removed?.destruction !== undefined;
  if (phase === "plan") return wait("planning", destroys ? "Its destruction is being planned." : "A plan is running.");
  if (unlockRequest) return wait("applying", "Its state's lock is being released.");
  return wait("applying", destroys ? "Its resources are being destroyed." : "The saved plan is being applied.");
}

/**
 * The first rule that matches wins, so the order is the policy. `layer.assessment` must be of the present plan or
 * absent; without one nothing is applied.
 */
export function nextStep(layer: Layer, around: Surroundings): RemovalStep {
  const run = layer.removed ? layer.activeRun : ownRun(layer);
  if (run) return running(layer, run.phase);
  if (around.syncInProgress) return wait("sync-in-progress", "Its commit is being read.");
  if (layer.removed) {
    const step = removalStep(layer, layer.removed, around);
    const { plan, approval } = layer.removed.destruction ?? {};
    return (step.kind === "apply" && beforeApply(layer, plan, approval?.overrides ?? [], around)) || step;
  }
  const step = wantedStep(layer, around);
  if (step.kind === "unlock") return step;
  if (
    layer.cancelledBy !== undefined &&
    (step.kind !== "wait" || step.code === "upstream-busy" || step.code === "upstream-reading")
  ) {
    return wait(
      "cancelled",
      `${layer.cancelledBy} cancelled its run. \`tostada plan\` or a change of its code starts it again.`,
    );
  }
  if (step.kind === "wait") return step;
  const lifted = Hold.options.filter((hold) => overrides(layer, hold));
  return (
    heldBack(step.kind, around, step.kind === "plan" && layer.planRequest?.overridesWindow ? ["window"] : lifted) ??
    (step.kind === "apply" ? beforeApply(layer, layer.plan, lifted, around) : undefined) ??
    step
  );
}

/** The last rule: an apply rests only on what was read from its upstreams' states since its work came up. */
function beforeApply(
  layer: Layer,
  plan: LayerPlan | undefined,
  lifted: readonly Hold[],
  around: Surroundings,
): Step | undefined {
  const { outputSources, now } = around;
  const isPlanOlder = plan?.readsStates === true && plan.madeAt < (layer.workSince?.at ?? now);
  if (isPlanOlder && !layer.removed) return heldBack("plan", around, lifted) ?? { kind: "plan" };
  return (
    awaitingReads(outputSources, oldestUsableRead(layer, now), now) ??
    (lifted.includes("upstream") ? undefined : stoppedByUnreadable(outputSources, now))
  );
}

/** An override goes with the approval that it was given with. */
function overrides({ assessment, approval }: Layer, hold: Hold): boolean {
  return assessment?.approved === true && approval?.overrides.includes(hold) === true;
}

/** What the layer would do if no person or window stood in its way. */
function wantedStep(layer: Layer, around: Surroundings): Step {
  const { plan, definition } = layer;
  if (definition.broken) return wait("broken", describeProblem(definition.broken));
  if (around.settings.profile === undefined) return wait("no-profile", NO_PROFILE);

  if (layer.unlockRequest !== undefined && planToUnpack(layer) && around.settings.apply !== "never")
    return { kind: "unlock" };

  if (around.cycle) return wait("cycle", around.cycle, around.now + LOOK_AGAIN_MS);
  if (around.lack) return waitingFor(around.busyUpstream) ?? wait(LACKS[around.lack.kind], around.lack.reason);

  const requested = layer.planRequest !== undefined;
  const failure = layer.planFailure;
  if (failure?.fingerprint === around.fingerprint && failure.basis === around.basis && !requested) {
    return afterFailedPlan(layer, failure, around);
  }
  if (requested || failure || !plan || isOutdated(plan, around)) {
    return waitingFor(layer.planRequest?.overridesWindow ? undefined : around.busyUpstream) ?? { kind: "plan" };
  }
  return withPlan(layer, plan, around);
}

const LACKS = { awaited: "value-awaited", fault: "value-refused" } as const;

function waitingFor(busy: Upstream | undefined): Wait | undefined {
  return busy && wait("upstream-busy", `Waiting for ${busy.name} to finish first.`);
}

function isOutdated(plan: LayerPlan, around: Surroundings): boolean {
  return plan.fingerprint !== around.fingerprint || (plan.needsApply && plan.basis !== around.basis);
}

function afterFailedPlan(layer: Layer, failure: NonNullable<Layer["planFailure"]>, around: Surroundings): Wait {
  if (layer.applyFailure?.fingerprint === around.fingerprint) {
    const reason = `The apply failed: ${layer.applyFailure.message}\n\nThe plan after it failed too: ${failure.message}`;
    return wait("apply-failed", reason);
  }
  if (failure.blocks) return wait(failure.isRefusal ? "refused" : "no-state", failure.message);
  const upstream = around.unreadyUpstream?.name;
  if (upstream === undefined) return wait("plan-failed", `The plan failed: ${failure.message}`);
  return wait("deferred", `It cannot be planned until ${upstream} is applied. The plan said: ${failure.message}`);
}

function withPlan(layer: Layer, plan: LayerPlan, around: Surroundings): Step {
  const { apply: mode, fixDrift } = around.settings;
  const approved = layer.assessment?.approved === true;
  const changes = describePlan(plan);

  if (around.sharingState.length > 0) {
    const others = listOf(around.sharingState);
    return wait("shared-state", `Its state, ${plan.stateAddress}, is also used by ${others}. Give each layer its own.`);
  }
  const risk = openRisk(layer);
  const lifted = `Only a restored state, or an approval of this layer's plan (${changes}) by name, lets it go on.`;
  if (layer.applyFailure?.fingerprint === around.fingerprint && !approved) {
    const next = risk
      ? lifted
      : `It is not tried again until the code changes or someone approves the new plan (${changes}).`;
    return wait("apply-failed", `The apply failed. ${next}\n\n${layer.applyFailure.message}`);
  }
  if (risk) return wait("state-in-doubt", `${describeRisk(risk)} ${lifted}`);
  const failed = plan.failedChecks ? ` These checks failed:${listOutcomes(plan.failedChecks)}` : "";
  const faults = Object.values(layer.published?.faults ?? {});
  if (!plan.needsApply && faults.length > 0) {
    const named = plan.failedChecks?.filter(({ kind }) => kind === "contract") ?? [];
    const lines =
      named.length > 0
        ? listOutcomes(named)
        : faults
            .map((fault) => `\n- ${fault}`)
            .slice(0, 10)
            .join("");
    return wait(
      "contract-broken",
      `It is applied, but breaks its contract. Consumers keep the last good value:${lines}`,
    );
  }
  if (!plan.needsApply && layer.failedAfterApply) {
    const why =
      "It is applied, but a check after that failed. This stands until a later apply passes, or the hook is removed:";
    return wait("check-failed", `${why}${listOutcomes(layer.failedAfterApply)}`);
  }
  if (!plan.needsApply) return wait("in-sync", `The last plan or apply left nothing to change.${failed}`);
  const unread = plan.needsReadsSince && awaitingReads(around.outputSources, plan.needsReadsSince, around.now);
  if (unread) return unread;
  if (layer.rejection?.plan === plan.runId) {
    const next = "It waits for an approval, `tostada plan` or a change of its code.";
    return wait("rejected", `${describeRejection(layer.rejection, "its plan")}: ${changes}. ${next}`);
  }

  const doubt = stateDoubt(layer, plan);
  if (doubt && !approved)
    return wait("state-in-doubt", `${doubt} Approving the plan (${changes}) applies it all the same.`);
  if (plan.mocked.length > 0) return mocked(plan, around);
  if (around.unreadUpstream !== undefined) {
    const why =
      "Such a plan is never applied; it is made again once that layer has been applied, or planned with resources.";
    return wait("upstream-unapplied", `Planned without the outputs of ${around.unreadUpstream}: ${changes}. ${why}`);
  }

  const drifts = isDrift(layer, plan);
  const { drift } = layer.assessment ?? {};
  const isSnoozed = (layer.snoozed?.until ?? 0) > around.now;
  if (drifts && drift?.isIgnored)
    return wait("in-sync", "All that differs from the applied code is ignored by a rule.");
  if (drifts && (mode === "never" || !(approved || (fixDrift && !isSnoozed)))) {
    const snooze = isSnoozed
      ? `\n${layer.snoozed?.by} snoozed it until ${new Date(layer.snoozed?.until ?? 0).toISOString()}.`
      : "";
    const named = (drift?.lines ?? []).map((line) => `\n- ${line}`).join("");
    const until = isSnoozed ? layer.snoozed?.until : undefined;
    return wait("drifted", `The resources no longer match the applied code: ${changes}.${named}${snooze}`, until);
  }
  if (mode === "never") return wait("plan-only", `Planned: ${changes}. The apply mode is never.${failed}`);
  const seen = overrides(layer, "policy") ? layer.approval?.plan.failedChecks : [];
  const stopped = stoppedByChecks(plan, seen, `Planned: ${changes}.`) ?? stoppedByRequirements(layer, plan);
  if (stopped) return stopped;
  if (around.branchUnreadable) {
    return wait("branch-unreadable", `Planned: ${changes}. Nothing is applied until the branch's head can be read.`);
  }
  if (around.holdingUpstream && !overrides(layer, "upstream"))
    return wait("upstream-unapplied", `Planned: ${changes}. ${hold(around.holdingUpstream)}`);

  const gate = drifts || overrides(layer, "promotion") ? undefined : around.gate;
  if (gate)
    return wait("promotion-held", `Planned: ${changes}. ${gate.reason}`, gate.opensAt ?? around.now + LOOK_AGAIN_MS);

  const objection = approved ? undefined : objectionTo(layer, mode, drifts, around.stage);
  if (objection) {
    const warned = plan.failedChecks?.filter(({ effect }) => effect === "warn") ?? [];
    const warnings = warned.length > 0 ? `\n\nWarnings:${listOutcomes(warned)}` : "";
    return wait("needs-approval", `Planned: ${changes}. ${objection}${warnings}`);
  }
  return around.now - plan.madeAt > MAX_PLAN_AGE_MS ? { kind: "plan" } : { kind: "apply" };
}

function stoppedByRequirements(layer: Layer, plan: LayerPlan): Wait | undefined {
  const unmet = layer.assessment?.unmetRequirements;
  if (!unmet || overrides(layer, "requirements")) return undefined;
  const how = "It lacks required approvals, and is applied only with `tostada approve --override requirements`:";
  return wait("needs-override", `Planned: ${describePlan(plan)}. ${how}${unmet.map((line) => `\n- ${line}`).join("")}`);
}

/** Why a person must approve the plan, if one must. */
function objectionTo(
  layer: Layer,
  mode: "manual" | "reviewed" | "auto",
  drifts: boolean,
  stage: Surroundings["stage"],
): string | undefined {
  const { assessment } = layer;
  if (!assessment) return "It needs approval, because it could not be compared with the rules.";
  if (assessment.protectedResources.length > 0) {
    return `It needs approval, because it deletes or replaces protected resources: ${listOf(assessment.protectedResources)}.`;
  }
  if (layer.plan?.planRoleUses) return `It needs approval, because ${describePlanRoleUses(layer.plan.planRoleUses)}.`;
  if (assessment.undoneDrift?.objection) return `It needs approval, because ${assessment.undoneDrift.objection}.`;
  if (layer.rejection?.codeHash === layer.codeHash)
    return `It needs approval, because ${describeRejection(layer.rejection, "an earlier plan of this code")}.`;
  const engineChange =
    layer.plan && newEngineOf(layer.plan) !== layer.reviewedEngine && describeEngineChange(layer.plan);
  if (engineChange) return `${engineChange} It needs approval, because no pull request's plan showed that.`;
  if (assessment.creationApproved) return undefined;
  if (isHeldForCreator(layer)) return "It needs approval by someone with the right to create a layer.";
  if (stage?.approval && !drifts) return `It needs approval, because the stage ${stage.match} asks for one.`;
  if (mode === "manual") return "It needs approval, because the apply mode is manual.";
  const differences = [...assessment.unreviewedCode, ...assessment.unreviewedChanges];
  if (mode === "auto" || drifts || differences.length === 0) return undefined;
  return `It needs approval, because it is not what was reviewed:\n${differences.map((line) => `- ${line}`).join("\n")}`;
}

function mocked(plan: LayerPlan, { unreadyUpstream }: Surroundings): Wait {
  const made = `Planned on mock outputs of ${listOf(plan.mocked)}: ${describePlan(plan)}. Such a plan is never applied`;
  return unreadyUpstream
    ? wait("upstream-unapplied", `${made}; it is made again once ${unreadyUpstream.name} is applied.`)
    : wait("mocked", `${made}. Give the upstream those outputs, or stop mocking them for plans.`);
}

function hold({ name, applyFailure }: Upstream): string {
  return `Waiting for ${name}, ${applyFailure ? "whose apply failed" : "which has a change that is not applied"}.`;
}

export function describePlan({ hasChanges, counts, changedProvisioners }: LayerPlan): string {
  const resources = changedProvisioners.filter((key) => key !== APPLY_HOOKS && !isAction(key));
  const actions = changedProvisioners.filter(isAction);
  const parts = [
    hasChanges && describeCounts(counts),
    resources.length > 0 && `changed provisioners on ${listOf(resources)}`,
    actions.length > 0 && `${listOf(actions)} to invoke`,
    changedProvisioners.includes(APPLY_HOOKS) && "changed apply hooks",
  ];
  return parts.filter(Boolean).join(", ") || "no changes";
}
