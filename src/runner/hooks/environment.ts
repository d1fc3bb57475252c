import { mkdir, rm, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import type { Stage } from "../../core/config/hooks.ts";
import type { RunContext } from "../context.ts";
import type { Programs } from "../engine/programs.ts";

export type Owner = "operator" | "repository";

/** JSON texts, by the variable that gives a hook the path of each. */
export interface Documents {
  readonly TOSTADA_PLAN_JSON?: string;
  readonly TOSTADA_OUTPUTS_JSON?: string;
}

/** Outside the checkout, so nothing in it is saved with a plan. */
export function homeOf({ paths }: RunContext, owner: Owner): string {
  return join(paths.scratch, "hooks", owner);
}

/** The repository's programs hide the operator's, but never from the operator's own hooks. */
export function pathFor(context: RunContext, owner: Owner, path = ""): string {
  const owners: Owner[] = owner === "operator" ? [owner] : [owner, "operator"];
  return [...owners.map((one) => join(homeOf(context, one), "bin")), path].join(delimiter);
}

/** Each hook gets fresh copies of the documents, so that none can spoil them for the next. */
export async function environmentFor(
  context: RunContext,
  programs: Programs,
  { owner, stage, documents }: { owner: Owner; stage: Stage; documents: Documents },
): Promise<NodeJS.ProcessEnv> {
  const { job, paths } = context;
  const home = homeOf(context, owner);
  await mkdir(join(home, "bin"), { recursive: true });
  const files: NodeJS.ProcessEnv = {};
  for (const [name, text] of Object.entries(documents)) {
    if (text === undefined) continue;
    const file = join(home, name === "TOSTADA_PLAN_JSON" ? "plan.json" : "outputs.json");
    await rm(file, { force: true });
    await writeFile(file, text);
    files[name] = file;
  }
  const env = owner === "operator" ? programs.operatorEnv : programs.env;
  return {
    ...env,
    ...files,
    PATH: pathFor(context, owner, env.PATH),
    TOSTADA_BIN: join(home, "bin"),
    TOSTADA_ROOT: paths.checkout,
    TOSTADA_REPOSITORY: job.repository,
    TOSTADA_COMMIT: job.commit,
    TOSTADA_PULL_REQUEST: String(job.pullRequest ?? ""),
    TOSTADA_LAYER: job.layer.id,
    TOSTADA_LAYER_PATH: job.layer.path,
    TOSTADA_VARIANT: job.layer.variant ?? "default",
    TOSTADA_WORKSPACE: job.layer.workspace ?? "default",
    TOSTADA_PHASE: job.phase,
    TOSTADA_DESTROY: String(job.destroy === true),
    TOSTADA_STAGE: stage,
    TOSTADA_ENGINE: programs.name,
    TOSTADA_ENGINE_PATH: programs.engine,
  };
}
