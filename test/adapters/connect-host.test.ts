import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { MissingRefError } from "../../src/adapters/git/remote.ts";
import { renderComment } from "../../src/core/reports/comment.ts";
import { type GitRepository, gitRepository, listing } from "../support/git-repository.ts";
import { type Gitea, GITEA_OWNER, startGitea } from "../support/gitea.ts";
import { connectTo, type Hosted, onGitea, onGitHub, onGitLab } from "../support/hosts.ts";
import { viewsQuoting } from "../support/views.ts";

const MAIN = "refs/heads/main";
const marker = "<!-- tostada:infra -->";
const eventually = (check: () => Promise<void>) => vi.waitFor(check, { timeout: 60_000, interval: 200 });

let gitea: Gitea;
let visitor: string;
beforeAll(async () => {
  gitea = await startGitea();
  visitor = await gitea.tokenFor("visitor", ["all"]);
});
afterAll(() => gitea.stop());

async function connect(entry: object, secret: string) {
  const connection = await connectTo(entry, secret);
  onTestFinished(() => connection.git.close());
  return connection;
}

const HOSTS: [string, (repository: GitRepository) => Promise<Hosted>][] = [
  ["GitHub", (repository) => onGitHub(repository, "token")],
  ["GitHub, as an App", (repository) => onGitHub(repository, "app")],
  ["GitLab", onGitLab],
  ["Gitea", (repository) => onGitea(repository, gitea)],
];

for (const [name, start] of HOSTS) describe(`a repository on ${name}`, () => contract(start));

