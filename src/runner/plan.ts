import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { asSensitiveOutputs } from "../core/masking/derived-values.ts";
import { sensitiveOutputValues } from "../core/masking/marked-values.ts";
import { MAX_DOUBT_LENGTH, MAX_DOUBTS, type Report } from "../core/runs/protocol.ts";
import { checkOut, isInside } from "./checkout.ts";
import { formerPathDoubts } from "./checkout/former-path.ts";
import type { RunContext } from "./context.ts";
import { drive } from "./engine/drive.ts";
import { makePlan, type Planned } from "./engine/make-plan.ts";
import { moduleVersions } from "./engine/module-versions.ts";
import { refuseBulkyOutputs } from "./engine/output-limit.ts";
import { findPrograms } from "./engine/programs.ts";
import { RunFailure } from "./failure.ts";
import { LayerHooks } from "./hooks/layer-hooks.ts";
import { Masker } from "../core/masking/masker.ts";
import { maskJsonStrings } from "./masking/mask-json.ts";
import { profileSecrets } from "./masking/task-secrets.ts";
import { PLAN_JSON_FILE, uploadSavedPlan } from "./saved-plan.ts";
import { heldLock } from "./state/held-lock.ts";
import { initialise, surroundings } from "./state/initialise.ts";
import { planOnStandIn } from "./state/new-workspace.ts";
import { holdsRescuedState } from "./state/rescued-state.ts";
import { stateWriter } from "./state/state-writer.ts";
import { prepareUnit } from "./terragrunt/prepare-unit.ts";
import { dependencyReads, secretsRead } from "./upstreams/dependency-reads.ts";
import { readState } from "./upstreams/read-state.ts";
import { allowPlainStandIns, readsRealState, redirectRemoteStateReads } from "./upstreams/remote-state.ts";
import { refuseWithheldInModules, refuseWithheldInUnit } from "./upstreams/withheld-outputs.ts";

export async function planLayer(context: RunContext): Promise<Report> {
  const { job, paths, gateway, masker, clock, supervisor, failedHooks } = context;
  const hooks = new LayerHooks(context, await clock.during("tools", () => findPrograms(context)));
  const { programs } = hooks;
  await clock.during("checkout", () => checkOut(context, programs.env));
  const unit = await prepareUnit(context, programs);
  if (!job.outputsOnly) refuseWithheldInUnit(context, unit.flow);
  // These hooks may write what init needs, such as a backend's settings.
  await hooks.before("beforePlan");
  if (job.outputsOnly) return readState(context, programs);
  await redirectRemoteStateReads(context);

  const planned = await drive<Planned>(context, programs, job.upstreams, {
    command: "plan",
    async init(engine, args) {
      const home = await initialise(engine, args);
      if (home.newWorkspace) await planOnStandIn(engine);
      return home;
    },
    async main(engine, args, home) {
      await allowPlainStandIns(engine);
      await refuseWithheldInModules(engine, unit.flow);
      return makePlan(engine, args, home, hooks);
    },
  });
  const { engine, engineVersion, stateAddress, newWorkspace, outputs, json } = planned;
  const ofState = { stateEngine: await stateWriter(engine, json), holdsRescuedState: await holdsRescuedState(engine) };
  refuseBulkyOutputs(json, outputs);
  context.doubts.push(...formerPathDoubts(context, json));
  const { mocked, applyHooks, source, upstreams, generatedOnce } = await unit.inspect();
  const readsStates = dependencyReads(context).fromStates.length > 0 || readsRealState(context, json) || undefined;
  const read = secretsRead(context);
  const readSecrets = planned.derived.length > 0 ? { ...read, ...asSensitiveOutputs(planned.derived) } : read;
  const modules = await moduleVersions(engine, source);

  const secrets = maskerOf(profileSecrets(job));
  const maskedJson = job.secretNames.length > 0 ? maskJsonStrings(json, (text) => secrets.maskKnown(text)) : json;
  const { workspace } = await surroundings(engine);
  const [lock] = await clock.during("upload", () =>
    supervisor.unlessStopped(
      Promise.all([
        planned.managed ? heldLock(job.managedState, workspace) : undefined,
        gateway.upload({ name: "plan-json" }, maskedJson),
        gateway.upload({ name: "plan-text" }, masker.mask(planned.text)),
      ]),
    ),
  );
  const doubts = context.doubts.slice(0, MAX_DOUBTS).map((doubt) => masker.mask(doubt).slice(0, MAX_DOUBT_LENGTH));
  const report = {
    outcome: "planned",
    engineVersion,
    stateAddress,
    outputs,
    mocked,
    modules,
    lock,
    readsStates,
    readSecrets,
    ...ofState,
  } as const;
  // These hooks come after every upload, so that they can change neither what is judged nor what is applied.
  const finish = async (savedPlanSha256?: string): Promise<Report> => {
    await hooks.afterPlan({ TOSTADA_PLAN_JSON: maskedJson }, { engine, variableArgs: planned.variables.args });
    return { ...report, ...(doubts.length > 0 && { doubts }), savedPlanSha256, failedHooks: failedHooks.forReport() };
  };
  if (!job.keepPlan) return finish();

  if (!isInside(paths.checkout, engine.cwd)) {
    const advice = "Remove download_dir, or point it into the repository.";
    throw new RunFailure(
      "engine",
      `Terragrunt works in ${engine.cwd}, which cannot be carried to the apply. ${advice}`,
    );
  }
  const record = {
    engine: programs.pinned,
    engineVersion,
    stateAddress,
    newWorkspace,
    variables: planned.variables,
    upstreams,
    mocked,
    applyHooks,
    generatedOnce: generatedOnce
      .map((path) => resolve(engine.cwd, path))
      .filter((file) => isInside(paths.checkout, file)),
    // The apply has secrets of its own, and would not know those that the plan has frozen.
    secrets: profileSecrets(job).filter((secret) => maskerOf([secret]).maskKnown(json) !== json),
    sensitive: [
      ...planned.sensitive,
      ...[outputs, readSecrets ?? {}, ...job.upstreams.map((one) => one.outputs)].flatMap(sensitiveOutputValues),
    ],
  };
  if (hooks.has("beforeApply", "afterApply")) await writeFile(join(paths.kept, PLAN_JSON_FILE), maskedJson);
  return finish(await clock.during("upload", () => uploadSavedPlan(context, record, engine.dataDirectory)));
}

function maskerOf(secrets: readonly string[]): Masker {
  const masker = new Masker();
  masker.addSecrets(secrets);
  return masker;
}
