import { z } from "zod";
import type { Bucket } from "../../adapters/bucket.ts";
import type { Actor } from "../../core/access/authorise.ts";
import { modulesOf } from "../../core/plans/address.ts";
import { type PlanDiffs, resourceDiffs } from "../../core/plans/resource-diffs.ts";
import { OutsideChange, PlannedChange, PlanSummary } from "../../core/plans/summary.ts";
import { clip } from "../../core/reports/clip.ts";
import { answerBytes, fittingItems, fittingStart, PAGE_BYTES } from "../../core/runs/answer-size.ts";
import type { ApiPlan, ApiPlannedResource, ApiPlanText } from "../../core/runs/api-schemas.ts";
import { objectKeys } from "../../core/runs/object-keys.ts";
import { appliedPlanRun } from "../../core/runs/run-summary.ts";
import type { Ports } from "../ports.ts";
import { Refusal } from "../refusal.ts";
import { CUT_NOTE, readPlanText } from "./plan-text.ts";
import { visibleRun } from "./visible-run.ts";

type PlanPorts = Ports<"table" | "bucket">;

const DIFF_BYTES = 1024 * 1024;
/** For each of the three parts that every page repeats. */
const PART_BYTES = 256 * 1024;
const LONGEST_NAME = 4000;

/** Parsing drops the digests and the unmasked addresses, so nothing below can hand them out. */
const ShownSummary = PlanSummary.pick({ counts: true, hasChanges: true }).extend({
  outsideChanges: z.array(OutsideChange.omit({ unmasked: true })).optional(),
  changes: z.array(
    PlannedChange.pick({ address: true, type: true, action: true, previousAddress: true, deposed: true }),
  ),
});

export async function showPlan(ports: PlanPorts, actor: Actor, runId: string, from = 0): Promise<ApiPlan> {
  const run = await planRunOf(ports, actor, runId);
  const [summary, text = ""] = await Promise.all([readSummary(ports.bucket, run), readPlanText(ports.bucket, run)]);
  const diffs = resourceDiffs(summary.changes, text);
  if (from > diffs.resources.length) throw new Refusal("not-found", "That cursor is not from this plan.");

  const allOutside = summary.outsideChanges ?? [];
  const outside = fittingItems(allOutside, PART_BYTES);
  const [outputs, other] = [fittingStart(diffs.outputs, PART_BYTES).text, fittingStart(diffs.other, PART_BYTES).text];
  const isWhole = outputs === diffs.outputs && other === diffs.other && outside.length === allOutside.length;
  const repeated = { run, counts: summary.counts, outputs, other, outside, clipped: !isWhole || undefined };
  const resources = fittingItems(shown(diffs, from), PAGE_BYTES - answerBytes(repeated));
  const next = from + resources.length;
  return { ...repeated, resources, next: next < diffs.resources.length ? String(next) : undefined };
}

export async function showPlanText(ports: PlanPorts, actor: Actor, runId: string, from = 0): Promise<ApiPlanText> {
  const run = await planRunOf(ports, actor, runId);
  const whole = await readPlanText(ports.bucket, run);
  if (whole === undefined) {
    if ((await readSummary(ports.bucket, run)).hasChanges) throw expired(run);
    return { text: "No changes.\n" };
  }
  if (from > whole.length) throw new Refusal("not-found", "That cursor is not from this plan.");
  const { text } = fittingStart(whole.slice(from), PAGE_BYTES);
  const next = from + text.length;
  return { text, next: next < whole.length ? String(next) : undefined };
}

/** Each is small enough that an empty page has room for it. */
function* shown({ resources }: PlanDiffs, from: number): Iterable<ApiPlannedResource> {
  for (const { action, diff: whole, ...names } of resources.slice(from)) {
    const address = clip(names.address, LONGEST_NAME);
    const { text: diff } = fittingStart(whole, DIFF_BYTES);
    yield {
      address,
      modules: modulesOf(address),
      type: clip(names.type, LONGEST_NAME),
      action,
      previousAddress: names.previousAddress && clip(names.previousAddress, LONGEST_NAME),
      deposed: names.deposed && clip(names.deposed, LONGEST_NAME),
      diff,
      clipped: diff !== whole || whole.endsWith(CUT_NOTE) || undefined,
    };
  }
}

async function planRunOf(ports: PlanPorts, actor: Actor, runId: string): Promise<string> {
  const run = await visibleRun(ports, actor, runId);
  const outcome = run.result?.outcome;
  const planRun = outcome === "planned" ? run.id : appliedPlanRun(run);
  if (planRun !== undefined) return planRun;
  if (run.unlock !== undefined) throw new Refusal("not-found", `Run ${runId} only removes a lock, so it has no plan.`);
  if (run.outputsOnly) throw new Refusal("not-found", `Run ${runId} only reads outputs, so it has no plan.`);
  const why = outcome === "failed" ? "it failed. Its log says why" : `it was ${outcome}`;
  throw new Refusal("not-found", `Run ${runId} has no plan${outcome ? `: ${why}` : " yet: it is under way"}.`);
}

async function readSummary(bucket: Bucket, run: string): Promise<z.infer<typeof ShownSummary>> {
  const summary = await bucket.getJson(objectKeys.summary(run), ShownSummary);
  if (!summary) throw expired(run);
  return summary;
}

const expired = (run: string): Refusal =>
  new Refusal("not-found", `The plan of run ${run} has expired. Plan the layer again for a new one.`);
