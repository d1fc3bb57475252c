import { createHash } from "node:crypto";
import { lstat, mkdir, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { isInside } from "../checkout.ts";
import type { RunContext } from "../context.ts";

/**
 * The engine must work in the checkout, which goes from plan to apply. So the unit's part of a `download_dir` elsewhere
 * becomes a link to its usual cache. Returns a function that removes the link.
 */
export async function linkDownloadDirectory(
  { paths, job }: RunContext,
  directory: string | undefined,
): Promise<(() => Promise<void>) | undefined> {
  const unit = join(paths.checkout, job.layer.path);
  if (directory === undefined || isInside(paths.checkout, directory)) return undefined;
  // Terragrunt's own name for that part.
  const part = createHash("sha1").update(unit).digest("base64url");
  const [link, target] = [join(directory, part), join(unit, ".terragrunt-cache", part)];
  if ((await lstat(link).catch(() => undefined))?.isDirectory()) return undefined;
  for (const each of [directory, target]) await mkdir(each, { recursive: true });
  await rm(link, { force: true });
  await symlink(target, link);
  return () => rm(link, { force: true });
}
