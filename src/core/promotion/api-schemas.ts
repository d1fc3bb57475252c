import { z } from "zod";
import { Status } from "../scheduling/layer.ts";
import { Pin } from "./pin.ts";

export const ApiStaged = z.object({
  /** An index into `pipelines`. */
  pipeline: z.int(),
  stage: z.string(),
  stack: z.string(),
  layer: z.string(),
  status: Status,
  reasonCode: z.string(),
  reason: z.string(),
  /** What it was last in sync with. Absent until then. */
  runs: z.object({ commit: z.string(), pins: z.array(Pin) }).optional(),
  /** What the tracked branch pins. */
  pins: z.array(Pin),
  /** The stages in which its stack has a layer that the caller may not view. */
  hiddenStages: z.array(z.string()).optional(),
});
export type ApiStaged = z.infer<typeof ApiStaged>;

export const ApiStages = z.object({
  pipelines: z.array(
    z.object({
      stages: z.array(z.object({ match: z.string(), soak: z.string().optional(), approval: z.boolean().optional() })),
    }),
  ),
  layers: z.array(ApiStaged),
  next: z.string().optional(),
});
export type ApiStages = z.infer<typeof ApiStages>;

export const ApiPromotionRequest = z.strictObject({
  stack: z.string().min(1).max(600),
  /** The id of the layer to move. By default, the first in the pipeline that can move. */
  to: z.string().min(1).max(600).optional(),
});
export type ApiPromotionRequest = z.infer<typeof ApiPromotionRequest>;

export const ApiPromotion = z.object({
  outcome: z.enum(["opened", "updated", "unchanged", "taken-over", "nothing-to-do", "held"]),
  /** The layer that moves, and the one that it follows. */
  layer: z.string().optional(),
  from: z.string().optional(),
  pullRequest: z.object({ number: z.int(), url: z.string() }).optional(),
  moves: z.array(z.object({ file: z.string(), line: z.int(), module: z.string(), from: z.string(), to: z.string() })),
  notes: z.array(z.string()),
});
export type ApiPromotion = z.infer<typeof ApiPromotion>;
