import { z } from "zod";
import { attributeOf, type Block, type Expression } from "../../core/hcl/syntax.ts";
import { isObject } from "../../core/plans/exact-json.ts";
import type { Outputs } from "../../core/plans/plan.ts";

/** A `dependency` block as `terragrunt render` prints it. */
export const Dependency = z.object({
  config_path: z.string().nullish(),
  enabled: z.boolean().nullish(),
  skip: z.boolean().nullish(),
  skip_outputs: z.boolean().nullish(),
  mock_outputs: z.unknown().optional(),
  mock_outputs_allowed_terraform_commands: z.array(z.string()).nullish(),
  mock_outputs_merge_with_state: z.boolean().nullish(),
  mock_outputs_merge_strategy_with_state: z.string().nullish(),
});
export type Dependency = z.infer<typeof Dependency>;

/** Stands for the keys of mock values that are computed. No real output has this name, so it always fills a gap. */
export const ANY_KEY = "?";

export function skipsOutputs({ enabled, skip, skip_outputs }: Dependency): boolean {
  return enabled === false || skip === true || skip_outputs === true;
}

/**
 * The outputs for which a plan sees a mock that only stands in for a real value, given the upstream's real outputs.
 * A dependency that is switched off or skipped has no real values to come: Terragrunt applies its mocks on purpose.
 */
export function placeholdersOf(dependency: Dependency, outputs: Outputs): string[] {
  const mocks = dependency.mock_outputs;
  if (mocks === null || mocks === undefined || dependency.enabled === false) return [];
  const keys = isObject(mocks) ? Object.keys(mocks) : [ANY_KEY];

  const commands = dependency.mock_outputs_allowed_terraform_commands ?? [];
  const allows = (command: string): boolean => commands.length === 0 || commands.includes(command);
  if (!["init", "plan", "apply"].some(allows)) return [];
  if (skipsOutputs(dependency)) return allows("apply") ? [] : keys;
  if (Object.keys(outputs).length === 0) return keys;

  const strategy =
    dependency.mock_outputs_merge_strategy_with_state ??
    (dependency.mock_outputs_merge_with_state ? "shallow" : "no_merge");
  if (strategy === "no_merge") return [];
  return keys.filter((key) => {
    const real = Object.hasOwn(outputs, key) ? outputs[key] : undefined;
    return !real || (strategy !== "shallow" && isObject(mocks) && fillsGap(mocks[key], JSON.parse(real.json)));
  });
}

function fillsGap(mock: unknown, real: unknown): boolean {
  if (!isObject(mock) || !isObject(real)) return real === null && mock !== null;
  return Object.entries(mock).some(([key, value]) => !Object.hasOwn(real, key) || fillsGap(value, real[key]));
}

/**
 * `terragrunt render` does not show the blocks of a file that is read with `read_terragrunt_config`, or included without
 * merging. Those are read from the source, and a computed setting is taken in the sense that is least fit to apply.
 */
export function asWritten(block: Block): Dependency {
  const setting = <T>(name: string, whenComputed: T): T | undefined => {
    const value = attributeOf(block, name)?.value;
    if (value?.kind !== "literal") return value && whenComputed;
    return typeof value.value === typeof whenComputed ? (value.value as T) : whenComputed;
  };
  const mocks = attributeOf(block, "mock_outputs")?.value;
  const allowed = attributeOf(block, "mock_outputs_allowed_terraform_commands")?.value;
  const commands = allowed?.kind === "list" ? allowed.items : allowed && [allowed];
  return {
    enabled: setting("enabled", true),
    skip: setting("skip_outputs", false),
    mock_outputs: mocks && shapeOf(mocks),
    mock_outputs_allowed_terraform_commands: commands?.map((one) =>
      one.kind === "literal" ? String(one.value) : "plan",
    ),
    mock_outputs_merge_with_state: setting("mock_outputs_merge_with_state", true),
    mock_outputs_merge_strategy_with_state: setting("mock_outputs_merge_strategy_with_state", "deep_map_only"),
  };
}

function shapeOf(expression: Expression): unknown {
  if (expression.kind === "literal") return expression.value;
  if (expression.kind !== "object") return { [ANY_KEY]: true };
  const members = expression.keys.map((key, index) => {
    const value = expression.values[index];
    return key.kind === "literal" && value ? [String(key.value), shapeOf(value)] : [ANY_KEY, true];
  });
  return Object.fromEntries(members);
}
