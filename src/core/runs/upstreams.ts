import { z } from "zod";
import { Outputs } from "../plans/plan.ts";

/** What a runner is told of a layer whose outputs its own layer reads. */
export const JobUpstream = z.object({
  id: z.string(),
  path: z.string(),
  outputs: Outputs,
  withheld: z.array(z.string()).optional(),
  /** In a saved plan: Terragrunt asked for them to render the unit, and not to plan it. */
  onlyRendered: z.boolean().optional(),
});
export type JobUpstream = z.infer<typeof JobUpstream>;

/** What a plan reports of the upstream values that it was made with. */
export const UpstreamReport = z.object({
  /** The `dependency` blocks whose mock values stand in for outputs that are yet to come. */
  mocked: z.array(z.string().max(200)).max(200),
  /** The engine read a state itself, and not what Tostada had recorded of it. */
  readsStates: z.boolean().optional(),
  /** The sensitive outputs that Terragrunt read so. */
  readSecrets: Outputs.optional(),
});
