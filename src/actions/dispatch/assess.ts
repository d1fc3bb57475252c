import type { Bucket } from "../../adapters/bucket.ts";
import { describeRequirement, isMet } from "../../core/access/requirements.ts";
import type { Requirement } from "../../core/config/access.ts";
import type { LayerSettings } from "../../core/config/layer-settings.ts";
import { digest } from "../../core/digest.ts";
import { SETTINGS_ENTRY } from "../../core/discovery/catalogue.ts";
import { onlyCreates, uncoveredChanges } from "../../core/plans/coverage.ts";
import { describeDrift } from "../../core/plans/drift.ts";
import { protectedResources } from "../../core/plans/protect.ts";
import { unreviewedPaths } from "../../core/plans/replay.ts";
import type { PlanSummary } from "../../core/plans/summary.ts";
import { listOf } from "../../core/reports/list-of.ts";
import { objectKeys } from "../../core/runs/object-keys.ts";
import { withDriftPlan } from "../../core/scheduling/drift-consent.ts";
import { type Assessment, isDrift, type Layer, type LayerPlan, type Review } from "../../core/scheduling/layer.ts";
import { unapprovedPullRequests, unreviewedModules } from "../../core/scheduling/review.ts";
import { readSummary } from "../runs/read-summary.ts";
import { readManifest } from "../stored-code.ts";
import { readUndoneDrift } from "./read-undone-drift.ts";

const MOST_SHOWN = 10;

/** What an assessment of the layer's plan is worked out from; undefined when there is nothing to assess. */
function assessmentBasis(
  layer: Layer,
  { apply, protect, ignoreDrift, fixDrift, requirements }: LayerSettings,
): string | undefined {
  const { plan, reviews, approval, synced, snoozed, rejection } = layer;
  if (!plan?.needsApply || (apply === "never" && !isDrift(layer, plan))) return undefined;
  const aboutDrift = [ignoreDrift, fixDrift, snoozed, rejection];
  return digest([plan.runId, reviews, approval?.plan.runId, synced, protect, requirements, aboutDrift]);
}

/** The layer with an assessment of its present plan. It has none when the plan's summary is gone, and then waits. */
export async function assessed<T extends Layer>(bucket: Bucket, stored: T, settings: LayerSettings): Promise<T> {
  if (stored.removed) return { ...stored, assessment: await ofDestruction(bucket, stored, settings) };
  const layer = withDriftPlan(stored);
  const of = assessmentBasis(layer, settings);
  if (of === layer.assessment?.of) return layer;
  const { plan } = layer;
  const summary = plan && of !== undefined ? await readSummary(bucket, plan.runId) : undefined;
  if (!plan || !summary || of === undefined) return { ...layer, assessment: undefined };

  const unreviewedCode = await codeNotReviewed(bucket, layer, plan);
  const isCreationApproved =
    layer.reviews.some((review) => review.approvedBy) &&
    unapprovedPullRequests(layer.reviews).length === 0 &&
    unreviewedCode.length === 0 &&
    onlyCreates(summary);
  const drift = isDrift(layer, plan) ? describeDrift(summary, settings.ignoreDrift) : undefined;
  const assessment: Assessment = {
    of,
    approved: await approvalCovers(bucket, layer, plan, summary),
    creationApproved: isCreationApproved,
    protectedResources: protectedResources(summary, settings.protect).slice(0, 100),
    unreviewedCode,
    unreviewedChanges: await changesNotReviewed(bucket, layer, summary),
    unmetRequirements: await unmetRequirements(bucket, layer, plan, settings.requirements),
    drift: drift && { ...drift, lines: firstFew(drift.lines) },
    undoneDrift: drift
      ? undefined
      : await readUndoneDrift(bucket, layer, settings, {
          summary,
          changesCommands: plan.changedProvisioners.length > 0,
          since: layer.assessment?.undoneDrift?.since ?? plan.madeAt,
        }),
  };
  return { ...layer, assessment };
}

/** Only for people to read: a destruction's own rules take no approval and no review from it. */
async function ofDestruction(
  bucket: Bucket,
  { removed, assessment }: Layer,
  { protect, requirements }: LayerSettings,
): Promise<Assessment | undefined> {
  const runId = removed?.destruction?.plan?.runId;
  if (runId === undefined) return undefined;
  const of = digest([runId, protect, requirements]);
  if (of === assessment?.of) return assessment;
  const summary = await readSummary(bucket, runId);
  return {
    of,
    approved: false,
    creationApproved: false,
    protectedResources: summary ? protectedResources(summary, protect).slice(0, 100) : [],
    unreviewedCode: [],
    unreviewedChanges: [],
    unmetRequirements: requirements.length > 0 ? ["No pull request showed this destruction."] : undefined,
  };
}

