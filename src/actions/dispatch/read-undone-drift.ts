import type { Bucket } from "../../adapters/bucket.ts";
import type { LayerSettings } from "../../core/config/layer-settings.ts";
import { assessUndoneDrift, type DriftEvidence } from "../../core/scheduling/drift-consent.ts";
import type { Assessment, Layer } from "../../core/scheduling/layer.ts";
import { readSummary } from "../runs/read-summary.ts";

/** The drift that a plan of new code undoes, whether it is the tracked branch's or a pull request's. */
export async function readUndoneDrift(
  bucket: Bucket,
  layer: Layer,
  settings: LayerSettings,
  plan: Omit<DriftEvidence, "drifted" | "rejected">,
): Promise<Assessment["undoneDrift"]> {
  const [drifted, rejected] = await Promise.all(
    [layer.driftPlan?.runId, layer.rejection?.plan].map(async (id) => id && readSummary(bucket, id)),
  );
  return assessUndoneDrift(layer, settings, {
    ...plan,
    drifted: drifted || undefined,
    rejected: rejected || undefined,
  });
}
