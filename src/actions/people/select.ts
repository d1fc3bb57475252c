import type { Items, Stored } from "../../adapters/table/items.ts";
import type { Actor, Right } from "../../core/access/authorise.ts";
import { matchesLayer, startOf } from "../../core/config/layer-glob.ts";
import type { Target } from "../../core/events.ts";
import { clip } from "../../core/reports/clip.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import type { Preview, PullRequest } from "../../core/scheduling/preview.ts";
import { stirred } from "../../core/scheduling/scheduled.ts";
import { workChanged } from "../events.ts";
import { inParallel } from "../in-parallel.ts";
import { Refusal } from "../refusal.ts";
import { knownRepository, type PeoplePorts, permit, type Request } from "./permit.ts";

/** Room for 1,000 usual ids, and well within what one audit record can hold. */
export const MOST_AUDITED = 60_000;

/** A glob, or exact ids. */
export type Match = string | readonly string[];

/** The layers that match or, with `pullRequest`, their previews in it. */
export interface Selection {
  readonly repository: string;
  readonly match: Match;
  readonly pullRequest?: number | undefined;
  /** Only the layers in which this merged pull request is still to be applied. */
  readonly leftBy?: number | undefined;
  /** Also the removed layers whose destruction is asked for. */
  readonly withDestructions?: boolean;
}

export type Selected = Stored<Layer> | Stored<Preview>;

/** What a person does to each selected item. A change that returns undefined leaves that item alone. */
export interface Change {
  layer(layer: Layer): Layer | undefined;
  preview?(preview: Preview): Preview | undefined;
}

interface Asked extends Pick<Request, "what" | "newLayers"> {
  readonly actor: Actor;
  readonly rights: readonly Right[];
}

/** Authorises the change for all of the selection, makes it, and has dispatch look. Returns the changed items. */
export async function changeSelected(
  ports: PeoplePorts,
  selection: Selection,
  change: Asked & Change,
): Promise<(Layer | Preview)[]> {
  const selected = await select(ports, selection);
  await permitSelected(ports, selection, selected, change);
  return changeEach(ports, selected, change);
}

export async function select(ports: PeoplePorts, selection: Selection): Promise<Selected[]> {
  const { layers, previews } = ports.table;
  const { repository, match, pullRequest, leftBy } = selection;
  knownRepository(ports, repository);
  if (pullRequest !== undefined)
    return (await matching(previews, match, (layer) => ({ repository, pullRequest, layer }))).filter(
      (one) => one.listed,
    );
  return (await matching(layers, match, (layer) => ({ repository, layer }))).filter(
    ({ removed, activeRun, reviews }) =>
      (!removed || activeRun || (selection.withDestructions && removed.destruction)) &&
      (leftBy === undefined || reviews.some((review) => review.pullRequest === leftBy)),
  );
}

async function matching<T extends Layer | Preview, K>(
  items: Items<T, K>,
  match: Match,
  keyOf: (layer: string) => K,
): Promise<Stored<T>[]> {
  if (typeof match === "string")
    return (await items.list(keyOf(startOf(match)))).filter(({ definition }) => matchesLayer(match, definition));
  const found = await items.getMany([...new Set(match)].map(keyOf));
  return found.toSorted((a, b) => (a.definition.id < b.definition.id ? -1 : 1));
}

/** Returns the pull request that the selection is in, if it is in one. */
export async function permitSelected(
  ports: PeoplePorts,
  { repository, match, pullRequest, leftBy }: Selection,
  selected: readonly Selected[],
  { actor, rights, newLayers, what }: Asked,
): Promise<PullRequest | undefined> {
  const found = new Map(selected.map(({ definition }) => [definition.id, definition]));
  // An id that names no layer is judged like one that does, so that a refusal tells nobody which exist.
  const layers = typeof match === "string" ? [...found.values()] : match.map((id) => found.get(id) ?? { id, path: id });
  const number = pullRequest ?? leftBy;
  const named = clip([match].flat().join(", "), MOST_AUDITED);
  const request = `${what}: ${named}${number === undefined ? "" : ` in pull request ${number}`}`;
  await permit(ports, { actor, rights, repository, layers, newLayers, what: request });
  if (pullRequest === undefined) return undefined;
  const known = await ports.table.pullRequests.get({ repository, number: pullRequest });
  if (known?.state === "open") return known;
  throw new Refusal("not-found", `Tostada knows no open pull request ${pullRequest} in ${repository}.`);
}

/** Only for items that `permitSelected` has let through. */
export async function changeEach(
  { table, bus, now }: PeoplePorts,
  selected: readonly Selected[],
  change: Change,
): Promise<(Layer | Preview)[]> {
  /** The item has just been read, so it is read again only if someone may have written it meanwhile. */
  async function write<T extends Layer | Preview, K>(
    items: Items<T, K>,
    key: K,
    item: Stored<T>,
    changed: (held: T) => T | undefined,
  ): Promise<T[]> {
    let next: T | undefined;
    const due = (held: T | undefined): T | undefined =>
      (next = held && changed(held)) && stirred(next, now(), "waiters");
    const first = due(item);
    if (!first || !(await items.replace(key, item, first))) await items.update(key, due);
    return next ? [next] : [];
  }
  const changed = await inParallel(selected, (item): Promise<(Layer | Preview)[]> => {
    const key = { repository: item.repository, layer: item.definition.id };
    return "pullRequest" in item
      ? write(table.previews, { ...key, pullRequest: item.pullRequest }, item, (held) => change.preview?.(held))
      : write(table.layers, key, item, change.layer);
  });
  const items = changed.flat();
  await bus.publish(workChanged(items.map(targetOf)));
  return items;
}

export function targetOf(item: Layer | Preview): Target {
  const pullRequest = "pullRequest" in item ? item.pullRequest : undefined;
  return { repository: item.repository, layer: item.definition.id, pullRequest };
}

export const idsOf = (items: readonly (Layer | Preview)[]): string[] => items.map(({ definition }) => definition.id);
