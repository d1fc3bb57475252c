import { z } from "zod";
import { Effect } from "../checks/check.ts";
import { matchesLayer } from "./layer-glob.ts";
import { names } from "./name-list.ts";

const rules = {
  rego: z
    .string()
    .min(1)
    .optional()
    .describe("A Rego file or a directory of them, from the directory of `deployment.yaml`."),
  maxDeletions: z.int().min(0).optional().describe("Fails a plan that deletes or replaces more resources than this."),
  forbidResourceTypes: names.describe(
    "Fails a plan that creates, changes, moves or imports a resource of such a type, or declares such a `data.<type>`. Deleting one passes. `*` is a wildcard.",
  ),
  forbidProviders: names.describe(
    "Fails a plan that uses such a provider: `null`, `hashicorp/null`, or with its registry's host. `*` is a wildcard.",
  ),
  forbidProvisioners: names.describe(
    "Fails a plan that declares such a provisioner or `action`, as in `local-exec` (which covers `local_command`) or `aws_lambda_invoke`. `*` is a wildcard.",
  ),
  forbidApplyHooks: z
    .literal(true, "expected true; to allow them, leave the key out")
    .optional()
    .describe(
      "Fails a layer to which `tostada.yaml` gives `beforeApply` or `afterApply` hooks. Terragrunt's own hooks are not seen.",
    ),
};

export const Policy = z
  .strictObject({
    name: z
      .string()
      .regex(/^\P{Cc}{1,100}$/u, "expected up to 100 characters on one line")
      .describe("Shown with its findings."),
    onFailure: Effect.default("block").describe(
      "`block` keeps the plan from being applied, `override` waits for a person with that right, and `warn` only shows the findings.",
    ),
    repositories: names.describe("Names of repositories. Without it, all."),
    layers: names.describe("Globs of layers. Without it, all."),
    ...rules,
  })
  .refine(
    (policy) => Object.entries(policy).some(([key, value]) => key in rules && value !== undefined),
    `it would check nothing; set one of ${Object.keys(rules).join(", ")}`,
  );
export type Policy = z.output<typeof Policy>;

export const MAX_POLICIES = 50;

export function policiesFor(
  policies: readonly Policy[],
  repository: string,
  layer: { readonly id: string; readonly path: string },
): Policy[] {
  return policies.filter(
    ({ repositories, layers }) =>
      (repositories?.includes(repository) ?? true) && (layers?.some((glob) => matchesLayer(glob, layer)) ?? true),
  );
}
