import { z } from "zod";

/** What a layer's repository says of one program's version. */
export const Wanted = z.object({
  /** `text` is as `pinOf` gives it. */
  pin: z.object({ text: z.string(), file: z.string() }).optional(),
  constraints: z
    .array(
      z.object({
        text: z.string(),
        file: z.string(),
        line: z.number(),
        /** The first version of the layer's engine that pays it no heed. */
        ignoredFrom: z.string().optional(),
      }),
    )
    .optional(),
});
export type Wanted = z.infer<typeof Wanted>;
export type Constraint = NonNullable<Wanted["constraints"]>[number];

export const LayerVersions = z.object({
  /** What a Terragrunt unit runs over, when its repository says. */
  over: z.enum(["opentofu", "terraform"]).optional(),
  engine: Wanted.optional(),
  terragrunt: Wanted.optional(),
});
export type LayerVersions = z.infer<typeof LayerVersions>;
