import { trustedUntil } from "../../core/access/account.ts";
import type { ApiNewToken, ApiToken, ApiTokenRequest, ApiTokens } from "../../core/access/api-schemas.ts";
import { type Actor, administersAll, holdsAnywhere } from "../../core/access/authorise.ts";
import {
  expiryAfter,
  expiryAsText,
  isLive,
  newCredential,
  type ScopedToken,
  storedHash,
  tokenId,
} from "../../core/access/credentials.ts";
import { narrowed } from "../../core/access/grants.ts";
import { describeReach, rightsInForce } from "../../core/access/token-scope.ts";
import { seconds } from "../../core/config/duration.ts";
import { LONGEST_TOKEN } from "../../core/config/sign-in.ts";
import { inParallel } from "../in-parallel.ts";
import { knownRepository, recordAudit } from "../people/permit.ts";
import { Refusal } from "../refusal.ts";
import { checkScope } from "./check-scope.ts";
import type { SignInPorts } from "./recognise.ts";

const PAGE_SIZE = 200;
const MOST_TOKENS_EACH = 100;

const owns = ({ owner }: Actor, token: ScopedToken): boolean =>
  owner?.kind === token.owner.kind && owner.id === token.owner.id;

/** A token is its owner's to see and revoke, its own, and that of whoever administers every repository. */
function manages({ deployment }: SignInPorts, actor: Actor, token: ScopedToken): boolean {
  return (
    owns(actor, token) || actor.credential?.id === tokenId(token.hash) || administersAll(actor, deployment.repositories)
  );
}

export async function createToken(ports: SignInPorts, actor: Actor, request: ApiTokenRequest): Promise<ApiNewToken> {
  const { deployment, table, installation, now } = ports;
  const { expiresIn, service, ...scope } = request;
  const { owner } = actor;
  for (const name of scope.repositories ?? []) knownRepository(ports, name);
  const longest = (owner?.kind === "person" && deployment.signIn?.longestToken) || LONGEST_TOKEN;
  if (seconds(expiresIn) > seconds(longest)) throw new Refusal("invalid", `A token can last ${longest} at most.`);

  const audit = (id: string, refusal?: string): Promise<void> =>
    recordAudit(ports, { actor, rights: scope.rights, what: `create token ${id}${describe(request)}`, refusal });
  async function refuse(refusal: string): Promise<never> {
    await audit("", refusal);
    throw new Refusal("forbidden", refusal);
  }
  // Otherwise a stolen token could leave others behind that outlast its revocation.
  if (!owner) return refuse("A token that was made here cannot make another. Sign in as its owner.");
  const within = { ...actor, grants: narrowed(actor.grants, scope) };
  const lacked = rightsInForce(scope).find((right) => !holdsAnywhere(within, right));
  if (lacked) return refuse(`${actor.name} lacks the right "${lacked}" there, and so cannot give it to a token.`);
  const outlastsMaker = service === true && owner.kind === "person";
  if (outlastsMaker && !administersAll(actor, deployment.repositories))
    return refuse('A token that belongs to no person takes the right "administer" on every repository.');
  await checkScope(ports, actor, scope);

  const held = (await table.signIn.tokens.list("")).filter((one) => owns(actor, one) && isLive(one, now()));
  if (held.length >= MOST_TOKENS_EACH)
    throw new Refusal("conflict", `You have ${MOST_TOKENS_EACH} tokens, which is the most. Revoke one first.`);

  const token = newCredential("token");
  const stored: ScopedToken = {
    ...scope,
    hash: storedHash(installation, token),
    owner,
    grants: outlastsMaker ? [...actor.grants] : undefined,
    createdBy: actor.name,
    createdAt: new Date(now()).toISOString(),
    expiresAt: expiryAfter(now(), seconds(expiresIn)),
  };
  await audit(`${tokenId(stored.hash)} `);
  await table.signIn.tokens.put(tokenId(stored.hash), stored);
  return { ...(await apiToken(ports, stored)), token };
}

function describe({ name, expiresIn, service, repositories, layers, keys }: ApiTokenRequest): string {
  const limits = Object.entries({ repositories, layers, keys }).map(([kind, all]) =>
    all ? `; ${kind} ${all.join(", ")}` : "",
  );
  return `(${name}${service ? ", of no person" : ""}) for ${expiresIn}${limits.join("")}`;
}

export async function listTokens(ports: SignInPorts, actor: Actor, cursor: string | undefined): Promise<ApiTokens> {
  const all = (await ports.table.signIn.tokens.list(""))
    .filter((token) => isLive(token, ports.now()) && manages(ports, actor, token))
    .filter(({ hash }) => tokenId(hash) > (cursor ?? ""));
  const tokens = await inParallel(all.slice(0, PAGE_SIZE), (token) => apiToken(ports, token));
  return { tokens, next: all.length > PAGE_SIZE ? tokens.at(-1)?.id : undefined };
}

export async function revokeToken(ports: SignInPorts, actor: Actor, id: string): Promise<ApiToken> {
  const token = await ports.table.signIn.tokens.get(id);
  const unknown = new Refusal("not-found", `You have no token ${id}.`);
  if (!token) throw unknown;
  const refusal = manages(ports, actor, token) ? undefined : "The token is someone else's.";
  const what = `revoke token ${id} (${token.name}) of ${token.createdBy}`;
  await recordAudit(ports, { actor, rights: [], what, refusal });
  if (refusal) throw unknown;
  await ports.table.signIn.tokens.remove(id);
  return apiToken(ports, token);
}

async function apiToken({ table }: SignInPorts, token: ScopedToken): Promise<ApiToken> {
  const { hash, name, createdBy, createdAt, expiresAt, rights, repositories, layers, keys } = token;
  const service = token.owner.kind !== "person" || token.grants !== undefined;
  const account = service ? undefined : await table.signIn.people.get(token.owner.id);
  // Where the provider can be asked, the time moves on by itself.
  const until = account && !account.refreshToken ? trustedUntil(account, token) : undefined;
  return {
    id: tokenId(hash),
    name,
    createdBy,
    createdAt,
    expiresAt: expiryAsText(expiresAt),
    rights,
    repositories,
    layers,
    keys,
    reach: describeReach(token),
    service,
    stopsAt: until !== undefined && until < expiresAt * 1000 ? new Date(until).toISOString() : undefined,
  };
}
