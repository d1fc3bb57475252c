import { createHash } from "node:crypto";
import type { LfsPointer } from "../../core/git/lfs-pointer.ts";

/** Passes the chunks on, and fails at their end unless they are what the pointer names. */
export async function* verified(
  { oid, size }: LfsPointer,
  chunks: AsyncIterable<Uint8Array> | Uint8Array[],
): AsyncGenerator<Uint8Array> {
  const hash = createHash("sha256");
  let length = 0;
  for await (const chunk of chunks) {
    if ((length += chunk.length) > size) break;
    hash.update(chunk);
    yield chunk;
  }
  if (length !== size || hash.digest("hex") !== oid)
    throw new Error(`the content of the object ${oid.slice(0, 12)} does not match its pointer. Upload it again`);
}
