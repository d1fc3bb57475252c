import { randomBytes } from "node:crypto";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { z } from "zod";

/** Who waits for the outcome: the console, or with `port` the CLI on the browser's machine. */
export const Asker = z.object({
  challenge: z.string().regex(/^[\w-]{43}$/, "expected the base64url SHA-256 of a verifier"),
  port: z.coerce.number().int().min(1024).max(65_535).optional(),
});
export type Asker = z.infer<typeof Asker>;

const Random = z.string().regex(/^[\w-]{43}$/);
const Attempt = Asker.extend({ state: Random, nonce: Random, verifier: Random, online: z.stringbool().optional() });
export type Attempt = z.infer<typeof Attempt>;

const COOKIE = "tostada-sign-in";
/** Long enough to set up a second factor. */
const ATTEMPT_SECONDS = 900;

export function newAttempt(asker: Asker): Attempt {
  const random = (): string => randomBytes(32).toString("base64url");
  return { ...asker, state: random(), nonce: random(), verifier: random() };
}

/**
 * A sign-in that is under way lives in a cookie. That ties the callback to the browser that began it, and strangers
 * store nothing. The `__Host-` prefix, which needs TLS, keeps out the other APIs under amazonaws.com.
 */
export function attemptCookie(url: string): {
  keep(c: Context, attempt: Attempt): void;
  take(c: Context, state: string | undefined): Attempt | undefined;
} {
  const prefix = url.startsWith("https:") ? ("host" as const) : undefined;
  const options = { prefix, path: "/", httpOnly: true, sameSite: "Lax" } as const;
  return {
    keep(c, attempt) {
      const fields = Object.entries(attempt).map(([name, value]): [string, string] => [name, String(value)]);
      setCookie(c, COOKIE, String(new URLSearchParams(fields)), { ...options, maxAge: ATTEMPT_SECONDS });
    },
    take(c, state) {
      const attempt = Attempt.safeParse(Object.fromEntries(new URLSearchParams(getCookie(c, COOKIE, prefix)))).data;
      if (!attempt || attempt.state !== state) return undefined;
      deleteCookie(c, COOKIE, options);
      return attempt;
    },
  };
}
