import { messageOf } from "../../core/error-message.ts";
import { type CloneSources, cloneTree } from "../../core/git/clone-tree.ts";
import type { ClonedTree } from "../../core/git/cloned-tree.ts";
import { submoduleUrl } from "../../core/git/gitmodules.ts";
import type { Tree } from "../../core/git/tree.ts";
import { lfsDownloads } from "./lfs-downloads.ts";
import { type Grant, keyOf, type Proposal, type RemoteAccess } from "./remote-access.ts";
import type { GitRemote } from "./remote.ts";
import { submoduleDownloads } from "./submodule-downloads.ts";

/** For one tree's submodules, so that a server that hangs leaves the sync time for the other layers. */
const TIMEOUT_MS = 75_000;

/** Gives the trees of `fetch` and `merge` their submodules and LFS files. */
export function cloningRemote(remote: GitRemote, url: string, access: RemoteAccess, timeoutMs = TIMEOUT_MS): GitRemote {
  const submodules = submoduleDownloads();
  let findLfsObjects = lfsDownloads();

  /** Adds the repositories that it asks to `used`. */
  function clone(tree: Tree, proposal?: Proposal, used = new Set<string>()): Promise<ClonedTree> {
    const signal = AbortSignal.timeout(timeoutMs);
    async function grantFor(written: string, wanted: Parameters<RemoteAccess>[1]): Promise<Grant> {
      const grant = await access(written, wanted, proposal);
      used.add(keyOf(grant.url));
      return grant;
    }

    const sources: CloneSources = {
      async submodule(written, commit) {
        const grant = await grantFor(written, "git");
        return submodules.fetch(grant, commit, signal).catch((error: unknown) => {
          const pushed = "check that the commit is pushed there and that the token may read it";
          throw withWayOn(error, grant.withheld ?? pushed);
        });
      },
      async lfs({ url: repository, server }, pointers) {
        const grant = await (server
          ? grantFor(submoduleUrl(server, repository), "lfs-server")
          : grantFor(repository, "lfs"));
        const { withheld } = grant;
        const found = await findLfsObjects(grant, pointers);
        for (const [oid, one] of found) if (withheld && one instanceof Error) found.set(oid, withWayOn(one, withheld));
        return found;
      },
    };
    return cloneTree(tree, url, sources);
  }

  return {
    ...remote,
    async fetch(ref) {
      const fetched = await remote.fetch(ref);
      return { ...fetched, tree: await clone(fetched.tree) };
    },
    async merge(base, headRef, announced) {
      const merge = await remote.merge(base, headRef, announced);
      if ("conflicts" in merge) return merge;
      const inUse = new Set<string>();
      const baseTree = await clone(merge.baseTree, undefined, inUse);
      return { ...merge, baseTree, merged: await clone(merge.merged, { headRef, inUse }) };
    },
    async close() {
      findLfsObjects = lfsDownloads();
      await Promise.all([remote.close(), submodules.close()]);
    },
  };
}

function withWayOn(error: unknown, wayOn: string): Error {
  const cause = messageOf(error)
    .replace(/^Could not fetch /, "")
    .replace(/ Check the (token in the )?repository's [^.]*\./, "");
  // A server that names a command knows the way on better.
  return new Error(cause.includes("`git ") ? cause : `${cause.slice(0, 400).replace(/\.$/, "")}; ${wayOn}`);
}
