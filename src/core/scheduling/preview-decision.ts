import { isBlocking } from "../runs/protocol.ts";
import { type Lack, lackOf, pinned } from "../contracts/supplies.ts";
import type { StoreEntry } from "../store/entry.ts";
import type { PreviewSupplies } from "./preview-supplies.ts";
import type { Deployment, Repository } from "../config/deployment.ts";
import { checksShape, planShape, settingsFor } from "../config/layer-settings.ts";
import { digest } from "../digest.ts";
import { describeProblem } from "../problem.ts";
import { listOf } from "../reports/list-of.ts";
import type { Run, RunOrder, RunResult } from "../runs/run.ts";
import { closureOf } from "../windows/closure.ts";
import { LOOK_AGAIN_MS } from "./held-back.ts";
import { KEEPS_VANISHING } from "./run-ends.ts";
import { exists, type Layer } from "./layer.ts";
import { NO_PROFILE } from "./next-step.ts";
import { isHeld, type Preview, type PreviewState, type PullRequest } from "./preview.ts";
import { inLine, outOfLine } from "./queue.ts";
import { answered, type Decision, MAX_SETBACKS, type ReadRequest, stirred } from "./scheduled.ts";
import { poolsOf } from "./slots.ts";
import { layersAwaited, layersRead, sensitiveInputs, type UpstreamInput, upstreamInput } from "./upstream-input.ts";
import { outputSourcesOf, requestsFor } from "./fresh-outputs.ts";

/** What was read from the table to decide on one preview. */
export interface PreviewWorld {
  readonly deployment: Deployment;
  readonly repository: Repository;
  readonly pullRequest: PullRequest | undefined;
  /** The layer itself and its direct upstreams, as they are on the tracked branch. */
  readonly layers: ReadonlyMap<string, Layer>;
  /** Those of its direct upstreams that the pull request affects too. */
  readonly previews: ReadonlyMap<string, Preview>;
  readonly entries?: ReadonlyMap<string, StoreEntry>;
  readonly supplies: PreviewSupplies;
  readonly misfit?: Lack | undefined;
  /** A sentence on the cycle through other repositories that it would be in. */
  readonly cycle?: string | undefined;
  readonly now: number;
}

const HOLDS = {
  fork: "A plan runs the pull request's code with real credentials, and this one comes from a fork.",
  plan: 'The author lacks the right "plan" there.',
  create: 'The author lacks the right "create", which a new layer takes.',
};
const UNASKED = { draft: "A draft is planned once it is ready.", bot: "A bot's pull request is not planned unasked." };

/** The first rule that matches wins. A preview is planned after the previews it reads, on their planned outputs. */
export function decidePreview(preview: Preview, world: PreviewWorld): Decision<Preview> {
  const { pullRequest, repository, now } = world;
  const { definition, after, result } = preview;
  const settings = settingsFor(repository, definition);
  const stay = (state: PreviewState, reason = "", until?: number): Decision<Preview> => {
    const atRest = state !== "queued" && state !== "planning";
    // Readers hear of every new state: one that starts over makes their plans outdated too.
    const wake = state === preview.state ? preview.wake : "readers";
    return { item: outOfLine({ ...preview, state, reason, wake }, until), atRest };
  };

  if (preview.activeRun) return stay("planning");
  if (!pullRequest || preview.sequence > pullRequest.sequence) return { item: preview, atRest: false };
  if (pullRequest.state !== "open" || !preview.listed) return stay("dropped");
  if (after === undefined || pullRequest.snapshot === undefined) return stay("removed");
  if (definition.broken) return stay("blocked", describeProblem(definition.broken));

  if (world.cycle) return stay("blocked", world.cycle);

  const read = layersRead(definition);
  if (layersAwaited(preview).some((id) => isUnderWay(world.previews.get(id)))) return stay("queued");
  const upstreams = read.map((id) => upstreamAsPlanned(preview, id, world));
  const recorded = upstreams.map((upstream) => ({ ...upstream, outputs: world.layers.get(upstream.id)?.outputs }));
  const { supplies } = world;
  const values = pinned(supplies.planned);
  const isAsRecorded =
    upstreams.every(({ outputs }, at) => outputs === recorded[at]?.outputs) &&
    digest(values) === digest(pinned(supplies.recorded));
  if (preview.change === "upstream" && isAsRecorded && !preview.wasRequested) return stay("unaffected");
  if (settings.profile === undefined) return stay("blocked", NO_PROFILE);
  const lack = lackOf(supplies.planned) ?? world.misfit;
  if (lack) return stay(lack.kind === "fault" ? "blocked" : "deferred", lack.reason);

  const shape = planShape(world.deployment, settings);
  const awaited = definition.dependsOn.filter((id) => !exists(world.layers.get(id)));
  const lastApply = world.layers.get(definition.id)?.lastApply;
  const checks = checksShape(world.deployment, repository, definition);
  const fingerprint = digest([
    after,
    shape,
    checks,
    upstreams.map(({ outputs }) => outputs),
    awaited,
    lastApply,
    values,
  ]);
  if (result?.fingerprint === fingerprint && !preview.planRequest) {
    return stay(result.failure?.state ?? "planned", result.failure?.message);
  }

  if (preview.heldBy && isHeld(preview, pullRequest.head)) {
    const allow = `Someone who may can read the change, and allow it by commenting \`tostada plan --commit ${pullRequest.head}\`.`;
    return stay("waiting", `${HOLDS[preview.heldBy]} ${allow}`);
  }
  const ask = "To plan what is left, comment `tostada plan`.";
  if (preview.unasked && !preview.wasRequested) return stay("waiting", `${UNASKED[preview.unasked]} ${ask}`);
  if (preview.cancelledBy !== undefined) return stay("waiting", `${preview.cancelledBy} cancelled the plan. ${ask}`);
  if (preview.onRequest)
    return stay("waiting", `Only ${repository.maxPlansPerPullRequest} layers are planned unasked. ${ask}`);
  const subject = { repository: repository.name, layer: definition, phase: "plan" as const };
  const closure = preview.planRequest?.overridesWindow ? undefined : closureOf(world.deployment.windows, subject, now);
  if (closure) return stay("waiting", closure.reason, closure.opensAt ?? now + LOOK_AGAIN_MS);

  const order: RunOrder = {
    target: { repository: preview.repository, layer: definition.id, pullRequest: preview.pullRequest },
    phase: "plan",
    profile: settings.profile,
    definition,
    commit: pullRequest.head,
    snapshot: pullRequest.snapshot,
    sequence: pullRequest.sequence,
    codeHash: after,
    fingerprint,
    basis: "",
    checks,
    mayApply: settings.apply !== "never",
    managedState: settings.managedState,
    localState: settings.localState,
    stateEngine: world.layers.get(definition.id)?.stateEngine,
    upstreams,
    values,
    sensitiveInputs: sensitiveInputs(world.layers.get(definition.id), [...upstreams, ...recorded], values),
    preview: {
      before: preview.before,
      guessed: [...new Set([...upstreams.filter((one) => one.guessed).map(({ id }) => id), ...supplies.guessed])],
      unknown: supplies.unknown.slice(0, 20),
      awaited,
    },
  };
  const pools = poolsOf(world.deployment, repository, settings.profile);
  const wanted = { kind: "preview", turn: preview.turn, pools, order, running: { state: "planning" } } as const;
  const decision = inLine<Preview>({ ...preview, state: "queued", reason: "" }, wanted, now);
  return { ...decision, reads: result?.after === after && !preview.planRequest ? [] : readsFor(decision.item, world) };
}

