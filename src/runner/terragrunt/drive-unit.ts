import type { RunContext } from "../context.ts";
import type { Engine, Steps } from "../engine/engine.ts";
import type { Programs } from "../engine/programs.ts";
import { asFailure, RunFailure } from "../failure.ts";
import { dialectOf } from "./dialect.ts";
import { linkDownloadDirectory } from "./download-directory.ts";
import type { EngineAnswer } from "./relay.ts";
import { allowSourceCopy } from "./source-copy.ts";
import { runTerragrunt, type Upstream } from "./terragrunt.ts";
import { UnitCalls } from "./unit-calls.ts";
import { unitSettings } from "./unit-settings.ts";

/** Lets Terragrunt set the scene (source, generated files, inputs, hooks), and takes the steps when it calls for them. */
export async function driveUnit<Result>(
  context: RunContext,
  programs: Programs,
  upstreams: readonly Upstream[],
  steps: Steps<Result>,
): Promise<Result> {
  const { job, paths, log } = context;
  const settings = await unitSettings(context, programs, upstreams);
  const endCopy = await allowSourceCopy(context, programs, upstreams);
  const calls = new UnitCalls(steps, settings, job.destroy === true);
  const asked = calls.asDestroy ? "destroy" : steps.command;
  // Shown a plan file, Terragrunt leaves out the variable flags that an apply would refuse.
  const planArg = {
    plan: `-out=${paths.planFile}`,
    apply: paths.planFile,
    destroy: "-auto-approve",
    "force-unlock": "-force",
    output: "-json",
  }[asked];
  // Terragrunt must see this flag to heed a unit's own `prevent_destroy`.
  const destroyArg = job.destroy && steps.command === "plan" ? ["-destroy"] : [];
  let done: { result: Result } | undefined;
  let failure: RunFailure | undefined;
  let applied = false;

  const step = async (engine: Engine, [command, ...args]: readonly string[]): Promise<EngineAnswer> => {
    // An `errors` block may retry an init or a plan, but never an apply.
    if (applied && command !== "init") return { code: 1, stderr: "Tostada does not try an apply twice.\n" };
    try {
      endCopy(engine.cwd);
      if (command === "init") {
        await calls.init(engine, args);
        if (!applied) failure = undefined;
        return { code: 0 };
      }
      applied = steps.command === "apply";
      const own = args.filter((arg) => arg !== planArg);
      done = { result: await calls.main(engine, own) };
      failure = undefined;
      return { code: 0 };
    } catch (error) {
      failure = asFailure(error);
      // Retry rules and error hooks match on this text.
      return { code: 1, stderr: `${failure.message}\n` };
    }
  };

  const unlink = await linkDownloadDirectory(context, settings.downloadDirectory);
  try {
    await runTerragrunt(context, programs, {
      args: [...dialectOf(programs).run, asked, ...destroyArg, planArg],
      upstreams,
      stdout: log.stream(),
      stderr: log.stream(),
      intercept: (engine, args) => {
        // A hook's own call goes to the engine.
        if (engine.env.TG_CTX_HOOK_NAME !== undefined)
          return args[0] === "init" && calls.skipsInitOfHook(args) ? Promise.resolve({ code: 0 }) : undefined;
        // However Terragrunt spells it, a destruction of its own must never reach the engine.
        const destroys = asked === "destroy" && (args[0] === "destroy" || args[0] === "apply");
        const ours = args[0] === "init" || destroys || (args[0] === asked && args.includes(planArg));
        return ours ? step(engine, args) : undefined;
      },
    });
  } catch (error) {
    throw failure ?? error;
  } finally {
    endCopy();
    await unlink?.();
  }
  // Terragrunt also ends well when it ignores an error or excludes the unit.
  if (done) return done.result;
  throw failure ?? new RunFailure("refused", `Terragrunt skipped the ${asked}. Look for an exclude block in the unit.`);
}
