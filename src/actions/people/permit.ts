import { randomUUID } from "node:crypto";
import { type Actor, authorise, type Right, type Subject } from "../../core/access/authorise.ts";
import type { Repository } from "../../core/config/deployment.ts";
import { repositoryNamed } from "../../core/config/layer-settings.ts";
import { didYouMean } from "../../core/suggestion.ts";
import type { Ports } from "../ports.ts";
import { Refusal } from "../refusal.ts";
import { awaitOutcome } from "./outcome.ts";

export type PeoplePorts = Ports<"deployment" | "table" | "bucket" | "bus" | "signals" | "now">;

export interface Request {
  readonly actor: Actor;
  readonly rights: readonly Right[];
  readonly repository: string;
  /** The layers that it touches; none when it is about the repository as a whole. */
  readonly layers: readonly NonNullable<Subject["layer"]>[];
  /** Those of them that also take the right to create. */
  readonly newLayers?: Request["layers"];
  /** What is asked, in words, for the audit log. */
  readonly what: string;
}

/** Every action by a person passes here first: it is authorised, and recorded whether allowed or not. */
export async function permit(ports: Ports<"table" | "now">, request: Request): Promise<void> {
  const { actor, rights, repository, layers, newLayers = [] } = request;
  const subjects: Subject[] = layers.length > 0 ? layers.map((layer) => ({ repository, layer })) : [{ repository }];
  const denied = [
    ...rights.flatMap((right) => subjects.map((subject) => ({ right, ...subject }))),
    ...newLayers.map((layer) => ({ right: "create" as const, repository, layer })),
  ].find(({ right, ...subject }) => !authorise(actor, right, subject));
  const refusal = denied && `${actor.name} lacks the right "${denied.right}" on ${denied.layer?.id ?? repository}.`;
  await recordAudit(ports, { ...request, rights: newLayers.length > 0 ? [...rights, "create"] : rights, refusal });
  if (!refusal) return;
  // A glob must not list what someone may not view. A pull request or a Slack message has shown its layers already.
  const { right, layer } = denied;
  const isHidden =
    actor.via === "api" &&
    layer &&
    !request.what.includes(layer.id) &&
    !authorise(actor, "view", { repository, layer });
  const vague = `${actor.name} lacks the right "${right}" on a layer of ${repository} that they may not view.`;
  throw new Refusal("forbidden", isHidden ? vague : refusal);
}

interface Audited extends Omit<Request, "layers" | "repository"> {
  readonly repository?: string;
  readonly refusal: string | undefined;
}

export async function recordAudit(
  { table, now }: Ports<"table" | "now">,
  { actor, rights, repository, what, refusal }: Audited,
): Promise<void> {
  const at = new Date(now()).toISOString();
  const key = { month: at.slice(0, 7), entry: `${at}#${randomUUID()}` };
  const { name, via } = actor;
  const record = { at, actor: name, via, rights: [...rights], allowed: !refusal, repository, request: what, refusal };
  await table.audit.put(key, record);
  awaitOutcome({ key, record });
}

export function knownRepository({ deployment }: Ports<"deployment">, name: string): Repository {
  const repository = repositoryNamed(deployment, name);
  if (repository) return repository;
  const names = deployment.repositories.map((one) => one.name);
  const hint = didYouMean(name, names);
  throw new Refusal(
    "not-found",
    `There is no repository "${name}"${hint ?? ". `tostada repositories` lists those that you may view."}`,
  );
}
