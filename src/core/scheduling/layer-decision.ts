import { orderFor } from "./run-order.ts";
import { announce, withNotice } from "./announce.ts";
import { nextCheckAt } from "./check-time.ts";
import { describeLock } from "./engine-lock.ts";
import { CODE_CHANGED, driftedSince, isHeldForCreator, type Layer } from "./layer.ts";
import { LOOK_AGAIN_MS } from "./held-back.ts";
import { destructionSetAside } from "./removal.ts";
import { unappliedAtRest } from "./merge-history.ts";
import { nextStep, running } from "./next-step.ts";
import { type Wait, type WaitCode } from "./wait.ts";
import { inLine, outOfLine } from "./queue.ts";
import type { Decision } from "./scheduled.ts";
import { poolsOf } from "./slots.ts";
import type { Surroundings } from "./surroundings.ts";
import type { World } from "./world.ts";
import { isReadWanted, oldestUsableRead, requestsFor, whyUnreadable, workSince } from "./fresh-outputs.ts";
import { refOf } from "./layer-name.ts";
import type { RemovalStep } from "./removal-step.ts";

/** Waits that end by themselves. Nobody downstream needs to hear of them. */
const PASSING: readonly WaitCode[] = [
  "planning",
  "applying",
  "sync-in-progress",
  "upstream-busy",
  "upstream-reading",
  "plan-window-closed",
];

/** Waits that are part of the layer's present work. */
const MID_WORK: readonly WaitCode[] = ["upstream-busy", "upstream-reading", "upstream-unreadable"];

/** Waits in which a layer is planned again at the drift interval. A failed apply is planned once only. */
const CHECKED: readonly WaitCode[] = [
  "in-sync",
  "drifted",
  "plan-only",
  "needs-approval",
  "needs-override",
  "check-failed",
  "plan-failed",
  "state-in-doubt",
  "no-state",
  "refused",
  "contract-broken",
];

type Shown = Pick<Layer, "status" | "reasonCode" | "reason">;

const QUEUED: Readonly<Record<"plan" | "apply" | "unlock", Shown>> = {
  plan: CODE_CHANGED,
  apply: { status: "queued", reasonCode: "needs-apply", reason: "Waiting to be applied." },
  unlock: { status: "queued", reasonCode: "needs-unlock", reason: "Waiting for its state's lock to be released." },
};

/** Turns the next step into the layer's stored status, its place in the index, and a run if one is wanted. */
export function decideLayer(stored: Layer, world: World, around: Surroundings): Decision<Layer> {
  const current = { ...stored, driftedSince: driftedSince(stored) };
  const step = nextStep(current, around);
  const layer = withWorkSince(current, step, around);
  const decision = carryOut(layer, step, world, around);
  const needsOutputs = step.kind === "plan" || (step.kind === "wait" && step.code === "upstream-reading");
  if (!needsOutputs) return decision;
  const since = Math.max(oldestUsableRead(layer, around.now), layer.plan?.needsReadsSince ?? 0);
  return { ...decision, reads: requestsFor(around.outputSources, since, layer.removed && refOf(layer)) };
}

function withWorkSince(layer: Layer, step: RemovalStep, { outputSources, now }: Surroundings): Layer {
  const code = step.kind === "wait" ? step.code : undefined;
  if (code === "planning" || code === "applying" || code === "sync-in-progress") return layer;
  if (code !== undefined && !MID_WORK.includes(code)) return { ...layer, workSince: undefined };
  return {
    ...layer,
    workSince: workSince(layer, outputSources, step.kind === "plan" || code === "upstream-busy", now),
  };
}

function carryOut(current: Layer, step: RemovalStep, world: World, around: Surroundings): Decision<Layer> {
  const { now } = around;
  const ready = (layer: Layer, kind: "check" | "read" | keyof typeof QUEUED): Decision<Layer> => {
    // Its outputs are being read. It is decided on again when that run ends.
    if (layer.activeRun) return { item: outOfLine(layer), atRest: kind === "check" };
    const phase = kind === "apply" || kind === "unlock" ? "apply" : "plan";
    const order = {
      ...orderFor(layer, phase, world, around),
      unlock: kind === "unlock" ? layer.unlockRequest : undefined,
      outputsOnly: kind === "read" || undefined,
    };
    const pools = poolsOf(world.deployment, world.repository, order.profile);
    const held = kind === "read" ? {} : shown(running(layer, phase));
    return inLine(layer, { kind: kind === "unlock" ? "apply" : kind, pools, order, running: held }, now);
  };

  if (step.kind === "set-aside")
    return decideLayer(
      withNotice(destructionSetAside(current, step.why), "blocked", step.why, undefined),
      world,
      around,
    );
  if (step.kind !== "wait") return ready({ ...current, ...QUEUED[step.kind] }, step.kind);
  if (step.code === "sync-in-progress") return { item: current, atRest: false };

  // Round a cycle, the word would be passed on for ever.
  if (around.cycle && (step.code === "cycle" || step.code === "no-profile") && current.reasonCode === step.code)
    return { item: outOfLine({ ...current, ...shown(step), wake: "nobody" }, step.until), atRest: true };

  const atRest = !PASSING.includes(step.code);
  const reason = [step.reason, atRest && describeLock(current, now)].filter(Boolean).join("\n\n");
  const layer = announce(withoutSpent({ ...current, ...shown({ ...step, reason }) }, step, around), step, around);
  // Behind a busy upstream it has a plan of its own to come, which reads them anyway.
  const canRead = !layer.activeRun && step.code !== "upstream-busy" && !whyUnreadable(layer, around.settings);
  if (canRead && isReadWanted(layer)) return { ...ready(layer, "read"), atRest };
  const driftEveryMs = layer.removed ? undefined : around.settings.driftEveryMs;
  let checkAt = CHECKED.includes(step.code) && driftEveryMs ? nextCheckAt(layer, driftEveryMs, now) : undefined;
  if (checkAt !== undefined && checkAt <= now) {
    const closure = around.closure("plan");
    if (!closure) return ready(layer, "check");
    checkAt = closure.opensAt ?? now + LOOK_AGAIN_MS;
  }
  return { item: outOfLine(layer, step.until ?? checkAt), atRest };
}

function shown({ status, code, reason }: Wait): Shown {
  return { status, reasonCode: code, reason };
}

/** Once a layer is in sync and no upstream has more to come, its pull requests have nothing left to vouch for. */
function withoutSpent(layer: Layer, { code }: Wait, around: Surroundings): Layer {
  const isApplied = code === "in-sync" || code === "drifted" || (code === "check-failed" && !layer.plan?.needsApply);
  const isSpent = (isApplied || code === "removed") && !around.holdingUpstream;
  const rejection = code === "in-sync" ? undefined : layer.rejection;
  const awaitsCreator = (isHeldForCreator(layer) && !layer.reviews.some(({ approvedBy }) => approvedBy)) || undefined;
  return isSpent
    ? {
        ...layer,
        reviews: [],
        unapplied: unappliedAtRest(layer),
        awaitsCreator,
        cancelledBy: undefined,
        correlationId: undefined,
        ...(layer.rejection && { rejection }),
      }
    : layer;
}