/** The plan does not wait for these. Where one finds other outputs, the plan is made again. */
function readsFor(preview: Preview, { deployment, layers, previews, now }: PreviewWorld): ReadRequest[] {
  const sources = outputSourcesOf(preview, { deployment, upstreams: layers }).filter(
    ({ name }) => !(previews.get(name)?.listed && previews.get(name)?.state === "planned"),
  );
  return requestsFor(sources, preview.readySince ?? now);
}

function isUnderWay(preview: Preview | undefined): boolean {
  return preview?.listed === true && (preview.state === "queued" || preview.state === "planning");
}

/** Equal outputs have the same name, in whichever folder they are stored. */
const contentOf = (key: string | undefined): string | undefined => key?.slice(key.lastIndexOf("/"));

function upstreamAsPlanned(
  { definition }: Preview,
  id: string,
  world: PreviewWorld,
): UpstreamInput & { guessed: boolean } {
  const { layers, previews, repository } = world;
  const layer = layers.get(id);
  const preview = previews.get(id)?.listed ? previews.get(id) : undefined;
  const upstream = preview?.definition ?? layer?.definition ?? { id, path: id };
  const recorded = upstreamInput(world, settingsFor(repository, definition).profile, upstream, layer?.outputs);
  if (!preview || preview.state === "unaffected") return { ...recorded, guessed: !exists(layer) };

  const { plan, guessed = [] } = preview.state === "planned" ? (preview.result ?? {}) : {};
  if (!plan) return { ...recorded, guessed: true };
  if (plan.counts.outputs === 0 && layer) {
    // Its plan has just read the state, which may have been changed since the outputs were recorded.
    const isAsRecorded = contentOf(plan.outputs) === contentOf(layer.outputs);
    return { ...recorded, outputs: isAsRecorded ? layer.outputs : plan.outputs, guessed: false };
  }
  // A unit's own mocks have the right types, which placeholders for a new upstream's unknown outputs cannot have.
  const prefersMocks = definition.reads.some((read) => read.layer === id && read.via === "dependency");
  if (plan.hasUnknownOutputs && !exists(layer) && prefersMocks) return { ...recorded, guessed: true };
  return {
    ...recorded,
    outputs: plan.outputs,
    guessed: plan.hasUnknownOutputs || plan.mocked.length + guessed.length > 0,
  };
}

/** Frees the preview's lock and takes in what the run found. */
export function previewAfterRun(held: Preview, run: Run, result: RunResult, now: number): Preview {
  const freed = stirred<Preview>({ ...held, activeRun: undefined }, now, "readers");
  if (result.outcome === "superseded" || run.codeHash !== held.after) return freed;
  if (result.outcome === "abandoned" && held.setbacks + 1 < MAX_SETBACKS)
    return { ...freed, setbacks: held.setbacks + 1 };

  const preview = answered(freed, run);
  const { before, guessed = [], unknown, awaited = [] } = run.preview ?? {};
  const made = { runId: run.id, fingerprint: run.fingerprint, before, after: run.codeHash, guessed, unknown };
  if (result.outcome === "planned") return { ...preview, setbacks: 0, result: { ...made, plan: result.plan } };

  const { cause, message, hasFindings } = result.outcome === "failed" ? result : KEEPS_VANISHING;
  const missing = [...new Set([...guessed, ...awaited])];
  const deferral = `It cannot be planned until ${listOf(missing)} is applied. The plan said: ${message}`;
  const failure =
    cause === "engine" && missing.length > 0
      ? { state: "deferred" as const, message: deferral }
      : { state: isBlocking(cause) ? ("blocked" as const) : ("failed" as const), message };
  return { ...preview, setbacks: 0, result: { ...made, failure: { ...failure, hasFindings } } };
}
