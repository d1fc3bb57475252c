import { z } from "zod";
import { matchesLayer } from "../config/layer-glob.ts";
import { digest } from "../digest.ts";

/** Without `repository` it is about all repositories, and without `match` about all their layers. */
export const PauseScope = z.object({ repository: z.string().optional(), match: z.string().optional() });
export type PauseScope = z.infer<typeof PauseScope>;

/** `id` is not stored: it is worked out from the rest, and given in the API's answers. */
export const Pause = PauseScope.extend({
  id: z.string().optional(),
  by: z.string(),
  reason: z.string(),
  at: z.iso.datetime(),
});
export type Pause = z.infer<typeof Pause>;

export const Pauses = z.object({ pauses: z.array(Pause) });
export type Pauses = z.infer<typeof Pauses>;

export const pauseId = ({ repository, match, by, reason, at }: Pause): string =>
  digest([repository, match, by, reason, at]).slice(0, 8);

export function covers({ repository, match }: PauseScope, name: string, layer: { id: string; path: string }): boolean {
  return (repository ?? name) === name && matchesLayer(match ?? "**", layer);
}

export function describeScope({ repository, match }: PauseScope): string {
  if (repository === undefined) return "all repositories";
  return match === undefined ? repository : `${match} in ${repository}`;
}
