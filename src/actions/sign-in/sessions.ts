import type { ApiMe, ApiSession } from "../../core/access/api-schemas.ts";
import { type Actor, administersAll, holdsAnywhere, Right } from "../../core/access/authorise.ts";
import {
  challengeOf,
  expiryAfter,
  expiryAsText,
  isCredential,
  isLive,
  newCredential,
  storedHash,
} from "../../core/access/credentials.ts";
import { personActor } from "../../core/access/grants.ts";
import type { Person } from "../../core/access/person.ts";
import { seconds } from "../../core/config/duration.ts";
import { digest } from "../../core/digest.ts";
import { listOf } from "../../core/reports/list-of.ts";
import { recordAudit } from "../people/permit.ts";
import { Refusal } from "../refusal.ts";
import type { SignInPorts } from "./recognise.ts";

const CODE_SECONDS = 60;
/** A public provider vouches for anyone, and audit records never expire. */
const MOST_STRANGERS_A_DAY = 100;

/** Takes the provider's word for who someone is, and returns a one-time code for whoever knows `challenge`'s verifier. */
export async function admit(
  ports: SignInPorts,
  person: Person,
  challenge: string,
  refreshToken?: string,
): Promise<string> {
  const { deployment, table, installation, now } = ports;
  const id = digest([person.provider, person.subject]);
  const actor = personActor(deployment, person);
  const isWelcome = actor.grants.length > 0;
  // Their sessions and tokens read this, so those lose a group as soon as the provider says so.
  const account = { ...person, confirmedAt: now(), refreshToken: isWelcome ? refreshToken : undefined };
  if (isWelcome || (await table.signIn.people.get(id))) await table.signIn.people.put(id, account);
  if (!isWelcome) {
    const refusal = unmatched(person);
    if (await isNewStranger(ports, id)) await recordAudit(ports, { actor, rights: [], what: "sign in", refusal });
    throw new Refusal("forbidden", refusal);
  }
  const code = newCredential("code");
  const expiresAt = expiryAfter(now(), CODE_SECONDS);
  await table.signIn.codes.put(storedHash(installation, code), { person: id, challenge, spent: false, expiresAt });
  return code;
}

function unmatched({ subject, email, groups }: Person): string {
  const known = [...(email ? [`email:${email}`] : []), `subject:${subject}`, ...groups.map((one) => `group:${one}`)];
  const lacks = `${email ? "" : " It sent no verified e-mail address."}${groups.length > 0 ? "" : " It sent no groups."}`;
  return `No access rule names you. Your provider knows you as ${listOf(known)}.${lacks} Ask whoever runs Tostada to add you under \`access\`.`;
}

async function isNewStranger({ table, now }: SignInPorts, id: string): Promise<boolean> {
  let isNew = false;
  await table.signIn.strangers.update(new Date(now()).toISOString().slice(0, 10), (today) => {
    const people = today?.people ?? [];
    isNew = !people.includes(id) && people.length < MOST_STRANGERS_A_DAY;
    return isNew ? { people: [...people, id], expiresAt: expiryAfter(now(), seconds("2d")) } : undefined;
  });
  return isNew;
}

/** A code is spent by its first use, right or wrong. */
export async function openSession(ports: SignInPorts, code: string, verifier: string): Promise<ApiSession> {
  const { deployment, table, installation, now } = ports;
  const { codes, people, sessions } = table.signIn;
  const hash = storedHash(installation, code);
  const found = deployment.signIn && isCredential("code", code) ? await codes.get(hash) : undefined;
  const taken = found && !found.spent && (await codes.replace(hash, found, { ...found, spent: true }));
  const person =
    taken && isLive(taken, now()) && taken.challenge === challengeOf(verifier) && (await people.get(taken.person));
  if (!person || !deployment.signIn)
    throw new Refusal("forbidden", "This sign-in has expired, was used already or began elsewhere. Sign in again.");

  await recordAudit(ports, { actor: personActor(deployment, person), rights: [], what: "sign in", refusal: undefined });
  const token = newCredential("session");
  const expiresAt = expiryAfter(now(), seconds(deployment.signIn.sessionLength));
  await sessions.put(storedHash(installation, token), { person: taken.person, expiresAt });
  return { token, expiresAt: expiryAsText(expiresAt) };
}

/** Ends a session. A token is left as it is, since scripts may hold it too. */
export async function signOut(ports: Pick<SignInPorts, "table" | "now">, actor: Actor): Promise<void> {
  if (actor.credential?.kind !== "session") return;
  await ports.table.signIn.sessions.remove(actor.credential.id);
  await recordAudit(ports, { actor, rights: [], what: "sign out", refusal: undefined });
}

export function describeCaller({ deployment }: Pick<SignInPorts, "deployment">, actor: Actor): ApiMe {
  return {
    name: actor.name,
    rights: Right.options.filter((right) => holdsAnywhere(actor, right)),
    repositories: deployment.repositories.map(({ name }) => name).filter((name) => holdsAnywhere(actor, "view", name)),
    administersAll: administersAll(actor, deployment.repositories) || undefined,
    expiresAt: actor.credential && expiryAsText(actor.credential.expiresAt),
  };
}
