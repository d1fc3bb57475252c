import { setTimeout as sleep } from "node:timers/promises";
import type { HostPullRequest } from "../../adapters/host.ts";
import { logger } from "../../adapters/logger.ts";
import { repositoryNamed } from "../../core/config/layer-settings.ts";
import { digest } from "../../core/digest.ts";
import type { Signal } from "../../core/events.ts";
import { type Branch, newBranch } from "../../core/scheduling/branch.ts";
import { pullRequestChanged } from "../events.ts";
import { shortMessage, type Sync, type SyncPorts } from "./context.ts";
import { followEnded } from "./follow-ended.ts";
import { saveBranch } from "./publish-commit.ts";
import { syncBranch } from "./sync-branch.ts";
import { isUpToDate, syncPullRequest } from "./sync-pull-request.ts";
import { branchIsMissing, MissingBranchError } from "./tell-of-failure.ts";

/**
 * Looks at the repository as it is now, whatever the signal was sent for. A failure is stored for people to see and
 * left to the next tick: a message that fails would hold up all of the repository's later ones for far longer.
 */
export async function handleSignal(ports: SyncPorts, signal: Signal): Promise<void> {
  const repository = repositoryNamed(ports.deployment, signal.repository);
  if (!repository) return;
  try {
    const { host, git } = await ports.connect(repository);
    const { pullRequest, correlationId } = signal;
    await look({ ...ports, repository, host, git, correlationId }, pullRequest).finally(() => git.close());
  } catch (error) {
    logger.error("Sync failed", { ...signal, error: shortMessage(error) });
    const branch = (await ports.table.branches.get(repository.name)) ?? newBranch(repository.name);
    const why = shortMessage(error);
    if (error instanceof MissingBranchError && branch.error !== why)
      await ports.bus.publish(branchIsMissing(branch, why));
    await saveBranch(ports, { ...branch, error: why });
  }
  const { requestedAt } = signal;
  if (requestedAt === undefined) return;
  const branch = (await ports.table.branches.get(repository.name)) ?? newBranch(repository.name);
  await saveBranch(ports, { ...branch, answered: Math.max(requestedAt, branch.answered ?? 0) });
}

async function look(sync: Sync, number: number | undefined): Promise<void> {
  const before = await sync.table.branches.get(sync.repository.name);
  const { branch, open } = await syncBranch(sync);
  const found = number === undefined ? undefined : await findPullRequest(sync, number);
  if (found?.state === "open" && found.baseBranch === sync.repository.branch)
    await syncPullRequest(sync, branch, found);
  // A pull request's own signal must not set off others, unless it brought news; two that fail would take turns for ever.
  if (number === undefined || before?.seen?.stamp !== branch.seen?.stamp) await catchUp(sync, branch, open);
  if (number === undefined && before?.unreported?.length) await followEnded(sync, branch);
  if (number === undefined && open.length > 0) await noteMergeGroups(sync, open);
}

async function noteMergeGroups(
  { table, bus, host, repository }: Sync,
  open: readonly HostPullRequest[],
): Promise<void> {
  const groups = await host.mergeGroups(repository.branch);
  for (const { number } of open.filter((pull) => groups.some(({ pullRequest }) => pullRequest === pull.number))) {
    const key = { repository: repository.name, number };
    const mergeGroups = groups.filter(({ pullRequest }) => pullRequest === number).map(({ commit }) => commit);
    if (digest((await table.pullRequests.get(key))?.mergeGroups) === digest(mergeGroups)) continue;
    // Until the report is final again, each tick asks for it.
    await table.pullRequests.update(
      key,
      (held) => held && { ...held, mergeGroups, reported: held.reported && { ...held.reported, final: false } },
    );
    await bus.publish(pullRequestChanged(repository.name, number));
  }
}

/** A host can deny knowing a pull request just after it sent its event. */
async function findPullRequest({ host }: Sync, number: number): Promise<HostPullRequest | undefined> {
  for (const pause of [500, 1500]) {
    const found = await host.pullRequest(number);
    if (found) return found;
    await sleep(pause);
  }
  return host.pullRequest(number);
}

/** Signals each open pull request whose head or base has moved, and repeats the reports that were lost. */
async function catchUp(
  { table, signals, bus, repository, correlationId }: Sync,
  branch: Branch,
  open: HostPullRequest[],
): Promise<void> {
  const known = await table.pullRequests.getMany(open.map(({ number }) => ({ repository: repository.name, number })));
  for (const found of open) {
    const held = known.find(({ number }) => number === found.number);
    if (!isUpToDate(held, found, branch))
      await signals.send({ repository: repository.name, pullRequest: found.number, correlationId });
    else if (!held?.reported?.final || held.reported.sequence !== held.sequence) {
      await bus.publish(pullRequestChanged(repository.name, found.number));
    }
  }
}
