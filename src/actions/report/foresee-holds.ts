import type { Bucket } from "../../adapters/bucket.ts";
import type { LayerSettings } from "../../core/config/layer-settings.ts";
import { describePlanRoleUses } from "../../core/plans/plan-role.ts";
import type { PreviewView } from "../../core/reports/pull-request-view.ts";
import type { ReportItem } from "../../core/scheduling/standing.ts";
import { readUndoneDrift } from "../dispatch/read-undone-drift.ts";
import { readSummary } from "../runs/read-summary.ts";

/** Warns where an open pull request's plan will wait for a person for what it holds, whatever the apply mode. */
export async function foreseeHolds(
  { bucket, now }: { bucket: Bucket; now: number },
  { preview: { result }, layer }: ReportItem,
  settings: LayerSettings,
  view: PreviewView | undefined,
): Promise<PreviewView | undefined> {
  if (view?.state !== "planned" || !result?.plan || settings.apply === "never") return view;
  const { planRoleUses, undoes, hasChanges } = result.plan;
  const summary = hasChanges && (undoes ?? layer?.driftPlan) ? await readSummary(bucket, result.runId) : undefined;
  const evidence = summary && { summary, changesCommands: view.changedProvisioners.length > 0, since: now };
  const drift = layer && evidence && (await readUndoneDrift(bucket, layer, settings, evidence));
  const causes = [drift?.objection, planRoleUses && describePlanRoleUses(planRoleUses)];
  const warnings = causes.flatMap((cause) => (cause ? `After the merge it waits for approval, because ${cause}.` : []));
  return warnings.length > 0 ? { ...view, needsPerson: true, warnings: [...view.warnings, ...warnings] } : view;
}
