export interface LfsPointer {
  /** The SHA-256 of the content. */
  readonly oid: string;
  readonly size: number;
}

/** Git LFS takes nothing this long for a pointer. */
export const POINTER_CUTOFF = 1024;

const POINTER =
  /^version (?:https:\/\/(?:git-lfs|hawser)\.github\.com\/spec\/v1|http:\/\/git-media\.io\/v\/2)\n((?:ext-\d-.*\n)*)oid sha256:([0-9a-f]{64})\nsize (\d{1,15})$/;

/** Undefined for a file that was committed with its content, which a checkout leaves as it is. */
export function parseLfsPointer(bytes: Uint8Array): (LfsPointer & { hasExtensions: boolean }) | undefined {
  if (bytes.length >= POINTER_CUTOFF) return undefined;
  const text = Buffer.from(bytes).toString("latin1").trim();
  const [, extensions, oid, size] = POINTER.exec(text.replace(/(\r?\n)+/g, "\n")) ?? [];
  return oid === undefined ? undefined : { oid, size: Number(size), hasExtensions: Boolean(extensions) };
}
