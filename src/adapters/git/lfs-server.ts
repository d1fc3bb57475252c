import { isIP } from "node:net";
import { z } from "zod";
import { LOOPBACK_HOSTS } from "../../core/config/safe-url.ts";
import { messageOf } from "../../core/error-message.ts";
import type { LfsPointer } from "../../core/git/lfs-pointer.ts";
import { hideSecret } from "../hide-secret.ts";
import { verified } from "./lfs-content.ts";
import { collect, fetchFollowing, RefusedError, repeated, signIn } from "./transport.ts";

const MEDIA_TYPE = "application/vnd.git-lfs+json";
/** GitHub takes no more in one request. */
export const BATCH_SIZE = 100;
const MAX_ANSWER_BYTES = 4 * 2 ** 20;

/** The time ran out, so asking it for other objects is no use either. */
export class SilentServerError extends Error {}

const Link = z.object({ href: z.string(), header: z.record(z.string(), z.string()).nullish() });
const Answered = z.object({
  oid: z.string(),
  authenticated: z.boolean().nullish(),
  actions: z.object({ download: Link.nullish() }).nullish(),
  error: z.object({ code: z.number().nullish(), message: z.string().nullish() }).nullish(),
});
type Answered = z.infer<typeof Answered>;

/** One server's batch API. No error that it gives holds the token or a signed link. */
export interface LfsServer {
  /** For one batch: by oid, why each object that it does not offer cannot be had. */
  lacking(pointers: readonly LfsPointer[], signal: AbortSignal): Promise<Map<string, Error>>;
  /** Fails at its end unless the content has the pointer's hash and size. */
  download(pointer: LfsPointer, signal: AbortSignal): AsyncGenerator<Uint8Array>;
}

export function lfsServer(url: string, token: string): LfsServer {
  const server = new URL(url);
  const offers = new Map<string, Answered>();
  const password = token.slice(token.indexOf(":") + 1) || token.slice(0, -1);
  const failure = (error: unknown): Error => new Error(`${url}: ${hideSecret(messageOf(error), password, 300)}`);

  /** Content is often kept at another address. That must be https and a public name, or the server's own machine. */
  function mayDownloadFrom({ protocol, hostname, username }: URL): boolean {
    if (username || (protocol !== "https:" && protocol !== server.protocol)) return false;
    if (hostname === server.hostname || [hostname, server.hostname].every((name) => LOOPBACK_HOSTS.includes(name)))
      return true;
    const isInternal = /^[^.]*\.?$|\.(localhost|local|internal)\.?$/.test(hostname) || isIP(hostname) !== 0;
    return protocol === "https:" && !isInternal;
  }

  async function batch(pointers: readonly LfsPointer[], signal: AbortSignal): Promise<void> {
    const objects = pointers.map(({ oid, size }) => ({ oid, size }));
    const text = await repeated(async () => {
      if (signal.aborted) throw new RefusedError("it did not answer in time");
      const response = await fetchFollowing(`${url}/objects/batch`, {
        method: "POST",
        headers: { accept: MEDIA_TYPE, "content-type": MEDIA_TYPE, ...signIn(token) },
        body: JSON.stringify({ operation: "download", transfers: ["basic"], objects }),
        signal,
      });
      const body = (await collect(response.body ?? [], MAX_ANSWER_BYTES)).toString();
      if (response.ok) return body;
      const message = `it answered ${response.status}. Check that it has LFS turned on, and that the token may read it`;
      throw response.status >= 500 ? new Error(`it answered ${response.status}`) : new RefusedError(message);
    });
    for (const answered of parseAnswer(text)) offers.set(answered.oid, answered);
  }

  function linkTo({ oid }: LfsPointer): { href: URL; headers: Headers } {
    const { actions, error, authenticated } = offers.get(oid) ?? {};
    const link = actions?.download;
    if (error || !link) {
      const said = error?.message ?? "no download";
      // A server that names a command knows the way on better.
      const wayOn = said.includes("git lfs") ? "" : ". Upload it with `git lfs push --all`";
      throw new RefusedError(`it does not offer the object ${oid.slice(0, 12)}: ${said}${wayOn}`);
    }
    const href = URL.canParse(link.href) ? new URL(link.href) : undefined;
    if (!href || !mayDownloadFrom(href))
      throw new RefusedError(`it offers the file at ${href?.origin ?? "no URL"}, which is no public https address`);
    const headers = new Headers(href.origin === server.origin && !authenticated ? signIn(token) : {});
    // GitLab repeats a header that only its own client can send.
    for (const [name, value] of Object.entries(link.header ?? {}))
      if (!/^(transfer-encoding|content-length|connection|host)$/i.test(name)) headers.set(name, value);
    return { href, headers };
  }

  async function open(pointer: LfsPointer, signal: AbortSignal): Promise<Response> {
    if (!offers.has(pointer.oid)) await batch([pointer], signal);
    const { href, headers } = linkTo(pointer);
    // A link can have expired, so another attempt asks for a new one.
    offers.delete(pointer.oid);
    const response = await fetchFollowing(href.href, { headers, signal }, mayDownloadFrom);
    if (response.status === 200) return response;
    await response.body?.cancel();
    throw new Error(`the download from ${href.origin} was answered with ${response.status}`);
  }

  return {
    async lacking(pointers, signal) {
      const lacking = new Map<string, Error>();
      await batch(pointers, signal).catch((error: unknown) => {
        throw failure(error);
      });
      for (const pointer of pointers) {
        try {
          linkTo(pointer);
        } catch (error) {
          lacking.set(pointer.oid, failure(error));
        }
      }
      return lacking;
    },
    async *download(pointer, signal) {
      try {
        yield* verified(pointer, pointer.size === 0 ? [] : ((await repeated(() => open(pointer, signal))).body ?? []));
      } catch (error) {
        throw signal.aborted ? new SilentServerError(`${url}: its files did not arrive in time`) : failure(error);
      }
    },
  };
}

/** The parsers' own messages would quote the answer. */
function parseAnswer(text: string): Answered[] {
  try {
    return z.object({ objects: z.array(Answered) }).parse(JSON.parse(text)).objects;
  } catch {
    throw new Error("its answer is not that of a Git LFS server");
  }
}
