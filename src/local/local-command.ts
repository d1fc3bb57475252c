import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Line, note, print } from "../cli/output.ts";
import { titled } from "../cli/table.ts";
import { Notice } from "../core/events.ts";
import { listOf } from "../core/reports/list-of.ts";
import type { Activity } from "./activity.ts";
import type { PublishedEvent } from "./aws/event-bus.ts";
import { openRepository, type OwnRepository } from "./own-repository.ts";
import { readableLine } from "./readable-line.ts";
import { isUnderWay, type LayerStatus, type RepositorySession, startSession } from "./repository-session.ts";
import { unsavedStateFiles } from "./restore-states.ts";
import { signInLink } from "./sign-in-link.ts";
import { supplyEngines } from "./supply-engines.ts";

export interface LocalFlags {
  readonly once?: boolean;
  readonly apply?: boolean;
  readonly drift?: boolean;
  readonly passCredentials?: boolean;
  readonly json?: boolean;
  readonly maxRuns?: number;
  readonly port?: number;
  readonly data?: string;
}

const POLL_MS = 1000;
/** `npm` and `npx` pass on the Ctrl-C that the terminal has already delivered. */
const ECHO_MS = 1000;

/** Returns the exit code. */
export async function runLocal(directory: string, flags: LocalFlags): Promise<number> {
  const repository = await openRepository(directory);
  await checkUncommitted(repository, flags);
  await supplyEngines(repository.path);
  const dataDir = resolve(flags.data ?? repository.defaultDataDir);
  note(
    `${flags.apply ? "Planning and applying" : "Planning"} ${repository.name} at ${(await repository.head()).slice(0, 7)}. Data and log: ${dataDir}`,
  );
  if (await repository.hasUncommittedChanges()) note("Changes that are not committed are left out.");
  if (flags.passCredentials && !process.env.AWS_REGION && !process.env.AWS_DEFAULT_REGION) {
    note("AWS_REGION is not set, so an AWS provider with no region of its own will use us-east-1.");
  }

  const { interrupted, insisted } = watchForInterrupts();
  const session = await startSession(repository, {
    dataDir,
    apply: flags.apply ?? false,
    serve: !flags.once,
    passCredentials: flags.passCredentials ?? false,
    maxRuns: flags.maxRuns,
    port: flags.port,
    onActivity: progressReporter(),
    onRestored: (layer) => note(`${layer}: its rescued state is restored.`),
  });
  // The `finally` below awaits the stop, and reports its failure.
  interrupted.addEventListener("abort", () => session.mode.stop().catch(() => undefined));
  insisted.addEventListener("abort", () => session.mode.stop(0).catch(() => undefined));
  try {
    interrupted.throwIfAborted();
    return await (flags.once ? runOnce(session, flags, interrupted) : serve(session, repository, flags, interrupted));
  } catch (error) {
    if (!interrupted.aborted) throw error;
    return flags.once ? 1 : 0;
  } finally {
    await session.stop();
    tellOfRescuedState(dataDir);
  }
}

/** A run has only what is committed. With less than the plain engine has here, an apply could undo what that one made. */
async function checkUncommitted(repository: OwnRepository, { apply }: LocalFlags): Promise<void> {
  const [states, inputs] = await Promise.all([repository.strayStates(), repository.uncommittedInputs()]);
  const warnings = [
    states.length > 0 &&
      `Runs cannot see the state in ${listOf(states)}, and would make its resources again. ` +
        'Move each file out of the repository, and name it by its absolute path in a `backend "local"` block.',
    inputs.length > 0 &&
      `The engine would load ${listOf(inputs, 20)} here, but runs see only what is committed, and would plan something else. ` +
        "Commit each file, or move it away. A secret can go in a TF_VAR_ variable, with --pass-credentials; " +
        "a selected workspace goes under `workspaces` in tostada.yaml.",
  ].filter((warning) => warning !== false);
  if (apply && warnings.length > 0) throw new Error(warnings.join("\n"));
  note(...warnings);
}

