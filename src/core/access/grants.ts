import type { AccessRule } from "../config/access.ts";
import type { Deployment } from "../config/deployment.ts";
import { type Actor, type Grant, isKeyRight } from "./authorise.ts";
import { namesPerson, type Person } from "./person.ts";
import { rightsInForce, type Scope } from "./token-scope.ts";

/** What the rules give in these repositories to someone who is each of `identities`. Hosts ignore a login's case. */
export function grantsFor(
  rules: readonly AccessRule[],
  identities: readonly string[],
  repositories: readonly string[],
): Grant[] {
  const own = new Set(identities.map((identity) => identity.toLowerCase()));
  return grantsOf(
    rules.filter(({ who }) => who.some((one) => own.has(one.toLowerCase()))),
    repositories,
  );
}

function grantsOf(rules: readonly AccessRule[], repositories: readonly string[]): Grant[] {
  return rules.flatMap(
    ({ rights, repositories: named = repositories, layers = [undefined], keys }): Grant[] =>
      keys?.map((glob) => ({ rights, keys: glob })) ??
      named
        .filter((repository) => repositories.includes(repository))
        .flatMap((repository) => layers.map((glob) => ({ rights, repository, layers: glob }))),
  );
}

/** Unlike logins, two profiles or two tokens can differ in case alone. */
function actorNamed(access: readonly AccessRule[], name: string, repositories: readonly string[]): Actor {
  const rules = access.filter(({ who }) => who.includes(name));
  return { name, via: "api", grants: grantsOf(rules, repositories) };
}

/** The layers that run under a profile, as consumers of the store. */
export function profileActor({ access }: Deployment, profile: string): Actor {
  return actorNamed(access, `profile:${profile}`, []);
}

const namesOf = ({ repositories }: Deployment): string[] => repositories.map(({ name }) => name);

/** The holder of the token with this name under `apiTokens`. */
export function tokenActor(deployment: Deployment, name: string): Actor {
  return actorNamed(deployment.access, `token:${name}`, namesOf(deployment));
}

export function personActor(deployment: Deployment, person: Person): Actor {
  const rules = deployment.access.filter((rule) => namesPerson(rule, person));
  return { name: person.name, via: "api", grants: grantsOf(rules, namesOf(deployment)) };
}

/** What is left of someone's grants in a token of theirs. */
export function narrowed(grants: readonly Grant[], scope: Scope): Grant[] {
  const { repositories, layers, keys } = scope;
  const rights = rightsInForce(scope);
  return grants
    .flatMap((grant): Grant[] => {
      const kept = grant.rights.filter((right) => rights.includes(right));
      const places = repositories?.filter((name) => (grant.repository ?? name) === name) ?? [grant.repository];
      const onLayers = { ...grant, rights: kept.filter((right) => !isKeyRight(right)), within: { layers } };
      return [
        { ...grant, rights: kept.filter(isKeyRight), within: { keys } },
        ...places.map((repository) => ({ ...onLayers, repository })),
      ];
    })
    .filter((grant) => grant.rights.length > 0);
}
