import type { Actor } from "../../core/access/authorise.ts";
import { covers, describeScope, type Pause, pauseId, type PauseScope } from "../../core/scheduling/pause.ts";
import { stirred } from "../../core/scheduling/scheduled.ts";
import { workChanged } from "../events.ts";
import { inParallel } from "../in-parallel.ts";
import { Refusal } from "../refusal.ts";
import { listPauses, visiblePauses } from "./list-pauses.ts";
import { knownRepository, type PeoplePorts, permit } from "./permit.ts";

/** They are one item, which is read before every apply. */
const MOST_PAUSES = 200;

const isSameScope = (a: PauseScope, b: PauseScope): boolean => a.repository === b.repository && a.match === b.match;

/** A pause also holds layers that do not exist yet, so it takes the right on each repository as a whole. */
async function permitted(ports: PeoplePorts, actor: Actor, scope: PauseScope, what: string): Promise<string[]> {
  const { repository: named } = scope;
  const names = (named === undefined ? ports.deployment.repositories : [knownRepository(ports, named)]).map(
    ({ name }) => name,
  );
  for (const repository of names) await permit(ports, { actor, rights: ["administer"], repository, layers: [], what });
  return names;
}

/** No apply in the scope starts from now on. One that is running goes on. Returns the pauses that the actor may see. */
export async function pauseApplies(
  ports: PeoplePorts,
  actor: Actor,
  scope: PauseScope,
  reason: string,
): Promise<Pause[]> {
  const { table, now } = ports;
  await permitted(ports, actor, scope, `pause ${describeScope(scope)} because "${reason}"`);
  const { repository, match } = scope;
  // A misspelt glob would pause nothing, and be trusted.
  if (repository !== undefined && match !== undefined) {
    const layers = await table.layers.list({ repository, layer: "" });
    if (!layers.some(({ definition }) => covers(scope, repository, definition))) {
      throw new Refusal("not-found", `No layer of ${repository} matches ${match}, so nothing was paused.`);
    }
  }
  const pause = { repository, match, by: actor.name, reason, at: new Date(now()).toISOString() };
  const stored = await table.pauses.update(undefined, (held) => {
    const others = held?.pauses ?? [];
    const isRepeat = (other: Pause): boolean =>
      isSameScope(other, scope) && other.by === pause.by && other.reason === reason;
    if (others.some(isRepeat)) return held;
    if (others.length >= MOST_PAUSES)
      throw new Refusal("conflict", `There are ${MOST_PAUSES} pauses already. Use a glob.`);
    return { pauses: [...others, pause] };
  });
  return visiblePauses(ports, actor, stored?.pauses ?? []);
}

/** The one pause that a request to resume means. */
function meantBy({ id, ...scope }: Resumption, actor: Actor, pauses: readonly Pause[]): Pause {
  const inScope = pauses.filter((pause) => isSameScope(pause, scope));
  const [meant, ...more] = inScope.filter((pause) =>
    id === undefined ? pause.by === actor.name : pauseId(pause) === id,
  );
  if (meant && more.length === 0) return meant;
  const each = inScope.map((pause) => `${pauseId(pause)} by ${pause.by} ("${pause.reason}")`).join("; ");
  if (meant)
    throw new Refusal("conflict", `There are several pauses of ${describeScope(scope)}. Name one by its id: ${each}.`);
  if (inScope.length > 0 && id === undefined) {
    const how = "To end someone else's, name it by its id";
    throw new Refusal("conflict", `You have no pause of ${describeScope(scope)}. ${how}: ${each}.`);
  }
  if (inScope.length > 0) throw new Refusal("conflict", `Pause ${id} has ended already. Still in force: ${each}.`);
  const others = pauses.length > 0 ? ` Paused are: ${[...new Set(pauses.map(describeScope))].join("; ")}.` : "";
  throw new Refusal("not-found", `There is no pause of ${describeScope(scope)}.${others}`);
}

type Resumption = PauseScope & { readonly id?: string | undefined };

/** Ends one pause with exactly this scope: the named one, or else the actor's own. Returns those left. */
export async function resumeApplies(ports: PeoplePorts, actor: Actor, request: Resumption): Promise<Pause[]> {
  const { table, bus, now } = ports;
  const { id, ...scope } = request;
  const what = `resume ${describeScope(scope)}${id === undefined ? "" : `, ending pause ${id}`}`;
  const repositories = await permitted(ports, actor, scope, what);
  const ended = pauseId(meantBy(request, actor, await listPauses(ports, actor)));
  const left = await table.pauses.update(
    undefined,
    (held) => held && { pauses: held.pauses.filter((pause) => pauseId(pause) !== ended) },
  );

  // Not only those shown as paused: a dispatch that has read the pause may be about to write that.
  for (const repository of repositories) {
    const keys = (await table.layers.list({ repository, layer: "" }))
      .filter(({ definition, plan }) => plan?.needsApply && covers(scope, repository, definition))
      .map(({ definition }) => ({ repository, layer: definition.id }));
    await inParallel(keys, (key) => table.layers.update(key, (layer) => layer && stirred(layer, now())));
    await bus.publish(workChanged(keys));
  }
  return visiblePauses(ports, actor, left?.pauses ?? []);
}
