import { readValue } from "../contracts/values.ts";
import { seconds } from "../../core/config/duration.ts";
import { repositoryNamed, settingsFor } from "../../core/config/layer-settings.ts";
import { accountRoles } from "../../core/config/profile-roles.ts";
import { clonePlace } from "../../core/git/clone-place.ts";
import { isTarSnapshot } from "../../core/git/snapshot-format.ts";
import { managedStateKey } from "../../core/runs/object-keys.ts";
import type { Job } from "../../core/runs/protocol.ts";
import type { Run } from "../../core/runs/run.ts";
import { inParallel } from "../in-parallel.ts";
import type { Ports } from "../ports.ts";
import { Refusal } from "../refusal.ts";
import { readManifest } from "../stored-code.ts";
import { handOver } from "./hand-over.ts";
import { inheritedSecrets } from "./outputs.ts";

type JobPorts = Ports<"deployment" | "bucket" | "stateBucket">;

export async function jobFor(ports: JobPorts, run: Run, packs: readonly string[]): Promise<Job> {
  const { phase, definition, target } = run;
  const profile = ports.deployment.profiles[run.profile];
  if (!profile) throw new Refusal("conflict", `The profile ${run.profile} is no longer in the deployment.`);
  const repository = repositoryNamed(ports.deployment, target.repository);
  if (!repository) throw new Refusal("conflict", `The repository ${target.repository} is no longer in the deployment.`);
  const settings = settingsFor(repository, definition);
  const key = managedStateKey(run.profile, target.repository, definition);
  return {
    phase,
    repository: target.repository,
    commit: run.commit,
    layer: definition,
    pullRequest: target.pullRequest,
    timeoutSeconds: seconds(profile.timeout),
    operatorHooks: settings.hooks,
    engineDefaults: settings.engines,
    stateEngine: run.stateEngine,
    checkRescuedState: run.rescuingRun === undefined ? undefined : true,
    directRegistries: ports.deployment.mirror.direct,
    secretNames: Object.keys(profile[phase].secrets),
    accountRoles: accountRoles(profile, phase),
    packs: packs.length,
    clone: isTarSnapshot(packs) ? undefined : clonePlace(repository),
    upstreams: phase === "plan" ? await inParallel(run.upstreams, (upstream) => handOver(ports, upstream)) : [],
    values:
      run.values &&
      Object.fromEntries(
        await inParallel(Object.entries(run.values), async ([variable, value]) => [
          variable,
          await readValue(ports.bucket, value),
        ]),
      ),
    sensitiveVariables: run.values && Object.keys(run.values).filter((name) => run.values?.[name]?.sensitive),
    alsoMask: await inheritedSecrets(ports.bucket, run),
    managedState: run.managedState ? { ...ports.stateBucket, key } : undefined,
    localState: run.localState,
    keepPlan: phase === "plan" && target.pullRequest === undefined,
    savedPlanSha256: run.savedPlan?.sha256,
    unlock: run.unlock,
    outputsOnly: run.outputsOnly,
    configFiles: phase === "plan" && definition.engine === "terragrunt" ? await configFilesOf(ports, run) : undefined,
    destroy: run.destroy && true,
    correlationId: run.correlationId,
  };
}

async function configFilesOf({ bucket }: JobPorts, { codeHash }: Run): Promise<string[]> {
  return Object.keys((await readManifest(bucket, codeHash)) ?? {}).filter((path) => /\.hcl(\.json)?$/.test(path));
}
