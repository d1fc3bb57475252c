import { type Actor, authorise, KEY_RIGHTS } from "../../core/access/authorise.ts";
import type { ApiEntries, ApiEntry, ApiGetQuery, ApiHistoryQuery, ApiListQuery } from "../../core/store/api-schemas.ts";
import { isSensitive, isUnder, type StoreEntry } from "../../core/store/entry.ts";
import { readValue } from "../contracts/values.ts";
import { inParallel } from "../in-parallel.ts";
import type { Ports } from "../ports.ts";
import { Refusal } from "../refusal.ts";
import { permitKeys, whyDenied } from "./permit-keys.ts";

type ReadPorts = Ports<"table" | "bucket" | "now">;

const PAGE_SIZE = 100;
/** A function's answer can have 6 MB, and is escaped once more on its way. */
const PAGE_BYTES = 2_000_000;

export async function getValue(ports: ReadPorts, actor: Actor, query: ApiGetQuery): Promise<ApiEntry> {
  const { key, reveal } = query;
  const present = await presentEntry(ports, actor, key);
  const { version: number = present.number } = query;
  const entry = number === present.number ? present : await ports.table.store.history.get({ key, number });
  if (!entry) throw new Refusal("not-found", `${key} has no version ${number}; its last is ${present.number}.`);
  if (!entry.value) throw new Refusal("not-found", `${key} was deleted by ${entry.by} in version ${number}.`);
  const past = markedAs(present, entry);
  if (reveal) await permitReveal(ports, actor, [past]);
  return shown(ports, past, reveal);
}

/** The keys that have a value and that the actor may read. A cursor is one of them, so it gives away no other. */
export async function listValues(ports: ReadPorts, actor: Actor, query: ApiListQuery): Promise<ApiEntries> {
  if (!actor.grants.some(({ rights }) => rights.includes("read")))
    throw new Refusal("forbidden", `${actor.name} lacks the right "read" on any key.`);
  const { cursor, reveal } = query;
  const under = query.under.replace(/\/$/, "");
  if (cursor !== undefined && !isUnder(under, cursor)) throw new Refusal("invalid", "That cursor is of another list.");
  const words = (query.search ?? "").toLowerCase().split(/\s+/);
  const isWanted = (key: string): boolean =>
    isUnder(under, key) && words.every((word) => key.toLowerCase().includes(word));
  const found: StoreEntry[] = [];
  for await (const entry of ports.table.store.entriesFrom(under, cursor)) {
    const { key, value } = entry;
    if (value && isWanted(key) && authorise(actor, "read", { key })) found.push(entry);
    if (found.length > PAGE_SIZE) break;
  }
  if (reveal) await permitReveal(ports, actor, found.slice(0, PAGE_SIZE));
  return page(ports, found, reveal, ({ key }) => key);
}

/** Newest first. A sensitive value is revealed only by `getValue`, one version at a time. */
export async function listHistory(ports: ReadPorts, actor: Actor, query: ApiHistoryQuery): Promise<ApiEntries> {
  const present = await presentEntry(ports, actor, query.key);
  const earlier = await ports.table.store.versionsBefore(query.key, query.cursor ?? present.number, PAGE_SIZE + 1);
  const found = [...(query.cursor ? [] : [present]), ...earlier].map((entry) => markedAs(present, entry));
  const may = KEY_RIGHTS.filter((right) => authorise(actor, right, { key: query.key }));
  return { ...(await page(ports, found, false, ({ version }) => String(version))), may };
}

async function presentEntry({ table }: ReadPorts, actor: Actor, key: string): Promise<StoreEntry> {
  const denied = whyDenied(actor, ["read"], [key]);
  if (denied) throw new Refusal("forbidden", denied);
  const present = await table.store.entries.get(key);
  if (!present) throw new Refusal("not-found", `There is no key ${key}.`);
  return present;
}

/** A secret that was first set without its mark is masked from the moment that its key is marked. */
const markedAs = (present: StoreEntry, entry: StoreEntry): StoreEntry =>
  isSensitive(present) ? { ...entry, sensitive: true } : entry;

async function permitReveal(ports: ReadPorts, actor: Actor, entries: readonly StoreEntry[]): Promise<void> {
  const secrets = entries.filter(isSensitive);
  if (secrets.length === 0) return;
  const what = `reveal ${secrets.map(({ key, number }) => `${key} (version ${number})`).join(", ")}`;
  await permitKeys(ports, { actor, rights: ["reveal"], keys: secrets.map(({ key }) => key), what });
}

async function shown({ bucket }: ReadPorts, entry: StoreEntry, reveal: boolean): Promise<ApiEntry> {
  const { key, number: version, by, at, value, schema } = entry;
  const sensitive = isSensitive(entry);
  const json = value && (reveal || !sensitive) ? await readValue(bucket, value) : undefined;
  return { key, version, by, at, deleted: !value, sensitive, schema, json };
}

async function page(
  ports: ReadPorts,
  found: readonly StoreEntry[],
  reveal: boolean,
  cursorOf: (entry: ApiEntry) => string,
): Promise<ApiEntries> {
  const all = await inParallel(found.slice(0, PAGE_SIZE), (entry) => shown(ports, entry, reveal));
  let bytes = 0;
  const entries = all.filter((entry) => (bytes += Buffer.byteLength(JSON.stringify(entry))) <= PAGE_BYTES);
  const last = entries.at(-1);
  return { entries, next: last && entries.length < found.length ? cursorOf(last) : undefined };
}
