import { z } from "zod";
import type { AuditOutcome } from "./audit.ts";

/** How an action that was authorised fell short of what was asked. */
export interface Shortfall {
  readonly outcome: AuditOutcome;
  readonly why?: string | undefined;
}

const Approvals = z.array(z.object({ layer: z.string(), outcome: z.string(), detail: z.string() })).min(1);
const Answer = z.object({
  approvals: z.array(z.unknown()).optional(),
  layers: z.array(z.unknown()).optional(),
  changed: z.boolean().optional(),
  outcome: z.string().optional(),
  notes: z.array(z.string()).optional(),
});

/** Some actions answer that they did less than was asked, and throw nothing. Undefined when it was all done. */
export function shortfallIn(result: unknown): Shortfall | undefined {
  const { approvals, layers, changed, outcome, notes } = Answer.safeParse(result).data ?? {};
  const list = approvals ?? layers ?? result;
  if (outcome === "held" || outcome === "taken-over") return { outcome: "refused", why: notes?.join(" ") };
  if (outcome === "nothing-to-do" || changed === false || (Array.isArray(list) && list.length === 0))
    return { outcome: "no-change" };
  const all = Approvals.safeParse(list).data ?? [];
  const skipped = all.filter((one) => one.outcome === "skipped");
  if (skipped.length === 0) return undefined;
  const why = skipped.map(({ layer, detail }) => `${layer}: ${detail}`).join(" ");
  return { outcome: skipped.length === all.length ? "refused" : "partly-done", why };
}
