import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { connectHost } from "../../../src/adapters/connect-host.ts";
import { despiteLostLfsFiles, LFS_TIMEOUTS, lfsDownloads } from "../../../src/adapters/git/lfs-downloads.ts";
import { remoteAccess } from "../../../src/adapters/git/remote-access.ts";
import { PLAIN_GIT } from "../../../src/adapters/hosts/plain-git.ts";
import { Repository } from "../../../src/core/config/deployment.ts";
import { sha256 } from "../../../src/core/digest.ts";
import { type ClonedTree, withLfsContent } from "../../../src/core/git/cloned-tree.ts";
import { listenOnLoopback, type Reply, type Request } from "../../../src/local/aws/loopback-server.ts";
import { startGitHost } from "../../../src/local/git-host/git-host.ts";
import { type Gitea, startGitea } from "../../support/gitea.ts";
import { headOf, LFS, pin, repositoryWith } from "../../support/submodules.ts";

let gitea: Gitea;
beforeAll(async () => {
  gitea = await startGitea();
});
afterAll(() => gitea.stop());

function connect(url: string, settings: object = {}, token = gitea.token, secrets: Record<string, string> = {}) {
  const repository = Repository.parse({ name: "infra", host: "gitea", url, ...settings });
  const { git } = connectHost(repository, token, undefined, { listed: async (name) => secrets[name]! });
  onTestFinished(git.close);
  return git;
}
const treeAt = async (...args: Parameters<typeof connect>): Promise<ClonedTree> =>
  (await connect(...args).fetch("refs/heads/main")).tree;
const textOf = async (tree: ClonedTree, path: string) => Buffer.from(await withLfsContent(tree).read(path)).toString();

/** A server that lists its requests. */
async function server(answer: (request: Request) => Reply | Promise<Reply>) {
  const { url, serve, close } = await listenOnLoopback([0]);
  onTestFinished(close);
  const requests: Request[] = [];
  serve(async (request) => (requests.push(request), answer(request)));
  return { url, requests };
}

async function passTo(origin: string, { method, path, query, headers, body }: Request): Promise<Reply> {
  const sent = { authorization: headers.authorization ?? "", "content-type": headers["content-type"] ?? "" };
  const init = { method, headers: sent, body: method === "GET" ? undefined : new Uint8Array(body) };
  const response = await fetch(`${origin}${path}?${query}`, init);
  return { status: response.status, body: Buffer.from(await response.arrayBuffer()) };
}

it("has the files of a real clone: nested private submodules, an old commit, and LFS at each level", async () => {
  const inner = repositoryWith({ ".gitattributes": `*.bin ${LFS}`, "deep.bin": "deep", "empty.bin": "" });
  const old = headOf(inner);
  inner.commit("main", { "deep.bin": "later" });
  await gitea.createRepository("inner", inner.directory);
  const modules = repositoryWith({ "main.tf": "# module", "not-lfs.json": "its parent's attributes stop here" });
  pin(modules, "lib/inner", old, "../inner");
  await gitea.createRepository("modules", modules.directory);
  const repo = repositoryWith({ "early.json": "committed before LFS", "a/.gitattributes": `*.json ${LFS}` });
  repo.commit("main", { "a/data.json": '{"a":1}', "a/copy.json": '{"a":1}' });
  pin(repo, "a/vendor", headOf(modules), "git@127.0.0.1:acme/modules.git");
  pin(repo, "theme", old, "https://themes.invalid/theme");
  repo.git("config", "--file", ".gitmodules", "submodule.theme.update", "none");
  repo.commit("main", {});
  const remote = await gitea.createRepository("nested", repo.directory);

  const signedIn = `url.${new URL(".", remote.pushUrl)}.insteadOf=git@127.0.0.1:acme/`;
  const lfs = ["-c", "filter.lfs.process=git-lfs filter-process"];
  repo.git("-c", signedIn, ...lfs, "clone", "--recurse-submodules", remote.pushUrl, "clone");
  const root = join(repo.directory, "clone");
  const cloned = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)))
    .filter((path) => !/(^|\/)\.git(\/|$)/.test(path))
    .map((path) => [path, readFileSync(join(root, path), "utf8")]);

  const tree = await treeAt(remote.url);
  const paths = [...tree.files].flatMap(([path, kind]) => (kind === "submodule" ? [] : [path]));
  const seen = await Promise.all(paths.map(async (path) => [path, await textOf(tree, path)]));
  expect(Object.fromEntries(seen)).toEqual(Object.fromEntries(cloned));
  expect(Object.fromEntries(seen)).toMatchObject({ "a/vendor/lib/inner/deep.bin": "deep", "a/data.json": '{"a":1}' });
  expect([tree.files.get("theme"), tree.missing?.size, tree.mayHeal]).toEqual(["submodule", 0, false]);
  expect(tree.submodules?.get("a/vendor/lib/inner")).toMatchObject({ commit: old, url: "git@127.0.0.1:acme/inner" });
});

