import { z } from "zod";
import { Duration } from "../config/duration.ts";
import { isKeyRight, Right } from "./authorise.ts";

export const ApiMe = z.object({
  name: z.string(),
  /** Each right that the caller has on anything. */
  rights: z.array(Right),
  /** The repositories in which the caller may view something. */
  repositories: z.array(z.string()),
  /** They administer every repository, and so can make tokens that belong to no person. */
  administersAll: z.boolean().optional(),
  expiresAt: z.iso.datetime().optional(),
});
export type ApiMe = z.infer<typeof ApiMe>;

/** Without a `name`, only tokens sign in. */
export const ApiProvider = z.object({ name: z.string().optional() });
export type ApiProvider = z.infer<typeof ApiProvider>;

export const ApiSessionRequest = z.strictObject({
  code: z.string().max(200),
  verifier: z.string().regex(/^[\w.~-]{43,128}$/, "expected 43 to 128 letters, digits or -._~"),
});

export const ApiSession = z.object({ token: z.string(), expiresAt: z.iso.datetime() });
export type ApiSession = z.infer<typeof ApiSession>;

export const TokenId = z.string().regex(/^[0-9a-f]{16}$/, "expected a token's id, which is 16 hex digits");

/** Anyone who signs in can store these, and each request matches them, so those that could take long are refused. */
const Globs = z
  .array(
    z
      .string()
      .min(1)
      .max(200)
      .refine(
        (glob) => !/[(){}\p{C}]/u.test(glob) && glob.split(/\*+/).length <= 5,
        "expected a glob with at most four wildcards, and no braces or parentheses",
      )
      .refine((glob) => !glob.includes(","), "expected one glob, with no comma; give each as an item of its own"),
  )
  .min(1)
  .max(20);

export const ApiTokenRequest = z
  .strictObject({
    name: z.string().regex(/^\w[\w .-]{0,63}$/, "expected up to 64 letters, digits, spaces, dots, - or _"),
    rights: z.array(Right).min(1).max(Right.options.length),
    /** With none of these three, it reaches all that the caller does. With any, only the kind of thing that they name. */
    repositories: z.array(z.string().max(100)).min(1).max(100).optional(),
    layers: Globs.optional(),
    keys: Globs.optional(),
    expiresIn: Duration,
    service: z
      .boolean()
      .optional()
      .describe("It belongs to no person, and outlasts its maker's account. For who administers every repository"),
  })
  .refine(({ rights, keys }) => !keys || rights.some(isKeyRight), {
    path: ["keys"],
    message: "keys limit only the rights read, write and reveal",
  })
  .refine(({ rights, repositories, layers }) => !(repositories ?? layers) || !rights.every(isKeyRight), {
    path: ["rights"],
    message: "repositories and layers do not limit read, write and reveal; name keys",
  });
export type ApiTokenRequest = z.infer<typeof ApiTokenRequest>;

export const ApiToken = z.object({
  id: z.string(),
  name: z.string(),
  createdBy: z.string(),
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime(),
  rights: z.array(Right),
  repositories: z.array(z.string()).optional(),
  layers: z.array(z.string()).optional(),
  keys: z.array(z.string()).optional(),
  reach: z.array(z.string()).optional().describe("What its scope lets it do, in words"),
  service: z.boolean().optional().describe("It belongs to no person"),
  stopsAt: z.iso.datetime().optional().describe("From then on it works only once its owner has signed in again"),
});
export type ApiToken = z.infer<typeof ApiToken>;

export const ApiTokens = z.object({ tokens: z.array(ApiToken), next: z.string().optional() });
export type ApiTokens = z.infer<typeof ApiTokens>;

/** `token` is shown this once. */
export const ApiNewToken = ApiToken.extend({ token: z.string() });
export type ApiNewToken = z.infer<typeof ApiNewToken>;
