import { INITIALISE } from "../../adapters/local-clone.ts";
import { listenOnLoopback, type LoopbackServer, type Reply, type Request } from "../aws/loopback-server.ts";
import type { GitProgram } from "./git-program.ts";
import { lfsAnswerer } from "./lfs.ts";
import { FULL_NAME, type PullRecord, type Records } from "./records.ts";
import { type Answer, answerRest, refuse, type RestRequest } from "./rest-api.ts";
import { answerSmartHttp, isPush } from "./smart-http.ts";

/** Ways for a test to make the host misbehave. */
export interface Faults {
  /** Git requests fail with a message that repeats the token. */
  gitEchoesToken?: boolean;
  /** The token may not write contents. */
  readOnly?: boolean;
  /** Runs between the listing of refs and a push. */
  beforePush?: () => void;
  /** Stands before the REST API. `proceed` carries the request out. */
  rest?: (request: RestRequest, proceed: () => Promise<Answer>) => Answer | Promise<Answer>;
}

interface Served {
  readonly git: GitProgram;
  readonly source: string;
  readonly directory: string;
  borrowSubmodules(): Promise<void>;
  /** Where pushes go. Without it the host is read-only. */
  readonly writable: string | undefined;
  readonly token: string;
  readonly records: Records;
  readonly faults: Faults;
  /** Called before each answer, so that a moved branch shows even when its webhook is lost. */
  refresh(): Promise<void>;
  /** Sends the webhooks for what a request has changed. */
  announce(news: { branch: string } | { opened: PullRecord }): Promise<void>;
}

const GIT_ROUTE = new RegExp(
  `^(GET /${FULL_NAME}(\\.git)?/info/refs|POST /${FULL_NAME}(\\.git)?/git-(upload|receive)-pack)$`,
);

const LFS_ROUTE = new RegExp(`^(POST|GET) /${FULL_NAME}\\.git/info/lfs/objects/(batch|[0-9a-f]{64})$`);

export async function startHostServer({
  git,
  source,
  directory,
  borrowSubmodules,
  writable,
  announce,
  token,
  records,
  faults,
  refresh,
}: Served): Promise<LoopbackServer> {
  const server = await listenOnLoopback([0]);
  const answerLfs = lfsAnswerer(source, server.url);

  const typeOf = (id: string): Promise<string> =>
    git.run(directory, ["--git-dir=.", "cat-file", "-t", id]).catch(() => "");
  const hasCommit = async (id: string): Promise<boolean> => (await typeOf(id)) === "commit";
  const hasObject = async (id: string): Promise<boolean> => (await typeOf(id)) !== "";

  async function answerGit(request: Request): Promise<Reply> {
    const { authorization = "" } = request.headers;
    if (
      !Buffer.from(authorization.replace(/^Basic /, ""), "base64")
        .toString()
        .endsWith(`:${token}`)
    ) {
      return { status: 401, headers: { "www-authenticate": 'Basic realm="git"' }, body: "Invalid username or token." };
    }
    if (faults.gitEchoesToken) return { status: 403, body: `Denied for https://x:${token}@host with ${authorization}` };
    if (isPush(request)) return answerPush(request);
    if (LFS_ROUTE.test(`${request.method} ${request.path}`)) return answerLfs(request);
    if (request.method === "GET") await refresh();
    const wanted = /want ([0-9a-f]{40})/.exec(request.body.toString("latin1", 0, 100))?.[1];
    if (wanted && !(await hasObject(wanted)) && !(await borrowSubmodules().then(() => hasObject(wanted))))
      return { status: 422, body: `${source} lacks this commit. ${INITIALISE} there.` };
    return answerSmartHttp(git, directory, request);
  }

  async function answerPush(request: Request): Promise<Reply> {
    if (!writable || faults.readOnly) return { status: 403, body: "Write access to repository not granted." };
    if (request.method === "POST") faults.beforePush?.();
    const reply = await answerSmartHttp(git, writable, request);
    const branch = /ok refs\/heads\/(\S+)/.exec(String(reply.body))?.[1];
    if (branch) await announce({ branch });
    return reply;
  }

  async function answerApi({ method, path, query, headers, body }: Request): Promise<Answer> {
    if (!headers["user-agent"]) return refuse(403, "A User-Agent header is required.");
    if (/^(?:token|bearer) (.+)/i.exec(headers.authorization ?? "")?.[1] !== token)
      return refuse(401, "Bad credentials");
    let json: unknown;
    try {
      json = body.length > 0 ? JSON.parse(body.toString()) : undefined;
    } catch {
      return refuse(400, "Problems parsing JSON");
    }
    if (/\/(pulls|matching-refs)/.test(path)) await refresh();
    const rest = { method, url: new URL(`${server.url}${path}?${query}`), json };
    async function proceed(): Promise<Answer> {
      const answer = await answerRest(records, hasCommit, rest);
      const opened = answer.status === 201 && path.endsWith("/pulls") && records.pulls.at(-1);
      if (opened) await refresh().then(() => announce({ opened }));
      return answer;
    }
    return faults.rest ? faults.rest(rest, proceed) : proceed();
  }

  server.serve(async (request) => {
    try {
      const route = `${request.method} ${request.path}`;
      if (GIT_ROUTE.test(route) || LFS_ROUTE.test(route)) return await answerGit(request);
      const { status, headers, body } = await answerApi(request);
      return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
    } catch (error) {
      return { status: 500, body: String(error) };
    }
  });
  return server;
}