function tellOfRescuedState(dataDir: string): void {
  const files = unsavedStateFiles(dataDir);
  if (files.length === 0) return;
  note(`An apply could not save its state, which is kept in ${listOf(files)}. See docs/local-mode.md.`);
}

function watchForInterrupts(): { interrupted: AbortSignal; insisted: AbortSignal } {
  const [first, second] = [new AbortController(), new AbortController()];
  let firstAt: number | undefined;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => {
      if (firstAt === undefined) note("Stopping. Engines get time to save their state; Ctrl-C again kills them.");
      firstAt ??= Date.now();
      first.abort();
      if (signal === "SIGINT" && Date.now() - firstAt > ECHO_MS) second.abort();
    });
  }
  // A closed terminal or pipe must not end local mode in the middle of an apply.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  return { interrupted: first.signal, insisted: second.signal };
}

async function runOnce(session: RepositorySession, flags: LocalFlags, interrupted: AbortSignal): Promise<number> {
  await session.retryFailedPlans();
  await session.settle();
  if (flags.drift) await session.checkDrift();
  interrupted.throwIfAborted();
  const [layers, problems] = await Promise.all([session.layers(), session.problems()]);
  note(...problems);
  print(flags, { layers }, layerLines(layers));
  const { failures, logFile } = session.mode;
  if (failures.length > 0) note(`Tostada itself met errors, so this may be out of date. See ${logFile}.`);
  const failed = layers.some(({ status }) => status === "failed");
  return failed || layers.some(isUnderWay) || problems.length > 0 || failures.length > 0 ? 1 : 0;
}

async function serve(
  session: RepositorySession,
  repository: OwnRepository,
  flags: LocalFlags,
  signal: AbortSignal,
): Promise<never> {
  const { url, apiToken: token } = session.mode;
  const link = signInLink(session.mode);
  const ready = `Tostada is ready at ${url} with token ${token}\nOpen the console, signed in: ${link}`;
  process.stdout.write(`${flags.json ? JSON.stringify({ status: "ready", url, token, link }) : ready}\n`);
  let synced: string | undefined;
  let eventsSeen = 0;
  async function catchUp(first: boolean): Promise<void> {
    await session.settle();
    if (first && flags.drift) await session.checkDrift();
    note(...(await session.problems()), ...layerLines(await session.layers()));
  }
  for (;;) {
    // In the middle of a checkout there may be no HEAD for a moment.
    const head = await repository.head().catch(() => synced);
    if (synced !== undefined && head !== synced) await checkUncommitted(repository, flags);
    const { events } = session.mode;
    const isNews = head !== synced || events.slice(eventsSeen).some(isStateAtRisk);
    eventsSeen = events.length;
    if (isNews) catchUp(synced === undefined).catch((error: Error) => signal.aborted || note(error.message));
    synced = head;
    await sleep(POLL_MS, undefined, { signal });
  }
}

const isStateAtRisk = ({ detail }: PublishedEvent): boolean => Notice.safeParse(detail).data?.kind === "state-at-risk";

function progressReporter(): (activity: Activity) => void {
  const told = new Set<string>();
  return (activity) => {
    if (activity.kind === "failure") note(`Error in ${activity.source}: ${activity.message}`);
    // A runner prints only when its run begins and ends. The engine's output goes to the run's own log.
    if (activity.kind === "output") note(readableLine(activity.line));
    if (activity.kind === "event" && activity.type === "Layer Notice") {
      const { id, layer, kind } = Notice.parse(activity.detail);
      if (!told.has(id)) note(`${layer}: ${kind}`);
      told.add(id);
    }
  };
}

function layerLines(layers: readonly LayerStatus[]): Line[] {
  if (layers.length === 0) return ["No layers were found."];
  const rows = layers.map(({ id, status, reason }) => [id, status, reason]);
  return titled(["LAYER", "STATUS", "REASON"], rows, { wrap: true });
}
