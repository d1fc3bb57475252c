import { z } from "zod";
import type { Bucket } from "../../adapters/bucket.ts";
import { commitOf, objectId } from "../../adapters/git/make-commit.ts";
import type { Repository } from "../../core/config/deployment.ts";
import { digest, sha256 } from "../../core/digest.ts";
import type { DiscoveredLayer } from "../../core/discovery/catalogue.ts";
import { asksHistory } from "../../core/git/asks-history.ts";
import { withinLfsLimits } from "../../core/git/lfs-budget.ts";
import type { Layout } from "../../core/git/snapshot-format.ts";
import type { GitObject, Tree } from "../../core/git/tree.ts";
import { objectKeys } from "../../core/runs/object-keys.ts";
import { FOLDERS } from "../../core/storage-layout.ts";
import { Batch, type OpenBatch, openBatches, reuse, type Source, storeBatch } from "./batches.ts";

/** A commit as runners get it. */
export const Snapshot = z.object({
  packs: z.array(z.string().nullable()),
  batches: z.array(Batch).optional(),
  /** Up to 0.2.0, a layer of a large repository got only these of the packs. */
  byLayer: z.record(z.string(), z.array(z.int())).optional(),
});

/** Raising it has each branch stored anew, so that pull requests have something to share. */
export const SNAPSHOT_FORMAT = 2;
const MOST_MISSING_FILES = 200;
const NOT_FETCHED =
  "Tostada saw no such question in the layers' files, and so did not fetch them. " +
  "Set `checkout: { history: true }` on the repository in the deployment.";

/** Nothing is shared between periods, which are short enough that a snapshot outlasts each plan that is saved from it. */
export function snapshotPeriod(now: number): number {
  return Math.floor(now / ((FOLDERS.snapshots - FOLDERS.runs - 1) * 86_400_000));
}

export interface SnapshotSource {
  readonly repository: Pick<Repository, "name" | "checkout">;
  readonly tree: Tree;
  readonly layers: readonly DiscoveredLayer[];
  /** The last snapshot of the same branch or pull request. */
  readonly previous: string | undefined;
  /** For a pull request, the snapshot of its base. */
  readonly base?: string | undefined;
  readonly now: number;
}

/** Stores the objects that the earlier snapshots lack. Returns the snapshot's key. */
export async function storeSnapshot(bucket: Bucket, source: SnapshotSource): Promise<string> {
  const { repository, tree } = source;
  const period = snapshotPeriod(source.now);
  const keyFor = (hash: string, extension: string): string =>
    objectKeys.snapshot(repository.name, period, `${hash}.${extension}`);
  const batchesOf = async (key: string | undefined): Promise<Batch[]> =>
    (key?.startsWith(objectKeys.snapshot(repository.name, period, "")) &&
      (await bucket.getJson(key, Snapshot))?.batches) ||
    [];
  const [ofBase, ofPrevious] = await Promise.all([batchesOf(source.base), batchesOf(source.previous)]);
  const added = ofPrevious.filter(({ index }) => !ofBase.some((other) => other.index === index));
  const [base, own] = await Promise.all([openBatches(bucket, ofBase), openBatches(bucket, added)]);

  const withHistory = repository.checkout?.history ?? (await needsHistory(source, [...base, ...own]));
  const { layout, objects } = await gather(withinLfsLimits(tree, source.layers), withHistory);
  const { batches, left } = reuse(objects.keys(), base, own);
  const fresh = [...objects].filter(([id]) => left.has(id));
  if (fresh.length > 0) batches.push(await storeBatch(bucket, keyFor, fresh));

  const text = JSON.stringify(layout);
  const layoutKey = keyFor(sha256(text), "layout");
  await bucket.put(layoutKey, text);
  const packs = [...new Set([layoutKey, ...batches.flatMap((batch) => batch.packs)])];
  const key = keyFor(digest(packs), "json");
  await bucket.putJson(key, { packs, batches });
  return key;
}

async function needsHistory({ tree, layers }: SnapshotSource, stored: readonly OpenBatch[]): Promise<boolean> {
  const seen = new Set(stored.flatMap(({ sizes }) => sizes.map(([id]) => id)));
  const asking = new Set(stored.flatMap((batch) => batch.asking));
  for (const path of new Set(layers.flatMap(({ inputs }) => inputs))) {
    if (tree.files.get(path) === "submodule") continue;
    const id = tree.blobId(path);
    if (seen.has(id) ? asking.has(id) : asksHistory(await tree.read(path))) return true;
    seen.add(id);
  }
  return layers.some(({ hooks }) => hooks && asksHistory(Buffer.from(JSON.stringify(hooks))));
}

async function gather(top: Tree, withHistory: boolean): Promise<{ layout: Layout; objects: Map<string, Source> }> {
  const objects = new Map<string, Source>();
  const repositories: Layout["repositories"] = [];
  const submodules = [...(top.submodules ?? [])].toSorted(([a], [b]) => (a < b ? -1 : 1));
  for (const [path, { tree, url }] of [["", { tree: top, url: undefined }] as const, ...submodules]) {
    const commit = commitOf(tree);
    const { objects: ids, tags, hasTags, failure } = await commit.contents(withHistory);
    for (const id of ids) objects.set(id, commit);
    const lines = [...(tags ?? [])].map(([ref, id]) => `${id} ${ref}\n`);
    const list: GitObject = { type: "blob", content: Buffer.from(lines.join("")) };
    if (lines.length > 0) objects.set(objectId(list), { read: async () => list });
    repositories.push({
      path,
      commit: commit.id,
      url,
      tags: lines.length > 0 ? objectId(list) : undefined,
      noHistory: tags ? undefined : failure ? `${failure}. Pass the answer in as a variable.` : NOT_FETCHED,
      hasTags,
    });
  }
  for (const lfs of top.lfs?.values() ?? []) objects.set(lfs.oid, { lfs });

  // The runner knows a pointer when it sees one, so past the limit only the cause is lost.
  let files = 0;
  const missing = [...(top.missing ?? [])].filter(
    ([path]) => top.files.get(path) === "submodule" || ++files <= MOST_MISSING_FILES,
  );
  return { layout: { repositories, missing }, objects };
}

/**
 * The keys of a snapshot's packs; undefined when it has expired. Of a large repository 0.2.0 stored only parts, which
 * are good for nothing that is applied but a destruction: `partsFor` names the layer that may have its own.
 */
export async function packsOf(bucket: Bucket, key: string, partsFor?: string): Promise<string[] | undefined> {
  const { packs, byLayer } = (await bucket.getJson(key, Snapshot)) ?? {};
  if (!byLayer) return packs?.flatMap((pack) => pack ?? []);
  return partsFor === undefined ? undefined : byLayer[partsFor]?.flatMap((index) => packs?.[index] ?? []);
}
