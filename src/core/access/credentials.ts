import { randomBytes } from "node:crypto";
import { z } from "zod";
import { sha256 } from "../digest.ts";
import { Owner, Right } from "./authorise.ts";

/** Secret scanners can look for these. */
const PREFIXES = { session: "tostada_ses_", token: "tostada_tok_", code: "tostada_code_" } as const;
type Kind = keyof typeof PREFIXES;

export const newCredential = (kind: Kind): string => `${PREFIXES[kind]}${randomBytes(32).toString("hex")}`;

export const isCredential = (kind: Kind, text: string): boolean =>
  text.startsWith(PREFIXES[kind]) && /^[0-9a-f]{64}$/.test(text.slice(PREFIXES[kind].length));

/** What is stored in a credential's place. An item that is copied to another installation matches nothing there. */
export const storedHash = (installation: string, credential: string): string => sha256(`${installation} ${credential}`);

export const tokenId = (hash: string): string => hash.slice(0, 16);

/** PKCE's S256, which also ties a one-time code to the console or CLI that asked for it. */
export const challengeOf = (verifier: string): string => Buffer.from(sha256(verifier), "hex").toString("base64url");

/** In epoch seconds. The table deletes an item up to days after that, so each reader compares the time itself. */
const expiresAt = z.number();

export const expiryAfter = (now: number, seconds: number): number => Math.floor(now / 1000) + seconds;
export const isLive = (item: { expiresAt: number }, now: number): boolean => now < item.expiresAt * 1000;
export const expiryAsText = (seconds: number): string => new Date(seconds * 1000).toISOString();

export const SignInCode = z.object({ person: z.string(), challenge: z.string(), spent: z.boolean(), expiresAt });
export type SignInCode = z.infer<typeof SignInCode>;

export const Session = z.object({ person: z.string(), expiresAt });
export type Session = z.infer<typeof Session>;

/** A token that someone made through the API. Its scope only ever takes away from its owner's rights. */
export const ScopedToken = z.object({
  hash: z.string(),
  name: z.string(),
  owner: Owner,
  createdBy: z.string(),
  createdAt: z.iso.datetime(),
  rights: z.array(Right),
  repositories: z.array(z.string()).optional(),
  layers: z.array(z.string()).optional(),
  keys: z.array(z.string()).optional(),
  /** Of a service token, which belongs to no person: its maker's grants as they were, in place of the present ones. */
  grants: z
    .array(
      z.object({
        rights: z.array(Right).readonly(),
        repository: z.string().optional(),
        layers: z.string().optional(),
        keys: z.string().optional(),
      }),
    )
    .optional(),
  expiresAt,
});
export type ScopedToken = z.infer<typeof ScopedToken>;

/** Those who were refused on one day. */
export const Strangers = z.object({ people: z.array(z.string()), expiresAt });
export type Strangers = z.infer<typeof Strangers>;
