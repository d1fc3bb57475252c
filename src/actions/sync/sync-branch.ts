import { despiteLostLfsFiles } from "../../adapters/git/lfs-downloads.ts";
import type { HostPullRequest } from "../../adapters/host.ts";
import { lossMark } from "../../core/reports/comment-losses.ts";
import { type Branch, newBranch } from "../../core/scheduling/branch.ts";
import type { Review } from "../../core/scheduling/layer.ts";
import { reviewFrom } from "../../core/scheduling/review.ts";
import { pullRequestChanged } from "../events.ts";
import { inParallel } from "../in-parallel.ts";
import { approversOf } from "./approvers.ts";
import { type Sync, trackedRef } from "./context.ts";
import { publishCommit, type Reviews, saveBranch, stampOf } from "./publish-commit.ts";
import { MissingBranchError } from "./tell-of-failure.ts";
import { dropPreviews, expiry } from "./write-previews.ts";

const MOST_FOLLOWED = 100;

interface Ended {
  readonly number: number;
  /** Set when it was merged into the tracked branch. */
  readonly merged: HostPullRequest | undefined;
}

/**
 * Brings the layers in step with the branch's head, and closes the pull requests that are no longer open. Returns the
 * branch, and the open pull requests as the host has them.
 */
export async function syncBranch(sync: Sync): Promise<{ branch: Branch; open: HostPullRequest[] }> {
  const { table, host, git, repository } = sync;
  let branch: Branch = (await table.branches.get(repository.name)) ?? newBranch(repository.name);
  // Pull requests are asked for before the head, so that the head holds every merge that is learned of here.
  const open = await host.openPullRequests(repository.branch);
  const unlisted = branch.openPullRequests.filter((number) => !open.some((one) => one.number === number));
  const ended = (await inParallel(unlisted, (number) => endOf(sync, number))).flat();
  const head = await git.head(trackedRef(repository));
  if (head === undefined) throw new MissingBranchError(repository.branch);

  const isNew = branch.seen?.stamp !== stampOf(sync, head) && !(await lacksTheSame(sync, branch, head));
  if (isNew || (branch.seen?.usable && (branch.unfinished || ended.some(({ merged }) => merged)))) {
    const [reviews, before] = [await reviewsFrom(sync, ended), branch];
    branch = await despiteLostLfsFiles(() => publishCommit(sync, before, reviews));
  }

  // While the head cannot be read, a merged pull request keeps its plans for the commit that mends it.
  const closing = ended.filter(({ merged }) => !merged || branch.seen?.usable);
  for (const one of closing) await close(sync, one);
  if (closing.length > 0 || branch.error !== undefined) {
    const openPullRequests = branch.openPullRequests.filter((number) => !closing.some((one) => one.number === number));
    const joined = (numbers: number[] = []): number[] =>
      [...new Set([...numbers, ...closing.map(({ number }) => number)])].slice(-MOST_FOLLOWED);
    const lists = { openPullRequests, unreported: joined(branch.unreported), ended: joined(branch.ended) };
    branch = await saveBranch(sync, { ...branch, ...lists, error: undefined });
  }
  return { branch, open };
}

/** Tries again to fetch what the head lacked. While that fails as before, there is nothing to publish. */
async function lacksTheSame(sync: Sync, { seen }: Branch, head: string): Promise<boolean> {
  if (seen?.commit !== head) return false;
  const { commit, tree } = await sync.git.fetch(trackedRef(sync.repository));
  return seen.stamp === stampOf(sync, commit, tree);
}

/** A list can lag behind the pull request itself, so each one that is missing from it is asked for by number. */
async function endOf({ host, repository }: Sync, number: number): Promise<Ended[]> {
  const found = await host.pullRequest(number);
  const isOurs = found?.baseBranch === repository.branch;
  return isOurs && found.state === "open"
    ? []
    : [{ number, merged: isOurs && found.state === "merged" ? found : undefined }];
}

async function reviewsFrom(sync: Sync, ended: readonly Ended[]): Promise<Reviews> {
  const { table, repository } = sync;
  const reviews = new Map<string, Omit<Review, "sequence">[]>();
  const merged = ended.flatMap((one) => one.merged ?? []).toSorted((a, b) => (a.mergedAt ?? 0) - (b.mergedAt ?? 0));
  for (const pull of merged) {
    const { number, head } = pull;
    const approvers = await approversOf(sync, pull);
    const named = new Set(
      (await table.pullRequests.get({ repository: repository.name, number }))?.reported?.namedLosses,
    );
    for (const preview of await table.previews.list({ repository: repository.name, pullRequest: number, layer: "" })) {
      const { id } = preview.definition;
      const review = reviewFrom(preview, head);
      const plan = preview.result?.plan;
      const loses = plan !== undefined && plan.counts.delete + plan.counts.replace > 0;
      const hasUnnamedLosses = (loses && !named.has(lossMark(id, plan.changesDigest))) || undefined;
      if (review) reviews.set(id, [...(reviews.get(id) ?? []), { ...review, approvers, hasUnnamedLosses }]);
    }
  }
  return reviews;
}

async function close(sync: Sync, { number, merged }: Ended): Promise<void> {
  const { table, bus, repository, now } = sync;
  const state = merged ? "merged" : "closed";
  const key = { repository: repository.name, number };
  await table.pullRequests.update(key, (held) => held && { ...held, state, expiresAt: expiry(now()) });
  await dropPreviews(sync, number);
  await bus.publish(pullRequestChanged(repository.name, number));
}
