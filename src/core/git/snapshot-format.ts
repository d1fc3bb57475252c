import { z } from "zod";

/*
 * A snapshot is a list of packs, and each tells its kind by its first bytes: one `Layout` as JSON, git's own packs, and
 * packs of Git LFS content. Up to 0.2.0 a snapshot was gzipped tar files of the working tree.
 */

export const Layout = z.object({
  /** The repository itself, at the path "", and then its submodules, each after the one that holds it. */
  repositories: z.array(
    z.object({
      path: z.string(),
      commit: z.string(),
      url: z.string().optional(),
      /** A blob with a line `<id> <ref>` for each tag. */
      tags: z.string().optional(),
      /** Why the history and the tags were left out, with the way on. */
      noHistory: z.string().optional(),
      hasTags: z.boolean(),
    }),
  ),
  /** By path, why a submodule or an LFS file could not be had. */
  missing: z.array(z.tuple([z.string(), z.string()])),
});
export type Layout = z.infer<typeof Layout>;

/** It is followed by pieces. Each has the object's SHA-256, its offset in the object, its length, and its bytes. */
export const LFS_MAGIC = "LFS1";
export const LFS_PIECE = { offsetAt: 32, lengthAt: 38, numberBytes: 6, headerBytes: 44 } as const;

export const isTarSnapshot = (packs: readonly string[]): boolean => packs.some((key) => key.endsWith(".tgz"));
