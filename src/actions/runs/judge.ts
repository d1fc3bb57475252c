import { logger } from "../../adapters/logger.ts";
import { UnreadablePlanError } from "../../core/plans/plan-json.ts";
import { logIds } from "../../core/runs/log-ids.ts";
import { checkContract } from "../contracts/check-contract.ts";
import { storeProvided } from "../contracts/values.ts";
import type { Bucket } from "../../adapters/bucket.ts";
import type { FailedCheck } from "../../core/checks/check.ts";
import { gravestFirst, outcomeOf } from "../../core/checks/outcome.ts";
import { checksShape, repositoryNamed } from "../../core/config/layer-settings.ts";
import { policiesFor } from "../../core/config/policy.ts";
import { planRoles } from "../../core/config/profile-roles.ts";
import { digest } from "../../core/digest.ts";
import { sensitivePlanValues } from "../../core/masking/marked-values.ts";
import { undoneOutsideChanges } from "../../core/plans/earlier-changes.ts";
import { maskedSummary } from "../../core/plans/masked-summary.ts";
import { planRoleUses } from "../../core/plans/plan-role.ts";
import { APPLY_HOOKS } from "../../core/plans/plan.ts";
import { plannedOutputs } from "../../core/plans/planned-outputs.ts";
import { inheritMarks, keepMarks, sensitiveValues } from "../../core/plans/sensitive-outputs.ts";
import { type PlanSummary, summarisePlan } from "../../core/plans/summary.ts";
import { objectKeys } from "../../core/runs/object-keys.ts";
import { MAX_PLAN_JSON_BYTES, type Report } from "../../core/runs/protocol.ts";
import { afterFailedLaunch, afterPlan, type TaskEnd } from "../../core/runs/retry.ts";
import type { PlanFacts, Run, RunResult } from "../../core/runs/run.ts";
import type { Ports } from "../ports.ts";
import { checkPolicies } from "./check-policies.ts";
import { inheritedSecrets, readOutputs, storeOutputs } from "./outputs.ts";
import { keepPlanText } from "./plan-text.ts";
import { BadUploadError, readReport, readUpload } from "./read-report.ts";
import { planOf } from "../../core/runs/run-summary.ts";

const MOST_CHANGES_NAMED = 10;
const MOST_ENTRIES = 100;

type JudgePorts = Ports<"deployment" | "table" | "bucket" | "rego" | "now">;

/** Gives the run its result, or returns how many seconds to wait before another attempt. */
export async function judgeRun(ports: JudgePorts, runId: string, end: TaskEnd): Promise<number | undefined> {
  const { table } = ports;
  // With the offer withdrawn first, a task that has not claimed the job by now never will.
  const run = await table.runs.update(runId, (held) => (held?.offer ? { ...held, offer: undefined } : undefined));
  if (!run || run.closed || run.result) return undefined;
  // An apply's task may still be saving state, so its result is read only once it has stopped.
  if (run.task && run.phase === "apply") {
    logger.info("Task ended", { ...logIds(run), taskError: end.Error });
    return undefined;
  }

  const { result, steps } = run.task ? await planResult(ports, run) : {};
  const verdict = run.task ? afterPlan(run, end, result) : afterFailedLaunch(run, end);
  const judged = "result" in verdict ? { outcome: verdict.result.outcome } : { againInSeconds: verdict.waitSeconds };
  logger.info("Task ended", { ...logIds(run), taskError: end.Error, ...judged });
  if ("waitSeconds" in verdict) return verdict.waitSeconds;
  await table.runs.update(runId, (held) =>
    held && !held.result
      ? {
          ...withSecretsOf(held, planOf({ ...held, result: verdict.result })?.readSecrets),
          result: verdict.result,
          steps,
        }
      : undefined,
  );
  return undefined;
}

/** Whoever shows the run's plan later must hide what its engine read for itself, too. */
function withSecretsOf<T extends Run>(run: T, key: string | undefined): T {
  return key === undefined ? run : { ...run, sensitiveInputs: [...run.sensitiveInputs, key] };
}

async function planResult(ports: JudgePorts, run: Run): Promise<Pick<Run, "result" | "steps">> {
  const { deployment, bucket } = ports;
  const repository = repositoryNamed(deployment, run.target.repository);
  // A deploy has changed its hooks or policies since it was started.
  if (!repository || checksShape(deployment, repository, run.definition) !== run.checks)
    return { result: { outcome: "superseded" } };
  try {
    const report = await readReport(bucket, run);
    return report ? { result: await resultOf(ports, run, report), steps: report.steps } : {};
  } catch (error) {
    if (!(error instanceof BadUploadError || error instanceof UnreadablePlanError)) throw error;
    const message = error.message.slice(0, 1000);
    return { result: { outcome: "failed", cause: "engine", message, mayHaveChanged: false } };
  }
}

async function resultOf(ports: JudgePorts, run: Run, report: Report): Promise<RunResult> {
  if (report.outcome === "read" && run.outputsOnly) {
    const secrets = [...(await inheritedSecrets(ports.bucket, run)), ...sensitiveValues(report.readSecrets ?? {})];
    const marked = keepMarks(
      inheritMarks(report.outputs, secrets),
      await readOutputs(ports.bucket, run.recordedOutputs),
    );
    const [outputs, provided] = await Promise.all([
      storeOutputs(ports.bucket, run, marked),
      storeProvided(ports.bucket, run, marked),
    ]);
    return { outcome: "read", stateAddress: report.stateAddress, outputs, provided };
  }
  if (report.outcome === "planned" && !run.outputsOnly) {
    const readSecrets = await storeOutputs(ports.bucket, run, report.readSecrets ?? {});
    const plan = await readPlan(ports, withSecretsOf(run, readSecrets), report);
    return { outcome: "planned", plan: { ...plan, readSecrets } };
  }
  if (report.outcome !== "failed") throw new BadUploadError("The task reported other work than it was given.");
  const hasFindings = (await keepChecks(ports.bucket, run, report.failedHooks ?? [])) && true;
  return { outcome: "failed", cause: report.cause, message: report.message, mayHaveChanged: false, hasFindings };
}