it("gives a pull request a private repository only if its base uses it, or its author may read it", async () => {
  const [shared, secret] = [repositoryWith({ "main.tf": "# 1" }), repositoryWith({ "pay.csv": "private" })];
  const first = headOf(shared);
  const second = shared.commit("main", { "main.tf": "# 2" });
  await gitea.createRepository("shared", shared.directory);
  const payroll = await gitea.createRepository("payroll", secret.directory);
  const repo = repositoryWith({ "README.md": "" });
  const base = { ref: "refs/heads/main", commit: pin(repo, "shared", first, "../shared.git") };
  pin(repo, "shared", second, undefined, "change");
  pin(repo, "added", headOf(secret), "../payroll.git", "change");
  const remote = await gitea.createRepository("proposed", repo.directory);
  const author = await gitea.tokenFor("author", ["write:repository"]);
  await gitea.api("PUT", `${remote.path}/collaborators/author`, { permission: "write" });
  await gitea.api("POST", `${remote.path}/pulls`, { head: "change", base: "main", title: "Add" }, author);
  async function merged(settings = {}) {
    const merge = await connect(remote.url, settings).merge(base, "refs/pull/1/head");
    return (merge as { merged: ClonedTree }).merged;
  }

  expect((await merged({ allowedRemotes: [{ url: payroll.url }] })).files.has("added/pay.csv")).toBe(true);
  const refused = await merged();
  expect(await textOf(refused, "shared/main.tf")).toBe("# 2");
  expect([...refused.missing!]).toEqual([["added", expect.stringMatching(/author may read it.*allowedRemotes/)]]);
  await gitea.api("PUT", `${payroll.path}/collaborators/author`, { permission: "read" });
  expect((await merged()).files.has("added/pay.csv")).toBe(true);
});

it("asks another server only where it is listed, with its own token, once, and never through a redirect", async () => {
  const modules = repositoryWith({ "main.tf": "# module" });
  const source = await startGitHost({ repository: modules.directory });
  onTestFinished(source.stop);
  const unlisted = await server(() => ({ status: 200 }));
  const other = await server((request) =>
    request.path.startsWith("/moved")
      ? { status: 302, headers: { location: unlisted.url + request.path } }
      : passTo(new URL(source.url).origin, request),
  );
  const repo = repositoryWith({ "README.md": "" });
  const commit = headOf(modules);
  pin(repo, "listed", commit, other.url + new URL(source.url).pathname);
  pin(repo, "moved", commit, `${other.url}/moved/x`);
  pin(repo, "unlisted", commit, `${unlisted.url}/a/b`);
  pin(repo, "stray", commit);
  const remote = await gitea.createRepository("hosts", repo.directory);
  const fetchIt = () =>
    treeAt(remote.url, { allowedRemotes: [{ url: other.url, secret: "other" }] }, gitea.token, { other: source.token });

  const tree = await fetchIt();
  expect(await textOf(tree, "listed/main.tf")).toBe("# module");
  expect(Object.fromEntries(tree.missing!)).toEqual({
    moved: expect.stringContaining(`redirects to ${unlisted.url}, which is not followed`),
    stray: expect.stringContaining(".gitmodules gives no url for it"),
    unlisted: expect.stringContaining("list it under `allowedRemotes`"),
  });
  expect(unlisted.requests).toEqual([]);
  const tokens = other.requests.splice(0).map(({ headers }) => atob(headers.authorization!.slice("Basic ".length)));
  expect(new Set(tokens)).toEqual(new Set([`x-access-token:${source.token}`]));
  expect((await fetchIt()).files.has("listed/main.tf")).toBe(true);
  expect(other.requests.filter(({ path }) => !path.startsWith("/moved"))).toEqual([]);
});

