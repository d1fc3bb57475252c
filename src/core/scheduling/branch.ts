import { z } from "zod";
import { LayerDefinition } from "../discovery/catalogue.ts";
import { Problem } from "../problem.ts";

/** How far a repository's tracked branch has been synced. */
export const Branch = z.object({
  repository: z.string(),
  /** The last commit that was read, and a hash of it with all else that calls for reading it again. */
  seen: z.object({ commit: z.string(), stamp: z.string(), usable: z.boolean() }).optional(),
  /** Written last in a sync; this is what makes a commit's layers due together. */
  published: z
    .object({
      sequence: z.int(),
      commit: z.string(),
      deployment: z.string(),
      catalogue: z.string(),
      /** The submodules that have been missing ever since the upgrade from 0.2. Absent when 0.2 published. */
      unseen: z.array(z.string()).optional(),
      snapshot: z.string(),
    })
    .optional(),
  /** Layers may have been written that `published` does not describe, so the next sync goes through them all. */
  unfinished: z.boolean(),
  problems: z.array(Problem),
  /** Why the last sync failed. */
  error: z.string().optional(),
  /** The `requestedAt` of the latest sync that a person asked for and that has ended, well or not. */
  answered: z.number().optional(),
  openPullRequests: z.array(z.int()),
  /** The last pull requests that were merged or closed, for lists. */
  ended: z.array(z.int()).optional(),
  /** Merged and closed pull requests whose comments may have more to tell. */
  unreported: z.array(z.int()).optional(),
});
export type Branch = z.infer<typeof Branch>;

export function newBranch(repository: string): Branch {
  return { repository, unfinished: false, problems: [], openPullRequests: [] };
}

export const CatalogueEntry = z.object({ definition: LayerDefinition, codeHash: z.string() });
export type CatalogueEntry = z.infer<typeof CatalogueEntry>;

/** A commit's layers, kept so that the next sync writes only those that changed. */
export const StoredCatalogue = z.object({
  layers: z.array(CatalogueEntry),
  /** Recently removed layers, which a new one may be a move of. */
  removed: z.array(z.object({ id: z.string(), at: z.number() })),
  /** The directories that are or were modules. Losing its last caller does not make one a layer. */
  modules: z.array(z.string()).optional(),
});
export type StoredCatalogue = z.infer<typeof StoredCatalogue>;