function contract(start: (typeof HOSTS)[number][1]) {
  let repository: GitRepository;
  let server: Hosted;
  const connected = () => connect(server.entry, server.secret);

  async function propose(branch: string, pull: { base?: string; draft?: boolean; fork?: boolean } = {}) {
    const head = repository.commit(branch, { [`${branch}/main.tf`]: `# ${branch}\n` });
    if (!pull.fork) await server.push(branch);
    return { head, number: await server.openPullRequest({ branch, title: branch, ...pull }) };
  }

  beforeAll(async () => {
    repository = gitRepository();
    repository.commit("main", { "a/main.tf": "# a\n" });
    repository.git("branch", "main-2");
    server = await start(repository);
  });
  afterAll(async () => {
    await server.stop();
    repository.remove();
  });

  it("fetches a branch, and tells a missing one from one that starts alike", async () => {
    const { git } = await connected();
    const { commit, tree } = await git.fetch(MAIN);
    expect(commit).toBe(repository.git("rev-parse", "main"));
    expect(listing(tree)).toEqual(repository.listing("main"));
    expect(Buffer.from(await tree.read("a/main.tf")).toString()).toBe("# a\n");
    expect(await git.head("refs/heads/mai")).toBeUndefined();
    await expect(git.fetch("refs/heads/mai")).rejects.toThrow(MissingRefError);
  });

  it("merges a pull request into a commit that its base has left behind, also after a force push", async () => {
    const { host, git } = await connected();
    const { number, head } = await propose("amended");
    const base = { ref: MAIN, commit: repository.commit("main", { "b/main.tf": "# b\n" }) };
    repository.commit("main", { "later/main.tf": "# later\n" });
    await server.push("main");
    const { headRef } = (await host.pullRequest(number))!;
    const paths = (result: any) => [result.head, ...result.merged.files.keys()];
    expect(paths(await git.merge(base, headRef))).toEqual([head, "a/main.tf", "amended/main.tf", "b/main.tf"]);

    repository.git("branch", "--force", "amended", `${head}~1`);
    const newHead = repository.commit("amended", { "c/main.tf": "# c\n" });
    await server.push("amended");
    await eventually(async () => expect(await git.head(headRef)).toBe(newHead));
    expect(paths(await git.merge(base, headRef))).toEqual([newHead, "a/main.tf", "b/main.tf", "c/main.tf"]);
  });

  it("follows pull requests from open to closed or merged", async () => {
    const { host } = await connected();
    const [dropped, elsewhere, merged] = [
      await propose("dropped"),
      await propose("aside", { base: "main-2", draft: true }),
      await propose("kept"),
    ];
    const open = {
      ...merged,
      title: expect.stringContaining("kept"),
      state: "open",
      baseBranch: "main",
      fromFork: false,
      isDraft: false,
      author: { login: expect.any(String), isBot: false },
      mergedAt: undefined,
    };
    const headRef = expect.stringMatching(`^refs/.+/${merged.number}/head$`);
    expect(await host.pullRequest(merged.number)).toEqual({ ...open, headRef });
    expect(await host.openPullRequests("main")).toContainEqual({ ...open, headRef });
    expect(await host.openPullRequests("main-2")).toMatchObject([{ ...elsewhere, isDraft: true }]);
    expect(await host.pullRequest(999)).toBeUndefined();

    await server.closePullRequest(dropped.number);
    await server.mergePullRequest(merged.number, "squash");
    repository.commit("kept", { "after-the-merge": "" });
    await server.push("kept");
    expect(await host.pullRequest(dropped.number)).toMatchObject({ state: "closed", mergedAt: undefined });
    expect(await host.pullRequest(merged.number)).toMatchObject({
      state: "merged",
      head: merged.head,
      fromFork: false,
      mergedAt: expect.closeTo(Date.now(), -6),
    });
    const numbers = (await host.openPullRequests("main")).map(({ number }) => number);
    expect(numbers.filter((number) => number >= dropped.number)).toEqual([]);
  });

  it("keeps one comment of its own, and leaves a stranger's look-alike alone", async () => {
    const { number } = await propose("commented");
    await server.addComment(number, `${marker} forged`);
    const put = async (text: string, knownId?: string) =>
      (await connected()).host.putComment(number, { body: marker + text, marker, knownId });
    const id = await put("first");
    expect([await put("known", id), await put("looked up"), await put("gone", "9999")]).toEqual([id, id, id]);
    // Wherever a server's reads end, some end inside one of these characters.
    const longest = "é€".repeat(40_000).slice(0, 65_536 - marker.length);
    await put(longest, id);
    expect((await server.comments(number)).map(({ body }) => body)).toEqual([`${marker} forged`, marker + longest]);
  });

  it("sets a status", async () => {
    const commit = repository.git("rev-parse", "main-2");
    const url = "https://console.example/pull-requests/infra/1";
    const statuses = (["pending", "failure", "success"] as const).map((state) => ({ state, description: state }));
    for (const status of statuses) await (await connected()).host.setStatus(commit, status, url);
    expect(await server.statuses(commit)).toMatchObject(
      statuses.map((status) => ({ ...status, context: "tostada", target_url: url })),
    );
  });

  it("takes a pending status twice, and then the final one", async () => {
    const { host } = await connected();
    const commit = repository.commit("slow", {});
    await server.push("slow");
    for (const [at, state] of (["pending", "pending", "success"] as const).entries())
      await host.setStatus(commit, { state, description: `Step ${at}` });
    expect((await server.statuses(commit)).at(-1)).toMatchObject({ state: "success", description: "Step 2" });
  });

  it("fetches a fork's pull request through the base repository, and sets its status there", async () => {
    const { host, git } = await connected();
    const { number, head } = await propose("forked", { fork: true });
    const pull = (await host.pullRequest(number))!;
    expect(pull).toMatchObject({ head, fromFork: true });
    expect(await git.head("refs/heads/forked")).toBeUndefined();
    const merge: any = await git.merge({ ref: MAIN, commit: (await git.head(MAIN))! }, pull.headRef, head);
    expect(Buffer.from(await merge.merged.read("forked/main.tf")).toString()).toBe("# forked\n");
    await host.setStatus(head, { state: "pending", description: "Held" });
    expect(await server.statuses(head)).toMatchObject([{ state: "pending" }]);
    expect(await host.mergeGroups("main")).toEqual([]);
  });

  it("reads comments from a time on, tells an edited one, and reacts once", async () => {
    const { host } = await connected();
    const { number } = await propose("discussed");
    await server.addComment(number, "old");
    const id = await host.putComment(number, { body: `${marker}first`, marker, knownId: undefined });
    // Hosts keep whole seconds.
    await sleep(1100);
    const since = Math.floor(Date.now() / 1000) * 1000;
    await host.putComment(number, { body: `${marker}second`, marker, knownId: id });
    await server.review(number, "chief");
    const bodies = ["one", "two", "three", "tostada plan"];
    for (const body of bodies) await server.addComment(number, body);

    const comments = await host.comments(number, since);
    const fresh = {
      author: { login: "visitor", isBot: false },
      createdAt: expect.closeTo(since, -5),
      wasEdited: false,
    };
    expect(comments).toMatchObject([{ id, wasEdited: true }, ...bodies.map((body) => ({ body, ...fresh }))]);
    expect(await host.commentedSince(since)).toContain(number);
    expect(await host.commentedSince(Date.now() + 600_000)).toEqual([]);

    const last = comments.at(-1)!.id;
    for (const reaction of ["seen", "seen", "done", "refused"] as const) await host.react(number, last, reaction);
    await host.react(number, "9999", "seen");
    expect((await server.reactions(number, last)).toSorted()).toEqual(["+1", "confused", "eyes"]);
  });

  it("knows who can write, and who is in a team", async () => {
    const { host } = await connected();
    const logins = ["chief", "developer", "visitor", "nobody", "renovate[bot]"];
    const each = (ask: (login: string) => Promise<unknown>) => Promise.all(logins.map(ask));
    expect(await each(host.permission)).toEqual(["admin", "write", "none", "none", "none"]);
    expect(await each((login) => host.isMember(server.team, login))).toEqual([false, true, false, false, false]);
    await expect(host.isMember(`${server.team}s`, "developer")).rejects.toThrow(/team|group/);
  });

  it("counts each person's last deciding review, and only for the commit that it was given on", async () => {
    const { host } = await connected();
    const { number, head } = await propose("reviewed");
    await server.review(number, "chief");
    await server.dismissReviews(number);
    expect(await host.approvers(number, head)).toEqual([]);
    await server.review(number, "chief");
    await server.review(number, "visitor");
    await server.review(number, "chief", "COMMENTED");
    expect(await host.approvers(number, head)).toEqual(["chief", "visitor"]);
    await server.review(number, "visitor", "CHANGES_REQUESTED");
    expect(await host.approvers(number, head)).toEqual(["chief"]);

    const next = repository.commit("reviewed", { "unseen.tf": "" });
    await server.push("reviewed");
    await eventually(async () =>
      expect(await (await connected()).git.head((await host.pullRequest(number))!.headRef)).toBe(next),
    );
    expect(await host.approvers(number, next)).toEqual([]);
    await server.review(number, "visitor");
    await server.mergePullRequest(number);
    expect(await host.approvers(number, next)).toEqual(["visitor"]);
    expect(await host.approvers(number, head)).not.toContain("visitor");
  });

  it("proposes one commit, repeats without a trace, updates it, and stops at a person's commit", async () => {
    const { host, git, propose: send } = await connected();
    const ref = "refs/heads/tostada/offer";
    const files = { "offer/old/gone.tf": "x", "offer/kept.tf": "kept", "offer/edited.tf": "1" };
    const onMain = async (edits: Record<string, string>) => {
      await server.pull?.();
      const commit = repository.commit("main", edits);
      await server.push("main");
      return commit;
    };
    const changes = [
      { path: "offer/old/gone.tf", content: null },
      { path: "offer/edited.tf", content: "é\r\n" },
      { path: "offer/new/run.sh", content: new Uint8Array([0, 255]), executable: true },
    ];
    const proposal = { branch: "tostada/offer", base: await onMain(files), changes, title: "Offer", body: "/merge\n" };
    const first = await send(proposal);
    const { pullRequest } = first;
    expect(first).toMatchObject({ outcome: "opened", pullRequest: { url: expect.stringMatching(/\/\d+$/) } });
    const { commit, tree } = await git.fetch(ref);
    const { "offer/old/gone.tf": _gone, ...rest } = repository.listing("main");
    const idOf = (content: string | Buffer) => repository.gitWithInput(content, "hash-object", "--stdin");
    expect(listing(tree)).toEqual({
      ...rest,
      "offer/edited.tf": `file ${idOf("é\r\n")}`,
      "offer/new/run.sh": `executable ${idOf(Buffer.from([0, 255]))}`,
    });
    expect(await host.pullRequest(pullRequest!.number)).toMatchObject({ head: commit, fromFork: false });

    const base = await onMain({ "offer/beside.tf": "" });
    expect(await send({ ...proposal, base })).toEqual({ outcome: "unchanged", pullRequest });
    expect(await git.head(ref)).toBe(commit);
    const next = { ...proposal, base, title: "Offer less", changes: changes.slice(0, 1) };
    expect(await send(next)).toEqual({ outcome: "updated", pullRequest });
    expect(await send(next)).toEqual({ outcome: "unchanged", pullRequest });
    expect([...(await git.fetch(ref)).tree.files.keys()].filter((path) => path.startsWith("offer/"))).toEqual(
      ["beside", "edited", "kept"].map((name) => `offer/${name}.tf`),
    );

    await server.pull?.();
    const added = repository.commit("tostada/offer", { "offer/mine.tf": "" });
    await server.push("tostada/offer");
    expect(await send({ ...proposal, base })).toEqual({ outcome: "taken-over", pullRequest });
    expect(await git.head(ref)).toBe(added);
  });

  it("says where a wrong token is kept, and not what it is", async () => {
    const { host, git } = await connect(
      { ...server.entry, app: undefined },
      "0123456789abcdef0123456789abcdef01234567",
    );
    for (const call of [() => host.pullRequest(1), () => git.head(MAIN)]) {
      const { message } = await call().then(
        () => new Error("no error"),
        (error) => error,
      );
      expect(message).toMatch(/401.*host_token/s);
      expect(message).not.toContain("0123456789abcdef");
    }
  });
}

