import type { RunContext } from "../context.ts";
import { Collector } from "../engine/engine.ts";
import { RunFailure } from "../failure.ts";

/** Returns what git printed. */
export type Git = (cwd: string, ...args: string[]) => Promise<string>;

/** A git that knows nothing of the machine's settings, so that only the repository decides what its files hold. */
export function plainGit({ supervisor, paths }: RunContext, { PATH }: NodeJS.ProcessEnv): Git {
  const env = { PATH, HOME: paths.scratch, GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1" };
  return async (cwd, ...args) => {
    const stdout = new Collector();
    const { code, stderr } = await supervisor.run({ program: "git", args, cwd, env, stdout });
    if (code === 0) return stdout.text;
    throw supervisor.stopReason ?? new RunFailure("engine", `The checkout failed at git ${args[0]}: ${stderr}`);
  };
}
