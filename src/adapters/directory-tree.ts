import { type Dirent, readdirSync, readlinkSync } from "node:fs";
import { LIMITS } from "../core/discovery/limits.ts";
import { childOf, STRAY_DIRECTORIES } from "../core/discovery/paths.ts";
import type { DeclaredSubmodule } from "../core/git/gitmodules.ts";
import type { FileKind, Tree } from "../core/git/tree.ts";
import { NOT_INITIALISED, pointersOnDisk, submodulesDeclaredIn } from "./absent-on-disk.ts";
import { readUpTo } from "./read-up-to.ts";

/**
 * The files on disk under a directory, with those of submodules, whether or not git knows them. Links are not followed, and caches are not
 * entered. No file is called executable, which would take a system call for each.
 */
export function directoryTree(root: string, onUnreadable: (path: string, reason: string) => void = rethrow): Tree {
  const files = new Map<string, FileKind>();
  const missing = new Map<string, string>();
  const declared = new Map<string, DeclaredSubmodule>();
  const attributeFiles: string[] = [];
  const pending = ["."];
  // The walk stops just past the limit, and discovery then refuses the tree.
  for (let directory = pending.pop(); directory && files.size <= LIMITS.files; directory = pending.pop()) {
    const entries = attempt(directory, (path) => readdirSync(path, { withFileTypes: true })) ?? [];
    const submodule = declared.get(directory);
    if (submodule && (submodule.isSkipped || entries.every(({ name }) => name === ".git"))) {
      files.set(directory, "submodule");
      if (!submodule.isSkipped) missing.set(directory, NOT_INITIALISED);
      continue;
    }
    if (directory !== "." && !submodule && isOtherWorkTree(directory, entries)) continue;
    for (const entry of entries) {
      if (STRAY_DIRECTORIES.has(entry.name)) continue;
      const path = childOf(directory, entry.name);
      if (entry.isFile()) files.set(path, "file");
      else if (entry.isSymbolicLink()) files.set(path, "link");
      else if (entry.isDirectory() && entry.name !== "node_modules") pending.push(path);
      if (entry.name === ".gitattributes") attributeFiles.push(path);
      if (entry.name === ".gitmodules" && entry.isFile())
        for (const [at, one] of submodulesDeclaredIn(directory, read(path))) declared.set(at, one);
    }
  }
  for (const [path, cause] of pointersOnDisk(files, attributeFiles, read)) missing.set(path, cause);

  /** As `git worktree add` makes. A submodule that a `.gitmodules` above the root declares has a `.git` file too. */
  function isOtherWorkTree(directory: string, entries: readonly Dirent[]): boolean {
    if (!entries.some((entry) => entry.name === ".git" && entry.isFile())) return false;
    const target = attempt(`${directory}/.git`, (file) => readUpTo(file, LIMITS.pathLength).toString()) ?? "";
    return !target.includes("/modules/") || /\/worktrees\/[^/]+$/.test(target);
  }

  function attempt<T>(path: string, read: (path: string) => T): T | undefined {
    try {
      return read(`${root}/${path}`);
    } catch (error) {
      onUnreadable(path, (error as NodeJS.ErrnoException).code ?? String(error));
      return undefined;
    }
  }

  function read(path: string, limit = Infinity): Uint8Array {
    const kind = files.get(path);
    if (!kind) throw new Error(`${path} is not a file under ${root}`);
    if (kind === "submodule") return new Uint8Array();
    const bytes = attempt(path, (file) => (kind === "link" ? readlinkSync(file, "buffer") : readUpTo(file, limit)));
    return bytes ?? new Uint8Array();
  }

  return {
    files,
    missing,
    read: async (path) => read(path),
    readSync: (path) => read(path, LIMITS.fileBytes + 1),
    blobId(path) {
      const bytes = read(path);
      // Loaded late, because `discover` never needs it and it takes several milliseconds.
      const { createHash } = process.getBuiltinModule("node:crypto");
      return createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
    },
  };
}

function rethrow(path: string, reason: string): never {
  throw new Error(`${path} cannot be read (${reason})`);
}
