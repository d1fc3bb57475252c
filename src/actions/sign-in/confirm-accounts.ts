import { describeFailure, type IdentityProvider } from "../../adapters/identity-provider.ts";
import { logger } from "../../adapters/logger.ts";
import type { Account } from "../../core/access/account.ts";
import { isLive } from "../../core/access/credentials.ts";
import { personActor } from "../../core/access/grants.ts";
import { personFrom } from "../../core/access/person.ts";
import { providerOf } from "../../core/config/sign-in.ts";
import { inParallel } from "../in-parallel.ts";
import { recordAudit } from "../people/permit.ts";
import type { SignInPorts } from "./recognise.ts";

/** It runs each hour, so a provider that is down for a while is still asked within the day. */
const ASK_AFTER_MS = 6 * 3_600_000;

interface Provider extends Pick<IdentityProvider, "renew"> {
  readonly groupsClaim: string;
}

/** Asks the provider whether the owners of tokens still have their accounts, and in which groups they now are. */
export async function confirmAccounts(ports: SignInPorts, provider: Provider): Promise<void> {
  const tokens = await ports.table.signIn.tokens.list("");
  const personal = tokens.filter((one) => one.owner.kind === "person" && !one.grants && isLive(one, ports.now()));
  await inParallel(new Set(personal.map(({ owner }) => owner.id)), (id) =>
    confirm(ports, provider, id).catch((error: unknown) =>
      logger.warn("Could not ask the provider about an account", { id, cause: describeFailure(error) }),
    ),
  );
}

async function confirm(ports: SignInPorts, { renew, groupsClaim }: Provider, id: string): Promise<void> {
  const { deployment, table, now } = ports;
  const account = await table.signIn.people.get(id);
  if (!account || !deployment.signIn || account.provider !== providerOf(deployment.signIn)) return;
  // A sign-in that comes in between is the later word.
  const save = (change: Partial<Account>): Promise<unknown> =>
    table.signIn.people.replace(id, account, { ...account, ...change });
  const { confirmedAt, refreshToken, subject } = account;
  if (confirmedAt === undefined) return void (await save({ confirmedAt: now() }));
  if (refreshToken === undefined || now() - confirmedAt < ASK_AFTER_MS) return;

  const renewed = await renew(refreshToken, subject);
  if (renewed) {
    const person = renewed.claims && personFrom(account.provider, subject, renewed.claims, groupsClaim);
    await save({ ...person, confirmedAt: now(), refreshToken: renewed.refreshToken ?? refreshToken });
  } else if (await save({ closed: true, refreshToken: undefined })) {
    const refusal = "The provider no longer vouches for them. Their sessions and tokens stop until they sign in again.";
    await recordAudit(ports, { actor: personActor(deployment, account), rights: [], what: "stay signed in", refusal });
  }
}
