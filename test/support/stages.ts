import { attemptsAfterChange, proofsBefore } from "../../src/core/promotion/proofs.ts";
import type { PlanFacts, RunResult } from "../../src/core/runs/run.ts";
import type { Layer } from "../../src/core/scheduling/layer.ts";
import type { World } from "../../src/core/scheduling/world.ts";
import { afterRun, aLayer, atRest, aWorld, checked, inSync, NOW, planned } from "./layers.ts";

export const HOUR = 3600_000;

/** The world once this sync is published. Syncs are an hour apart. */
export function afterSync(sequence: number, settings: object = {}, upstreams: Layer[] = []): World {
  const world = aWorld({ apply: "auto", ...settings }, upstreams, { now: NOW + sequence * HOUR });
  return { ...world, branch: { ...world.branch, published: { ...world.branch.published!, sequence } } };
}

/** A layer that has been in sync since the first sync. */
export const settled = (id: string, definition: object = {}, facts: Partial<PlanFacts> = {}) =>
  inSync(aLayer(id, definition), facts, afterSync(1));

export const changed = (layer: Layer, sequence: number, definition: object = {}, codeHash = `v${sequence}`): Layer => ({
  ...layer,
  definition: { ...layer.definition, ...definition },
  proofs: proofsBefore(layer, sequence),
  ...attemptsAfterChange(layer, codeHash, sequence),
  codeHash,
  status: "queued",
  changedIn: sequence,
  sequence,
});

/** Changes it in that sync, and plans and applies the change. */
export function applied(layer: Layer, sequence: number, result: object = {}, definition: object = {}): Layer {
  const world = afterSync(sequence);
  const outcome = { outcome: "applied", outputsRead: true, ...result } as RunResult;
  return atRest(afterRun(planned(changed(layer, sequence, definition), {}, world), outcome, world), world);
}

export const replanned = (layer: Layer, sequence: number, facts: Partial<PlanFacts> = {}) =>
  planned(checked(layer), facts, afterSync(sequence));
