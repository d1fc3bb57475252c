import { isSameLayer, type LayerRef, nameIn, refOf, sourcesOf, upstreamsOf } from "../../core/scheduling/layer-name.ts";
import type { Table } from "../../adapters/table/table.ts";
import type { Target } from "../../core/events.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import type { Preview } from "../../core/scheduling/preview.ts";
import { isDue, stirred } from "../../core/scheduling/scheduled.ts";
import { troubleOf } from "../../core/scheduling/stuck.ts";
import { layersRead } from "../../core/scheduling/upstream-input.ts";
import { inParallel } from "../in-parallel.ts";
import type { Ports } from "../ports.ts";

type WakePorts = Ports<"table" | "now">;

/**
 * Makes due whatever may have been waiting for this layer, and returns it. A downstream that is idle is not written to,
 * but those behind it are looked at; one that is woken passes the word on when it comes to rest.
 */
export async function wakeAfterLayer({ table, now }: WakePorts, layer: Layer): Promise<Target[]> {
  const source = refOf(layer);
  const woken = [
    ...(await wakeStateUsers({ table, now }, layer)),
    ...(await wakeRemovedReaders({ table, now }, layer)),
  ];
  const met = new Map([[nameIn("", source), source]]);

  for (let level = [source]; level.length > 0;) {
    const watchers = await inParallel(level, async (of) =>
      (await table.watchers.list({ of: of.layer, repository: of.repository })).map((watcher) => ({ ...watcher, of })),
    );
    const known = met.size;
    await inParallel(watchers.flat(), async ({ repository, layer: id, pullRequest, of }) => {
      const isRead = of === source && (layer.wake === "readers" || layer.removed !== undefined);
      const key = { repository, layer: id };
      if (pullRequest !== undefined) {
        if (troubleOf(layer) && of.layer !== id) await reportAgain(table, repository, pullRequest);
        if (isRead) woken.push(...(await wakePreview(table, { ...key, pullRequest }, now())));
        return;
      }
      await table.layers.update(key, (watcher) => {
        // A broken layer may be in a cycle, round which the word would go for ever.
        if (!watcher || watcher.removed || watcher.definition.broken) return undefined;
        const isDownstream = upstreamsOf(watcher).some((one) => isSameLayer(one, of));
        const isIdle = (watcher.status === "in-sync" || watcher.status === "drifted") && !isDue(watcher, now());
        if (isIdle && watcher.reviews.length === 0 && !(isRead && takesValuesOf(watcher, source))) {
          if (isDownstream && !met.has(nameIn("", key))) met.set(nameIn("", key), key);
          return undefined;
        }
        woken.push(key);
        // The next stage has no word to pass on until it has run.
        return stirred(watcher, now(), isDownstream ? "waiters" : "nobody");
      });
    });
    level = [...met.values()].slice(known);
  }
  return woken;
}

function takesValuesOf(layer: Layer, source: LayerRef): boolean {
  const read = layersRead(layer.definition).map((id) => ({ repository: layer.repository, layer: id }));
  return [...read, ...sourcesOf(layer)].some((one) => isSameLayer(one, source));
}

async function wakeRemovedReaders({ table, now }: WakePorts, { outputsRequest }: Layer): Promise<Target[]> {
  const readers = outputsRequest?.removedReaders ?? [];
  await inParallel(readers, (key) =>
    table.layers.update(key, (reader) => (reader?.removed?.destruction ? stirred(reader, now()) : undefined)),
  );
  return readers;
}

async function wakeStateUsers(
  { table, now }: WakePorts,
  { repository, definition, addresses }: Layer,
): Promise<Target[]> {
  const users = (await Promise.all(addresses.map((address) => table.stateUsers.list({ address })))).flat();
  const others = users.filter((user) => user.repository !== repository || user.layer !== definition.id);
  await inParallel(others, (key) => table.layers.update(key, (other) => other && stirred(other, now())));
  return others.map(({ repository, layer }) => ({ repository, layer }));
}

/** Makes due the previews of the same pull request that read this one, and returns them. The report is due too. */
export async function wakeAfterPreview({ table, now }: WakePorts, preview: Preview): Promise<Target[]> {
  const { repository, pullRequest, definition } = preview;
  await reportAgain(table, repository, pullRequest);
  const watchers = await table.watchers.list({
    of: definition.id,
    repository,
    watcher: { repository, pullRequest, layer: "" },
  });
  const readers = watchers.filter(({ layer }) => layer !== definition.id);
  const woken = await inParallel(readers, ({ layer }) => wakePreview(table, { repository, layer, pullRequest }, now()));
  return woken.flat();
}

/** Until a report is final, each tick asks for it. */
async function reportAgain(table: Table, repository: string, number: number): Promise<void> {
  await table.pullRequests.update({ repository, number }, (held) =>
    held?.reported?.final ? { ...held, reported: { ...held.reported, final: false } } : undefined,
  );
}

export async function wakePreview(table: Table, key: Target & { pullRequest: number }, now: number): Promise<Target[]> {
  const preview = await table.previews.update(key, (watcher) => (watcher?.listed ? stirred(watcher, now) : undefined));
  return preview?.listed ? [key] : [];
}
