import { Collector, type Engine } from "../engine/engine.ts";
import { resourcesIn } from "./listed-resources.ts";

/**
 * Environments that have a backend file each are easily mistaken for workspaces. Each would then be made again beside
 * the default workspace, which holds it.
 */
export async function doubtMissingWorkspace(inDefault: Engine, workspace: string): Promise<void> {
  const { job, doubts } = inDefault.context;
  if (job.phase !== "plan" || job.destroy) return;
  const stdout = new Collector();
  const exit = await inDefault.attempt(inDefault.command("state list"), { stdout, stderr: undefined });
  if (exit.code === 0 ? resourcesIn(stdout.text).length === 0 : /No state file was found/.test(exit.stderr)) return;
  doubts.push(
    `Workspace ${workspace} does not exist, but the default workspace beside it ` +
      `${exit.code === 0 ? "has resources" : "cannot be read and may have resources"}, which this plan may make again. ` +
      "If the environments differ by their backend settings, declare them as `variants`, not `workspaces`.",
  );
}
