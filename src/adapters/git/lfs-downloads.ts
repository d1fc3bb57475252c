import { digest } from "../../core/digest.ts";
import { messageOf } from "../../core/error-message.ts";
import type { LfsPointer } from "../../core/git/lfs-pointer.ts";
import type { LfsObject } from "../../core/git/tree.ts";
import { type LfsServer, lfsServer } from "./lfs-server.ts";
import { Recent } from "./recent.ts";
import type { Grant } from "./remote-access.ts";

/** A file that its server offered did not arrive. Fetched again by the same remote, the tree has it in `missing`. */
export class LfsDownloadError extends Error {
  override readonly name = "LfsDownloadError";
}

/** After this many failed downloads, the fault is taken to be the server's, and not each file's. */
const MOST_FAILURES = 20;
const MOST_ATTEMPTS = MOST_FAILURES + 2;

/** Runs `work`, which fetches a tree and reads its LFS files, again after each file that turns out to be missing. */
export async function despiteLostLfsFiles<T>(work: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof LfsDownloadError) || attempt === MOST_ATTEMPTS) throw error;
    }
  }
}

/** The objects that a server has offered to a token, for as long as the function's instance lives. */
const offered = new Recent<true>(100_000);

interface Asked {
  readonly server: LfsServer;
  readonly lacking: Map<string, Error>;
  readonly downloaded: Set<string>;
  failures: number;
  outage?: Error;
}

export type FindLfsObjects = (
  grant: Grant,
  pointers: readonly LfsPointer[],
  signal: AbortSignal,
) => Promise<Map<string, LfsObject | Error>>;

/** The LFS files of one sync. It learns which can be had, and downloads one only when it is opened. */
export function lfsDownloads(): FindLfsObjects {
  const servers = new Map<string, Asked>();

  return async ({ url, token }, pointers, signal) => {
    const key = digest([url, token]);
    const asked: Asked = servers.get(key) ?? {
      server: lfsServer(url, token),
      lacking: new Map(),
      downloaded: new Set(),
      failures: 0,
    };
    servers.set(key, asked);
    const { server, lacking, downloaded } = asked;
    const faultOf = (oid: string): Error | undefined =>
      lacking.get(oid) ?? (downloaded.has(oid) ? undefined : asked.outage);

    const unknown = pointers.filter(({ oid, size }) => size > 0 && !faultOf(oid) && !offered.get(key + oid));
    const faults = await server
      .lacking(unknown, signal)
      .catch((error: Error) => new Map(unknown.map(({ oid }) => [oid, error])));
    for (const { oid } of unknown) {
      const fault = faults.get(oid);
      if (fault) lacking.set(oid, fault);
      else offered.set(key + oid, true);
    }

    async function* download(pointer: LfsPointer): AsyncGenerator<Uint8Array> {
      const known = faultOf(pointer.oid);
      if (known) throw new LfsDownloadError(known.message);
      try {
        yield* server.download(pointer);
        downloaded.add(pointer.oid);
      } catch (error) {
        const fault = new LfsDownloadError(messageOf(error));
        lacking.set(pointer.oid, fault);
        offered.delete(key + pointer.oid);
        if (++asked.failures >= MOST_FAILURES) asked.outage = fault;
        throw fault;
      }
    }
    return new Map(
      pointers.map(({ oid, size }) => [oid, faultOf(oid) ?? { oid, size, open: async () => download({ oid, size }) }]),
    );
  };
}
