import { createReadStream, existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { CloneRefusal, type CloneSources, cloneTree } from "../core/git/clone-tree.ts";
import type { ClonedTree } from "../core/git/cloned-tree.ts";
import type { LfsPointer } from "../core/git/lfs-pointer.ts";
import { verified } from "./git/lfs-content.ts";
import { askGit, revisionTree } from "./revision-tree.ts";

export const INITIALISE = "Run `git submodule update --init --recursive`";
export const PULL_LFS = "Run `git lfs pull`, in its submodule if it has one";

/** The git directory of a clone on this machine, and those of its submodules at any depth, also of former ones. */
export async function gitDirectoriesOf(clone: string): Promise<string[]> {
  const found = new Set<string>();
  function addWithModules(directory: string): void {
    const isGit = ["HEAD", "objects"].every((name) => existsSync(join(directory, name)));
    if (isGit) found.add(directory);
    // A submodule's name can hold slashes.
    for (const child of subdirectories(isGit ? join(directory, "modules") : directory)) addWithModules(child);
  }
  // A linked work tree has submodules of its own, and one that was added from a clone keeps its `.git` in place.
  const workTrees = [clone];
  for (const workTree of workTrees) {
    const common = (await askGit(workTree, "rev-parse", "--git-common-dir"))?.trim();
    if (common) addWithModules(resolve(workTree, common));
    const index = (await askGit(workTree, "ls-files", "--stage", "-z")) ?? "";
    const paths = [...index.matchAll(/(?:^|\0)160000 \w+ \d\t([^\0]+)/g)].map(([, path = ""]) => join(workTree, path));
    workTrees.push(...paths.filter((path) => existsSync(join(path, ".git"))));
  }
  return [...found];
}

function subdirectories(directory: string): string[] {
  if (!existsSync(directory)) return [];
  const entries = readdirSync(directory, { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(directory, name));
}

/** Returns a function that gives the file in which Git LFS keeps an object, if the clone or a submodule has it. */
export async function lfsFileFinder(clone: string): Promise<(pointer: LfsPointer) => string | undefined> {
  const storage = (await askGit(clone, "config", "--path", "lfs.storage"))?.trim();
  const folders = (await gitDirectoriesOf(clone)).flatMap((directory) =>
    ["lfs", ...(storage ? [storage] : [])].map((name) => resolve(directory, name, "objects")),
  );
  return ({ oid, size }) =>
    folders
      .map((folder) => join(folder, oid.slice(0, 2), oid.slice(2, 4), oid))
      .find((file) => statSync(file, { throwIfNoEntry: false })?.size === size);
}

/** One commit under `directory`, with the submodules and LFS files that this machine has of it. Close it when done. */
export async function clonedRevision(directory: string, commit: string): Promise<ClonedTree & { close(): void }> {
  const prefix = (await askGit(directory, "rev-parse", "--show-prefix"))?.replace(/\n$/, "") ?? "";
  const top = prefix ? ((await askGit(directory, "rev-parse", "--show-toplevel"))?.trim() ?? directory) : directory;
  const root = await revisionTree(top, commit);
  const opened = [root];
  const close = (): void => opened.forEach((tree) => tree.close());
  let gitDirectories: Promise<string[]> | undefined;

  const sources: CloneSources = {
    async submodule(_, pinned) {
      for (const one of await (gitDirectories ??= gitDirectoriesOf(top))) {
        // The work tree that its settings name may be gone.
        const options = [`--git-dir=${one}`, `--work-tree=${one}`];
        if ((await askGit(one, ...options, "cat-file", "-e", `${pinned}^{tree}`)) === undefined) continue;
        const tree = await revisionTree(one, pinned, options);
        opened.push(tree);
        return tree;
      }
      throw new CloneRefusal(`this clone lacks its commit ${pinned.slice(0, 8)}. ${INITIALISE}, or fetch in it`);
    },
    async lfs(_, pointers) {
      const find = await lfsFileFinder(top);
      return new Map(
        pointers.map(({ oid, size }) => {
          const file = find({ oid, size });
          const open = async () => verified({ oid, size }, file ? createReadStream(file) : []);
          return [oid, file || size === 0 ? { oid, size, open } : new CloneRefusal(`this clone lacks it. ${PULL_LFS}`)];
        }),
      );
    },
  };
  try {
    return { ...below(await cloneTree(root, top, sources), prefix), close };
  } catch (error) {
    close();
    throw error;
  }
}

function below(tree: ClonedTree, prefix: string): ClonedTree {
  if (!prefix) return tree;
  const narrow = <T>(all: ReadonlyMap<string, T> = new Map()): Map<string, T> =>
    new Map([...all].flatMap(([path, value]) => (path.startsWith(prefix) ? [[path.slice(prefix.length), value]] : [])));
  return {
    files: narrow(tree.files),
    submodules: narrow(tree.submodules),
    lfs: narrow(tree.lfs),
    missing: narrow(tree.missing),
    blobId: (path) => tree.blobId(prefix + path),
    read: (path) => tree.read(prefix + path),
    size: (path) => tree.size?.(prefix + path) ?? 0,
    conversionOf: (path) => tree.conversionOf?.(prefix + path),
  };
}