async function readPlan(
  ports: JudgePorts,
  run: Run,
  report: Extract<Report, { outcome: "planned" }>,
): Promise<PlanFacts> {
  const { deployment, bucket } = ports;
  const json = await readUpload(bucket, run, "plan-json", MAX_PLAN_JSON_BYTES);
  if (json === undefined) throw new BadUploadError("The task reported a plan but did not upload it.");
  const isPreview = run.target.pullRequest !== undefined;
  if (!isPreview && !report.savedPlanSha256) throw new BadUploadError("The task reported a plan but did not save it.");

  const unmasked = summarisePlan(json);
  const secrets = await inheritedSecrets(bucket, run);
  const summary = maskedSummary(unmasked, secrets, () => sensitivePlanValues(JSON.parse(json)));
  const planned = isPreview || run.definition.provides ? plannedOutputs(json, report.outputs) : undefined;
  const toCome = inheritMarks(planned?.outputs ?? {}, secrets);
  const recorded = await readOutputs(bucket, run.isOfAppliedCode ? run.recordedOutputs : undefined);
  const outputs =
    isPreview && summary.counts.outputs > 0 ? toCome : keepMarks(inheritMarks(report.outputs, secrets), recorded);
  const unknown = isPreview ? (planned?.unknown ?? []) : [];
  const promised = await storeProvided(bucket, run, toCome, { unknownNames: planned?.unknown });
  // A layer that another tool applies has no apply to publish after, so what its state holds is published.
  const isAsItStands = !isPreview && (!summary.hasChanges || !run.mayApply);
  const provided = isAsItStands
    ? await storeProvided(bucket, run, outputs, { stored: promised })
    : isPreview
      ? promised
      : undefined;
  const failedContract = await checkContract(ports, run.target, promised);
  const policies = policiesFor(deployment.policies, run.target.repository, run.definition);
  const failedPolicies = checkPolicies(ports, policies, run, { json, summary: unmasked, secrets });
  const [outputsKey, failedChecks, diffDigest] = await Promise.all([
    storeOutputs(bucket, run, outputs),
    keepChecks(bucket, run, [...failedPolicies, ...failedContract, ...(report.failedHooks ?? [])]),
    summary.hasChanges ? keepPlanText(bucket, run) : undefined,
    bucket.putJson(objectKeys.summary(run.id), summary),
  ]);
  const undoes = isPreview ? undoneOutsideChanges(summary).filter((address) => address.length <= 300) : [];
  return {
    ...factsOf(summary, run),
    diffDigest,
    undoes: undoes.length > 0 ? undoes.slice(0, MOST_ENTRIES) : undefined,
    planRoleUses: planRoleUses(json, [...planRoles(deployment.profiles), ...(run.task ? [run.task.roleArn] : [])]),
    failedChecks,
    engineVersion: report.engineVersion,
    modules: bounded(report.modules ?? {}),
    mocked: report.mocked.slice(0, MOST_ENTRIES),
    readsStates: report.readsStates,
    doubts: report.doubts,
    stateEngine: report.stateEngine,
    holdsRescuedState: run.rescuingRun === undefined ? undefined : report.holdsRescuedState,
    stateAddress: report.stateAddress,
    savedPlanSha256: report.savedPlanSha256,
    outputs: outputsKey,
    lock: report.lock,
    hasUnknownOutputs: unknown.length > 0,
    provided,
  };
}

async function keepChecks(
  bucket: Bucket,
  run: Run,
  failed: readonly FailedCheck[],
): Promise<PlanFacts["failedChecks"]> {
  if (failed.length === 0) return undefined;
  const checks = gravestFirst(failed);
  await bucket.putJson(objectKeys.failedChecks(run.id), checks);
  return checks.map(outcomeOf);
}

function factsOf(
  summary: PlanSummary,
  { definition }: Run,
): Pick<
  PlanFacts,
  "hasChanges" | "counts" | "changes" | "changesDigest" | "provisioners" | "stateIsEmpty" | "leavesResources"
> {
  const { hasChanges, counts, stateIsEmpty, leavesResources } = summary;
  const changes = summary.changes.map(({ address, action }) => ({ address: address.slice(0, 300), action }));
  const { beforeApply = [], afterApply = [] } = definition.hooks ?? {};
  const hooks = beforeApply.length + afterApply.length > 0 && { [APPLY_HOOKS]: digest([beforeApply, afterApply]) };
  return {
    hasChanges,
    counts,
    changes: changes.slice(0, MOST_CHANGES_NAMED),
    changesDigest: digest([changes, summary.outputChanges.map(({ name, action }) => [name, action])]),
    provisioners: { ...bounded(summary.provisioners), ...hooks },
    stateIsEmpty,
    leavesResources,
  };
}

/** A table item is small. Past the limit, one entry stands for the rest and still changes when any of them does. */
function bounded(record: Record<string, string>): Record<string, string> {
  const entries = Object.entries(record).toSorted();
  const kept = entries.filter(([key, value], at) => at < MOST_ENTRIES && key.length + value.length <= 300);
  if (kept.length === entries.length) return record;
  return { ...Object.fromEntries(kept), others: digest(entries.filter((entry) => !kept.includes(entry))) };
}
