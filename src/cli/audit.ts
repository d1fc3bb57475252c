import { describeOutcome } from "../core/access/audit-words.ts";
import type { AuditRecord } from "../core/access/audit.ts";
import { Duration, seconds } from "../core/config/duration.ts";
import { connect } from "./connection.ts";
import { harmless, print, printExactly, type Span, tinted } from "./output.ts";
import type { RemoteFlags } from "./remote.ts";
import { table } from "./table.ts";
import { UsageError } from "./usage-error.ts";

const COLUMNS = ["at", "actor", "via", "repository", "rights", "allowed", "request", "refusal", "outcome"] as const;

interface AuditFlags extends RemoteFlags {
  readonly since: string;
  readonly actor?: string;
  readonly refused?: boolean;
  readonly csv?: boolean;
}

export async function showAudit(flags: AuditFlags): Promise<void> {
  const from = startOf(flags.since);
  const filter = { repository: flags.repository, actor: flags.actor, allowed: flags.refused ? false : undefined };
  const records = await connect(flags).audit(from, filter);
  if (flags.csv) return printExactly(auditAsCsv(records));
  const lines = table(
    records,
    [
      ["AT", ({ at }) => at],
      ["WHO", ({ actor }) => actor],
      ["VIA", ({ via }) => via],
      ["REPOSITORY", ({ repository }) => repository],
      ["REQUEST", requestOf],
    ],
    { wrap: true, spare: ["VIA"] },
  );
  const none = flags.actor !== undefined || flags.refused ? "No such request" : "Nothing";
  print(flags, { records }, records.length > 0 ? lines : `${none} is on record since ${from}.`);
}

function requestOf(record: AuditRecord): Span {
  const { request, refusal, outcome } = record;
  if (refusal) return tinted("red", `${request}. ${describeOutcome(record)}: ${refusal}`);
  return outcome ? `${request}. ${describeOutcome(record)}.` : request;
}

function startOf(since: string): string {
  const isDate = /^\d{4}-\d\d-\d\d/.test(since);
  const time = Duration.safeParse(since).success
    ? Date.now() - seconds(since) * 1000
    : isDate
      ? Date.parse(since)
      : NaN;
  if (!(time >= 0)) throw new UsageError("Give --since a duration such as 30d, or a date such as 2026-01-31.");
  return new Date(time).toISOString();
}

/** A spreadsheet would run a cell that starts like a formula, so such a cell gets an apostrophe. A terminal would obey escapes. */
function auditAsCsv(records: readonly AuditRecord[]): string {
  const cell = (text: string): string => `"${text.replace(/^[\s=+@-]/, "'$&").replaceAll('"', '""')}"`;
  const rows = records.map((record) => COLUMNS.map((column) => cell(harmless(String(record[column] ?? "")))));
  return [COLUMNS, ...rows].map((row) => `${row.join(",")}\r\n`).join("");
}
