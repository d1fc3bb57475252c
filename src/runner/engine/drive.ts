import { join } from "node:path";
import type { RunContext } from "../context.ts";
import { driveUnit } from "../terragrunt/drive-unit.ts";
import type { Upstream } from "../terragrunt/terragrunt.ts";
import { Engine, type Steps } from "./engine.ts";
import type { Programs } from "./programs.ts";

/** Takes a layer through a phase's steps: directly, or as Terragrunt calls for them. */
export async function drive<Result>(
  context: RunContext,
  programs: Programs,
  upstreams: readonly Upstream[],
  steps: Steps<Result>,
): Promise<Result> {
  const { clock } = context;
  const { command, variables } = steps;
  const timed: Steps<Result> = {
    command,
    variables,
    init: (...given) => clock.during("init", () => steps.init(...given)),
    main: (...given) =>
      command === "output"
        ? steps.main(...given)
        : clock.during(command === "force-unlock" ? "unlock" : command, () => steps.main(...given)),
  };
  if (programs.terragrunt) return driveUnit(context, programs, upstreams, timed);
  const cwd = join(context.paths.checkout, context.job.layer.path);
  const engine = new Engine(context, programs, cwd, programs.env, { variables });
  return timed.main(engine, [], await timed.init(engine, []));
}
