import fs from "node:fs";
import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import git, { type HttpClient } from "isomorphic-git";
import type { GitObject } from "../../core/git/tree.ts";
import { type Advertised, downloadHistory, type HistoryRequest, readAdvertised, WHOLE_HISTORY } from "./history.ts";

export interface Commit {
  readonly tree: string;
  readonly parents: readonly string[];
}

/** The objects downloaded from one remote, in a scratch directory. Run one download at a time. */
export interface ObjectStore {
  /** Brings in a commit and its history, `depth` commits deep. `have` and its stored history need not come again. */
  download(commit: string, depth: number, have?: string): Promise<void>;
  /** Undefined when it has not been downloaded. */
  commit(id: string): Promise<Commit | undefined>;
  read(id: string): Promise<Uint8Array>;
  object(id: string): Promise<GitObject>;
  tags(): Promise<Advertised["tags"]>;
  /** What it brings in is found by `object` alone. */
  deepen(request: HistoryRequest): Promise<void>;
  remove(): Promise<void>;
}

const NO_SUCH_FILE = Object.assign(new Error("There are no loose objects."), { code: "ENOENT" });

/** For each object isomorphic-git asks the disk three questions, which through the thread pool cost more than the read. */
const packsOnly = {
  promises: {
    ...fs.promises,
    stat: async (path: string) => fs.statSync(path),
    readdir: async (path: string) => fs.readdirSync(path),
    readFile: (path = "", options?: BufferEncoding) =>
      /^$|\/objects\/\w\w\/\w{38}$/.test(path) ? Promise.reject(NO_SUCH_FILE) : fs.promises.readFile(path, options),
  },
};

export async function openObjectStore(url: string, http: HttpClient, maxBytes: number): Promise<ObjectStore> {
  const gitdir = await mkdtemp(join(tmpdir(), "tostada-git-"));
  const packs = join(gitdir, "objects", "pack");
  await mkdir(packs, { recursive: true });
  // Without one shared cache, every read would load and check its whole pack again.
  const repository = { fs: packsOnly, gitdir, cache: {} };
  const commits = new Map<string, Commit>();
  const depths = new Map<string, number>();

  let advertised: Promise<Advertised> | undefined;
  const advertisement = (): Promise<Advertised> => (advertised ??= readAdvertised(http, url));
  // A history without its files must not be offered to the host as something that is here already.
  const history = { ...repository, gitdir: join(gitdir, "history") };
  await mkdir(join(history.gitdir, "objects", "pack"), { recursive: true });
  // Each open pull request would otherwise try the same download again.
  let historyError: unknown;

  const store: ObjectStore = {
    async download(commit, depth, have) {
      if ((depths.get(commit) ?? 0) >= depth) return;
      const size = (await readdir(packs)).reduce((sum, name) => sum + fs.statSync(join(packs, name)).size, 0);
      if (size > maxBytes) throw new Error(`the downloads are together larger than ${maxBytes / 2 ** 20} MiB`);
      // Where the stored history ends is worked out afresh: isomorphic-git's record of it is wrong after a failed fetch.
      const known = await ancestry(store, have ? [have] : []);
      const ends = [...known].filter(([, parents]) => parents?.some((parent) => !known.get(parent)));
      await writeFile(join(gitdir, "shallow"), ends.map(([id]) => `${id}\n`).join(""));
      await git.fetch({
        ...repository,
        http,
        url,
        remote: "origin",
        remoteRef: commit,
        ref: have ?? "refs/none",
        singleBranch: true,
        depth,
      });
      if (!(await store.commit(commit))) throw new Error(`the host did not send commit ${commit}`);
      depths.set(commit, depth);
    },
    async commit(oid) {
      if (commits.has(oid)) return commits.get(oid);
      try {
        const { tree, parent } = (await git.readCommit({ ...repository, oid })).commit;
        return commits.set(oid, { tree, parents: parent }).get(oid);
      } catch (error) {
        if (error instanceof git.Errors.NotFoundError) return undefined;
        throw error;
      }
    },
    async read(oid) {
      const { object } = await git.readObject({ ...repository, oid, format: "content" });
      return object as Uint8Array;
    },
    async object(oid) {
      const { type, object } = await git
        .readObject({ ...repository, oid, format: "content" })
        .catch(() => git.readObject({ ...history, oid, format: "content" }));
      return { type, content: object } as GitObject;
    },
    tags: async () => (await advertisement()).tags,
    async deepen(request) {
      const isWhole = request.depth === WHOLE_HISTORY;
      if (isWhole && historyError) throw historyError;
      const pack = await downloadHistory(http, url, await advertisement(), request).catch((error: unknown) => {
        if (isWhole) historyError = error;
        throw error;
      });
      if (pack.readUInt32BE(8) === 0) return;
      const filepath = `objects/pack/pack-${pack.toString("hex", pack.length - 20)}.pack`;
      await writeFile(join(history.gitdir, filepath), pack);
      await git.indexPack({ ...history, dir: history.gitdir, filepath });
    },
    remove: () => rm(gitdir, { recursive: true, force: true }),
  };
  return store;
}

/** Each commit that the tips reach, with its parents, or with undefined where the downloaded history ends. */
export async function ancestry(
  store: ObjectStore,
  tips: string[],
): Promise<Map<string, readonly string[] | undefined>> {
  const reached = new Map<string, readonly string[] | undefined>();
  const queue = new Set(tips);
  for (const id of queue) {
    const parents = (await store.commit(id))?.parents;
    reached.set(id, parents);
    for (const parent of parents ?? []) queue.add(parent);
  }
  return reached;
}
