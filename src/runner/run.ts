import { messageOf } from "../core/error-message.ts";
import { sensitiveOutputValues } from "../core/masking/marked-values.ts";
import { leaves } from "../core/masking/secret-forms.ts";
import { type Job, MAX_MESSAGE_LENGTH, MAX_REPORT_BYTES, type Report, RunnerEnv } from "../core/runs/protocol.ts";
import { applyLayer } from "./apply.ts";
import { shortfallOf } from "./checkout.ts";
import { traceEnvironment } from "./checkout/git-trace.ts";
import type { RunContext } from "./context.ts";
import { asFailure, RunFailure } from "./failure.ts";
import { FailedHooks } from "./hooks/failed-hooks.ts";
import { Masker } from "../core/masking/masker.ts";
import { credentialsIn, profileSecrets } from "./masking/task-secrets.ts";
import { planLayer } from "./plan.ts";
import { OtherEngineError } from "./state/state-writer.ts";
import { Gateway } from "./task/gateway.ts";
import { FinalAnswer } from "./task/http.ts";
import { correlateWith, logLifecycle } from "./task/lifecycle.ts";
import { RunLog } from "./task/run-log.ts";
import { StepClock } from "./task/step-clock.ts";
import { Supervisor } from "./task/supervisor.ts";
import { takeWorkDirectory } from "./task/work-directory.ts";
import { unlockLayer } from "./unlock.ts";

/** A container has 120 s after SIGTERM. What the engine does not get is for rescuing state and reporting. */
const STOP_GRACE_SECONDS = 95;

/** One task from claim to report. Returns the exit code: 0 unless a claimed run is left without its report. */
export async function run(): Promise<number> {
  const env = readEnvironment();
  const supervisor = new Supervisor(env.TOSTADA_STOP_GRACE_SECONDS ?? STOP_GRACE_SECONDS);
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) {
    process.on(signal, () => supervisor.stop(new RunFailure("transient", "The task was told to stop.")));
  }
  // Losing the reader of the lifecycle lines is no reason to abandon an engine.
  process.stdout.on("error", () => undefined);

  const masker = new Masker();
  masker.addSecrets([env.TOSTADA_CLAIM_CODE, ...credentialsIn(process.env)]);
  const gateway = new Gateway(env, masker);
  let job: Job;
  try {
    job = await gateway.claim();
  } catch (error) {
    if (!(error instanceof FinalAnswer) || ![403, 409].includes(error.status)) throw error;
    logLifecycle(
      "WARN",
      `Run ${env.TOSTADA_RUN_ID} was not claimed, so nothing was done. ${masker.mask(error.message)}`,
    );
    return 0;
  }
  correlateWith(job.correlationId);
  logLifecycle(
    "INFO",
    `Run ${env.TOSTADA_RUN_ID}: ${workOf(job)} of ${JSON.stringify(job.layer.id)} in ${job.repository}`,
  );
  masker.addSecrets([...profileSecrets(job), job.mirrorToken?.split(".").at(-1) ?? ""]);
  const consumed = (job.sensitiveVariables ?? []).flatMap((name) => leaves(job.values?.[name] ?? ""));
  masker.addSensitive([...profileSecrets(job), ...(job.alsoMask ?? []), ...consumed]);
  masker.addSensitive(job.upstreams.flatMap(({ outputs }) => sensitiveOutputValues(outputs)));

  const late = `The ${job.phase} was stopped at its limit of ${job.timeoutSeconds} s. If it needs longer, raise the profile's timeout.`;
  setTimeout(() => supervisor.stop(new RunFailure("timeout", late)), job.timeoutSeconds * 1000).unref();

  const log = new RunLog(masker, (index, text) => gateway.upload({ name: "log", index }, text));
  const failedHooks = new FailedHooks(masker);
  const clock = new StepClock();
  const report = await perform(
    { job, gateway, masker, log, clock, supervisor, failedHooks, doubts: [] },
    env.TOSTADA_WORK_DIR,
  );
  await log.close();
  await gateway.upload({ name: "report" }, JSON.stringify(report));
  logLifecycle(
    "INFO",
    `Run ${env.TOSTADA_RUN_ID}: ${report.outcome}${report.outcome === "failed" ? ` (${report.cause})` : ""}`,
  );
  return 0;
}

