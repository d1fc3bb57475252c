import type { Actor } from "../../core/access/authorise.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import { isHeld, type Preview, type PullRequest } from "../../core/scheduling/preview.ts";
import { type Fact, stopped, whyUnseen } from "../../core/scheduling/seen.ts";
import { Refusal } from "../refusal.ts";
import { knownRepository, type PeoplePorts, permit } from "./permit.ts";
import { planUnaffected } from "./plan-unaffected.ts";
import { type Change, changeEach, changeSelected, idsOf, type Match, permitSelected, select } from "./select.ts";

export interface PlanOptions {
  readonly pullRequest?: number | undefined;
  /** Why the plans may start though a window is closed to them. */
  readonly overrideReason?: string | undefined;
  /** The pull request's head, to let it run though it is a fork's or its author lacks a right. */
  readonly commit?: string | undefined;
  /** Also plans the matching layers that the pull request does not affect. It takes a glob. */
  readonly unaffected?: boolean | undefined;
  readonly seen?: string | undefined;
}

function asSeen(layer: Layer, seen: string | undefined, fact: Fact): Layer {
  const unseen = whyUnseen(layer, { seen }, [fact]);
  if (unseen) throw new Refusal("conflict", unseen);
  return layer;
}

/** Has the matching layers planned again, which for a layer in sync is a drift check. Returns their ids. */
export async function requestPlans(
  ports: PeoplePorts,
  actor: Actor,
  repository: string,
  match: Match,
  { pullRequest, overrideReason, commit, unaffected, seen }: PlanOptions = {},
): Promise<string[]> {
  const overridesWindow = overrideReason !== undefined;
  const request = { planRequest: { at: ports.now(), overridesWindow }, cancelledBy: undefined };
  const allowing = commit === undefined ? {} : { allowed: { by: actor.name, commit } };
  const what = [
    `plan${commit === undefined ? "" : ` commit ${commit}`}`,
    ...(overridesWindow ? [`overriding windows because "${overrideReason}"`] : []),
  ];
  const added =
    unaffected && pullRequest !== undefined && typeof match === "string"
      ? await planUnaffected(ports, actor, { repository, pullRequest, match })
      : [];
  const selection = { repository, match, pullRequest };
  const selected = await select(ports, selection);
  if (selected.length === 0 && added.length > 0) return added.toSorted();
  const previews = selected.filter((item) => "pullRequest" in item);
  const known = await permitSelected(ports, selection, selected, {
    actor,
    rights: overridesWindow ? ["plan", "override"] : ["plan"],
    newLayers: previews.filter((one) => commit !== undefined && one.change === "added").map((one) => one.definition),
    what: what.join(", "),
  });
  if (known) checkCommit(known, previews, commit);
  const isStuck = (item: Layer | Preview): boolean =>
    !("pullRequest" in item) && (item.definition.broken !== undefined || item.reasonCode === "no-profile");
  const [first] = selected;
  if (first && selected.every(isStuck))
    throw new Refusal("conflict", `No plan of ${first.definition.id} can start: ${first.reason}`);
  const changed = await changeEach(
    ports,
    selected.filter((item) => !isStuck(item)),
    {
      // A plan ends a cancel, and in most modes is then applied.
      layer: (layer) => ({ ...(layer.cancelledBy === undefined ? layer : asSeen(layer, seen, "stop")), ...request }),
      preview: (preview) => ({ ...preview, ...request, ...allowing, onRequest: false, wasRequested: true }),
    },
  );
  return [...new Set([...idsOf(changed), ...added])].toSorted();
}

/** The head can move while someone reads it, so they must say which commit they mean. */
function checkCommit({ head }: PullRequest, previews: readonly Preview[], commit: string | undefined): void {
  if (commit !== undefined && commit !== head)
    throw new Refusal("conflict", `The pull request is now at ${head}. Read that commit, and name it in full.`);
  if (commit === undefined && previews.length > 0 && previews.every((preview) => isHeld(preview, head)))
    throw new Refusal(
      "conflict",
      `Its code runs only at a commit that someone allows. Read ${head}, and name it with --commit.`,
    );
}

/** Returns the time by which the request is known. */
export async function requestSync(ports: PeoplePorts, actor: Actor, repository: string): Promise<string> {
  knownRepository(ports, repository);
  await permit(ports, { actor, rights: ["plan"], repository, layers: [], what: "sync" });
  const requestedAt = ports.now();
  await ports.signals.send({ repository, requestedAt });
  return new Date(requestedAt).toISOString();
}

/** Leaves the matching layers' drift alone for this long; 0 ends that. Returns their ids. */
export async function snoozeDrift(
  ports: PeoplePorts,
  actor: Actor,
  repository: string,
  match: Match,
  seconds: number,
  seen?: string,
): Promise<string[]> {
  const snoozed = seconds > 0 ? { by: actor.name, until: ports.now() + seconds * 1000 } : undefined;
  const what = snoozed ? `snooze until ${new Date(snoozed.until).toISOString()}` : "end the snooze";
  const layer: Change["layer"] = (held) => {
    const next = { ...asSeen(held, seen, "snooze"), snoozed };
    const hasDrift = held.driftedSince !== undefined || held.assessment?.undoneDrift !== undefined;
    if (snoozed) return hasDrift ? stopped(next, "snooze", actor.name, ports.now()) : next;
    return held.lastStop?.kind === "snooze" ? { ...next, lastStop: undefined } : next;
  };
  return idsOf(await changeSelected(ports, { repository, match }, { actor, rights: ["approve"], what, layer }));
}
