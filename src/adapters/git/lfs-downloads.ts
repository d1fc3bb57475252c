import pLimit from "p-limit";
import { digest } from "../../core/digest.ts";
import type { LfsPointer } from "../../core/git/lfs-pointer.ts";
import type { LfsObject } from "../../core/git/tree.ts";
import { BATCH_SIZE, type LfsServer, lfsServer, SilentServerError } from "./lfs-server.ts";
import { Recent } from "./recent.ts";
import type { Grant } from "./remote-access.ts";

/** A file that its server offered did not arrive. Fetched again by the same remote, the tree has it in `missing`. */
export class LfsDownloadError extends Error {
  override readonly name = "LfsDownloadError";
}

/** After this many failed downloads, the fault is taken to be the server's, and not each file's. */
const MOST_FAILURES = 5;
const MOST_ATTEMPTS = 4 * MOST_FAILURES;
const BATCHES_AT_ONCE = 4;
/** Whatever its servers do, a sync keeps time for the layers that read no LFS file. */
export const LFS_TIMEOUTS = { lookUpMs: 30_000, downloadsMs: 150_000 };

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
  failures: number;
  outage?: Error;
}

export type FindLfsObjects = (grant: Grant, pointers: readonly LfsPointer[]) => Promise<Map<string, LfsObject | Error>>;

/** The LFS files of one sync. It learns which can be had, and downloads one only when it is opened. */
export function lfsDownloads({ lookUpMs, downloadsMs } = LFS_TIMEOUTS): FindLfsObjects {
  const servers = new Map<string, Asked>();
  let downloadsEnd: AbortSignal | undefined;

  return async ({ url, token }, pointers) => {
    const key = digest([url, token]);
    const asked: Asked = servers.get(key) ?? { server: lfsServer(url, token), lacking: new Map(), failures: 0 };
    servers.set(key, asked);
    const { server, lacking } = asked;
    const faultOf = (oid: string): Error | undefined => lacking.get(oid) ?? asked.outage;

    const unknown = pointers.filter(({ oid, size }) => size > 0 && !faultOf(oid) && !offered.get(key + oid));
    const [limit, signal] = [pLimit(BATCHES_AT_ONCE), AbortSignal.timeout(lookUpMs)];
    let refusal: Error | undefined;
    async function lookUp(batch: readonly LfsPointer[]): Promise<void> {
      const faults = refusal ?? (await server.lacking(batch, signal).catch((error: Error) => (refusal = error)));
      for (const { oid } of batch) {
        const fault = faults instanceof Error ? faults : faults.get(oid);
        if (fault) lacking.set(oid, fault);
        else offered.set(key + oid, true);
      }
    }
    const starts = Array.from({ length: Math.ceil(unknown.length / BATCH_SIZE) }, (_, at) => at * BATCH_SIZE);
    await Promise.all(starts.map((start) => limit(lookUp, unknown.slice(start, start + BATCH_SIZE))));

    async function* download(pointer: LfsPointer): AsyncGenerator<Uint8Array> {
      const known = faultOf(pointer.oid);
      if (known) throw new LfsDownloadError(known.message);
      try {
        yield* server.download(pointer, (downloadsEnd ??= AbortSignal.timeout(downloadsMs)));
      } catch (error) {
        const fault = new LfsDownloadError((error as Error).message);
        lacking.set(pointer.oid, fault);
        offered.delete(key + pointer.oid);
        if (++asked.failures >= MOST_FAILURES || error instanceof SilentServerError) asked.outage = fault;
        throw fault;
      }
    }
    return new Map(
      pointers.map(({ oid, size }) => [oid, faultOf(oid) ?? { oid, size, open: async () => download({ oid, size }) }]),
    );
  };
}
