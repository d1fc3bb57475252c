import { posix } from "node:path";
import type { Manifest } from "../discovery/catalogue.ts";
import type { Layer } from "./layer.ts";
import { mayHaveResources } from "./removal.ts";
import type { Scheduled } from "./scheduled.ts";
import { openRisk } from "./state-at-risk.ts";

type Origin = Omit<NonNullable<Scheduled["movedFrom"]>, "alike">;

export interface LayerCode {
  readonly id: string;
  readonly path: string;
  readonly manifest: Manifest;
}

/** How long after a layer's removal a new one with the same files is still taken for it. */
export const MOVE_WINDOW_MS = 30 * 24 * 3600 * 1000;

/**
 * The removed layer that a new one may be a move of: the one with most files in common, or else any that went in the
 * same change, since a move can come with an edit of every file.
 */
export function movedFrom(
  added: LayerCode,
  removed: readonly (LayerCode & { justNow: boolean; origin?: Origin })[],
): Scheduled["movedFrom"] {
  const own = ownBlobs(added);
  const [best] = removed
    .map((old) => ({ old, shared: [...ownBlobs(old)].filter((blob) => own.has(blob)).length }))
    .filter(({ old, shared }) => old.id !== added.id && (shared > 0 || old.justNow))
    .map((one) => ({ ...one, score: one.shared + (posix.basename(one.old.id) === posix.basename(added.id) ? 0.5 : 0) }))
    .toSorted((a, b) => b.score - a.score);
  return best && { layer: best.old.id, ...best.old.origin, alike: best.shared > 0 };
}

/** Whose resources a move of this removed layer would be about: its own, or those of a layer that it was itself a move of. */
export function originOf(layer: Layer): Origin | undefined {
  const { id, stateName } = layer.definition;
  if (!mayHaveResources(layer)) return stateName === id ? undefined : layer.movedFrom;
  const risk = openRisk(layer);
  return { layer: id, stateName, stateAtRisk: risk && { ...risk, from: risk.from ?? id } };
}

/** Lock files are equal in layers that have nothing else to do with each other. */
function ownBlobs({ path, manifest }: LayerCode): Set<string> {
  const isOwn = (file: string): boolean => posix.dirname(file) === path && !file.endsWith(".terraform.lock.hcl");
  return new Set(Object.entries(manifest).flatMap(([file, blob]) => (isOwn(file) ? [blob] : [])));
}
