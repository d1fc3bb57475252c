import type { LayerDefinition } from "../../core/discovery/catalogue.ts";
import { attemptsAfterChange, proofsBefore } from "../../core/promotion/proofs.ts";
import { placeOf } from "../../core/promotion/stages.ts";
import { type LayerRef, upstreamsOf } from "../../core/scheduling/layer-name.ts";
import { digest } from "../../core/digest.ts";
import type { Target } from "../../core/events.ts";
import { awaitedPaths } from "../../core/git/cloned-tree.ts";
import type { Tree } from "../../core/git/tree.ts";
import { objectKeys } from "../../core/runs/object-keys.ts";
import type { Branch, CatalogueEntry, StoredCatalogue } from "../../core/scheduling/branch.ts";
import { CODE_CHANGED, isPlanned, type Layer, newLayer, type Review } from "../../core/scheduling/layer.ts";
import { MOVE_WINDOW_MS } from "../../core/scheduling/moves.ts";
import { mayHaveResources } from "../../core/scheduling/removal.ts";
import { ownRun, stirred } from "../../core/scheduling/scheduled.ts";
import { workChanged } from "../events.ts";
import { inParallel } from "../in-parallel.ts";
import { storeCode } from "../stored-code.ts";
import { type Sync, trackedRef } from "./context.ts";
import { readEvenIfDropped, updateEvenIfDropped } from "./former-layers.ts";
import { packKeeper } from "./kept-packs.ts";
import { markRemoved } from "./mark-removed.ts";
import { type FoundLayer, modulesToRemember, moveFinder, readLayers, readPublished } from "./read-layers.ts";
import { refusedWithLess } from "./refused-layers.ts";
import { SNAPSHOT_FORMAT, snapshotPeriod, storeSnapshot } from "./snapshot.ts";
import { strayReadsOf } from "./stray-reads.ts";
import { isChangedByUpgrade, stillUnseen } from "./upgraded-checkout.ts";
import { watch } from "./watch.ts";

const MOST_PROBLEMS = 50;
const MOST_REVIEWS = 50;

/** The reviews that merged pull requests bring, by layer, oldest first. */
export type Reviews = ReadonlyMap<string, readonly Omit<Review, "sequence">[]>;

/** A tree that still lacks files has another stamp than its commit alone, so each sync tries it again. */
export function stampOf({ deployment, now }: Sync, commit: string, tree?: Tree): string {
  return digest([commit, deployment, SNAPSHOT_FORMAT, snapshotPeriod(now()), ...(tree ? awaitedPaths(tree) : [])]);
}