function workOf({ phase, unlock, outputsOnly }: Job): string {
  if (outputsOnly) return "output check";
  return unlock === undefined ? phase : "unlock";
}

function readEnvironment(): RunnerEnv {
  const parsed = RunnerEnv.safeParse(process.env);
  if (parsed.success) return parsed.data;
  const names = parsed.error.issues.map((issue) => issue.path.join(".")).join(", ");
  throw new Error(`its environment lacks a valid ${names}. It runs only as a task that Tostada started.`);
}

async function perform(task: Omit<RunContext, "paths">, workDirectory: string, mayRepeat = true): Promise<Report> {
  const { job, log, clock, masker, supervisor, failedHooks } = task;
  let release: (() => Promise<void>) | undefined;
  try {
    const directory = await takeWorkDirectory(workDirectory, task);
    release = directory.release;
    const context = { ...task, paths: directory.paths };
    return withinLimit({ ...(await workAsInClone(context)), steps: clock.times() }, log);
  } catch (error) {
    if (error instanceof OtherEngineError && mayRepeat) {
      log.note(error.message);
      await release?.();
      release = undefined;
      return perform({ ...task, job: { ...job, stateEngine: error.writer }, doubts: [] }, workDirectory, false);
    }
    const failure =
      error instanceof RunFailure ? error : (supervisor.stopReason ?? new RunFailure("engine", messageOf(error)));
    const message = shorten(masker.mask(failure.message));
    log.note(`The ${workOf(job)} failed. ${failure.logged ? "" : message}`.trim());
    return {
      outcome: "failed",
      cause: failure.kind,
      message,
      ...failure.damage,
      lock: failure.lock,
      failedHooks: failedHooks.forReport(),
      steps: clock.times(),
    };
  } finally {
    await release?.().catch((error: unknown) => log.note(`The work directory was left: ${messageOf(error)}`));
  }
}

/** No result stands that rests on less than a clone has, whether the code failed over it or went on. */
async function workAsInClone(context: RunContext): Promise<Report> {
  Object.assign(process.env, traceEnvironment(context.paths));
  const [result] = await Promise.allSettled([work(context)]);
  const shortfall = await shortfallOf(context);
  if (result.status === "fulfilled") {
    if (!shortfall || result.value.outcome === "unlocked") return result.value;
    if (context.job.phase === "plan") throw new RunFailure("refused", shortfall);
    const message = `The plan was applied, but what ran with it may have gone wrong. ${shortfall}`;
    throw new RunFailure("engine", message, { damage: { mayHaveChanged: true } });
  }
  if (!shortfall || context.supervisor.stopReason) throw result.reason;
  if (context.job.phase === "plan") throw new RunFailure("refused", shortfall);
  const { kind, message, damage, lock } = asFailure(result.reason);
  throw new RunFailure(kind, `${shortfall}\n\n${message}`, { damage, lock });
}

function work(context: RunContext): Promise<Report> {
  const { phase, unlock } = context.job;
  if (phase === "plan") return planLayer(context);
  return unlock === undefined ? applyLayer(context) : unlockLayer(context, unlock);
}

function withinLimit(report: Report, log: RunLog): Report {
  if (Buffer.byteLength(JSON.stringify(report)) <= MAX_REPORT_BYTES) return report;
  const message = `The layer's outputs are larger than ${MAX_REPORT_BYTES / 2 ** 20} MiB. Keep bulky values out of them.`;
  if (report.outcome !== "applied") throw new RunFailure("engine", message);
  log.note(message);
  return { ...report, outputs: undefined };
}

/** Comes after masking: a secret that was cut in two would no longer be recognised. */
function shorten(message: string): string {
  const ending = "\n… (the log has the rest)";
  return message.length <= MAX_MESSAGE_LENGTH ? message : message.slice(0, MAX_MESSAGE_LENGTH - ending.length) + ending;
}
