import { setTimeout as sleep } from "node:timers/promises";
import git from "isomorphic-git";
import pLimit from "p-limit";
import { messageOf } from "../../core/error-message.ts";
import type { Tree } from "../../core/git/tree.ts";
import { hideSecret } from "../hide-secret.ts";
import { treeOf } from "./entries.ts";
import { entriesOf, mergeCommits } from "./merge-commits.ts";
import { type ObjectStore, openObjectStore } from "./object-store.ts";
import { storedCommit } from "./stored-commit.ts";
import { gitTransport, type TransportLimits } from "./transport.ts";

/** One repository over HTTP. Refs are full, as in `refs/heads/main`. No error that it throws holds the token. */
export interface GitRemote {
  head(ref: string): Promise<string | undefined>;
  /** The ref's present commit, without its history. */
  fetch(ref: string): Promise<{ commit: string; tree: Tree }>;
  /** One commit by its id, as a submodule names it. */
  fetchCommit(commit: string): Promise<Tree>;
  /**
   * Merges the present commit of `headRef` into exactly `base.commit`, wherever `base.ref` is by now. A host
   * can write that ref after it has told of the commit, so it gets some seconds to arrive at `announced`.
   */
  merge(
    base: { ref: string; commit: string },
    headRef: string,
    announced?: string,
  ): Promise<{ head: string; baseTree: Tree } & ({ merged: Tree } | { conflicts: string[] })>;
  /** Frees the scratch space. Trees cannot be read afterwards. */
  close(): Promise<void>;
}

export class MissingRefError extends Error {
  override readonly name = "MissingRefError";
}

/** No download starts once `maxBytes` are stored, so scratch space stays under twice that: within Lambda's 512 MB. */
export const LIMITS: TransportLimits = { timeoutMs: 120_000, maxBytes: 224 * 2 ** 20 };

const REF_WAITS_MS = [500, 1500, 4000];

/** `token` can also be `user:password`, or empty for a public repository. */
export function gitRemote(url: string, token: string, limits = LIMITS): GitRemote {
  const http = gitTransport(token, limits);
  // Some servers take the token as the user, with no password.
  const password = token.slice(token.indexOf(":") + 1) || token.slice(0, -1);
  const oneAtATime = pLimit(1);
  let opened: ObjectStore | undefined;
  const open = async (): Promise<ObjectStore> => (opened ??= await openObjectStore(url, http, limits.maxBytes));

  /** The original error is dropped on purpose: its fields can hold what the server sent. */
  function attempt<T>(what: string, work: () => Promise<T>): Promise<T> {
    return oneAtATime(work).catch((error: unknown) => {
      if (error instanceof MissingRefError) throw error;
      throw new Error(`Could not ${what} from ${url}: ${hideSecret(messageOf(error), password)}`);
    });
  }

  async function lookUp(ref: string): Promise<string | undefined> {
    const refs = await git.listServerRefs({ http, url, prefix: ref });
    return refs.find((candidate) => candidate.ref === ref)?.oid;
  }

  /** A force push between the look-up and the download can take the commit away; the new one is then used. */
  async function withHead<T>(
    ref: string,
    work: (commit: string) => Promise<T>,
    announced?: string,
    retries = 2,
  ): Promise<T> {
    let commit = await lookUp(ref);
    for (const wait of REF_WAITS_MS) {
      if (announced === undefined || commit === announced) break;
      await sleep(wait);
      commit = await lookUp(ref);
    }
    if (!commit) throw new MissingRefError(`There is no ${ref} in ${url}.`);
    try {
      return await work(commit);
    } catch (error) {
      if (retries === 0 || (await lookUp(ref)) === commit) throw error;
      return withHead(ref, work, undefined, retries - 1);
    }
  }

  async function download(commit: string): Promise<Tree> {
    const store = await open();
    await store.download(commit, 1);
    return { ...treeOf(await entriesOf(store, commit), store.read), git: storedCommit(store, attempt, commit) };
  }

  return {
    head: (ref) => attempt(`read ${ref}`, () => lookUp(ref)),
    fetch: (ref) =>
      attempt(`fetch ${ref}`, () => withHead(ref, async (commit) => ({ commit, tree: await download(commit) }))),
    fetchCommit: (commit) => attempt(`fetch commit ${commit}`, () => download(commit)),
    merge: (base, headRef, announced) =>
      attempt(`merge ${headRef} into ${base.ref}`, () =>
        withHead(
          headRef,
          async (head) => {
            const store = await open();
            await store.download(base.commit, 1);
            return { head, ...(await mergeCommits(store, attempt, base.commit, head)) };
          },
          announced,
        ),
      ),
    close: () =>
      oneAtATime(async () => {
        await opened?.remove();
        opened = undefined;
      }),
  };
}
