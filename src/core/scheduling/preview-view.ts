import { describeEngineChange } from "../engines/state-engine.ts";
import type { FailedCheck } from "../checks/check.ts";
import type { LayerSettings } from "../config/layer-settings.ts";
import { describeSource } from "../contracts/supplies.ts";
import type { EarlierChange } from "../plans/earlier-changes.ts";
import { protectedResources } from "../plans/protect.ts";
import type { PlanSummary } from "../plans/summary.ts";
import type { Place } from "../promotion/stages.ts";
import { listOf } from "../reports/list-of.ts";
import type { ApplyView, PlanView, PreviewView, StuckUpstream } from "../reports/pull-request-view.ts";
import type { PlanFacts } from "../runs/run.ts";
import { differingKeys } from "./layer-after-run.ts";
import type { Layer } from "./layer.ts";
import { isHeld, type Preview, type PullRequest } from "./preview.ts";
import { stateDoubt } from "./state-doubt.ts";

/** What was read to show one preview. */
export interface PreviewContext {
  readonly settings: LayerSettings;
  readonly place: Place | undefined;
  /** The layer as it is on the tracked branch. */
  readonly layer: Layer | undefined;
  readonly pullRequest: Pick<PullRequest, "state" | "head">;
  /** Other layers that would use the same state after the merge. */
  readonly sharingState: readonly string[];
  readonly movedTo?: string | undefined;
  /** Needed only for a plan that destroys. */
  readonly summary: PlanSummary | undefined;
  readonly earlier: readonly EarlierChange[];
  readonly afterMerge: ApplyView | undefined;
  readonly heldBy?: StuckUpstream | undefined;
  readonly text: string | undefined;
  readonly failedChecks: readonly FailedCheck[] | undefined;
}

/** Undefined for a preview that the comment leaves out. */
export function previewView(preview: Preview, context: PreviewContext): PreviewView | undefined {
  const { definition, change, result, movedFrom } = preview;
  const { layer, settings, place, pullRequest, failedChecks, summary, afterMerge } = context;
  const { id, path, stack } = definition;
  const held = isHeld(preview, pullRequest.head);
  const { apply, requirements } = settings;
  const base = {
    id,
    path: stack ?? path,
    change,
    apply,
    requirements,
    afterMerge,
    heldBy: context.heldBy,
    providers: preview.providers,
    needsPerson:
      (held && change === "added") || layer?.awaitsCreator || isHeldBack(layer, settings) || place?.stage.approval,
    stage: place && place.earlier.length > 0 ? { soak: place.stage.soak } : undefined,
  };
  const isClosed = pullRequest.state !== "open";
  const state = shownState(preview, isClosed);
  if (state === "dropped" || state === "unaffected") {
    // A reader of outputs that seemed not to change is worth a row only if it has something to show after all.
    const hasFailed = afterMerge && ("reason" in afterMerge || ("failure" in afterMerge && afterMerge.failure));
    const isQuiet = change === "upstream" && afterMerge?.state !== "applied" && !hasFailed;
    return afterMerge && !isQuiet ? { ...base, state: "waiting", why: "" } : undefined;
  }
  if (state === "queued" || state === "planning") return { ...base, state };
  if (state === "waiting") {
    const isDraft = preview.unasked === "draft" && !preview.wasRequested;
    return { ...base, state, why: preview.reason, on: held ? "permission" : isDraft ? "draft" : undefined };
  }
  if (state === "removed" && context.movedTo) return { ...base, state, hasResources: false, movedTo: context.movedTo };
  if (state === "removed") return { ...base, state, hasResources: layer?.state?.hasResources === true };
  if (state !== "planned" || !result?.plan) {
    const reason = result?.failure?.state === state ? result.failure.message : preview.reason;
    return {
      ...base,
      state: state === "planned" ? "failed" : state,
      reason,
      runId: result?.runId,
      failedChecks: result?.failure?.state === state ? failedChecks : undefined,
    };
  }

  const { plan, runId, guessed, unknown = [] } = result;
  const blocked = (reason: string): PreviewView => ({ ...base, state: "blocked", reason, runId });
  if (context.sharingState.length > 0) {
    return blocked(
      `Its state, ${plan.stateAddress}, is also used by ${listOf(context.sharingState)}. Give each layer its own.`,
    );
  }
  const doubt = isClosed
    ? undefined
    : stateDoubt(
        { definition, movedFrom: movedFrom ?? layer?.movedFrom, state: layer?.state, stateAtRisk: layer?.stateAtRisk },
        plan,
      );
  if (doubt && movedFrom?.alike) return blocked(doubt);

  const guesses = listOf([...new Set([...guessed, ...(guessed.length > 0 ? [] : plan.mocked)])]);
  // Only of a consumed value is it known that the layer reads it.
  const consumed = new Set(definition.consumes?.map(({ from }) => describeSource(from, preview.repository)));
  const named = unknown.filter((value) => consumed.has(value));
  const values = named.length > 0 ? ` Not known yet: ${listOf(named)}.` : "";
  const provisional = `This plan rests on mock or unknown outputs of ${guesses}.${values} It is made again with the real ones.`;
  const addresses = (wanted: string): string[] =>
    (summary ?? plan).changes.filter(({ action }) => action === wanted).map(({ address }) => address);
  return {
    ...base,
    state: "planned",
    runId,
    engineVersion: plan.engineVersion,
    ...planView(plan, runId, context.text),
    failedChecks,
    needsPerson: base.needsPerson || doubt !== undefined,
    deleted: addresses("delete"),
    replaced: addresses("replace"),
    protectedResources: summary ? protectedResources(summary, settings.protect) : [],
    earlier: context.earlier,
    changedProvisioners: layer?.synced ? differingKeys(layer.synced.provisioners, plan.provisioners) : [],
    warnings: [
      ...(doubt ? [`${doubt} After the merge it waits for a person.`] : []),
      ...[describeEngineChange(plan)].filter((change) => change !== undefined),
      ...(guesses ? [provisional] : []),
    ],
  };
}

/** An earlier change that waits for a person is part of the next plan too. */
function isHeldBack(layer: Layer | undefined, { apply }: LayerSettings): boolean {
  const { unreviewedCode = [], unmetRequirements } = layer?.assessment ?? {};
  return unmetRequirements !== undefined || (apply === "reviewed" && unreviewedCode.length > 0);
}

export function planView(
  { counts, changesDigest, diffDigest }: PlanFacts,
  runId: string,
  text: string | undefined,
): PlanView {
  return { counts, text, changesDigest, diffDigest: diffDigest ?? runId };
}

export function isBeingPlanned(preview: Preview): boolean {
  const state = shownState(preview, false);
  return state === "queued" || state === "planning";
}

/** A host can call a pull request open just after its merge, when it seems to affect nothing. */
export function isShown(preview: Preview, { state, head }: PullRequest): boolean {
  return preview.listed || (state === "merged" && preview.head === head);
}

export function shownState({ listed, lane, state, result, after }: Preview, isClosed: boolean): Preview["state"] {
  if (!listed && !isClosed) return "dropped";
  if (after === undefined) return "removed";
  if (!isClosed) return lane === undefined || state === "planning" || state === "waiting" ? state : "queued";
  // Once closed, what was last planned stands, and what was still to come never will.
  if (result) return result.failure?.state ?? "planned";
  return state === "blocked" ? state : "dropped";
}
