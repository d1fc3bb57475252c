import { posix } from "node:path";
import type { LayerDefinition } from "../../core/discovery/catalogue.ts";
import { LOCK_FILE } from "../../core/discovery/plain-layer.ts";
import type { Tree } from "../../core/git/tree.ts";
import { lockedProviders } from "../../core/mirror/lock-file.ts";
import { clip } from "../../core/reports/clip.ts";

const MOST_NAMED = 20;
const MAX_LENGTH = 200;

/** What a pull request changes in a layer's dependency lock file, as in `hashicorp/aws 5.1.0 → 5.2.0`. A plan does not say. */
export async function providerChanges(
  { path }: LayerDefinition,
  base: Tree,
  merged: Tree,
): Promise<string[] | undefined> {
  const file = posix.join(path, LOCK_FILE);
  if (!merged.files.has(file) || (base.files.has(file) && base.blobId(file) === merged.blobId(file))) return undefined;
  // The plan reports a lock file that cannot be read.
  const versions = await Promise.all([versionsIn(base, file), versionsIn(merged, file)]).catch(() => undefined);
  if (!versions) return undefined;
  const [before, after] = versions;
  const changes = [...new Set([...after.keys(), ...before.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) =>
      clip(`${name} ${before.get(name) ?? "(not locked)"} → ${after.get(name) ?? "(removed)"}`, MAX_LENGTH),
    );
  return changes.length > 0 ? changes.slice(0, MOST_NAMED) : undefined;
}

async function versionsIn(tree: Tree, file: string): Promise<Map<string, string>> {
  const locked = tree.files.has(file) ? lockedProviders(file, new TextDecoder().decode(await tree.read(file))) : [];
  return new Map(
    locked.map(({ name, version }) => [name.replace(/^registry\.(terraform\.io|opentofu\.org)\//, ""), version]),
  );
}
