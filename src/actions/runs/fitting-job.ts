import type { Bucket } from "../../adapters/bucket.ts";
import { answerBytes, PAGE_BYTES } from "../../core/runs/answer-size.ts";
import { objectKeys } from "../../core/runs/object-keys.ts";
import type { Job } from "../../core/runs/protocol.ts";

/** A function's answer holds 6 MB, so a larger job goes by way of the bucket, and the answer has only its outline. */
export async function fittingJob(bucket: Bucket, runId: string, job: Job): Promise<Job> {
  if (answerBytes(job) <= PAGE_BYTES) return job;
  await bucket.put(objectKeys.job(runId), JSON.stringify(job));
  const { phase, repository, commit, layer, timeoutSeconds, packs, localState, keepPlan } = job;
  const outline = { phase, repository, commit, layer, timeoutSeconds, packs, localState, keepPlan };
  return { ...outline, secretNames: [], upstreams: [], isInBucket: true };
}
