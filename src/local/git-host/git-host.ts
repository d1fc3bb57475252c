import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import pLimit from "p-limit";
import { Deliveries } from "./deliveries.ts";
import { gitProgram } from "./git-program.ts";
import { type Faults, startHostServer } from "./host-server.ts";
import { mergeBranch, type MergeStyle } from "./merge-branch.ts";
import { openMirror } from "./mirror.ts";
import {
  type CommentRecord,
  DEVELOPER,
  FULL_NAME,
  type PullRecord,
  Records,
  type StatusRecord,
  timestamp,
  userJson,
} from "./records.ts";

export interface GitHostOptions {
  /** A git directory, bare or not. Its branches, submodules and LFS files are served as they are at each request. */
  readonly repository: string;
  /** Serves only the directory's `HEAD`, as this branch. Nothing is then ever written to the directory. */
  readonly serveHeadAs?: string;
}

/** A stand-in for GitHub Enterprise on loopback. A call resolves once its webhooks were answered. */
export interface GitHost {
  /** The repository's `url` in a deployment, with `host: github`. */
  readonly url: string;
  readonly token: string;
  sendWebhooksTo(url: string, secret: string): void;
  /** Announces that the caller has moved, made or deleted this branch. */
  pushed(branch: string): Promise<void>;
  /** With `fork`, the branch counts as another repository's and is served only as the pull request's ref. */
  openPullRequest(pull: {
    branch: string;
    base?: string;
    title: string;
    fork?: boolean;
    author?: string;
    draft?: boolean;
  }): Promise<number>;
  markReady(number: number): Promise<void>;
  /** Reviews the pull request's present head. */
  review(number: number, login: string, state?: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED"): Promise<void>;
  dismissReviews(number: number): Promise<void>;
  readonly permissions: Records["permissions"];
  readonly teams: Records["teams"];
  /** Moves the base branch in the directory, and its files too if it is checked out. */
  mergePullRequest(number: number, style?: MergeStyle): Promise<void>;
  /** Puts it in the merge queue, and returns the commit that the queue tests. */
  enqueue(number: number): Promise<string>;
  closePullRequest(number: number): Promise<void>;
  /** Comments as someone other than the token's owner. */
  addComment(number: number, body: string, login?: string): Promise<void>;
  /** Oldest first. */
  comments(number: number): CommentRecord[];
  /** Oldest first, so the last one counts. */
  statuses(commit: string): StatusRecord[];
  readonly deliveries: Pick<Deliveries, "hold" | "release" | "answers">;
  readonly faults: Faults;
  stop(): Promise<void>;
}

const NO_COMMIT = "0".repeat(40);

export async function startGitHost({ repository, serveHeadAs }: GitHostOptions): Promise<GitHost> {
  const source = resolve(repository);
  const git = gitProgram();
  const mirror = await openMirror(git, source, serveHeadAs);
  const token = `ghp_${randomBytes(18).toString("hex")}`;
  const records = new Records();
  const deliveries = new Deliveries();
  const faults: Faults = {};
  const oneAtATime = pLimit(1);
  const isForkBranch = (branch: string): boolean => records.pulls.some((pull) => pull.fork && pull.branch === branch);

  const refresh = (): Promise<void> =>
    oneAtATime(async () => {
      records.branches = await mirror.branches();
      const refs = new Map(await mirror.tags());
      for (const [branch, commit] of records.branches)
        if (!isForkBranch(branch)) refs.set(`refs/heads/${branch}`, commit);
      for (const pull of records.pulls) {
        if (pull.state === "open") pull.head = records.branches.get(pull.branch) ?? pull.head;
        refs.set(`refs/pull/${pull.number}/head`, pull.head);
      }
      await mirror.publish(refs);
    });

  const announce = (action: string, pull: PullRecord): Promise<void> =>
    deliveries.emit("pull_request", { action, number: pull.number, pull_request: records.pullJson(pull) });

  async function pushed(branch: string): Promise<void> {
    await refresh();
    const after = records.branches.get(branch);
    if (!isForkBranch(branch)) {
      await deliveries.emit("push", { ref: `refs/heads/${branch}`, after: after ?? NO_COMMIT, deleted: !after });
    }
    for (const pull of records.pulls) {
      if (pull.state === "open" && pull.branch === branch) await announce("synchronize", pull);
    }
  }

  async function findOpen(number: number): Promise<PullRecord> {
    await refresh();
    const pull = records.pulls[number - 1];
    if (pull?.state !== "open") throw new Error(`There is no open pull request ${number}.`);
    return pull;
  }

  const server = await startHostServer({
    git,
    source,
    directory: mirror.directory,
    borrowSubmodules: () => oneAtATime(mirror.borrowSubmodules),
    writable: serveHeadAs === undefined ? source : undefined,
    token,
    records,
    faults,
    refresh,
    announce: (news) => ("branch" in news ? pushed(news.branch) : announce("opened", news.opened)),
  });
  return {
    url: `${server.url}/${FULL_NAME}`,
    token,
    deliveries,
    faults,
    sendWebhooksTo: (url, secret) => deliveries.sendTo(url, secret),
    pushed,
    async openPullRequest({
      branch,
      base = serveHeadAs ?? "main",
      title,
      fork = false,
      author = DEVELOPER,
      draft = false,
    }) {
      const branches = await mirror.branches();
      const head = branches.get(branch);
      if (!head || !branches.has(base)) throw new Error(`There is no branch ${head ? base : branch} in ${source}.`);
      const number = records.pulls.length + 1;
      const pull: PullRecord = {
        number,
        title,
        branch,
        base,
        fork,
        author,
        draft,
        reviews: [],
        head,
        state: "open",
        mergedAt: null,
      };
      records.pulls.push(pull);
      await refresh();
      await announce("opened", pull);
      return number;
    },
    async markReady(number) {
      await announce("ready_for_review", Object.assign(await findOpen(number), { draft: false }));
    },
    async review(number, login, state = "APPROVED") {
      const { reviews, head } = await findOpen(number);
      reviews.push({ user: userJson(login), state, commit_id: head });
    },
    async dismissReviews(number) {
      for (const review of (await findOpen(number)).reviews)
        if (review.state !== "COMMENTED") review.state = "DISMISSED";
    },
    permissions: records.permissions,
    teams: records.teams,
    async mergePullRequest(number, style = "merge") {
      if (serveHeadAs !== undefined) throw new Error(`Cannot merge: ${source} is served read-only.`);
      const pull = await findOpen(number);
      // No request is answered in between, so none sees the moved branch beside a pull request that is still open.
      await oneAtATime(async () => {
        await mergeBranch(git, source, {
          base: pull.base,
          head: pull.head,
          style,
          message: `${pull.title} (#${number})`,
        });
        pull.state = "closed";
        pull.mergedAt = timestamp();
      });
      await pushed(pull.base);
      await announce("closed", pull);
    },
    async enqueue(number) {
      if (serveHeadAs !== undefined) throw new Error(`Cannot merge: ${source} is served read-only.`);
      const { base, head } = await findOpen(number);
      const branch = `gh-readonly-queue/${base}/pr-${number}-${records.branches.get(base)}`;
      await git.run(source, ["branch", "--force", branch, `refs/heads/${base}`]);
      await mergeBranch(git, source, { base: branch, head, style: "merge", message: `Merge #${number}` });
      const commit = await git.run(source, ["rev-parse", branch]);
      const group = { head_sha: commit, head_ref: `refs/heads/${branch}`, base_ref: `refs/heads/${base}` };
      await deliveries.emit("merge_group", { action: "checks_requested", merge_group: group });
      return commit;
    },
    async closePullRequest(number) {
      const pull = await findOpen(number);
      pull.state = "closed";
      await announce("closed", pull);
    },
    async addComment(number, body, login = "visitor") {
      const comment = records.addComment({ pullRequest: number, user: userJson(login), body });
      await deliveries.emit("issue_comment", { action: "created", issue: { number, pull_request: {} }, comment });
    },
    comments: (number) => structuredClone(records.comments.filter((comment) => comment.pullRequest === number)),
    statuses: (commit) => records.statuses.filter((status) => status.commit === commit),
    async stop() {
      await server.close();
      await oneAtATime(mirror.remove);
    },
  };
}
