import type { z } from "zod";
import { logger } from "../../adapters/logger.ts";
import { hasHash, newToken } from "../../core/access/tokens.ts";
import { repositoryNamed, settingsFor } from "../../core/config/layer-settings.ts";
import { sha256 } from "../../core/digest.ts";
import { type Caller, hasRole } from "../../core/runs/caller.ts";
import { logIds } from "../../core/runs/log-ids.ts";
import type { ClaimRequest, ClaimResponse } from "../../core/runs/protocol.ts";
import type { Run } from "../../core/runs/run.ts";
import { nextStep } from "../../core/scheduling/next-step.ts";
import { planToUnpack } from "../../core/scheduling/engine-lock.ts";
import { surroundings } from "../../core/scheduling/surroundings.ts";
import { assessed } from "../dispatch/assess.ts";
import { readWorld } from "../dispatch/read-world.ts";
import type { Ports } from "../ports.ts";
import { Refusal } from "../refusal.ts";
import { packsOf } from "../sync/snapshot.ts";
import { fittingJob } from "./fitting-job.ts";
import { jobFor } from "./job.ts";

export type ClaimPorts = Ports<"deployment" | "table" | "bucket" | "stateBucket" | "now">;

/** Trades a claim code for the job and a token. The code works once, and only with the role that it was made for. */
export async function claimJob(
  ports: ClaimPorts,
  caller: Caller,
  { runId, code, nonce }: z.infer<typeof ClaimRequest>,
): Promise<z.infer<typeof ClaimResponse>> {
  const { table, bucket } = ports;
  const run = await table.runs.get(runId);
  const { offer, task } = run ?? {};
  const isRepeat = task?.id === caller.taskId && hasRole(caller, task.roleArn) && hasHash(nonce, task.nonceHash);
  const roleArn = isRepeat ? task.roleArn : offer && hasHash(code, offer.codeHash) ? offer.roleArn : undefined;
  if (!run || run.closed || run.result || roleArn === undefined || !hasRole(caller, roleArn)) {
    throw new Refusal("forbidden", "This claim code is not on offer to this role.");
  }

  if (!isRepeat && !(await isStillWanted(ports, run))) {
    await table.runs.replace(runId, run, { ...run, offer: undefined, result: { outcome: "superseded" } });
    throw new Refusal("conflict", "The run is no longer wanted: its layer has changed since it was started.");
  }

  const partsFor = run.phase === "plan" || run.unlock !== undefined ? run.definition.id : undefined;
  const found = run.destroy?.packs ?? (await packsOf(bucket, run.snapshot, partsFor));
  // An apply without its packs reports that its plan is out of date, which has the layer planned again.
  if (!found && run.phase === "plan") throw new Refusal("conflict", "The run's snapshot has expired.");
  const packs = found ?? [];
  const job = await fittingJob(bucket, runId, await jobFor(ports, run, packs));
  const { token, hash: tokenHash } = newToken();
  const mirror = newToken();
  const claimed = await table.runs.replace(runId, run, {
    ...run,
    offer: undefined,
    claims: run.claims + (isRepeat ? 0 : 1),
    claimedAt: ports.now(),
    task: { id: caller.taskId, roleArn, nonceHash: sha256(nonce), tokenHash, mirrorTokenHash: mirror.hash, packs },
  });
  if (!claimed) throw new Refusal("conflict", "The run has been claimed or ended meanwhile.");
  logger.info("Job claimed", { ...logIds(run), task: caller.taskId });
  return { token, job: { ...job, mirrorToken: `${runId}.${mirror.token}` } };
}

/** A task takes a minute to start. An apply goes ahead only if every rule that let it start still holds. */
async function isStillWanted(ports: ClaimPorts, run: Run): Promise<boolean> {
  const { table, bucket, deployment } = ports;
  const { target } = run;
  const { pullRequest } = target;
  if (pullRequest !== undefined) {
    const preview = await table.previews.get({ ...target, pullRequest });
    const isOpen =
      (await table.pullRequests.get({ repository: target.repository, number: pullRequest }))?.state === "open";
    return isOpen && preview?.activeRun?.id === run.id && preview.listed && preview.after === run.codeHash;
  }

  const held = await table.layers.get(target);
  const repository = repositoryNamed(deployment, target.repository);
  if (!repository || held?.activeRun?.id !== run.id) return false;
  const isCurrent = run.destroy
    ? held.removed?.destruction?.at === run.destroy.requestedAt
    : !held.removed && held.codeHash === run.codeHash;
  if (!isCurrent) return false;
  if (run.phase === "plan" && !run.destroy) return true;
  const layer = await assessed(bucket, { ...held, activeRun: undefined }, settingsFor(repository, held.definition));
  const step = nextStep(layer, surroundings(layer, await readWorld(ports, repository, layer)));
  if (run.phase === "plan") return step.kind === "plan";
  return (
    step.kind === (run.unlock === undefined ? "apply" : "unlock") && planToUnpack(layer)?.runId === run.savedPlan?.runId
  );
}
