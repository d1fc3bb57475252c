import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

export interface GiteaRepository {
  /** The repository's `url` in a deployment, with `host: gitea`. */
  readonly url: string;
  /** Holds credentials. */
  readonly pushUrl: string;
  /** The API's path for it, as in `/repos/acme/infra`. */
  readonly path: string;
  /** Force-pushes a branch of the directory that the repository was made from. */
  push(branch: string): Promise<void>;
  /** Brings that directory's `main` up to date after a merge, and checks it out. */
  pull(): Promise<void>;
  addWebhook(url: string, secret: string, encoding?: "json" | "form"): Promise<void>;
  openPullRequest(pull: { branch: string; base?: string; title: string }): Promise<number>;
  mergePullRequest(number: number, style?: "merge" | "squash" | "rebase"): Promise<void>;
  closePullRequest(number: number): Promise<void>;
  /** Oldest first. */
  comments(number: number): Promise<{ id: number; body: string; user: { login: string } }[]>;
  /** Oldest first, so the last one counts. */
  statuses(commit: string): Promise<{ context: string; state: string; description: string }[]>;
}

export interface Gitea {
  readonly url: string;
  /** Has only the scopes that docs/hosts.md asks for. */
  readonly token: string;
  /** Makes a repository and pushes every branch of this git directory to it. It is private unless said otherwise. */
  createRepository(
    name: string,
    directory: string,
    options?: { private: boolean; org?: string },
  ): Promise<GiteaRepository>;
  /** Makes a token for a user, and the user too if it is new. */
  tokenFor(user: string, scopes: string[]): Promise<string>;
  /** Calls the API, by default as the administrator who owns the repositories. */
  api(method: string, path: string, body?: unknown, token?: string): Promise<any>;
  stop(): Promise<void>;
}

interface Ssh {
  readonly port: number;
  /** The file of its private key. */
  readonly hostKey: string;
}

export const GITEA_OWNER = "acme";
const PASSWORD = "loopback-only-1A!";
const run = promisify(execFile);

