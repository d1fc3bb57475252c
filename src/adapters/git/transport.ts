import { setTimeout as sleep } from "node:timers/promises";
import type { GitHttpRequest, HttpClient } from "isomorphic-git";

export interface TransportLimits {
  /** For one request, from its start to its last byte. */
  readonly timeoutMs: number;
  /** For one answer. */
  readonly maxBytes: number;
  /** For a URL that a commit gave: no redirect leads off its server. */
  readonly staysOnServer?: boolean;
  /** Stands before each request. `send` carries it out, and gives up when its signal says so. */
  readonly around?: (send: (signal?: AbortSignal) => Promise<Answer>) => Promise<Answer>;
}

export interface Answer {
  readonly headers: Record<string, string>;
  readonly bytes: Buffer;
}

const RETRY_WAITS_MS = [250, 1000];
const MAX_REDIRECTS = 5;
const HINTS: Readonly<Record<number, string>> = {
  401: " Check the token in the repository's host_token secret.",
  403: " Check that the token may read the repository's contents.",
  404: " Check the repository's url, and that the token may read it.",
};

/** Asking again at once would not help. */
export class RefusedError extends Error {}

/**
 * isomorphic-git's own client has no limit on time or size. Here each answer is read whole before it is parsed, so a
 * broken download is an error and never a short pack. Fetching only reads, so every request is safe to repeat.
 */
export function gitTransport(token: string, limits: TransportLimits): HttpClient {
  const { timeoutMs, maxBytes, staysOnServer, around = (proceed) => proceed() } = limits;

  async function send(
    { url, method, headers }: GitHttpRequest,
    body: Buffer | undefined,
    outer: AbortSignal | undefined,
  ): Promise<Answer> {
    const timeout = AbortSignal.timeout(timeoutMs);
    const signal = outer ? AbortSignal.any([timeout, outer]) : timeout;
    try {
      const request = { method, headers: { ...headers, ...signIn(token) }, body, signal };
      const response = await (staysOnServer ? fetchFollowing(url, request) : fetch(url, request));
      const bytes = await collect(response.body ?? [], maxBytes);
      const { status } = response;
      if (status !== 200) {
        const message = `the host answered ${status}.${HINTS[status] ?? ""} It said: ${bytes.toString().trim()}`;
        throw status >= 500 ? new Error(message) : new RefusedError(message);
      }
      return { headers: Object.fromEntries(response.headers), bytes };
    } catch (error) {
      if (outer?.aborted) throw new RefusedError("the host did not answer in time");
      throw timeout.aborted ? new RefusedError(`the host did not answer within ${timeoutMs / 1000} s`) : error;
    }
  }

  return {
    async request(request) {
      const { url } = request;
      const body = request.body && (await collect(request.body, maxBytes));
      const { headers, bytes } = await around((signal) => repeated(() => send(request, body, signal)));
      return { url, statusCode: 200, statusMessage: "OK", headers, body: once(bytes) };
    },
  };
}

/** Tries again after any error but a `RefusedError`. */
export async function repeated<T>(attempt: () => Promise<T>): Promise<T> {
  for (const wait of RETRY_WAITS_MS) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof RefusedError) throw error;
      await sleep(wait);
    }
  }
  return attempt();
}

/** `token` can also be `user:password`, or empty. */
export function signIn(token: string): Record<string, string> {
  const credentials = token.includes(":") ? token : `x-access-token:${token}`;
  return token ? { authorization: `Basic ${Buffer.from(credentials).toString("base64")}` } : {};
}

/** Follows a redirect on the same server. To another it goes only if `mayLeaveFor` agrees, and without the headers. */
export async function fetchFollowing(
  start: string,
  request: RequestInit,
  mayLeaveFor: (url: URL) => boolean = () => false,
): Promise<Response> {
  let [url, { headers }] = [new URL(start), request];
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const response = await fetch(url, { ...request, headers, redirect: "manual" });
    const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
    if (!location) return response;
    await response.body?.cancel();
    const next = new URL(location, url);
    if (next.origin !== url.origin) {
      if (!mayLeaveFor(next)) throw new RefusedError(`the host redirects to ${next.origin}, which is not followed`);
      headers = {};
    }
    url = next;
  }
  throw new RefusedError(`the host redirects more than ${MAX_REDIRECTS} times`);
}

export async function collect(chunks: AsyncIterable<Uint8Array> | Uint8Array[], maxBytes: number): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > maxBytes) throw new RefusedError(`the download is larger than the limit of ${maxBytes / 2 ** 20} MiB`);
    parts.push(chunk);
  }
  return Buffer.concat(parts);
}

async function* once(bytes: Uint8Array): AsyncIterableIterator<Uint8Array> {
  yield bytes;
}
