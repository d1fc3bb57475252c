import { clonedRevision } from "../adapters/local-clone.ts";
import { askGit } from "../adapters/revision-tree.ts";
import { affectedLayers, type Revision } from "../core/discovery/affected.ts";
import { discover } from "../core/discovery/discover.ts";
import { newParseCache } from "../core/discovery/parse-cache.ts";
import { withLfsContent } from "../core/git/cloned-tree.ts";
import { listOf } from "../core/reports/list-of.ts";
import { plural } from "../core/reports/plural.ts";
import { requireDirectory } from "./discover.ts";
import { print, section, table, withProgress } from "./discovery-output.ts";
import { printJson } from "./output.ts";
import type { DiscoveryFlags } from "./register-discovery.ts";
import { UsageError } from "./usage-error.ts";

export async function runAffected(
  directory: string,
  flags: DiscoveryFlags & { base: string; head: string },
): Promise<void> {
  requireDirectory(directory);
  if (!(await askGit(directory, "rev-parse", "--git-dir")))
    throw new UsageError(`${directory} is not in a git repository`);
  const [baseCommit, headCommit] = [await commitOf(directory, flags.base), await commitOf(directory, flags.head)];
  const mergeBase = (await askGit(directory, "merge-base", baseCommit, headCommit))?.trim();
  if (!mergeBase)
    throw new Error(`${flags.base} and ${flags.head} share no history; in a shallow clone, run git fetch --unshallow`);

  if (flags.head === "HEAD" && (await askGit(directory, "--no-optional-locks", "status", "--porcelain"))?.trim())
    process.stderr.write("Only commits are compared. The working tree has uncommitted changes, which are left out.\n");

  const cache = newParseCache();
  const revisionAt = async (commit: string, formerModules?: readonly string[]): Promise<Revision> => {
    const tree = await clonedRevision(directory, commit);
    const work = withProgress((onProgress) =>
      discover(withLfsContent(tree), { env: () => flags.env ?? {}, cache, onProgress, formerModules }),
    );
    return { tree, catalogue: await work.finally(tree.close) };
  };
  const base = await revisionAt(mergeBase);
  const head = await revisionAt(headCommit, base.catalogue.modules);
  const { problems, unusable } = head.catalogue;
  if (unusable) process.exitCode = 1;
  else if (base.catalogue.unusable)
    print(["The layers of the merge base cannot be known, so every layer counts as added."], process.stderr);
  const layers = unusable ? [] : affectedLayers(base, head);
  if (flags.json) return printJson({ layers, problems });

  const rows = layers.map((layer) => [layer.id, layer.change, listOf(layer.because)]);
  print(
    [
      ...(rows.length > 0 ? table([["LAYER", "CHANGE", "BECAUSE"], ...rows]) : []),
      ...section("Problems", problems),
      "",
      unusable
        ? "No layer can be trusted until this is mended."
        : `${plural(layers.length, "layer")} affected since ${mergeBase.slice(0, 8)}.`,
    ].filter((line, at) => line !== "" || at > 0),
  );
}

async function commitOf(directory: string, ref: string): Promise<string> {
  const resolve = async (name: string): Promise<string | undefined> =>
    (await askGit(directory, "rev-parse", "--verify", "--quiet", "--end-of-options", name))?.trim();
  const object = await resolve(ref);
  const commit = object && (await resolve(`${object}^{commit}`));
  if (!commit) throw new UsageError(`${ref} is not a commit of this repository; fetch it, or check the spelling`);
  return commit;
}