/** An approval names a plan, and carries over to a later plan of the same code and state that does nothing more. */
async function approvalCovers(
  bucket: Bucket,
  { approval }: Layer,
  plan: LayerPlan,
  summary: PlanSummary,
): Promise<boolean> {
  if (!approval) return false;
  const seen = approval.plan;
  if (seen.runId === plan.runId) return true;
  const setting = (one: LayerPlan): string => digest([one.codeHash, one.stateAddress, one.stateIsEmpty, one.modules]);
  const seenSummary = setting(seen) === setting(plan) ? await readSummary(bucket, seen.runId) : undefined;
  if (!seenSummary) return false;
  return uncoveredChanges(summary, [{ summary: seenSummary, provisional: seen.mocked.length > 0 }]).length === 0;
}

const CODE_IS_GONE = "An earlier version of its code is no longer stored, so it cannot be compared.";

/**
 * What differs from the code that was last in sync, beyond what these pull requests did; undefined when that cannot be
 * told. It is judged by content, so it holds for any style of merge, and a change slipped into a merge commit is caught.
 */
async function pathsBeyond(
  bucket: Bucket,
  layer: Layer,
  plan: LayerPlan,
  reviews: readonly Review[],
): Promise<string[] | undefined> {
  const hashes = [layer.synced?.codeHash, plan.codeHash, ...reviews.flatMap(({ before, after }) => [before, after])];
  const manifests = await Promise.all(hashes.map((hash) => readManifest(bucket, hash)));
  if (manifests.includes(undefined)) return undefined;
  const [synced = {}, present = {}, ...sides] = manifests;
  const edits = reviews.map((_, at) => ({ before: sides[2 * at] ?? {}, after: sides[2 * at + 1] ?? {} }));
  return unreviewedPaths(synced, present, edits, (id) => bucket.get(objectKeys.blob(id)));
}

function describePaths(paths: readonly string[]): string {
  const files = paths.filter((path) => path !== SETTINGS_ENTRY);
  return files.length > 0 ? listOf(files) : "Its settings";
}

async function unmetRequirements(
  bucket: Bucket,
  layer: Layer,
  plan: LayerPlan,
  requirements: readonly Requirement[],
): Promise<string[] | undefined> {
  if (requirements.length === 0) return undefined;
  const sentences = layer.reviews.flatMap(({ pullRequest, approvers = [] }) =>
    requirements
      .filter((requirement) => !isMet(requirement, approvers))
      .map(
        (requirement) => `Pull request ${pullRequest} lacked ${describeRequirement(requirement)} of its final commit.`,
      ),
  );
  const paths = await pathsBeyond(bucket, layer, plan, layer.reviews);
  if (!paths) sentences.push(CODE_IS_GONE);
  else if (paths.length > 0)
    sentences.push(`${describePaths(paths)} changed outside any pull request that Tostada saw.`);
  return sentences.length > 0 ? sentences.slice(0, MOST_SHOWN).map((line) => line.slice(0, 500)) : undefined;
}

async function codeNotReviewed(bucket: Bucket, layer: Layer, plan: LayerPlan): Promise<string[]> {
  const counted = layer.reviews.filter((review) => review.planned || review.approvedBy);
  const paths = await pathsBeyond(bucket, layer, plan, counted);
  if (!paths) return [CODE_IS_GONE];
  const unplanned = layer.reviews
    .filter((review) => !counted.includes(review))
    .map(({ pullRequest }) => String(pullRequest));
  const sentences = unreviewedModules(plan, counted).map(
    (source) =>
      `${source === "others" ? "One of its modules" : `The module ${source}`} has moved since the layer was last in sync.`,
  );
  if (paths.length === 0) return sentences;
  return [
    ...sentences,
    ...(unplanned.length > 0
      ? [`Pull request ${listOf(unplanned)} was merged without a plan of its final commit.`]
      : []),
    `${describePaths(paths)} changed outside any planned pull request.`,
  ];
}

async function changesNotReviewed(bucket: Bucket, { reviews }: Layer, summary: PlanSummary): Promise<string[]> {
  const reviewed = await Promise.all(
    reviews.map(async ({ plan, hasUnnamedLosses }) => {
      const seen = plan && (await readSummary(bucket, plan.runId));
      return seen ? [{ summary: seen, provisional: plan.provisional, hasUnnamedLosses }] : [];
    }),
  );
  return firstFew(uncoveredChanges(summary, reviewed.flat()));
}

function firstFew(lines: readonly string[]): string[] {
  const shown = lines.slice(0, MOST_SHOWN).map((line) => line.slice(0, 500));
  return lines.length > MOST_SHOWN ? [...shown, `${lines.length - MOST_SHOWN} more changes differ.`] : shown;
}
