import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { argumentsNamed } from "../../core/engines/flags.ts";
import type { Engine } from "../engine/engine.ts";
import { RunFailure } from "../failure.ts";
import { encryptsState } from "../engine/root-module.ts";
import { switchBackend } from "./initialise.ts";

/** As often as the engines themselves save state during an apply. */
const PUSH_EVERY_MS = 20_000;

/*
 * Backends create a workspace by writing its state, even for a plan, and the plan role may not write. So a workspace's
 * first plan is made on an empty local stand-in. Its apply creates the workspace and copies the stand-in's state there.
 */

function standInDirectory(engine: Engine): string {
  return join(engine.context.paths.kept, "workspaces");
}

function workspaceOf(engine: Engine): string {
  return engine.env.TF_WORKSPACE ?? "default";
}

export async function planOnStandIn(engine: Engine): Promise<void> {
  const { job, log } = engine.context;
  const workspace = workspaceOf(engine);
  // `state push` takes only plain state.
  if (job.keepPlan && (await encryptsState(engine))) {
    const advice = `Create it once with \`tofu workspace new ${workspace}\`.`;
    throw new RunFailure(
      "no-state",
      `Workspace ${workspace} does not exist, and its state is to be encrypted. ${advice}`,
    );
  }
  log.note(`Workspace ${workspace} does not exist yet. It is planned from an empty state, and its apply creates it.`);
  await mkdir(join(standInDirectory(engine), workspace), { recursive: true });
  await switchBackend(engine, { type: "local", config: { workspace_dir: standInDirectory(engine) } });
}

export interface StateCopier {
  /** Copies the state a last time. Returns its file if the backend did not take it. */
  finish(): Promise<string | undefined>;
}

export async function createWorkspace(engine: Engine, applyArgs: readonly string[]): Promise<StateCopier> {
  const workspace = workspaceOf(engine);
  const locking = argumentsNamed(applyArgs, "lock", "lock-timeout");
  await engine.withEnv({ TF_WORKSPACE: undefined }).run(engine.command("workspace new", ...locking, workspace));
  const file = join(standInDirectory(engine), workspace, "terraform.tfstate");
  const copy = join(engine.context.paths.scratch, "pushed.tfstate");
  let pushed = "";
  const push = async (): Promise<boolean> => {
    const state = await readFile(file, "utf8").catch(() => "");
    if (state === "" || state === pushed) return true;
    await writeFile(copy, state);
    // Forced, because the workspace was made a moment ago with a lineage of its own. A half-written file is refused.
    await engine.run(engine.command("state push", "-force", ...locking, copy), { role: "clean-up" });
    pushed = state;
    return true;
  };
  let latest = Promise.resolve(true);
  const pushNext = (): Promise<boolean> => (latest = latest.then(push).catch(() => false));
  const timer = setInterval(pushNext, PUSH_EVERY_MS);
  return {
    async finish() {
      clearInterval(timer);
      return (await pushNext()) ? undefined : file;
    },
  };
}
