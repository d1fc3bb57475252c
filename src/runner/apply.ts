import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../core/error-message.ts";
import type { Outputs } from "../core/plans/plan.ts";
import { listOf } from "../core/reports/list-of.ts";
import type { Report } from "../core/runs/protocol.ts";
import type { RunContext } from "./context.ts";
import { refusedToStart } from "./engine/diagnosis.ts";
import { drive } from "./engine/drive.ts";
import type { Engine } from "./engine/engine.ts";
import { extraArgs } from "./engine/layer-options.ts";
import { readOutputs } from "./engine/outputs.ts";
import { findPrograms } from "./engine/programs.ts";
import { holdsWholeState, runApply } from "./engine/run-apply.ts";
import { variablesForApply } from "./engine/variables.ts";
import { asFailure, type Damage, RunFailure } from "./failure.ts";
import { afterApply, beforeApply } from "./hooks/around-apply.ts";
import { LayerHooks } from "./hooks/layer-hooks.ts";
import { learnStoredState } from "./masking/learn-state.ts";
import { outdated, type PlanRecord, restoreSavedPlan } from "./saved-plan.ts";
import type { StateHome } from "./state/backend.ts";
import { addressOf, initialise } from "./state/initialise.ts";
import { resourcesIn } from "./state/listed-resources.ts";
import { createWorkspace } from "./state/new-workspace.ts";
import type { Body } from "./task/send.ts";

const RISKS = {
  rescued:
    "The engine could not save its state. Tostada has kept a copy: restore it with `state push` before the next apply.",
  lost: "The engine did not save its state. What it just created may be missing from it, and its lock may still be held.",
};

export async function applyLayer(context: RunContext): Promise<Report> {
  const { clock } = context;
  const record = await clock.during("checkout", () => restoreSavedPlan(context));
  context.masker.addSecrets(record.secrets);
  context.masker.addSensitive(record.sensitive);
  if (record.mocked.length > 0) {
    throw new RunFailure(
      "engine",
      `The plan holds mock outputs of ${record.mocked.join(", ")}, so it was not applied.`,
    );
  }
  const hooks = new LayerHooks(context, await clock.during("tools", () => findPrograms(context, record.engine)));
  const { programs } = hooks;
  const planJson = await beforeApply(context, hooks);

  // Kept up to date as the apply goes, so that any error at all is reported with what may have happened by then.
  const progress: Progress = { damage: { mayHaveChanged: record.applyHooks || hooks.has("beforeApply") } };
  try {
    const outputs = await drive(context, programs, record.upstreams, {
      command: "apply",
      variables: record.variables.args,
      init: initialise,
      main: async (engine, args, home) => {
        await checkStillValid(engine, home, record);
        return applyPlan(engine, args, record, progress);
      },
    });
    return await afterApply(context, hooks, planJson, outputs);
  } catch (error) {
    const { kind, message, logged, lock } = asFailure(error);
    const { damage } = progress;
    if (!damage.stateAtRisk) throw new RunFailure(kind, message, { damage, logged, lock });
    throw new RunFailure(kind, `${RISKS[damage.stateAtRisk]}\n\n${message}`, { damage });
  }
}

interface Progress {
  damage: Damage;
}

async function checkStillValid(engine: Engine, home: StateHome, record: PlanRecord): Promise<void> {
  const [version, address] = [await engine.version(), await addressOf(engine, home)];
  if (version !== record.engineVersion)
    throw outdated(`The plan was made by ${record.engineVersion}, but this task has ${version}`);
  if (address !== record.stateAddress)
    throw outdated(`The plan was made for ${record.stateAddress}, but the state is now ${address}`);
  if (home.newWorkspace !== record.newWorkspace) {
    throw outdated(`The workspace was ${home.newWorkspace ? "deleted" : "created"} after the plan`);
  }
  engine.context.log.note(`Applying with ${version} on ${address}`);
}

async function applyPlan(
  engine: Engine,
  args: readonly string[],
  record: PlanRecord,
  progress: Progress,
): Promise<Outputs | undefined> {
  const { paths, log } = engine.context;
  const errored = join(engine.cwd, "errored.tfstate");
  await rm(errored, { force: true });
  const variables = await variablesForApply(engine, record.variables);
  const flags = [...args, ...variables.args, ...extraArgs(engine.context, "apply")];
  const copier = record.newWorkspace ? await createWorkspace(engine, flags) : undefined;
  if (copier) progress.damage = { mayHaveChanged: true };

  const applied = await runApply(variables.engine, [...flags, "-input=false", "-no-color", paths.planFile]);
  const { exit } = applied;
  if (!refusedToStart(exit)) progress.damage = { mayHaveChanged: true };
  try {
    const file = (await copier?.finish()) ?? (existsSync(errored) ? errored : undefined);
    const unsaved = file && (await holdsWholeState(engine, file)) ? { file } : applied.printedState;
    // The engines end with 0 or 1 unless they crash or are killed.
    const cutShort =
      (exit.code !== 0 && exit.code !== 1) || /^Error: Failed to (persist|serialize) state/m.test(exit.stderr);
    if (file || unsaved || cutShort) {
      const stateAtRisk = unsaved ? await rescue(engine.context, unsaved) : "lost";
      progress.damage = { mayHaveChanged: true, stateAtRisk };
    }
    if (exit.code !== 0) {
      if (!unsaved && !refusedToStart(exit)) await learnStoredState(engine);
      throw engine.failure("apply", exit);
    }
    if (file) throw new RunFailure("engine", "The changes were made, but the backend did not take the new state.");
    if (engine.context.job.destroy) await checkEmpty(engine);

    return await readOutputs(engine, "clean-up").catch((error: unknown) => {
      log.note(`The apply succeeded, but its outputs could not be read: ${messageOf(error)}`);
      return undefined;
    });
  } finally {
    applied.release();
  }
}

/** A `-target` from the task's environment makes a destruction partial, and the layer must then stay listed. */
async function checkEmpty(engine: Engine): Promise<void> {
  const left = resourcesIn(await engine.capture(engine.command("state list"), "clean-up"));
  if (left.length > 0)
    throw new RunFailure(
      "engine",
      `The plan was applied, but the state still holds ${listOf(left)}. Look for a -target.`,
    );
}

async function rescue({ gateway, log }: RunContext, state: Body): Promise<Damage["stateAtRisk"]> {
  try {
    await gateway.upload({ name: "rescued-state" }, state);
    return "rescued";
  } catch (error) {
    log.note(`The state could not be rescued: ${messageOf(error)}`);
    return "lost";
  }
}
