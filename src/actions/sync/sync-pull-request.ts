import { contractsBrokenBy } from "../contracts/consumers.ts";
import { despiteLostLfsFiles } from "../../adapters/git/lfs-downloads.ts";
import type { HostPullRequest } from "../../adapters/host.ts";
import { logger } from "../../adapters/logger.ts";
import { matchesLayer } from "../../core/config/layer-glob.ts";
import { digest } from "../../core/digest.ts";
import { awaitedPaths } from "../../core/git/cloned-tree.ts";
import type { Tree } from "../../core/git/tree.ts";
import type { Problem } from "../../core/problem.ts";
import { clip } from "../../core/reports/clip.ts";
import type { Branch, CatalogueEntry } from "../../core/scheduling/branch.ts";
import type { PullRequest, Unplanned } from "../../core/scheduling/preview.ts";
import { layersAwaited } from "../../core/scheduling/upstream-input.ts";
import { pullRequestChanged, workChanged } from "../events.ts";
import { storeCode } from "../stored-code.ts";
import { admit } from "./admit.ts";
import { shortMessage, type Sync, trackedRef } from "./context.ts";
import { saveBranch } from "./publish-commit.ts";
import { type FoundLayer, moveFinder, readLayers, readPublished } from "./read-layers.ts";
import { storeSnapshot } from "./snapshot.ts";
import { type WantedPreview, writePreviews } from "./write-previews.ts";
import { providerChanges } from "./provider-changes.ts";
import { inParallel } from "../in-parallel.ts";

const MOST_LISTED = 50;
const MOST_TITLE = 256;

/** What the pull request, merged into the present base, comes to. */
interface Reading {
  readonly head: string;
  readonly previews?: readonly WantedPreview[];
  readonly snapshot?: string;
  readonly refusal?: Unplanned;
  readonly problems?: Problem[];
  readonly changesContracts?: true | undefined;
  /** It lacks files that may be there at the next attempt. */
  readonly awaitsFiles?: boolean;
}

const termsOf = (known: PullRequest | undefined, { isDraft, title }: HostPullRequest): string =>
  digest([isDraft, known?.alsoPlan, title]);

export function isUpToDate(known: PullRequest | undefined, found: HostPullRequest, { seen }: Branch): boolean {
  if (known?.state !== "open" || known.refusal?.kind === "error" || known.changesContracts) return false;
  return known.head === found.head && known.stamp === seen?.stamp && known.terms === termsOf(known, found);
}

/** Works out which layers an open pull request affects, and has those planned. */
export async function syncPullRequest(sync: Sync, branch: Branch, found: HostPullRequest): Promise<void> {
  const { table, bus, repository } = sync;
  const { number } = found;
  const { seen } = branch;
  const key = { repository: repository.name, number };
  const known = await table.pullRequests.get(key);
  if (!seen || isUpToDate(known, found, branch)) return;
  if (!branch.openPullRequests.includes(number)) {
    await saveBranch(sync, { ...branch, openPullRequests: [...branch.openPullRequests, number] });
  }

  const reading = await despiteLostLfsFiles(() => read(sync, branch, seen.commit, found, known)).catch(
    (error: unknown): Reading => {
      logger.error("Could not read a pull request", { ...key, error: shortMessage(error) });
      return { head: found.head, refusal: { kind: "error", message: shortMessage(error) } };
    },
  );
  const { head, previews = [], snapshot, refusal, problems = [], changesContracts } = reading;
  const stamp = reading.awaitsFiles ? "awaits files" : seen.stamp;
  const sequence = (known?.sequence ?? 0) + 1;
  // Most moves of the base change nothing for a pull request. Hosts allow few writes, so its comment then stays as it is.
  const terms = termsOf(known, found);
  const caption = { title: found.title && clip(found.title, MOST_TITLE), author: found.author?.login };
  const outcome = digest([head, previews, refusal, problems, sync.deployment]);
  if (known?.state === "open" && known.stamp && known.outcome === outcome) {
    await table.pullRequests.update(
      key,
      (held) => held && { ...held, ...caption, stamp, terms, snapshot, changesContracts },
    );
    return;
  }
  // If this sync is cut short, the next must not find the pull request up to date.
  if (known) await table.pullRequests.update(key, (held) => held && { ...held, stamp: "" });
  const due = await writePreviews(sync, { number, head, sequence }, previews);
  await table.pullRequests.update(key, (held) => ({
    ...key,
    ...caption,
    state: "open",
    head,
    base: seen.commit,
    stamp,
    terms,
    alsoPlan: held?.alsoPlan,
    mergeGroups: held?.mergeGroups,
    changesContracts,
    outcome,
    sequence,
    snapshot,
    refusal,
    problems: problems.slice(0, MOST_LISTED),
    reported: held?.reported,
  }));
  await bus.publish(pullRequestChanged(repository.name, number), workChanged(due));
}

