import { z } from "zod";
import { Right } from "./authorise.ts";

/** What a page needs in order to offer only what would be allowed. */
export const ApiRights = z.object({
  administersAll: z.boolean().describe("As a pause of all repositories takes"),
  canMakeTokens: z.boolean(),
  repositories: z
    .array(z.object({ repository: z.string(), may: z.array(Right) }))
    .describe("The rights on each as a whole, and so on every layer in it"),
  layers: z
    .array(z.object({ repository: z.string(), id: z.string(), may: z.array(Right) }))
    .describe("Only those on which the caller may do more than on their repository, viewing aside"),
  next: z.string().optional().describe("For more `layers`"),
});
export type ApiRights = z.infer<typeof ApiRights>;
