import { existsSync, lutimesSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join, posix, relative } from "node:path";
import type { Layout } from "../core/git/snapshot-format.ts";
import { type Git, plainGit } from "./checkout/git.ts";
import { unansweredQuestion } from "./checkout/git-trace.ts";
import { lfsFiller, pointersIn } from "./checkout/lfs.ts";
import { FILE_TIME, markMissing, recordsReads, wasRead } from "./checkout/missing.ts";
import { takePacks } from "./checkout/packs.ts";
import { ownPath, writeRepositories } from "./checkout/repositories.ts";
import { pathsUnder, stampsUnder } from "./checkout/walk.ts";
import type { CheckedOut, RunContext } from "./context.ts";
import { RunFailure } from "./failure.ts";

const PATHS_A_CALL = 500;
const NO_LFS_OBJECT =
  "is a Git LFS file that was not fetched. Check that `git lfs pull` gets it in a clone, and name it under `watch` in tostada.yaml";

export function isInside(directory: string, path: string): boolean {
  return !/^\.\.(\/|$)/.test(relative(directory, path));
}

/** Builds from the job's packs what `git clone --recurse-submodules` and Git LFS would give. */
export async function checkOut(context: RunContext, env: NodeJS.ProcessEnv = process.env): Promise<CheckedOut> {
  const { job, paths } = context;
  const git = plainGit(context, env);
  await git(paths.checkout, "init", "--quiet", "--template=");
  const { hash, layout, lfs } = await takePacks(context, git);
  let missing = new Map<string, string>();
  if (layout && job.clone) {
    await writeRepositories(git, paths.checkout, layout, job.clone);
    missing = await finishFiles(git, paths.checkout, layout, lfs);
  }
  await rm(lfs, { recursive: true });
  context.checkedOut = { hash, layout, missing, stamps: job.keepPlan ? stampsUnder(paths.checkout) : new Map() };

  const [lacking] = missing;
  if (lacking && !recordsReads(paths.scratch)) {
    const unknown = "This disk does not record whether the layer reads";
    throw new RunFailure("refused", `${unknown} ${lacking[0]}, which ${lacking[1]}.`);
  }
  if (job.layer.stack === undefined && !existsSync(join(paths.checkout, job.layer.path)) && job.phase === "plan") {
    throw new RunFailure("engine", `Commit ${job.commit} has no directory ${job.layer.path}.`);
  }
  return context.checkedOut;
}

/** Sets the files' times, and fills in LFS content. Returns what is missing, with the causes. */
async function finishFiles(git: Git, checkout: string, layout: Layout, lfs: string): Promise<Map<string, string>> {
  const files = pathsUnder(checkout);
  for (const path of files) setTime(join(checkout, path));
  const hasAttributes = files.some((path) => basename(path) === ".gitattributes");
  const missing = new Map(layout.missing);
  const fill = lfsFiller(lfs, checkout);
  const roots = layout.repositories.map(({ path }) => path);
  const rootOf = (path: string) => roots.findLast((root) => root === "" || path.startsWith(`${root}/`));

  for (const root of roots) {
    const directory = join(checkout, root);
    // Without this, git's plumbing would take each file for changed.
    await git(directory, "update-index", "-q", "--ignore-submodules", "--refresh");
    const replaced = [...missing.keys()].filter((path) => rootOf(path) === root);
    for (const [name, oid] of hasAttributes ? await pointersIn(git, directory) : []) {
      const path = posix.join(root, name);
      if (missing.has(path)) continue;
      replaced.push(path);
      if (await fill(path, oid)) setTime(join(checkout, path));
      else missing.set(path, NO_LFS_OBJECT);
    }
    for (let at = 0; at < replaced.length; at += PATHS_A_CALL) {
      const names = replaced.slice(at, at + PATHS_A_CALL).map((path) => relative(root, path));
      await git(directory, "update-index", "--skip-worktree", "--", ...names);
    }
  }
  for (const path of missing.keys()) markMissing(ownPath(checkout, path));
  return missing;
}

function setTime(file: string): void {
  try {
    lutimesSync(file, FILE_TIME, FILE_TIME);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
}

/** What the run's code asked of the checkout and would have got only from a clone, with the way on. */
export async function shortfallOf({ paths, checkedOut }: RunContext): Promise<string | undefined> {
  const read = [...(checkedOut?.missing ?? [])].find(([path]) => wasRead(join(paths.checkout, path)));
  if (read) return `The layer reads ${read[0]}, which ${read[1]}.`;
  return checkedOut?.layout && unansweredQuestion(paths, checkedOut.layout);
}
