import type { AuditRecord } from "./audit.ts";

const OUTCOMES = { refused: "Refused", "partly-done": "Partly done", "no-change": "No change", failed: "Failed" };

export const describeOutcome = ({ allowed, outcome }: AuditRecord): string =>
  outcome ? OUTCOMES[outcome] : allowed ? "Allowed" : "Refused";
