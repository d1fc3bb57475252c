import { readFile, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { digest } from "../../core/digest.ts";
import { isInside } from "../checkout.ts";
import type { Engine } from "../engine/engine.ts";
import { explainInitFailure } from "../engine/init-failure.ts";
import { backendArgs, extraArgs } from "../engine/layer-options.ts";
import { mayDeclareBackend } from "../engine/root-module.ts";
import { RunFailure } from "../failure.ts";
import { holdsProfileSecret } from "../masking/task-secrets.ts";
import type { TextSink } from "../task/run-log.ts";
import { type Backend, forgetBackend, overrideBackend, resolvedBackend, type StateHome } from "./backend.ts";
import { managedBackend } from "./managed-state.ts";
import { doubtMissingWorkspace } from "./missing-workspace.ts";
import { isHosted } from "./remote-execution.ts";
import { localStateFile, stateAddress, type Surroundings } from "./state-address.ts";

const MAX_ADDRESS_LENGTH = 1000;

/**
 * Runs init, and moves a layer whose state would die with the task to managed state. The engine is asked which backend
 * the code means, because only it knows what overrides, variables and Terragrunt make of it. Code that cannot
 * mean one is spared that first init.
 */
export async function initialise(engine: Engine, added: readonly string[]): Promise<StateHome> {
  const settings = backendArgs(engine.context);
  const args = [...added, ...extraArgs(engine.context, "init"), ...settings];
  // With a workspace selected, init would try to create it.
  const inDefault = engine.withEnv({ TF_WORKSPACE: undefined });
  const selectedForPlan = engine.context.job.phase === "plan" ? "" : await selectedWorkspace(engine);
  await forgetBackend(engine);
  const stdout = engine.context.log.stream();
  const ownInit = () =>
    init(inDefault, args, stdout).catch(async (error: unknown) => {
      const needsWorkspace = engine.env.TF_WORKSPACE && error instanceof RunFailure && /workspace/i.test(error.message);
      if (!needsWorkspace) throw error;
      await init(engine, args, stdout);
    });
  const given = [...args, engine.env.TF_CLI_ARGS, engine.env.TF_CLI_ARGS_init].join(" ");
  const mustAsk = /backend|from-module/.test(given) || (await mayDeclareBackend(engine));
  if (mustAsk) await ownInit();

  let backend = await resolvedBackend(engine);
  const managed = backend.type === "local" && (await needsManagedState(engine, backend));
  if (managed) {
    const { job, log } = engine.context;
    if (settings.length > 0) {
      const advice = "Give it a backend block of the kind that they are meant for.";
      throw new RunFailure(
        "no-state",
        `tostada.yaml has backend settings for ${job.layer.id}, which has no remote backend. ${advice}`,
      );
    }
    if (!job.managedState) {
      throw new RunFailure(
        "no-state",
        `${job.layer.id} has no backend that outlasts a run, so its state would be lost. ` +
          "Give it a remote backend, or turn on managedState in deployment.yaml.",
      );
    }
    log.note("The layer has no remote backend, so it uses managed state.");
    backend = await managedBackend(engine, job.managedState);
    if (mustAsk) await switchBackend(inDefault, backend);
    else await overrideBackend(engine, backend).then(ownInit);
  }
  // A hook that selects a workspace need not run again for the apply.
  if (selectedForPlan && !engine.env.TF_WORKSPACE)
    await writeFile(join(engine.dataDirectory, "environment"), selectedForPlan);

  const workspace = engine.env.TF_WORKSPACE || "default";
  const isMissing = workspace !== "default" && !isHosted(backend) && !(await workspaceExists(engine, backend));
  if (isMissing) await doubtMissingWorkspace(inDefault, workspace);
  // The local backend makes a workspace by itself, without the runner's rights.
  return { backend, managed, newWorkspace: isMissing && backend.type !== "local" };
}

export async function switchBackend(engine: Engine, backend: Backend): Promise<void> {
  await overrideBackend(engine, backend);
  // Settings that were meant for the layer's own backend must not reach this one.
  await init(engine.withEnv({ TF_CLI_ARGS_init: undefined }), [...(engine.carried.init ?? []), "-get=false"]);
}

/** Asked just before the plan or apply, since a Terragrunt hook may select a workspace after init. */
export async function addressOf(engine: Engine, { backend, managed }: StateHome): Promise<string> {
  const around = await surroundings(engine);
  const address = managed
    ? stateAddress({ type: "s3", config: { ...backend.config, endpoints: undefined } }, { ...around, env: {} })
    : stateAddress(backend, around);
  const printable = !holdsProfileSecret(engine.context.job, address);
  return printable && address.length <= MAX_ADDRESS_LENGTH ? address : `${backend.type}://${digest(address)}`;
}

async function init(engine: Engine, args: readonly string[], stdout?: TextSink): Promise<void> {
  // The last flag wins, also over one from TF_CLI_ARGS. A unit may upgrade for its plan, and the apply gets that lock file.
  const flags = engine.context.job.phase === "plan" ? ["-upgrade=false", ...args] : [...args, "-upgrade=false"];
  const command = engine.command("init", ...flags, "-input=false");
  await engine.run(command, { stdout }).catch(async (error: unknown) => {
    throw await explainInitFailure(engine, error);
  });
}

export async function surroundings(engine: Engine): Promise<Surroundings> {
  const { cwd, env } = engine;
  return { workspace: env.TF_WORKSPACE || (await selectedWorkspace(engine)) || "default", cwd, env };
}

async function selectedWorkspace({ dataDirectory }: Engine): Promise<string> {
  return (await readFile(join(dataDirectory, "environment"), "utf8").catch(() => "")).trim();
}

async function workspaceExists(engine: Engine, backend: Backend): Promise<boolean> {
  const around = await surroundings(engine);
  // There, any plan makes the workspace's directory.
  if (backend.type === "local") return (await readFile(localStateFile(backend, around), "utf8").catch(() => "")) !== "";
  const list = await engine.withEnv({ TF_WORKSPACE: undefined }).capture(engine.command("workspace list"));
  return list.split("\n").some((line) => line.replace(/^\*/, "").trim() === around.workspace);
}

export async function needsManagedState(engine: Engine, backend: Backend): Promise<boolean> {
  const { job, paths } = engine.context;
  const around = await surroundings(engine);
  const file = localStateFile(backend, around);
  if (!isInside(paths.base, file)) {
    if (job.localState) return false;
    throw new RunFailure(
      "no-state",
      `${job.layer.id} keeps its state in ${file}, on a disk that ends with the task. ` +
        "Give it a remote backend, or remove the local one to use managed state.",
    );
  }
  const beside = localStateFile(backend, { ...around, cwd: join(paths.checkout, job.layer.path) });
  for (const candidate of [beside, file]) {
    if (!holdsState(await readFile(candidate, "utf8").catch(() => ""))) continue;
    throw new RunFailure(
      "no-state",
      `${relative(paths.checkout, candidate)} is a state file in the repository. Tostada cannot write it back, and ` +
        "starting afresh would create its resources twice. Add a remote backend, move the state there with " +
        "`init -migrate-state`, and delete the file.",
    );
  }
  return true;
}

/** What cannot be read, an encrypted state for one, counts as holding something. */
function holdsState(text: string): boolean {
  if (text.trim() === "") return false;
  try {
    const { resources, outputs } = JSON.parse(text.trim());
    return resources.length > 0 || Object.keys(outputs ?? {}).length > 0;
  } catch {
    return true;
  }
}