async function read(
  sync: Sync,
  branch: Branch,
  base: string,
  found: HostPullRequest,
  known: PullRequest | undefined,
): Promise<Reading> {
  const { bucket, repository, now } = sync;
  if (found.fromFork && repository.pullRequests.forks === "never")
    return { head: found.head, refusal: { kind: "fork" } };
  const merge = await sync.git.merge({ ref: trackedRef(repository), commit: base }, found.headRef, found.head);
  const { head } = merge;
  if ("conflicts" in merge)
    return { head, refusal: { kind: "conflict", paths: merge.conflicts.slice(0, MOST_LISTED) } };

  const { catalogue, layers } = await readLayers(sync, merge.merged);
  const awaitsFiles = awaitedPaths(merge.merged).some((path) => !isMissingAlike(merge.baseTree, merge.merged, path));
  if (catalogue.unusable) return { head, awaitsFiles, problems: [...catalogue.problems] };
  const isKnown = (problem: Problem): boolean =>
    branch.problems.some(({ file, message }) => file === problem.file && message === problem.message);

  const stored = await readPublished(sync, branch);
  const before = new Map((stored?.layers ?? []).map((entry) => [entry.definition.id, entry]));
  const definitions = [...before.values()].map(({ definition }) => definition);
  const broken = await contractsBrokenBy(sync, repository.name, definitions, catalogue.layers);
  const problems = [...catalogue.problems.filter((problem) => !isKnown(problem)), ...(broken ?? [])];
  const changesContracts = broken && true;
  const gone = [...before.values()].filter(({ definition }) => !layers.has(definition.id));
  const affected = affectedBy(repository.name, before, layers);
  const requested = [...layers.values()].filter(
    (layer) => !affected.has(layer) && known?.alsoPlan?.some((glob) => matchesLayer(glob, layer.definition)),
  );
  const shown = [...affected, ...requested];
  if (shown.length === 0) return { head, awaitsFiles, problems, changesContracts, previews: gone.map(removal) };

  const old = ({ definition }: FoundLayer): string | undefined => before.get(definition.id)?.codeHash;
  const recoded = shown.filter((layer) => old(layer) !== layer.codeHash);
  const [snapshot, findMove] = await Promise.all([
    storeSnapshot(bucket, {
      repository,
      tree: merge.merged,
      layers: catalogue.layers,
      base: branch.published?.snapshot,
      previous: known?.snapshot,
      now: now(),
    }),
    moveFinder(
      sync,
      gone.map(({ definition }) => definition.id),
      stored?.removed.map(({ id }) => id) ?? [],
    ),
    storeCode(
      bucket,
      recoded.map((after) => ({ before: old(after), after })),
      [merge.baseTree, merge.merged],
    ),
  ]);
  const unchanged = (layer: FoundLayer): WantedPreview["change"] => (affected.has(layer) ? "upstream" : "requested");
  const providers = new Map(
    await inParallel(
      recoded,
      async (layer) => [layer, await providerChanges(layer.definition, merge.baseTree, merge.merged)] as const,
    ),
  );
  const previews = shown.map((layer): WantedPreview => ({
    ...(providers.get(layer) && { providers: providers.get(layer) }),
    definition: layer.definition,
    change: old(layer) === undefined ? "added" : old(layer) === layer.codeHash ? unchanged(layer) : "changed",
    before: old(layer),
    after: layer.codeHash,
    movedFrom: old(layer) === undefined ? findMove(layer) : undefined,
  }));
  // With no snapshot, no earlier sync of this head came as far as this.
  const admitted = await admit(sync, { ...found, head }, previews, known?.head !== head || !known.snapshot);
  return { head, awaitsFiles, problems, changesContracts, snapshot, previews: [...admitted, ...gone.map(removal)] };
}

function removal({ definition, codeHash }: CatalogueEntry): WantedPreview {
  return { definition, change: "removed", before: codeHash, after: undefined, movedFrom: undefined };
}

/** The layers whose code differs, and those that read their outputs, directly or not. */
function affectedBy(
  repository: string,
  before: ReadonlyMap<string, CatalogueEntry>,
  after: ReadonlyMap<string, FoundLayer>,
): Set<FoundLayer> {
  const readers = new Map<string, FoundLayer[]>([...after.keys()].map((id) => [id, []]));
  for (const layer of after.values())
    for (const id of layersAwaited({ repository, ...layer })) readers.get(id)?.push(layer);
  const affected = new Set(
    [...after.values()].filter(({ definition, codeHash }) => before.get(definition.id)?.codeHash !== codeHash),
  );
  for (const { definition } of affected) for (const reader of readers.get(definition.id) ?? []) affected.add(reader);
  return affected;
}

/** What the base lacks too is tried again by the branch's sync, which wakes the pull requests when it arrives. */
function isMissingAlike(base: Tree, merged: Tree, path: string): boolean {
  return base.missing?.has(path) === true && base.blobId(path) === merged.blobId(path);
}
