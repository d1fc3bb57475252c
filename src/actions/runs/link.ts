import type { z } from "zod";
import { hasHash } from "../../core/access/tokens.ts";
import { type Caller, hasRole } from "../../core/runs/caller.ts";
import { objectKeys } from "../../core/runs/object-keys.ts";
import type { LinkRequest, RunObject } from "../../core/runs/protocol.ts";
import type { Run } from "../../core/runs/run.ts";
import type { Ports } from "../ports.ts";
import { Refusal } from "../refusal.ts";

/** A fresh presigned link to one of the run's own objects, for the task that holds its job and until it has a result. */
export async function linkFor(
  { table, bucket }: Ports<"table" | "bucket">,
  caller: Caller,
  { runId, token, object }: z.infer<typeof LinkRequest>,
): Promise<string> {
  const run = await table.runs.get(runId);
  const task = run?.task;
  if (
    !run ||
    run.result ||
    task?.id !== caller.taskId ||
    !hasRole(caller, task.roleArn) ||
    !hasHash(token, task.tokenHash)
  ) {
    throw new Refusal("forbidden", "This token does not hold the run's job.");
  }
  const [method, key] = access(run, object);
  if (key === undefined) throw new Refusal("forbidden", `This ${run.phase} has no such ${object.name}.`);
  return bucket.link(key, method);
}

function access(run: Run, object: RunObject): ["GET" | "PUT", string | undefined] {
  const isPlan = run.phase === "plan";
  switch (object.name) {
    case "pack":
      return ["GET", run.task?.packs[object.index]];
    case "job":
      return ["GET", objectKeys.job(run.id)];
    case "log":
      return ["PUT", objectKeys.log(run, object.index)];
    case "saved-plan":
      if (!isPlan) return ["GET", run.savedPlan && objectKeys.savedPlan(run.savedPlan.runId)];
      return ["PUT", run.target.pullRequest === undefined ? objectKeys.savedPlan(run.id) : undefined];
    case "plan-json":
    case "plan-text":
      return ["PUT", isPlan ? objectKeys.upload(run, object.name) : undefined];
    case "rescued-state":
      if (!isPlan) return ["PUT", objectKeys.rescuedState(run.id)];
      return ["GET", run.rescuingRun && objectKeys.rescuedState(run.rescuingRun)];
    case "report":
      return ["PUT", objectKeys.upload(run, "report")];
  }
}
