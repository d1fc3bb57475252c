import { z } from "zod";
import type { Finding } from "../checks/check.ts";
import type { Hooks } from "../config/hooks.ts";
import type { Policy } from "../config/policy.ts";
import type { PlanSummary } from "../plans/summary.ts";
import { matchesWildcard } from "../plans/wildcard.ts";
import { listOf } from "../reports/list-of.ts";
import { plural } from "../reports/plural.ts";

const Module = z.object({
  resources: z
    .array(
      z.object({
        address: z.string(),
        mode: z.string(),
        type: z.string(),
        provisioners: z.array(z.object({ type: z.string() })).default([]),
      }),
    )
    .default([]),
  actions: z.array(z.object({ address: z.string(), type: z.string() })).default([]),
  /** As entries, because a record would drop a module named `__proto__`. */
  module_calls: z.preprocess(
    (calls) => Object.entries(calls ?? {}),
    z.array(z.tuple([z.string(), z.object({ module: z.unknown().optional() })])),
  ),
});

/** What the rules read of `show -json`. The configuration is required: a plan without one must not pass for clean. */
const Plan = z.object({
  resource_changes: z.array(z.object({ provider_name: z.string().optional() })).default([]),
  configuration: z.object({
    provider_config: z.record(z.string(), z.object({ name: z.string(), full_name: z.string().optional() })).default({}),
    root_module: z.unknown(),
  }),
});

type Block = z.infer<typeof Module>["resources"][number];

/** Throws when the plan lacks what a rule needs. `plan` is the parsed JSON. */
export function builtInFindings(
  policy: Policy,
  summary: PlanSummary,
  plan: () => unknown,
  hooks: Hooks = {},
): Finding[] {
  const { maxDeletions, forbidResourceTypes, forbidProviders, forbidProvisioners } = policy;
  const findings: Finding[] = [];
  const found = (rule: keyof Policy, message: string): void => void findings.push({ rule, message });

  const deleted = summary.changes.filter(({ action }) => action === "delete" || action === "replace");
  if (maxDeletions !== undefined && deleted.length > maxDeletions) {
    const what = `${plural(deleted.length, "resource")}, and the limit is ${maxDeletions}`;
    found("maxDeletions", `It deletes or replaces ${what}: ${listOf(deleted.map(({ address }) => address))}.`);
  }
  for (const stage of policy.forbidApplyHooks ? (["beforeApply", "afterApply"] as const) : []) {
    for (const { run } of hooks[stage] ?? [])
      found("forbidApplyHooks", `tostada.yaml gives it a hook under ${stage}: ${run}`);
  }
  if (!(forbidResourceTypes ?? forbidProviders ?? forbidProvisioners)) return findings;

  const { configuration, resource_changes } = Plan.parse(plan());
  // Getting rid of a forbidden resource must stay possible.
  for (const { address, type, action } of summary.changes) {
    if (action !== "delete" && action !== "forget" && isNamed(forbidResourceTypes, type))
      found("forbidResourceTypes", `${address} is of the forbidden type ${type}.`);
  }
  for (const { address, mode, type, provisioners } of blocksIn(configuration.root_module, "")) {
    // These are read while planning, and so are not among the changes.
    if (mode !== "managed" && isNamed(forbidResourceTypes, `${mode}.${type}`))
      found("forbidResourceTypes", `${address} is of the forbidden type ${mode}.${type}.`);
    for (const kind of new Set(provisioners.map((one) => one.type))) {
      if (isNamed(forbidProvisioners, kind)) found("forbidProvisioners", `${address} has a ${kind} provisioner.`);
    }
  }
  // Not every version of the engine lists the actions that are declared, and the invoked ones are what runs.
  const actions = [...actionsIn(configuration.root_module, ""), ...(summary.invocations ?? [])];
  for (const [address, type] of new Map(actions.map((one) => [one.address, one.type]))) {
    if (isNamed(forbidProvisioners, type) || (type === "local_command" && isNamed(forbidProvisioners, "local-exec")))
      found("forbidProvisioners", `${address} is a ${type} action, which counts as a provisioner.`);
  }
  const providers = [
    ...Object.values(configuration.provider_config).map(({ name, full_name }) => full_name ?? name),
    ...resource_changes.flatMap(({ provider_name }) => provider_name ?? []),
  ];
  for (const provider of new Set(providers)) {
    const spellings = provider.split("/").map((_, at, parts) => parts.slice(at).join("/"));
    if (spellings.some((spelling) => isNamed(forbidProviders, spelling)))
      found("forbidProviders", `It uses the forbidden provider ${provider}.`);
  }
  return findings;
}

function isNamed(patterns: readonly string[] | undefined, name: string): boolean {
  return patterns?.some((pattern) => matchesWildcard(pattern.toLowerCase(), name.toLowerCase())) ?? false;
}

function* blocksIn(module: unknown, prefix: string): Iterable<Block> {
  const { resources, module_calls } = Module.parse(module);
  for (const block of resources) yield { ...block, address: prefix + block.address };
  for (const [name, call] of module_calls) yield* blocksIn(call.module ?? {}, `${prefix}module.${name}.`);
}

function* actionsIn(module: unknown, prefix: string): Iterable<{ address: string; type: string }> {
  const { actions, module_calls } = Module.parse(module);
  for (const { address, type } of actions) yield { address: prefix + address, type };
  for (const [name, call] of module_calls) yield* actionsIn(call.module ?? {}, `${prefix}module.${name}.`);
}