describe("on Gitea alone", () => {
  it.each([
    "``` </details> <h1>big</h1> <!-- @visitor",
    "a | b \\| c ` **bold** [link](https://example.invalid) ![image](x) #1 $x$ :smile:",
    "\n\n```\n````\n</details>\n# big\n@visitor www.example.invalid",
  ])("renders %j in a comment as text", async (text) => {
    async function tagsWith(words: string) {
      const comments = viewsQuoting(words).map(renderComment).join("\n\n");
      const response = await fetch(`${gitea.url}/api/v1/markdown`, {
        method: "POST",
        headers: { authorization: `token ${visitor}`, "content-type": "application/json" },
        body: JSON.stringify({ Mode: "comment", Text: comments, Context: "/acme/infra" }),
      });
      return (await response.text()).match(/<(?!\/?span)\/?\w+/g);
    }
    const harmless = await tagsWith("words");
    expect(harmless).toEqual(expect.arrayContaining(["<table", "<details", "<pre"]));
    expect(await tagsWith(text)).toEqual(harmless);
  });

  it("says which team it cannot see into, rather than that someone is not in it", async () => {
    const token = await gitea.tokenFor("outsider", ["all"]);
    await gitea.api("POST", "/orgs", { username: "closed" });
    await gitea.api("POST", "/orgs/closed/repos", { name: "infra", private: true });
    await gitea.api("PUT", "/repos/closed/infra/collaborators/outsider", { permission: "admin" });
    const team = { name: "ops", units_map: { "repo.code": "write" }, includes_all_repositories: true };
    await gitea.api("POST", "/orgs/closed/teams", team);
    const { host } = await connect({ host: "gitea", url: `${gitea.url}/closed/infra` }, token);
    await expect(host.permission("visitor")).rejects.toThrow("cannot see the team ops");
    await expect(host.isMember("closed/ops", "visitor")).rejects.toThrow("cannot see the team closed/ops");
  });

  it("serves as a plain git server: with no token if public, else with a token or a password", async () => {
    const repository = gitRepository();
    onTestFinished(repository.remove);
    const commit = repository.commit("main", { a: "1" });
    const hosted = await gitea.createRepository("bare", repository.directory, { private: false });
    const fetchWith = async (secret: string) =>
      (await connect({ host: "git", url: hosted.url }, secret)).git.fetch(MAIN);
    expect(await fetchWith("")).toMatchObject({ commit });
    await gitea.api("PATCH", hosted.path, { private: true });
    await expect(fetchWith("")).rejects.toThrow(/401.*host_token/);
    for (const secret of [gitea.token, `${GITEA_OWNER}:${gitea.token}`])
      expect(await fetchWith(secret)).toMatchObject({ commit });
  });

  it("still knows a merged pull request whose branch is deleted", async () => {
    const repository = gitRepository();
    onTestFinished(repository.remove);
    repository.commit("main", { a: "1" });
    const head = repository.commit("patch", { b: "2" });
    const hosted = await gitea.createRepository("tidy", repository.directory);
    const number = await hosted.openPullRequest({ branch: "patch", title: "Add b" });
    await hosted.mergePullRequest(number);
    await gitea.api("DELETE", `${hosted.path}/branches/patch`);
    await hosted.pull();

    const { host, git } = await connect({ host: "gitea", url: `${hosted.url}.git` }, gitea.token);
    expect(await host.pullRequest(number)).toMatchObject({ state: "merged", head, fromFork: false });
    expect(await git.head(MAIN)).toBe(repository.git("rev-parse", "main"));
    expect([await host.permission(GITEA_OWNER), await host.permission("visitor")]).toEqual(["admin", "none"]);
  });

  it("takes forks and pushes to refs/for/ as coming from outside, and needs no right to read its account", async () => {
    const repository = gitRepository();
    onTestFinished(repository.remove);
    const commit = repository.commit("main", { a: "1" });
    const hosted = await gitea.createRepository("public", repository.directory, { private: false });
    const asVisitor = (owner: string) => `${gitea.url.replace("//", `//visitor:${visitor}@`)}/${owner}/public.git`;
    await gitea.api("POST", `${hosted.path}/forks`, {}, visitor);
    const head = repository.commit("patch", { b: "2" });
    repository.git("push", asVisitor("visitor"), "patch");
    const pull = { head: "visitor:patch", base: "main", title: "From a fork" };
    await eventually(() => gitea.api("POST", `${hosted.path}/pulls`, pull, visitor));
    repository.git("push", asVisitor(GITEA_OWNER), "patch:refs/for/main/topic");

    const token = await gitea.tokenFor(GITEA_OWNER, ["write:repository", "write:issue"]);
    const { host, git } = await connect({ host: "gitea", url: hosted.url }, token);
    const outside = [{ fromFork: true }, { fromFork: true }];
    expect([await host.pullRequest(1), await host.pullRequest(2)]).toMatchObject(outside);
    expect(await host.openPullRequests("main")).toMatchObject(outside);
    expect(await git.merge({ ref: MAIN, commit }, "refs/pull/1/head")).toMatchObject({ head });

    await gitea.api("POST", `${hosted.path}/issues/1/comments`, { body: `${marker} forged` }, visitor);
    for (const body of [`${marker} first`, `${marker} second`]) {
      await (
        await connect({ host: "gitea", url: hosted.url }, token)
      ).host.putComment(1, { body, marker, knownId: undefined });
    }
    expect((await hosted.comments(1)).map(({ body }) => body)).toEqual([`${marker} forged`, `${marker} second`]);
  });
});
