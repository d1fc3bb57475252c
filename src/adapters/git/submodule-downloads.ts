import pLimit, { type LimitFunction } from "p-limit";
import { digest } from "../../core/digest.ts";
import type { Tree } from "../../core/git/tree.ts";
import { Recent } from "./recent.ts";
import type { Grant } from "./remote-access.ts";
import { type GitRemote, gitRemote, LIMITS } from "./remote.ts";
import { type Answer, RefusedError } from "./transport.ts";

/** For each server. */
const AT_ONCE = 4;
/** For the first request, so that a server that hangs does not use up the time of the others. */
const LISTING_MS = 20_000;
const MAX_TOTAL_BYTES = 448 * 2 ** 20;

/**
 * The hosts' answers for recent commits, in order, for as long as the function's instance lives. A commit never changes,
 * so an unchanged submodule costs no request, and is not lost while its host is down.
 */
const answered = new Recent<readonly Answer[]>(96 * 2 ** 20);

/** The submodules of one sync. Each commit is asked for once, also when that fails. */
export interface SubmoduleDownloads {
  fetch(grant: Grant, commit: string, signal: AbortSignal): Promise<Tree>;
  close(): Promise<void>;
}

export function submoduleDownloads(): SubmoduleDownloads {
  const trees = new Map<string, Promise<Tree>>();
  const remotes: GitRemote[] = [];
  const queues = new Map<string, LimitFunction>();
  let totalBytes = 0;

  async function download(key: string, { url, token }: Grant, commit: string, signal: AbortSignal): Promise<Tree> {
    const known = answered.get(key);
    const answers: Answer[] = [];
    const size = (): number => answers.reduce((sum, { bytes }) => sum + bytes.length, 0);
    const remember = (): void => answered.set(key, answers, size());
    const listingEnd = (): AbortSignal => AbortSignal.any([signal, AbortSignal.timeout(LISTING_MS)]);
    const remote = gitRemote(url, token, {
      ...LIMITS,
      staysOnServer: true,
      async around(send) {
        if (totalBytes > MAX_TOTAL_BYTES)
          throw new RefusedError(`the submodules are together past the limit of ${MAX_TOTAL_BYTES / 2 ** 20} MiB`);
        const answer = known?.[answers.length] ?? (await send(answers.length > 0 ? signal : listingEnd()));
        answers.push(answer);
        totalBytes += answer.bytes.length;
        // A snapshot asks for the history later, and that must count against the limit too.
        if (answered.get(key) === answers) remember();
        return answer;
      },
    });
    remotes.push(remote);
    answered.delete(key);
    const tree = await remote.fetchCommit(commit);
    remember();
    return tree;
  }

  return {
    fetch(grant, commit, signal) {
      // What one token was given is not shown to another, or to a request with none.
      const key = digest([grant.url, grant.token, commit]);
      const { origin } = new URL(grant.url);
      const limit = queues.get(origin) ?? pLimit(AT_ONCE);
      queues.set(origin, limit);
      const tree = trees.get(key) ?? limit(download, key, grant, commit, signal);
      trees.set(key, tree);
      return tree;
    },
    async close() {
      trees.clear();
      totalBytes = 0;
      await Promise.all(remotes.splice(0).map((remote) => remote.close()));
    },
  };
}
