import { type LayerRef, refOf, upstreamsOf } from "../../core/scheduling/layer-name.ts";
import type { Stored } from "../../adapters/table/items.ts";
import type { Target } from "../../core/events.ts";
import type { Preview } from "../../core/scheduling/preview.ts";
import { outOfLine } from "../../core/scheduling/queue.ts";
import { stirred } from "../../core/scheduling/scheduled.ts";
import { inParallel } from "../in-parallel.ts";
import type { Sync } from "./context.ts";
import { watch } from "./watch.ts";

export type WantedPreview = Pick<
  Preview,
  "definition" | "change" | "before" | "after" | "movedFrom" | "heldBy" | "unasked" | "providers"
>;

/** A closed pull request's items are kept for 90 days. */
export const expiry = (now: number): number => Math.floor(now / 1000) + 90 * 86_400;

/** A preview is planned again when its own layer, or an upstream, is applied. */
const watched = (preview: Pick<Preview, "repository" | "definition">): LayerRef[] => [
  refOf(preview),
  ...upstreamsOf(preview),
];

/** Makes the pull request's previews be the wanted ones, and returns those that dispatch should look at. */
export async function writePreviews(
  sync: Sync,
  { number, head, sequence }: { number: number; head: string; sequence: number },
  wanted: readonly WantedPreview[],
): Promise<Target[]> {
  const { table, repository, now } = sync;
  const known = new Map((await previewsOf(sync, number)).map((preview) => [preview.definition.id, preview]));
  const due = await inParallel(wanted.entries(), async ([turn, want]) => {
    const key = { repository: repository.name, pullRequest: number, layer: want.definition.id };
    const old = known.get(key.layer);
    known.delete(key.layer);
    await watch(table, key, old ? watched(old) : [], watched({ ...key, ...want }));
    await table.previews.update(key, (held) => {
      // What was planned for an earlier head stands only if this head gives the layer the same code.
      const result = held?.head === head || held?.result?.after === want.after ? held?.result : undefined;
      const kept = { setbacks: 0, notices: [], wake: "nobody" as const, ...held };
      const isPastLimit = repository.maxPlansPerPullRequest > 0 && turn >= repository.maxPlansPerPullRequest;
      const wasRequested = held?.wasRequested || want.change === "requested" || undefined;
      const asked = {
        turn,
        wasRequested,
        onRequest: isPastLimit && !wasRequested,
        cancelledBy: held?.head === head ? held.cancelledBy : undefined,
      };
      const state = held?.activeRun ? "planning" : "queued";
      const preview = {
        ...kept,
        heldBy: undefined,
        unasked: undefined,
        providers: undefined,
        ...want,
        ...key,
        ...asked,
        head,
        sequence,
        result,
        listed: true,
        correlationId: sync.correlationId ?? (held?.head === head ? held.correlationId : undefined),
        expiresAt: undefined,
      };
      return stirred<Preview>({ ...preview, state, reason: "" }, now());
    });
    return key;
  });
  await inParallel(
    [...known.values()].filter(({ listed }) => listed),
    (preview) => unlist(sync, preview),
  );
  return due;
}

export async function dropPreviews(sync: Sync, number: number): Promise<void> {
  await inParallel(await previewsOf(sync, number), (preview) => unlist(sync, preview, expiry(sync.now())));
}

function previewsOf({ table, repository }: Sync, pullRequest: number): Promise<Stored<Preview>[]> {
  return table.previews.list({ repository: repository.name, pullRequest, layer: "" });
}

/** Its result stays: a host can call a pull request open just after its merge, when it seems to affect nothing. */
async function unlist({ table }: Sync, preview: Preview, expiresAt?: number): Promise<void> {
  const key = { repository: preview.repository, pullRequest: preview.pullRequest, layer: preview.definition.id };
  await table.previews.update(key, (held) => {
    // Those of a closed pull request stay listed, so that its comment goes on showing them.
    const listed = held?.listed === true && expiresAt !== undefined;
    return held && outOfLine({ ...held, listed, expiresAt });
  });
  await watch(table, key, watched(preview), []);
}
