import { AuditRecord, isBy } from "../../core/access/audit.ts";
import { type Actor, administersAll, authorise } from "../../core/access/authorise.ts";
import type { ApiAudit, ApiAuditQuery } from "../../core/api-schemas.ts";
import { Refusal } from "../refusal.ts";
import type { PeoplePorts } from "./permit.ts";

const PAGE_SIZE = 1000;
const MOST_READS = 24;
const YEAR_MS = 365 * 86_400_000;
/** Sorts behind every place in a month. */
const END = "~";

/**
 * One page of the records from a time on, for the repositories that the actor administers. Those of the store are for
 * who administers them all. A cursor is a place in the log, which starts with a time, so a time serves as the first one.
 */
export async function readAudit(
  { deployment, table, now }: PeoplePorts,
  actor: Actor,
  query: ApiAuditQuery,
): Promise<ApiAudit> {
  const may = (repository: string | undefined): boolean =>
    repository === undefined
      ? administersAll(actor, deployment.repositories)
      : authorise(actor, "administer", { repository });
  if (!deployment.repositories.some(({ name }) => may(name)))
    throw new Refusal("forbidden", `${actor.name} lacks the right "administer".`);

  const { limit = PAGE_SIZE } = query;
  const backwards = query.order === "newest";
  const from = new Date(query.from ?? now() - YEAR_MS).toISOString();
  const present = new Date(now()).toISOString().slice(0, 7) + END;
  const isInRange = (place: string): boolean => (backwards ? place >= from : place <= present);
  const isWanted = (record: AuditRecord): boolean =>
    may(record.repository) &&
    (!backwards || record.at >= from) &&
    (query.actor === undefined || isBy(record, query.actor)) &&
    (["repository", "allowed"] as const).every((key) => (query[key] ?? record[key]) === record[key]);

  const records: AuditRecord[] = [];
  let place = query.cursor ?? (backwards ? present : from);
  for (let reads = 0; reads < MOST_READS && records.length === 0 && isInRange(place); reads++) {
    const month = place.slice(0, 7);
    const { items, next } = await table.audit.page({ month, entry: "" }, { after: `at#${place}`, limit, backwards });
    place = next?.slice("at#".length) ?? (backwards ? monthFrom(month, -1) + END : monthFrom(month, 1));
    records.push(...items.filter(isWanted).map((item) => AuditRecord.parse(item)));
  }
  return { records, next: isInRange(place) ? place : undefined };
}

function monthFrom(month: string, step: number): string {
  const [year = 0, number = 0] = month.split("-").map(Number);
  return new Date(Date.UTC(year, number - 1 + step)).toISOString().slice(0, 7);
}
