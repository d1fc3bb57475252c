import { createHash } from "node:crypto";
import type { GitRemote } from "../../../src/adapters/git/remote.ts";
import type { Host, HostPullRequest } from "../../../src/adapters/host.ts";
import type { Tree } from "../../../src/core/git/tree.ts";
import type { CommitStatus } from "../../../src/core/reports/pull-request-view.ts";
import type { Scheduler } from "../scheduler.ts";
import { type Edits, edited, type Files } from "../toy/code.ts";

export interface Commit {
  readonly id: string;
  readonly files: Files;
}

export interface PullRequest {
  readonly number: number;
  /** The files that it branched off from. */
  readonly base: Files;
  edits: Edits;
  head: string;
  state: HostPullRequest["state"];
  endedAt?: number;
  readonly comments: string[];
}

const sha1 = (text: string): string => createHash("sha1").update(text).digest("hex");

function treeOf(files: Files): Tree {
  const bytes = (path: string): Buffer => Buffer.from(files.get(path) ?? "");
  return {
    files: new Map([...files.keys()].map((path) => [path, "file"])),
    blobId: (path) => sha1(`blob ${bytes(path).length}\0${files.get(path)}`),
    read: async (path) => bytes(path),
  };
}

/** One repository and its host. Files merge whole: two edits of one file conflict. */
export class GitHost {
  readonly history: Commit[] = [];
  readonly pullRequests: PullRequest[] = [];
  readonly statuses = new Map<string, CommitStatus>();
  readonly commentObservers: ((pull: PullRequest, body: string) => void)[] = [];
  private commits = 0;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly webhook: (pullRequest?: number) => void,
  ) {}

  get head(): Commit {
    return this.history.at(-1) ?? { id: "", files: new Map() };
  }

  get open(): PullRequest[] {
    return this.pullRequests.filter(({ state }) => state === "open");
  }

  push(edits: Edits): void {
    this.history.push({ id: this.newId(), files: edited(this.head.files, edits) });
    this.webhook();
  }

  propose(edits: Edits): PullRequest {
    const number = this.pullRequests.length + 1;
    const pull: PullRequest = { number, base: this.head.files, edits, head: this.newId(), state: "open", comments: [] };
    this.pullRequests.push(pull);
    this.webhook(number);
    return pull;
  }

  update(pull: PullRequest, edits: Edits): void {
    pull.edits = new Map([...pull.edits, ...edits].filter(([path, text]) => pull.base.get(path) !== text));
    pull.head = this.newId();
    this.webhook(pull.number);
  }

  setState(pull: PullRequest, state: PullRequest["state"]): void {
    if (state === "merged") this.push(pull.edits);
    pull.state = state;
    pull.endedAt = state === "open" ? undefined : this.scheduler.now;
    this.webhook(pull.number);
  }

  conflicts({ base, edits }: PullRequest, into = this.head.files): string[] {
    return [...edits].flatMap(([path, text]) => ([base.get(path), text].includes(into.get(path)) ? [] : [path]));
  }

  connect(): { host: Host; git: GitRemote; ownFiles: GitRemote } {
    const { scheduler, commentObservers } = this;
    const call = <T>(kind: "read" | "write", label: string, effect: () => T): Promise<T> => {
      scheduler.count("host: calls");
      if (kind === "write") scheduler.count("host: writes");
      return scheduler.call(kind, `host: ${label}`, effect);
    };
    const numbered = (number: number): PullRequest => this.pullRequests[number - 1]!;
    const host: Host = {
      pullRequest: (number) => call("read", `#${number}`, () => shown(numbered(number))),
      openPullRequests: () =>
        call("read", "open pull requests", () => {
          const since = scheduler.now - (scheduler.strikes("staleList", "open pull requests") ? 5000 : 0);
          const listed = this.pullRequests.filter(({ endedAt = Infinity }) => endedAt > since);
          return listed.map((pull) => shown({ ...pull, state: "open" }));
        }),
      async putComment(number, { body, marker, knownId }) {
        const { comments } = numbered(number);
        const find = (): number => comments.findIndex((comment) => comment.startsWith(marker));
        const at = knownId === undefined ? await call("read", `comments of #${number}`, find) : Number(knownId);
        const place = at < 0 ? comments.length : at;
        await call("write", `comment on #${number}: ${body.split("\n")[1]}`, () => {
          comments[place] = body;
          for (const observe of commentObservers) observe(numbered(number), body);
        });
        return String(place);
      },
      mergeGroups: async () => [],
      commentedSince: async () => [],
      comments: async () => [],
      react: async () => {},
      permission: () => call("read", "permission", () => "write"),
      isMember: async () => false,
      approvers: async () => [],
      setStatus: (commit, status) =>
        call("write", `status ${status.description}`, () => void this.statuses.set(commit, status)),
    };
    const git: GitRemote = {
      head: () => call("read", "head", () => this.head.id),
      fetch: () => call("read", "fetch", () => ({ commit: this.head.id, tree: treeOf(this.head.files) })),
      fetchCommit: () => Promise.reject(new Error("The simulated repository has no submodules.")),
      merge: (base, headRef) =>
        call("read", `merge ${headRef}`, () => {
          const pull = numbered(Number(headRef.split("/")[2]));
          const { files } = this.history.find(({ id }) => id === base.commit)!;
          const conflicts = this.conflicts(pull, files);
          const result = conflicts.length > 0 ? { conflicts } : { merged: treeOf(edited(files, pull.edits)) };
          return { head: pull.head, baseTree: treeOf(files), ...result };
        }),
      close: async () => {},
    };
    return { host, git, ownFiles: git };
  }

  private newId(): string {
    return sha1(`commit ${++this.commits}`);
  }
}

function shown({ number, state, head, endedAt }: PullRequest): HostPullRequest {
  const mergedAt = state === "merged" ? endedAt : undefined;
  return {
    number,
    state,
    head,
    headRef: `refs/pull/${number}/head`,
    baseBranch: "main",
    fromFork: false,
    isDraft: false,
    author: { login: "author", isBot: false },
    mergedAt,
  };
}
