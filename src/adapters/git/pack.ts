import { createHash } from "node:crypto";
import { promisify } from "node:util";
import { deflate, deflateSync } from "node:zlib";
import { LFS_MAGIC, LFS_PIECE } from "../../core/git/snapshot-format.ts";
import type { GitObject } from "../../core/git/tree.ts";

const TYPE_CODES = { commit: 1, tree: 2, blob: 3, tag: 4 } as const;
const SAMPLE_BYTES = 2 ** 16;

/** One object as a git pack holds it, whole and not as a delta. */
export async function gitEntry({ type, content }: GitObject): Promise<Uint8Array> {
  const header: number[] = [];
  let byte = (TYPE_CODES[type] << 4) | (content.length % 16);
  for (let rest = Math.floor(content.length / 16); rest > 0; rest = Math.floor(rest / 128)) {
    header.push(byte | 0x80);
    byte = rest % 128;
  }
  return Buffer.concat([Buffer.from([...header, byte]), await compress(content)]);
}

/** Large files are mostly compressed already, and to find that out from a sample is far quicker. */
async function compress(content: Uint8Array): Promise<Uint8Array> {
  const sample = deflateSync(content.subarray(0, SAMPLE_BYTES));
  if (content.length <= SAMPLE_BYTES) return sample;
  return promisify(deflate)(content, { level: sample.length > SAMPLE_BYTES * 0.95 ? 0 : 3, chunkSize: 2 ** 18 });
}

export function gitPack(entries: readonly Uint8Array[]): Uint8Array {
  const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0");
  header.writeUInt32BE(entries.length, 8);
  const hash = createHash("sha1").update(header);
  for (const entry of entries) hash.update(entry);
  return Buffer.concat([header, ...entries, hash.digest()]);
}

export function lfsPiece(oid: string, offset: number, bytes: Uint8Array): Uint8Array {
  const header = Buffer.alloc(LFS_PIECE.headerBytes);
  header.write(oid, "hex");
  header.writeUIntBE(offset, LFS_PIECE.offsetAt, LFS_PIECE.numberBytes);
  header.writeUIntBE(bytes.length, LFS_PIECE.lengthAt, LFS_PIECE.numberBytes);
  return Buffer.concat([header, bytes]);
}

export const lfsPack = (pieces: readonly Uint8Array[]): Uint8Array =>
  Buffer.concat([Buffer.from(LFS_MAGIC), ...pieces]);
