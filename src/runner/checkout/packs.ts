import { createHash } from "node:crypto";
import { closeSync, constants, openSync, writeSync } from "node:fs";
import { mkdir, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { messageOf } from "../../core/error-message.ts";
import { Layout, LFS_MAGIC, LFS_PIECE } from "../../core/git/snapshot-format.ts";
import type { RunContext } from "../context.ts";
import { RunFailure } from "../failure.ts";
import type { Git } from "./git.ts";
import { unpackTar } from "./tar-snapshot.ts";

const AT_ONCE = 4;

export interface Unpacked {
  /** The same for the same files. */
  readonly hash: string;
  /** Absent for a snapshot of 0.2.0, whose files are then in place. */
  readonly layout: Layout | undefined;
  /** Holds each LFS object under its id. */
  readonly lfs: string;
}

/** Downloads the job's packs. Git's go into the checkout's repository, which must exist. */
export async function takePacks(context: RunContext, git: Git): Promise<Unpacked> {
  const { job, paths, gateway, supervisor } = context;
  const lfs = join(paths.scratch, "lfs");
  await mkdir(lfs);
  const hash = createHash("sha256");
  let layout: Layout | undefined;

  async function take(index: number): Promise<void> {
    const file = join(paths.scratch, `pack-${index}`);
    await supervisor.unlessStopped(gateway.download({ name: "pack", index }, file));
    const bytes = await readFile(file);
    const magic = bytes.toString("latin1", 0, 4);
    if (magic === "PACK") {
      const pack = join(paths.checkout, ".git/objects/pack", `pack-${bytes.toString("hex", bytes.length - 20)}.pack`);
      await rename(file, pack);
      await git(paths.checkout, "index-pack", pack);
    } else if (magic === LFS_MAGIC) {
      writePieces(bytes, lfs);
    } else {
      hash.update(bytes);
      if (magic.startsWith("{")) layout = Layout.parse(JSON.parse(bytes.toString()));
      else await unpackTar(context, file).catch(refuse);
    }
    await rm(file, { force: true });
  }

  const limit = pLimit(job.clone ? AT_ONCE : 1);
  const results = await Promise.allSettled(Array.from({ length: job.packs }, (_, index) => limit(take, index)));
  for (const result of results) if (result.status === "rejected") throw result.reason;
  return { hash: hash.digest("hex"), layout, lfs };
}

function refuse(error: unknown): never {
  throw new RunFailure("engine", `The repository's files could not be unpacked: ${messageOf(error)}`);
}

function writePieces(pack: Buffer, directory: string): void {
  const { offsetAt, lengthAt, numberBytes, headerBytes } = LFS_PIECE;
  for (let at = LFS_MAGIC.length; at < pack.length;) {
    const oid = pack.toString("hex", at, at + offsetAt);
    let offset = pack.readUIntBE(at + offsetAt, numberBytes);
    const end = at + headerBytes + pack.readUIntBE(at + lengthAt, numberBytes);
    const file = openSync(join(directory, oid), constants.O_WRONLY | constants.O_CREAT);
    try {
      for (at += headerBytes; at < end;) {
        const written = writeSync(file, pack, at, end - at, offset);
        at += written;
        offset += written;
      }
    } finally {
      closeSync(file);
    }
  }
}
