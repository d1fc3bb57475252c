import type { Stage } from "../config/promotion.ts";
import { type Lack, lackOf, type Supply } from "../contracts/supplies.ts";
import { type Gate, gateOf } from "../promotion/gate.ts";
import { placeOf } from "../promotion/stages.ts";
import { wayTo, whyInCycle } from "./cycle.ts";
import { type DestructionInputs, destructionInputs } from "./destruction-inputs.ts";
import { awaitedPlan, obstacleTo } from "./destruction-obstacles.ts";
import { fingerprintOf, isSettled } from "./fingerprint.ts";
import { checksShape, type LayerSettings, repositoryNamed, settingsFor } from "../config/layer-settings.ts";
import { digest } from "../digest.ts";
import type { Phase } from "../runs/protocol.ts";
import { closureOf } from "../windows/closure.ts";
import { exists, type Layer, type Status } from "./layer.ts";
import { covers, type Pause } from "./pause.ts";
import { layersRead } from "./upstream-input.ts";
import type { World } from "./world.ts";
import { type OutputSource, outputSourcesOf } from "./fresh-outputs.ts";
import { asKept } from "./removal.ts";

export type Upstream = Layer & { readonly name: string };

export interface Surroundings {
  readonly supplies: readonly Supply[];
  readonly lack: Lack | undefined;
  /** A sentence on the cycle through other repositories that it is in. */
  readonly cycle: string | undefined;
  readonly stage: Stage | undefined;
  /** Why the stage before holds its apply. */
  readonly gate: Gate | undefined;
  readonly settings: LayerSettings;
  readonly fingerprint: string;
  readonly checks: string;
  /** Changes with `checks`, and when a direct upstream is applied, which can alter a plan through data sources alone. */
  readonly basis: string;
  readonly syncInProgress: boolean;
  readonly branchUnreadable: boolean;
  /** An upstream with a change that is on its way without anyone's help. Planning now would be wasted. */
  readonly busyUpstream: Upstream | undefined;
  /** An upstream with a failed apply, or a merged change that is not applied. */
  readonly holdingUpstream: Upstream | undefined;
  /** An upstream that holds, or has never been in sync: a likely cause of a failed plan. */
  readonly unreadyUpstream: Upstream | undefined;
  /** An upstream that it reads, whose outputs no run has recorded. It has been given none, which may be untrue. */
  readonly unreadUpstream: string | undefined;
  /** The layers whose outputs it reads or consumes. */
  readonly outputSources: readonly OutputSource[];
  readonly pause: Pause | undefined;
  /** Why a window keeps this phase from starting now, and until when. */
  closure(phase: Phase): ReturnType<typeof closureOf>;
  readonly sharingState: readonly string[];
  /** Only for a removed layer whose destruction is asked for. */
  readonly destruction:
    | {
        readonly inputs: DestructionInputs;
        readonly obstacle: string | undefined;
        readonly awaitedPlan: string | undefined;
      }
    | undefined;
  readonly now: number;
}

/** A layer in one of these stays there until a person or a commit moves it. */
const STUCK: readonly Status[] = ["pending", "blocked", "failed", "removed"];

export function surroundings(layer: Layer, world: World): Surroundings {
  const { branch, repository, upstreams } = world;
  const { dependsOn, onlyConsumed } = layer.definition;
  const settings = settingsFor(repository, layer.definition);
  const above = [...upstreams].map(([name, one]) => ({ name, one, its: settingsOf(one, world) }));
  const behind = above.filter(({ one, its }) => !isSettled(one, its, world));
  const named = (some: typeof above): Upstream[] => some.map(({ name, one }) => ({ ...one, name }));
  const [unsettled, holding] = [named(behind), named(behind.filter(({ its }) => its?.apply !== "never"))];
  const { supplies = [], bystanders } = world;
  const stage = placeOf(repository.promotion, layer.definition)?.stage;
  // The farthest one is the cause; the nearer ones are waiting for it too.
  const holdingUpstream = holding.at(-1);
  const checks = checksShape(world.deployment, repository, layer.definition);
  return {
    settings,
    checks,
    fingerprint: fingerprintOf(layer, settings, world),
    basis: digest([
      checks,
      dependsOn.filter((id) => !onlyConsumed?.includes(id)).map((id) => upstreams.get(id)?.lastApply),
    ]),
    supplies,
    lack: lackOf(supplies) ?? world.misfit,
    cycle: whyInCycle(layer, upstreams),
    stage,
    gate: stage && gateFor(layer, stage, world),
    syncInProgress: layer.sequence > (branch.published?.sequence ?? 0),
    branchUnreadable: branch.seen?.usable === false,
    busyUpstream: unsettled.find((upstream) => !STUCK.includes(upstream.status)),
    holdingUpstream,
    unreadyUpstream: holdingUpstream ?? unsettled.find((upstream) => !exists(upstream)),
    unreadUpstream: layersRead(layer.definition).find(
      (id) => !exists(upstreams.get(id)) && !upstreams.get(id)?.outputs,
    ),
    outputSources: outputSourcesOf(layer.removed ? asKept(layer) : layer, world),
    pause: world.pauses.find((pause) => covers(pause, repository.name, layer.definition)),
    closure: (phase) =>
      closureOf(world.deployment.windows, { repository: repository.name, layer: layer.definition, phase }, world.now),
    sharingState: world.sharingState,
    destruction: bystanders && {
      inputs: destructionInputs(layer, world),
      obstacle: obstacleTo(layer, world, bystanders),
      awaitedPlan: awaitedPlan(layer, world.deployment, bystanders),
    },
    now: world.now,
  };
}

/** Undefined for a layer whose repository has left the deployment. */
function settingsOf({ repository, definition }: Layer, { deployment }: World): LayerSettings | undefined {
  const home = repositoryNamed(deployment, repository);
  return home && settingsFor(home, definition);
}

function gateFor(layer: Layer, stage: Stage, world: World): Gate | undefined {
  const { forerunner, upstreams, now } = world;
  if (!forerunner) return undefined;
  const above = [...upstreams.values()].filter(({ repository }) => repository === layer.repository);
  const settings = settingsOf(forerunner.layer, world);
  const gate = gateOf(
    stage,
    { layer, upstreamsChangedIn: Math.max(0, ...above.map((one) => one.changedIn)) },
    {
      layer: forerunner.layer,
      isSettled: isSettled(forerunner.layer, settings, { ...world, ...forerunner }),
      onlyPlans: settings?.apply === "never",
    },
    now,
  );
  const way = gate && wayTo(layer.definition.id, forerunner.layer, forerunner.upstreams);
  return way
    ? { reason: `${gate.reason} That layer depends on this one (${way.join(" → ")}), which a stage must not.` }
    : gate;
}
