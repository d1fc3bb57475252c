import { type Configuration, errors } from "oidc-provider";
import { expect, it, onTestFinished, vi } from "vitest";
import { confirmAccounts } from "../../src/actions/sign-in/confirm-accounts.ts";
import { identityProvider } from "../../src/adapters/identity-provider.ts";
import { logger } from "../../src/adapters/logger.ts";
import { digest } from "../../src/core/digest.ts";
import { DAY } from "../support/layers.ts";
import { type Accounts, fetchingBrowser, startOidcProvider } from "../support/oidc.ts";
import { CHALLENGE, signingIn, VERIFIER } from "../support/signing-in.ts";

/** As Okta, Entra and Keycloak do, it gives a refresh token without a page of consent. */
const RENEWING: Configuration = { issueRefreshToken: () => true, rotateRefreshToken: true };

/** Someone has signed in at a real provider, and has made a token. */
async function withToken(overrides: Configuration) {
  const accounts: Accounts = { admin: { groups: ["platform"] } };
  const oidc = await startOidcProvider(accounts, overrides);
  onTestFinished(oidc.stop);
  const here = await signingIn({ signIn: oidc.signIn }, oidc.clientSecret);
  const { ports, call, world } = here;
  oidc.allow(here.url);
  const { hash } = await fetchingBrowser().follow(`${here.url}/auth/start?challenge=${CHALLENGE}`, "admin");
  const code = new URLSearchParams(hash.slice(1)).get("code");
  const session = (await call(undefined, "POST /auth/session", { code, verifier: VERIFIER })).body.token;
  const made = (await here.mint(session, { rights: ["view", "plan"], expiresIn: "90d" })).body;
  const provider = identityProvider(ports.deployment.signIn!.oidc!, here.url, async () => oidc.clientSecret);
  return {
    ...here,
    accounts,
    oidc,
    made,
    /** Lets time pass, runs the schedule, and gives the token's rights. */
    async rightsAfter(days: number) {
      world.now += days * DAY;
      await confirmAccounts(ports, { ...provider, groupsClaim: "groups" });
      return (await call(made.token, "GET /api/v1/me")).body.rights;
    },
  };
}

it("keeps the tokens of someone who is away, and stops them within a day once the account is closed", async () => {
  const { accounts, made, rightsAfter, audit } = await withToken(RENEWING);
  expect(made.stopsAt).toBeUndefined();
  expect([await rightsAfter(6), await rightsAfter(6)]).toEqual([made.rights, made.rights]);
  accounts.admin = { groups: ["viewers"] };
  expect(await rightsAfter(0.25)).toEqual(["view"]);
  delete accounts.admin;
  expect([await rightsAfter(0.25), await rightsAfter(1)]).toEqual([undefined, undefined]);
  expect((await audit()).filter(({ allowed }) => !allowed)).toMatchObject([{ request: "stay signed in" }]);
});

it("does not take a provider that is down for a closed account", async () => {
  const { oidc, made, rightsAfter } = await withToken(RENEWING);
  const logged = vi.spyOn(logger, "warn").mockReturnValue();
  onTestFinished(() => logged.mockRestore());
  oidc.stop();
  expect([await rightsAfter(1), await rightsAfter(6)]).toEqual([made.rights, undefined]);
  expect(logged).toHaveBeenCalledTimes(2);
});

it("signs in without a refresh token where the provider refuses to give one", async () => {
  const { made, rightsAfter } = await withToken({
    ...RENEWING,
    extraParams: {
      audience({ query }) {
        if (String(query.scope).includes("offline_access")) throw new errors.InvalidScope("No", "offline_access");
      },
    },
  });
  expect(made.stopsAt).toBe("2026-01-08T00:00:00.000Z");
  expect([await rightsAfter(6), await rightsAfter(1)]).toEqual([made.rights, undefined]);
});

it("starts the week with the upgrade for someone whose last sign-in was not kept", async () => {
  const { ports, oidc, made, rightsAfter } = await withToken({});
  const id = digest([oidc.issuer, "admin"]);
  await ports.table.signIn.people.update(id, (held) => ({ ...held!, confirmedAt: undefined }));
  expect([await rightsAfter(30), await rightsAfter(6), await rightsAfter(1)]).toEqual([
    made.rights,
    made.rights,
    undefined,
  ]);
});
