import { planShape } from "../config/layer-settings.ts";
import { pinned } from "../contracts/supplies.ts";
import type { Phase } from "../runs/protocol.ts";
import type { RunOrder } from "../runs/run.ts";
import type { Layer } from "./layer.ts";
import { planToUnpack } from "./engine-lock.ts";
import { asKept } from "./removal.ts";
import { rescuingRun } from "./state-at-risk.ts";
import type { Surroundings } from "./surroundings.ts";
import { layersRead, sensitiveInputs, upstreamInput } from "./upstream-input.ts";
import type { World } from "./world.ts";

type Subject = Pick<
  RunOrder,
  | "definition"
  | "commit"
  | "snapshot"
  | "sequence"
  | "codeHash"
  | "fingerprint"
  | "basis"
  | "checks"
  | "upstreams"
  | "values"
  | "destroy"
>;

export function orderFor(layer: Layer, phase: Phase, world: World, around: Surroundings): RunOrder {
  const { id } = layer.definition;
  const { profile, managedState, localState, apply } = around.settings;
  const plan = phase === "apply" ? planToUnpack(layer) : undefined;
  const subject = layer.removed ? keptCode(layer, around) : branchCode(layer, phase, world, around);
  if (!subject || profile === undefined) throw new Error(`${id} has nothing to ${phase} from`);
  return {
    ...subject,
    target: { repository: layer.repository, layer: id },
    phase,
    profile,
    shape: planShape(world.deployment, around.settings),
    mayApply: apply !== "never",
    isOfAppliedCode: layer.synced?.fingerprint === subject.fingerprint || undefined,
    managedState,
    localState,
    recordedOutputs: layer.outputs,
    stateEngine: layer.stateEngine,
    rescuingRun: phase === "plan" && !layer.removed ? rescuingRun(layer) : undefined,
    workSince: layer.workSince?.at,
    sensitiveInputs: [
      ...new Set([...sensitiveInputs(layer, subject.upstreams, subject.values), ...(plan?.inputs ?? [])]),
    ],
    savedPlan: plan?.savedPlanSha256 === undefined ? undefined : { runId: plan.runId, sha256: plan.savedPlanSha256 },
  };
}

function branchCode(layer: Layer, phase: Phase, world: World, around: Surroundings): Subject | undefined {
  const { definition, codeHash } = layer;
  const { fingerprint, basis, checks, settings, supplies } = around;
  const source = phase === "apply" ? planToUnpack(layer) : world.branch.published;
  if (!source) return undefined;
  const { commit, snapshot, sequence } = source;
  const upstreams = layersRead(definition)
    .flatMap((id) => world.upstreams.get(id) ?? [])
    .map((upstream) => upstreamInput(world, settings.profile, upstream.definition, upstream.outputs));
  const values = pinned(supplies);
  return { definition, commit, snapshot, sequence, codeHash, fingerprint, basis, checks, upstreams, values };
}

/** It promises no outputs any more, and its own `afterApply` hooks were written for resources that exist. */
function keptCode(layer: Layer, around: Surroundings): Subject | undefined {
  const { kept, destruction } = layer.removed ?? {};
  if (!kept || !destruction || !around.destruction) return undefined;
  const { definition, codeHash, sequence } = asKept(layer);
  const { lack: _, ...inputs } = around.destruction.inputs;
  const hooks = definition.hooks && { ...definition.hooks, afterApply: undefined };
  return {
    ...inputs,
    definition: { ...definition, hooks, provides: undefined },
    commit: kept.commit,
    snapshot: "",
    sequence,
    codeHash,
    destroy: { requestedAt: destruction.at, packs: kept.packs },
  };
}
