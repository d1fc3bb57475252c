import { repositoryNamed, settingsFor } from "../config/layer-settings.ts";
import { describeProblem } from "../problem.ts";
import { listOf } from "../reports/list-of.ts";
import { type LayerRef, nameIn, refOf, sourcesOf } from "./layer-name.ts";
import type { Layer } from "./layer.ts";
import { layersRead } from "./upstream-input.ts";
import { type Wait, wait } from "./wait.ts";
import type { World } from "./world.ts";
import type { ReadRequest } from "./scheduled.ts";

/*
 * Runs are given their upstreams' outputs as Tostada recorded them, but anyone can apply an upstream by hand. So a layer
 * with work to do has those outputs read again, unless a run of the upstream has read them since that work came up.
 */

/** Work that waits this long for a slot has its upstreams read again. A read that failed is tried again after it too. */
const MAX_OUTPUTS_AGE_MS = 3600 * 1000;
/** An upstream's run that ended this recently is taken for the cause of a layer's new work. */
const CAUSE_MS = 120_000;
const MOST_REMOVED_READERS = 50;

/** A layer whose outputs another layer reads or consumes. */
export interface OutputSource {
  readonly name: string;
  readonly layer: Layer;
  /** Why no run can read its state. */
  readonly obstacle: string | undefined;
}

export function outputSourcesOf(
  reader: Pick<Layer, "repository" | "definition">,
  { deployment, upstreams }: Pick<World, "deployment" | "upstreams">,
): OutputSource[] {
  const read = layersRead(reader.definition).map((layer) => ({ repository: reader.repository, layer }));
  const names = new Set([...read, ...sourcesOf(reader)].map((ref) => nameIn(reader.repository, ref)));
  return [...names].flatMap((name) => {
    const layer = upstreams.get(name);
    const home = layer && !layer.removed ? repositoryNamed(deployment, layer.repository) : undefined;
    return layer && home ? [{ name, layer, obstacle: whyUnreadable(layer, settingsFor(home, layer.definition)) }] : [];
  });
}

export function whyUnreadable(
  { definition }: Layer,
  { profile }: { profile?: string | undefined },
): string | undefined {
  if (definition.broken) return describeProblem(definition.broken);
  return profile === undefined ? "No runner profile matches it." : undefined;
}

const readAt = ({ outputsRead }: Layer): number => outputsRead?.at ?? Number.NEGATIVE_INFINITY;

export const wasReadSince = (layer: Layer, since: number): boolean => readAt(layer) >= since;

/** Those that have not been read since then, and can be. */
function unreadSince(sources: readonly OutputSource[], since: number): OutputSource[] {
  return sources.filter(({ layer, obstacle }) => obstacle === undefined && !wasReadSince(layer, since));
}

/** The oldest read that the layer's apply may rest on. A layer that was at rest until now needs a new one. */
export function oldestUsableRead({ workSince }: Layer, now: number): number {
  return Math.max(workSince?.at ?? now, now - MAX_OUTPUTS_AGE_MS);
}

export function awaitingReads(sources: readonly OutputSource[], since: number, now: number): Wait | undefined {
  const names = unreadSince(sources, since).map(({ name }) => name);
  if (names.length === 0) return undefined;
  return wait(
    "upstream-reading",
    `Checking that the outputs of ${listOf(names)} are current.`,
    now + MAX_OUTPUTS_AGE_MS,
  );
}

export function stoppedByUnreadable(sources: readonly OutputSource[], now: number): Wait | undefined {
  for (const { name, layer, obstacle } of sources) {
    const why = obstacle ?? layer.outputsRead?.failure;
    if (why === undefined) continue;
    const ways = `Mend that and run \`tostada plan\`, or apply on the recorded ones with \`tostada approve --override upstream\`.`;
    const reason = `It is not applied, because the present outputs of ${name} cannot be read. ${ways}\n\n${why}`;
    return wait("upstream-unreadable", reason, now + MAX_OUTPUTS_AGE_MS);
  }
  return undefined;
}

/** When the work that the layer has now came up. New code and a person's request are new work. */
export function workSince(layer: Layer, sources: readonly OutputSource[], toPlan: boolean, now: number): WorkSince {
  const { workSince: held, changedIn, planRequest, codeHash, plan, planFailure, lastRun } = layer;
  if (held?.changedIn === changedIn && held.at >= (planRequest?.at ?? 0)) return held;
  // The upstream whose new outputs caused this plan need not be read a second time.
  const lastRead = Math.max(...sources.map((source) => readAt(source.layer)));
  const isSameCode =
    planFailure !== undefined ? !held && layer.unplannedSince === undefined : plan?.codeHash === codeHash;
  const isCause = toPlan && isSameCode && !planRequest && lastRead >= Math.max(lastRun?.endedAt ?? 0, now - CAUSE_MS);
  return { changedIn, at: isCause ? Math.min(lastRead, now) : Math.max(now, planRequest?.at ?? 0) };
}
type WorkSince = NonNullable<Layer["workSince"]>;

export function isReadWanted(layer: Layer): boolean {
  return layer.outputsRequest !== undefined && layer.outputsRequest.at > readAt(layer) && !layer.removed;
}

export function requestsFor(sources: readonly OutputSource[], since: number, removedReader?: LayerRef): ReadRequest[] {
  return unreadSince(sources, since)
    .map(({ layer }) => ({ layer, request: { upstream: refOf(layer), since, removedReader } }))
    .flatMap(({ layer, request }) => (withRequest(layer, request) ? [request] : []));
}

/** Undefined when the upstream will be read in time as it is. */
export function withRequest(upstream: Layer, { since, removedReader }: ReadRequest): Layer | undefined {
  if (wasReadSince(upstream, since)) return undefined;
  const open = isReadWanted(upstream) ? upstream.outputsRequest : undefined;
  const known = open?.removedReaders ?? [];
  const isKnown = !removedReader || known.some((one) => nameIn("", one) === nameIn("", removedReader));
  // A run that has yet to start reads later than anyone has asked.
  if (open && isKnown && (open.at >= since || !upstream.activeRun)) return undefined;
  const removedReaders = (isKnown ? known : [...known, removedReader]).slice(-MOST_REMOVED_READERS);
  return { ...upstream, outputsRequest: { at: Math.max(since, open?.at ?? 0), setbacks: 0, removedReaders } };
}
