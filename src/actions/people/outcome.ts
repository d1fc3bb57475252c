import { AsyncLocalStorage } from "node:async_hooks";
import { logger } from "../../adapters/logger.ts";
import type { AuditRecord } from "../../core/access/audit.ts";
import { type Shortfall, shortfallIn } from "../../core/access/shortfall.ts";
import { clip } from "../../core/reports/clip.ts";
import type { Ports } from "../ports.ts";
import { PartialRefusal, Refusal } from "../refusal.ts";

const MOST_REASON = 2000;

interface Written {
  readonly key: { month: string; entry: string };
  readonly record: AuditRecord;
}

/** The records of each request that is under way, from the outermost to the innermost. */
const requests = new AsyncLocalStorage<readonly Written[][]>();

/** A record is written before its action starts, so that a crash loses none. This keeps it for its outcome. */
export function awaitOutcome(written: Written): void {
  for (const records of requests.getStore() ?? []) records.push(written);
}

interface Judging<T> {
  readonly shortfall?: (result: T) => Promise<Shortfall | undefined> | Shortfall | undefined;
  /** Records a request that was refused before it came to be authorised. */
  readonly ifUnrecorded?: (result: T) => Promise<void>;
}

/** Does a person's action, and corrects the audit records that it wrote if it was then refused, failed or did less. */
export async function withOutcome<T>(
  ports: Ports<"table">,
  act: () => Promise<T>,
  { shortfall = shortfallIn, ifUnrecorded }: Judging<T> = {},
): Promise<T> {
  const records: Written[] = [];
  const result = await requests.run([...(requests.getStore() ?? []), records], act).catch(async (error: unknown) => {
    await correct(ports, records, shortfallBy(error));
    throw error;
  });
  if (records.length > 0) await correct(ports, records, await shortfall(result));
  else await ifUnrecorded?.(result);
  return result;
}

/** An unexpected error's message can hold anything, so only the function's log has it. */
export function shortfallBy(error: unknown): Shortfall {
  if (!(error instanceof Refusal))
    return { outcome: "failed", why: "An error stopped it, and some of it may have been done." };
  return { outcome: error instanceof PartialRefusal ? "partly-done" : "refused", why: error.message };
}

async function correct({ table }: Ports<"table">, records: Written[], shortfall: Shortfall | undefined): Promise<void> {
  if (!shortfall) return;
  const { outcome, why } = shortfall;
  for (const { key, record } of records.filter((one) => one.record.allowed)) {
    // The person must still get the action's own answer.
    await table.audit
      .put(key, { ...record, allowed: outcome !== "refused", outcome, refusal: why && clip(why, MOST_REASON) })
      .catch((error: unknown) => logger.error("Could not record an outcome", { entry: key.entry, outcome, error }));
  }
}
