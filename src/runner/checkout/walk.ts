import { type Dirent, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** Every path under a directory, each after its parent. It follows no link, and stays out of `.git` unless told. */
export function pathsUnder(root: string, { withGit = false } = {}): string[] {
  const paths: string[] = [];
  const directories = [""];
  for (const directory of directories) {
    for (const entry of entriesIn(join(root, directory))) {
      if (entry.name === ".git" && !withGit) continue;
      paths.push(directory + entry.name);
      if (entry.isDirectory()) directories.push(`${directory}${entry.name}/`);
    }
  }
  return paths;
}

/** A name that is not UTF-8 cannot be found again from its string. */
function entriesIn(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
    throw error;
  }
}

/** By path, a value that any write changes. */
export type Stamps = ReadonlyMap<string, string>;

export const isDirectoryStamp = (stamp: string | undefined): boolean => stamp?.startsWith("directory") ?? false;

/** Git's index is left out: it describes the files on one disk. */
export function stampsUnder(root: string): Stamps {
  const stamps = new Map<string, string>();
  for (const path of pathsUnder(root, { withGit: true })) {
    const stat = lstatSync(join(root, path), { bigint: true, throwIfNoEntry: false });
    if (!stat || (stat.isFile() && /^\.git\/(modules\/.+\/)?index$/.test(path))) continue;
    const { mode, ino, size, mtimeNs, ctimeNs } = stat;
    stamps.set(path, stat.isDirectory() ? `directory ${mode}` : [mode, ino, size, mtimeNs, ctimeNs].join());
  }
  return stamps;
}
