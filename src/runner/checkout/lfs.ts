import { existsSync } from "node:fs";
import { chmod, copyFile, lstat, readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import { RunFailure } from "../failure.ts";
import { hashOf } from "../hash-of.ts";
import type { Git } from "./git.ts";
import { ownPath } from "./repositories.ts";

const MAX_POINTER_BYTES = 1024;
const POINTER =
  /^\s*version https?:\/\/(git-lfs\.github\.com|hawser\.github\.com|git-media\.io)\/[^]*?^oid sha256:([0-9a-f]{64})\s/m;

/** The files of one repository that hold a Git LFS pointer, each with its object's id. */
export async function pointersIn(git: Git, directory: string): Promise<Map<string, string>> {
  const pointers = new Map<string, string>();
  for (const path of (await git(directory, "ls-files", "-z", "--", ":(attr:filter=lfs)")).split("\0").slice(0, -1)) {
    const stat = await lstat(join(directory, path));
    if (!stat.isFile() || stat.size > MAX_POINTER_BYTES) continue;
    const oid = POINTER.exec(await readFile(join(directory, path), "latin1"))?.[2];
    if (oid) pointers.set(path, oid);
  }
  return pointers;
}

/** Returns a function that puts an object in its pointer's place, or says that it is not in `store`. */
export function lfsFiller(store: string, checkout: string): (path: string, oid: string) => Promise<boolean> {
  const placed = new Map<string, string>();
  return async (path, oid) => {
    const [file, object, twin] = [ownPath(checkout, path), join(store, oid), placed.get(oid)];
    if (!twin && !existsSync(object)) return false;
    if (!twin && (await hashOf(object)) !== oid)
      throw new RunFailure("transient", `The stored content of ${path} does not match its Git LFS pointer.`);
    const { mode } = await lstat(file);
    await (twin ? copyFile(twin, file) : rename(object, file));
    await chmod(file, mode);
    placed.set(oid, file);
    return true;
  };
}