/** Reads the branch's head and writes the layers that differ. They become due together, by the last write. */
export async function publishCommit(sync: Sync, branch: Branch, reviews: Reviews): Promise<Branch> {
  const { table, bucket, bus, repository, now } = sync;
  const { name } = repository;
  const { commit, tree } = await sync.git.fetch(trackedRef(repository));
  const { catalogue, layers } = await readLayers(sync, tree);
  const read: Branch = {
    ...branch,
    seen: { commit, stamp: stampOf(sync, commit, tree), usable: !catalogue.unusable },
    problems: catalogue.problems.slice(0, MOST_PROBLEMS),
    error: undefined,
  };
  if (catalogue.unusable) return saveBranch(sync, { ...read, unfinished: true });

  const { published } = branch;
  const deployment = digest(sync.deployment);
  const stored = await readPublished(sync, branch);
  const isWhole = !stored || branch.unfinished || published?.deployment !== deployment;
  const known = isWhole ? await catalogueInTable(sync) : stored;
  const before = new Map<string, CatalogueEntry>(known.layers.map((entry) => [entry.definition.id, entry]));
  const old = ({ definition }: FoundLayer): CatalogueEntry | undefined => before.get(definition.id);
  const gone = [...before.keys()].filter((id) => !layers.has(id));
  const goneEarlier = known.removed.filter(({ id, at }) => at > now() - MOVE_WINDOW_MS && !layers.has(id));
  const recoded = [...layers.values()].filter((layer) => old(layer)?.codeHash !== layer.codeHash);

  const removed = [...goneEarlier, ...gone.map((id) => ({ id, at: now() }))];
  const next: StoredCatalogue = {
    layers: [...layers.values()].map(({ definition, codeHash }) => ({ definition, codeHash })),
    removed,
    modules: modulesToRemember(catalogue, removed),
  };
  const catalogueKey = objectKeys.catalogue(name, digest(next));
  const [snapshot, findMove] = await Promise.all([
    storeSnapshot(bucket, {
      repository,
      tree,
      layers: catalogue.layers,
      previous: published?.snapshot,
      now: now(),
    }),
    moveFinder(sync, gone, recoded.some((layer) => !old(layer)) ? goneEarlier.map(({ id }) => id) : []),
    storeCode(
      bucket,
      recoded.map((after) => ({ before: old(after)?.codeHash, after })),
      [tree],
    ),
    catalogueKey === published?.catalogue || bucket.putJson(catalogueKey, next),
  ]);

  const refused = await refusedWithLess(sync, published?.snapshot, snapshot);
  const touched = [...layers.values()].filter(
    (layer) =>
      isWhole ||
      refused.has(layer.definition.id) ||
      reviews.has(layer.definition.id) ||
      old(layer)?.codeHash !== layer.codeHash ||
      digest(old(layer)?.definition) !== digest(layer.definition),
  );
  const sequence = (published?.sequence ?? 0) + 1;
  await saveBranch(sync, { ...branch, unfinished: true });
  const recodedIds = recoded.map(({ definition }) => definition.id);
  const former = new Map((await readEvenIfDropped(table, name, recodedIds)).map((one) => [one.definition.id, one]));
  await inParallel(touched, async (found) => {
    const { definition, codeHash } = found;
    const key = { repository: name, layer: definition.id };
    await watch(table, key, watchedBy(sync, old(found)?.definition), watchedBy(sync, definition));
    const past = former.get(definition.id);
    const reads = past && { strayReads: await strayReadsOf(past, found, tree) };
    const fresh = (): Layer => ({
      ...newLayer({ repository: name, definition, codeHash, commit, sequence }),
      movedFrom: findMove(found),
    });
    await updateEvenIfDropped(table, key, past, (held) => {
      const layer = held ?? fresh();
      const isRecoded = layer.codeHash !== codeHash || layer.removed !== undefined;
      const { synced } = layer;
      const isLeavingSync = synced?.codeHash === layer.codeHash && codeHash !== layer.codeHash;
      const status = {
        ...reads,
        ...(layer.removed && !mayHaveResources(layer) && { movedFrom: findMove(found) ?? layer.movedFrom }),
        ...(refused.has(definition.id) && layer.planFailure?.isRefusal && { planFailure: undefined }),
        ...(isLeavingSync && { synced: { ...synced, definition: layer.definition } }),
        ...(isRecoded && !ownRun(layer) && CODE_CHANGED),
        ...(isRecoded && { cancelledBy: undefined, changedIn: sequence, proofs: proofsBefore(layer, sequence) }),
        ...(isRecoded && attemptsAfterChange(layer, codeHash, sequence)),
        ...(isRecoded && { unplannedSince: isPlanned(layer) ? sequence : (layer.unplannedSince ?? layer.changedIn) }),
        ...((isRecoded || !held) && isChangedByUpgrade(branch, { commit, tree }, found) && { changedByUpgrade: true }),
        ...((isRecoded || !held) && { correlationId: sync.correlationId }),
      };
      const brought = (reviews.get(definition.id) ?? []).map((review) => ({ ...review, sequence }));
      const changed = { definition, codeHash, sequence, removed: undefined, commit: isRecoded ? commit : layer.commit };
      return stirred({ ...withReviews(layer, brought), ...status, ...changed }, now(), "waiters");
    });
  });
  const keepPacks = packKeeper(bucket, name, sequence);
  await inParallel(gone, async (id) => {
    const { definition } = (await markRemoved(sync, branch, id, { commit, sequence }, keepPacks)) ?? {};
    await watch(table, { repository: name, layer: id }, watchedBy(sync, definition), []);
  });

  const done = await saveBranch(sync, {
    ...read,
    unfinished: false,
    published: { sequence, commit, deployment, catalogue: catalogueKey, snapshot, unseen: stillUnseen(branch, tree) },
  });
  const ids = [...touched.map(({ definition }) => definition.id), ...gone];
  await bus.publish(workChanged(ids.map((layer): Target => ({ repository: name, layer }))));
  return done;
}

/** Its upstreams, the keys that it consumes, and its stack in the earlier stages. */
function watchedBy(
  { repository: { name: repository, promotion } }: Sync,
  definition: LayerDefinition | undefined,
): LayerRef[] {
  if (!definition) return [];
  const earlier = placeOf(promotion, definition)?.earlier ?? [];
  return [...upstreamsOf({ repository, definition }), ...earlier.map((layer) => ({ repository, layer }))];
}

async function catalogueInTable({ table, repository }: Sync): Promise<StoredCatalogue> {
  const prefix = { repository: repository.name, layer: "" };
  const listed = await table.layers.list(prefix);
  const ids = new Set(listed.map(({ definition }) => definition.id));
  const all = [...listed, ...(await table.dropped.list(prefix)).filter(({ definition }) => !ids.has(definition.id))];
  return {
    layers: all.filter(({ removed }) => !removed),
    removed: all.flatMap(({ definition, removed }) => (removed ? [{ id: definition.id, at: removed.at }] : [])),
  };
}

function withReviews(layer: Layer, brought: readonly Review[]): Layer {
  const fresh = brought.filter(
    (review) => !layer.reviews.some(({ pullRequest }) => pullRequest === review.pullRequest),
  );
  return { ...layer, reviews: [...layer.reviews, ...fresh].slice(-MOST_REVIEWS) };
}

/** Only sync writes a branch, so there is no other write to lose. */
export async function saveBranch({ table }: Pick<Sync, "table">, branch: Branch): Promise<Branch> {
  await table.branches.put(branch.repository, branch);
  return branch;
}
