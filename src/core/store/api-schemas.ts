import { z } from "zod";
import { Right } from "../access/authorise.ts";
import { JsonSchema } from "../contracts/contract.ts";
import { ValueChanged } from "../events.ts";
import { StaticKey } from "./entry.ts";

/** Generated keys hold a layer's directory, so they can be longer and hold more than a static one. */
const AnyKey = z.string().refine((key) => Buffer.byteLength(key) <= 1000, "expected 1000 bytes at most");
const Flag = z.stringbool().default(false);
const VersionNumber = z.coerce.number().int().min(1).max(999_999_999);

export const ApiEntry = ValueChanged.omit({ id: true }).extend({
  schema: z.record(z.string(), z.unknown()).optional(),
  /** The value as JSON text, which keeps its numbers exact. Absent when it is deleted or masked. */
  json: z.string().optional(),
});
export type ApiEntry = z.infer<typeof ApiEntry>;

export const ApiEntries = z.object({
  entries: z.array(ApiEntry),
  may: z.array(Right).optional().describe("In a history, what the caller may do to the key"),
  next: z.string().optional(),
});
export type ApiEntries = z.infer<typeof ApiEntries>;

export const ApiGetQuery = z.object({ key: AnyKey.min(1), version: VersionNumber.optional(), reveal: Flag });
export type ApiGetQuery = z.output<typeof ApiGetQuery>;

export const ApiListQuery = z.object({
  under: AnyKey.default(""),
  search: AnyKey.optional().describe("Words that are all in the key, in any case"),
  cursor: AnyKey.optional(),
  reveal: Flag,
});
export type ApiListQuery = z.output<typeof ApiListQuery>;

export const ApiHistoryQuery = z.object({ key: AnyKey.min(1), cursor: VersionNumber.optional() });
export type ApiHistoryQuery = z.output<typeof ApiHistoryQuery>;

/** Strict, since a misspelt `sensitive` or `ifVersion` must not pass unnoticed. */
export const ApiDeleteRequest = z.strictObject({
  key: StaticKey,
  /** 0 for a key that has no value. */
  ifVersion: z.int().min(0).optional(),
  /** Goes ahead though it leaves a consumer without a value that it can use. */
  force: z.boolean().optional(),
});
export type ApiDeleteRequest = z.infer<typeof ApiDeleteRequest>;

export const ApiSetRequest = ApiDeleteRequest.extend({
  json: z.string(),
  /** Without it, the key keeps its schema. */
  schema: z.record(z.string(), z.unknown()).pipe(JsonSchema).optional(),
  sensitive: z.boolean().optional(),
});
export type ApiSetRequest = z.infer<typeof ApiSetRequest>;

export const ApiWritten = z.object({
  key: z.string(),
  version: z.int(),
  changed: z.boolean(),
  /** What `force` went past. */
  objections: z.array(z.string()),
});
export type ApiWritten = z.infer<typeof ApiWritten>;
