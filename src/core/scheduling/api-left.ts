import { z } from "zod";
import { ApiLayer } from "../api-schemas.ts";
import { ApiLayerDetail } from "./api-schemas.ts";

/** The layers in which a merged pull request is neither applied nor approved. */
export const ApiLeft = z.object({
  layers: z
    .array(
      z.object({
        id: z.string(),
        plan: ApiLayer.shape.plan.describe("Absent until one waits for approval"),
        losses: ApiLayerDetail.shape.losses,
      }),
    )
    .describe("The first 200 that the caller may approve with the pull request"),
  more: z.int().describe("How many more of those there are"),
  oneByOne: z.array(z.object({ id: z.string(), why: z.string() })).describe("These must be approved by name"),
  forOthers: z.int().describe("How many the caller may view, but not approve"),
});
export type ApiLeft = z.infer<typeof ApiLeft>;
