import { z } from "zod";
import type { Outputs } from "../../core/plans/plan.ts";
import { RunFailure } from "../failure.ts";

/** Well under what a report holds, so that outputs whose size only the apply shows can still be read, and removed. */
export const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;

const Planned = z.object({
  output_changes: z.record(z.string(), z.object({ after: z.unknown().optional() })).default({}),
});

/** Refuses a plan that takes the layer's outputs past the limit. One that makes them no larger is the way back. */
export function refuseBulkyOutputs(planJson: string, present: Outputs): void {
  if (Buffer.byteLength(planJson) <= MAX_OUTPUT_BYTES) return;
  const sizes = Object.entries(Planned.parse(JSON.parse(planJson)).output_changes)
    .map(([name, { after = null }]) => ({ name, bytes: Buffer.byteLength(JSON.stringify(after)) }))
    .toSorted((a, b) => b.bytes - a.bytes);
  const planned = sizes.reduce((sum, { bytes }) => sum + bytes, 0);
  const now = Object.values(present).reduce((sum, { json }) => sum + Buffer.byteLength(json), 0);
  if (planned <= Math.max(MAX_OUTPUT_BYTES, now)) return;
  throw new RunFailure(
    "refused",
    `The layer's outputs would be larger than ${MAX_OUTPUT_BYTES / 2 ** 20} MiB, and the largest is ${sizes[0]?.name}. ` +
      "Nothing was applied. Keep bulky values out of them.",
  );
}