/** Starts the `gitea` on PATH, on loopback, with its data in a scratch directory. */
export async function startGitea(ssh?: Ssh): Promise<Gitea> {
  const home = await mkdtemp(join(tmpdir(), "tostada-gitea-"));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  await writeFile(join(home, "app.ini"), settings(home, port, ssh));
  const options = { cwd: home, env: { PATH: process.env.PATH, HOME: home, USER: userInfo().username } };
  const common = ["--work-path", home, "--config", join(home, "app.ini")];

  const server = spawn("gitea", [...common, "web"], options);
  let log = "";
  let hasEnded = false;
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (text) => (log = (log + text).slice(-4000)));
  server.on("error", (error) => (log += error.message));
  const ended = new Promise((resolve) => server.on("close", resolve)).then(() => (hasEnded = true));
  const kill = () => void server.kill("SIGKILL");
  process.once("exit", kill);

  async function stop() {
    process.off("exit", kill);
    kill();
    await ended;
    await rm(home, { recursive: true, force: true, maxRetries: 5 });
  }

  const basic = (user: string) => `Basic ${btoa(`${user}:${PASSWORD}`)}`;
  async function call(authorization: string, method: string, path: string, body?: unknown) {
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`Gitea answered ${method} ${path} with ${response.status}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  }
  const api: Gitea["api"] = (method, path, body, token) =>
    call(token ? `token ${token}` : basic(GITEA_OWNER), method, path, body);

  const users = new Set([GITEA_OWNER]);
  async function tokenFor(username: string, scopes: string[]): Promise<string> {
    const account = { username, password: PASSWORD, email: `${username}@example.invalid`, must_change_password: false };
    if (!users.has(username)) await api("POST", "/admin/users", account);
    users.add(username);
    const name = randomBytes(6).toString("hex");
    return (await call(basic(username), "POST", `/users/${username}/tokens`, { name, scopes })).sha1;
  }

  async function createRepository(name: string, directory: string, options?: { private: boolean; org?: string }) {
    const { org, private: isPrivate = true } = options ?? {};
    await api("POST", org ? `/orgs/${org}/repos` : "/user/repos", { name, default_branch: "main", private: isPrivate });
    const fullName = `${org ?? GITEA_OWNER}/${name}`;
    const path = `/repos/${fullName}`;
    const pushUrl = `http://${GITEA_OWNER}:${token}@127.0.0.1:${port}/${fullName}.git`;
    const git = async (...args: string[]) =>
      void (await run("git", ["-c", "credential.helper=", "-C", directory, ...args]));
    await git("push", "--all", pushUrl);
    // Gitea takes a push in some time after git has returned.
    await retry(/still empty/, async () => {
      if ((await api("GET", path)).empty) throw new Error("The repository is still empty.");
    });
    return {
      url: `${url}/${fullName}`,
      pushUrl,
      path,
      push: (branch) => git("push", "--force", pushUrl, branch),
      pull: () => git("fetch", pushUrl, "main").then(() => git("checkout", "-B", "main", "FETCH_HEAD")),
      async addWebhook(target, secret, encoding = "json") {
        const config = { url: target, secret, content_type: encoding };
        await api("POST", `${path}/hooks`, { type: "gitea", active: true, events: ["push", "pull_request"], config });
      },
      openPullRequest: ({ branch, base = "main", title }) =>
        retry(/with 404/, async () => (await api("POST", `${path}/pulls`, { head: branch, base, title })).number),
      // It answers 405 while it is still checking whether the branch can be merged.
      mergePullRequest: (number, style = "merge") =>
        retry(/with 405/, () => api("POST", `${path}/pulls/${number}/merge`, { Do: style })),
      closePullRequest: (number) => api("PATCH", `${path}/pulls/${number}`, { state: "closed" }),
      comments: (number) => api("GET", `${path}/issues/${number}/comments`),
      async statuses(commit) {
        const all: any[] = [];
        for (let page = 1, more = [0]; more.length > 0; page++)
          all.push(...(more = (await api("GET", `${path}/statuses/${commit}?sort=leastindex&page=${page}`)) ?? []));
        return all
          .toSorted((a, b) => a.id - b.id)
          .map(({ context, status, description, target_url }) => ({ context, state: status, description, target_url }));
      },
    } satisfies GiteaRepository;
  }

  let token = "";
  try {
    await retry(/fetch failed/, async () => {
      if (hasEnded) throw new Error(`Gitea did not start; \`npm test\` puts it on PATH.\n${log}`);
      await fetch(`${url}/api/healthz`);
    });
    const account = ["--username", GITEA_OWNER, "--password", PASSWORD, "--email", "acme@example.invalid"];
    await run("gitea", [...common, "admin", "user", "create", "--admin", ...account], options);
    token = await tokenFor(GITEA_OWNER, ["write:repository", "write:issue", "read:user"]);
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, token, createRepository, tokenFor, api, stop };
}

async function retry<T>(passing: RegExp, attempt: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + 90_000; ; await sleep(200)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline || !passing.test(String(error))) throw error;
    }
  }
}

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

function settings(home: string, port: number, ssh: Ssh | undefined): string {
  const withSsh = [
    "START_SSH_SERVER = true",
    "BUILTIN_SSH_SERVER_USER = git",
    "SSH_LISTEN_HOST = 127.0.0.1",
    `SSH_PORT = ${ssh?.port}`,
    `SSH_LISTEN_PORT = ${ssh?.port}`,
    `SSH_SERVER_HOST_KEYS = ${ssh?.hostKey}`,
  ];
  return `RUN_USER = ${userInfo().username}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
${ssh ? withSsh.join("\n") : "DISABLE_SSH = true"}
OFFLINE_MODE = true
LFS_START_SERVER = true
LFS_JWT_SECRET = ${randomBytes(32).toString("base64url")}
[database]
DB_TYPE = sqlite3
PATH = ${join(home, "gitea.db")}
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
; So that lists of a few items have several pages.
MAX_RESPONSE_ITEMS = 3
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 60
[log]
LEVEL = Warn
`;
}
