import { trustedUntil } from "../../core/access/account.ts";
import { type Actor, OPERATOR, type Owner } from "../../core/access/authorise.ts";
import { isCredential, isLive, type ScopedToken, storedHash, tokenId } from "../../core/access/credentials.ts";
import { narrowed, personActor, tokenActor } from "../../core/access/grants.ts";
import { hasHash } from "../../core/access/tokens.ts";
import { providerOf } from "../../core/config/sign-in.ts";
import { sha256 } from "../../core/digest.ts";
import type { Ports } from "../ports.ts";

export type SignInPorts = Ports<"deployment" | "table" | "now" | "installation">;

export interface RecognisePorts extends SignInPorts {
  readonly operatorToken: () => Promise<string>;
}

/** Whose a bearer token is. But for a service token's, rights come from the present deployment each time. */
export async function recognise(ports: RecognisePorts, token: string): Promise<Actor | undefined> {
  const { table, deployment, installation, now } = ports;
  const hash = storedHash(installation, token);

  if (isCredential("session", token)) {
    const session = await table.signIn.sessions.get(hash);
    if (!session || !isLive(session, now())) return undefined;
    const actor = await actorOf(ports, { kind: "person", id: session.person });
    return actor && { ...actor, credential: { kind: "session", id: hash, expiresAt: session.expiresAt } };
  }

  if (isCredential("token", token)) {
    const scoped = await table.signIn.tokens.get(tokenId(hash));
    if (scoped?.hash !== hash || !isLive(scoped, now())) return undefined;
    const credential = { kind: "token", id: tokenId(hash), expiresAt: scoped.expiresAt } as const;
    if (scoped.grants)
      return { name: `service:${scoped.name}`, via: "api", grants: narrowed(scoped.grants, scoped), credential };
    const maker = await actorOf(ports, scoped.owner, scoped);
    return (
      maker && {
        name: `${maker.name} (token ${scoped.name})`,
        via: "api",
        grants: narrowed(maker.grants, scoped),
        credential,
      }
    );
  }

  const secrets = [sha256(await ports.operatorToken()), ...Object.values(deployment.apiTokens)];
  const held = secrets.find((one) => hasHash(token, one));
  return held === undefined ? undefined : actorOf(ports, { kind: "secret", id: held });
}

async function actorOf(
  { deployment, table, now, operatorToken }: RecognisePorts,
  owner: Owner,
  token?: ScopedToken,
): Promise<Actor | undefined> {
  if (owner.kind === "person") {
    const person = await table.signIn.people.get(owner.id);
    if (!person || !deployment.signIn || person.provider !== providerOf(deployment.signIn)) return undefined;
    if (person.closed || (token && now() >= (trustedUntil(person, token) ?? Infinity))) return undefined;
    const actor = personActor(deployment, person);
    return actor.grants.length > 0 ? { ...actor, owner } : undefined;
  }
  if (owner.id === sha256(await operatorToken())) return { ...OPERATOR, owner };
  const [name] = Object.entries(deployment.apiTokens).find(([, hash]) => hash === owner.id) ?? [];
  return name === undefined ? undefined : { ...tokenActor(deployment, name), owner };
}
