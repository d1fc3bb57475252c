import { z } from "zod";
import { digest } from "../../core/digest.ts";
import { argumentsNamed } from "../../core/engines/flags.ts";
import type { Engine } from "./engine.ts";
import { ephemeralVariables } from "./root-module.ts";

const PREFIX = "TF_VAR_";

/** How a plan was given its variables. */
export const PlannedVariables = z.object({
  args: z.array(z.string()),
  /** A hash of each `TF_VAR_` value. */
  environment: z.record(z.string(), z.string()),
});
export type PlannedVariables = z.infer<typeof PlannedVariables>;

export function plannedVariables({ env, variablesOfTask }: Engine, args: readonly string[]): PlannedVariables {
  const given = Object.entries(env).filter(([name]) => name.startsWith(PREFIX));
  return {
    args: [...variablesOfTask, ...argumentsNamed(args, "var", "var-file")],
    environment: Object.fromEntries(given.map(([name, value]) => [name, digest(value)])),
  };
}

/**
 * A saved plan holds its variables, except the ephemeral ones, which must be given again. OpenTofu also reads the others
 * again and refuses any difference, so it gets the plan's flags, and no value that has changed with the phase.
 */
export async function variablesForApply(
  engine: Engine,
  planned: PlannedVariables,
): Promise<{ engine: Engine; args: string[] }> {
  const ephemeral = await ephemeralVariables(engine);
  const changed = Object.entries(engine.env).filter(
    ([name, value]) =>
      name.startsWith(PREFIX) &&
      !ephemeral.includes(name.slice(PREFIX.length)) &&
      planned.environment[name] !== digest(value),
  );
  return {
    engine: engine.withEnv(Object.fromEntries(changed.map(([name]) => [name, undefined]))),
    // Terraform takes these flags with a saved plan only since it has ephemeral variables.
    args: (engine.programs.name === "tofu" && engine.readsVariablesEarly) || ephemeral.length > 0 ? planned.args : [],
  };
}
