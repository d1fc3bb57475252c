import { existsSync, lstatSync, lutimesSync, rmSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";

/*
 * What Tostada could not fetch becomes a link to itself, which nothing can read. `fileset` and `try` hide that error, so
 * the link is also a tripwire: the kernel moves its access time when a path leads through it.
 */

/** Fixed, so that an archive made of the files is the same in each run; after 1980, the first date that a zip can hold. */
export const FILE_TIME = new Date("2000-01-01T00:00:00Z");

export function markMissing(file: string): void {
  rmSync(file, { recursive: true, force: true });
  symlinkSync(basename(file), file);
  lutimesSync(file, FILE_TIME, FILE_TIME);
}

/** False when something else has taken its place, as a hook's own download would. */
export function wasRead(file: string): boolean {
  try {
    const stat = lstatSync(file);
    return stat.isSymbolicLink() && stat.atimeMs !== FILE_TIME.getTime();
  } catch {
    return false;
  }
}

export function recordsReads(directory: string): boolean {
  const probe = join(directory, "read-probe");
  markMissing(probe);
  return !existsSync(probe) && wasRead(probe);
}
