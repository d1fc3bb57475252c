import type { ImportedLayer } from "../imported.ts";
import type { Call } from "./engine-calls.ts";
import { engineNamed } from "./engine-commands.ts";
import type { ProjectFacts, Variables } from "./variables.ts";
import { ENGINE_PATH } from "./workflow.ts";

export interface EngineSigns {
  readonly project: ProjectFacts;
  readonly variables: Variables;
  /** What a unit's own files name, such as by `terraform_binary`. */
  readonly ofUnit: "terraform" | "opentofu" | undefined;
}

/** Gives the layer the engine that its plan ran on. Only Atlantis's own steps heed the project's settings unasked. */
export function addEngine(layer: ImportedLayer, plan: Call | undefined, signs: EngineSigns): void {
  const { settings, remarks } = layer;
  const { distribution, version } = signs.project;
  let [program, isVersioned]: [string | undefined, boolean] = [plan?.program, plan?.isVersioned ?? true];
  if (plan?.program === "terragrunt") {
    const path = [...plan.environment].filter(([name]) => ENGINE_PATH.test(name)).at(-1)?.[1];
    const name = path?.value?.replace(/^(\/usr(\/local)?)?\/bin\//, "");
    program = name === undefined ? undefined : engineNamed(name, signs.variables);
    isVersioned = name !== program;
    if (path && name && !program)
      remarks.hold(path.place, "Terragrunt runs a program of your own here; write what it adds in tostada.yaml");
    // Atlantis's image has both engines, and its default does not reach Terragrunt.
    else if (!path && !signs.ofUnit && distribution !== "opentofu")
      remarks.hold(
        plan.place,
        "Terragrunt takes `tofu` where the server has it, else `terraform`; set `engine` to the one that a plan's comment names",
      );
  }
  const called = program === "tofu" ? "opentofu" : program === "terraform" ? program : undefined;
  const engine = called ?? signs.ofUnit ?? distribution;
  settings.engine = engine;
  if (version && (isVersioned || engine === distribution)) settings.versions = { [engine]: version };
  if (version && plan && !isVersioned)
    remarks.differ(plan.place, "this runs the engine on the server's PATH, not `terraform_version`; check `versions`");
}