it("downloads from the server in .lfsconfig only what is opened, with each link's headers, and checks it", async () => {
  const contents = Object.fromEntries(["good", "corrupt", "gone", "unread"].map((name) => [sha256(name), name]));
  const store = await server(({ path }) => ({
    status: 200,
    body: contents[path.slice(1)]?.replace("corrupt", "CORRUPT"),
  }));
  const lfs = await server(({ method, path, body }) => {
    if (method === "GET") return { status: 307, headers: { location: store.url + path } };
    const objects = JSON.parse(body.toString()).objects.map(({ oid }: { oid: string }) =>
      contents[oid] === "gone"
        ? { oid, error: { code: 404, message: "Not Found" } }
        : { oid, actions: { download: { href: `${lfs.url}/${oid}`, header: { Authorization: "Signed link" } } } },
    );
    return { status: 200, body: JSON.stringify({ objects }) };
  });
  const repo = repositoryWith({
    ".gitattributes": "*.bin filter=lfs",
    ".lfsconfig": `[lfs]\n\turl = ${lfs.url}/store\n`,
    ...Object.fromEntries(
      Object.entries(contents).map(([oid, name]) => [
        `${name}.bin`,
        `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${name.length}\n`,
      ]),
    ),
  });
  const remote = await gitea.createRepository("own-store", repo.directory);
  expect((await treeAt(remote.url)).missing?.get("good.bin")).toContain("`allowedRemotes`");
  expect(lfs.requests).toEqual([]);

  const git = connect(remote.url, { allowedRemotes: [{ url: lfs.url }] });
  const { tree } = await git.fetch("refs/heads/main");
  expect([...tree.missing!]).toEqual([["gone.bin", expect.stringContaining("git lfs push --all")]]);
  expect(store.requests).toEqual([]);
  expect(await textOf(tree, "good.bin")).toBe("good");
  expect(lfs.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, "Signed link"]);
  expect(store.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  await expect(textOf(tree, "corrupt.bin")).rejects.toThrow("does not match its pointer");
  const again: ClonedTree = (await git.fetch("refs/heads/main")).tree;
  expect([[...again.missing!.keys()].toSorted(), again.mayHeal]).toEqual([["corrupt.bin", "gone.bin"], true]);
});

it("gives up on all of an LFS server's files once one does not arrive in time", async () => {
  const lfs = await server(({ method, body }) => {
    if (method === "GET") return new Promise(() => {});
    const actions = { download: { href: `${lfs.url}/object` } };
    const objects = JSON.parse(body.toString()).objects.map((object: object) => ({ ...object, actions }));
    return { status: 200, body: JSON.stringify({ objects }) };
  });
  const findObjects = lfsDownloads({ ...LFS_TIMEOUTS, downloadsMs: 50 });
  const pointers = ["a", "b"].map((name) => ({ oid: sha256(name), size: 1 }));
  const outcome = await despiteLostLfsFiles(async () => {
    const found = [...(await findObjects({ url: lfs.url, token: "" }, pointers)).values()];
    for (const object of found) if (!(object instanceof Error)) await buffer(await object.open());
    return found.map(String);
  });
  expect(outcome).toEqual(pointers.map(() => expect.stringContaining("did not arrive in time")));
  expect(lfs.requests.filter(({ method }) => method === "GET").length).toBeLessThan(2);
});

it("fetches a GitHub App's submodule with a token for that repository", async () => {
  const repository = Repository.parse({ name: "infra", host: "github", url: "https://github.example/acme/infra" });
  const tokens = { listed: async () => "", sibling: async (url: string) => `for ${url}` };
  const access = remoteAccess(repository, PLAIN_GIT, "own", tokens);
  expect(await access("git@github.example:acme/modules", "lfs")).toEqual({
    url: "https://github.example/acme/modules.git/info/lfs",
    token: "for https://github.example/acme/modules.git",
  });
  expect((await access(repository.url, "lfs")).token).toBe("own");
});
