import type { ReactNode } from "react";
import type { ApiRunSummary, RunOutcome } from "../../../src/core/runs/api-schemas.ts";
import { shownOutcome } from "../../../src/core/runs/shown-outcome.ts";
import type { Colour } from "../parts/colours.ts";
import { STATUSES, Tag } from "../parts/status.tsx";

export const OUTCOMES: Readonly<Record<RunOutcome, { label: string; colour: Colour }>> = {
  planned: { label: "Planned", colour: "blue" },
  applied: { label: "Applied", colour: "green" },
  unlocked: { label: "Unlocked", colour: "green" },
  read: { label: "Read", colour: "green" },
  failed: { label: "Failed", colour: "red" },
  superseded: { label: "Superseded", colour: "grey" },
  abandoned: { label: "Abandoned", colour: "grey" },
};

export function RunTag({ run }: { run: ApiRunSummary }): ReactNode {
  const outcome = shownOutcome(run);
  if (outcome === "cancelled") return <Tag colour="grey">Cancelled</Tag>;
  if (outcome) return <Tag colour={OUTCOMES[outcome].colour}>{OUTCOMES[outcome].label}</Tag>;
  return (
    <Tag colour="teal" icon={STATUSES.applying.icon}>
      Running
    </Tag>
  );
}

export function kindOf({ phase, purpose }: ApiRunSummary): string {
  if (purpose === "unlock") return "Unlock";
  if (purpose === "outputs") return "Output check";
  if (purpose === "destroy") return phase === "plan" ? "Destroy plan" : "Destruction";
  if (phase === "apply") return "Apply";
  return purpose === "drift" ? "Drift check" : "Plan";
}
