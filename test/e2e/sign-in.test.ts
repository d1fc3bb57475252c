import { expect, it, onTestFinished } from "vitest";
import { authClient, signInClient } from "../../src/adapters/sign-in-client.ts";
import { startLocalMode } from "../../src/local/local-mode.ts";
import { judgeCall } from "../support/iam.ts";
import { fetchingBrowser, startOidcProvider } from "../support/oidc.ts";
import { scratchDirectory } from "../support/scratch-directory.ts";
import { CHALLENGE, VERIFIER } from "../support/signing-in.ts";

it("signs in through the stack's own functions and rights, and keeps no credential", async () => {
  const oidc = await startOidcProvider({ admin: { groups: ["platform"] }, stranger: {} });
  onTestFinished(oidc.stop);
  const mode = await startLocalMode({
    dataDir: scratchDirectory(),
    schedules: false,
    secrets: oidc.secrets,
    deployment: {
      repositories: [{ name: "infra", host: "github", url: "https://example.com/a/b", profile: "default" }],
      profiles: { default: {} },
      signIn: oidc.signIn,
      access: [{ who: ["group:platform"], rights: ["view"] }],
    },
  });
  onTestFinished(() => mode.stop());
  oidc.allow(mode.url);
  const land = (account: string) => fetchingBrowser().follow(`${mode.url}/auth/start?challenge=${CHALLENGE}`, account);
  expect((await land("stranger")).href).toMatch(`${mode.url}/#error=No%20access%20rule`);
  const code = (await land("admin")).hash.slice("#code=".length);
  const { token: session } = await authClient(mode.url).session(code, VERIFIER);
  const api = signInClient(mode.url, session);
  const { id, token } = await api.createToken({ name: "ci", rights: ["view"], expiresIn: "1h" });
  expect((await signInClient(mode.url, token).me()).repositories).toEqual(["infra"]);

  const kept = JSON.stringify(await mode.dump());
  expect(kept).toContain("admin@example.com");
  for (const secret of [code, session, token, oidc.clientSecret]) expect(kept).not.toContain(secret.slice(-16));
  await api.revokeToken(id);
  await api.signOut();
  await expect(api.me()).rejects.toMatchObject({ status: 401 });

  for (const url of [`${mode.url}/api/v1/health`, mode.aws.endpoint]) {
    const answer = await fetch(url, { headers: { origin: "https://example.com" } });
    expect([answer.status, await answer.text()]).toEqual([403, expect.stringContaining("other sites")]);
  }
  expect(mode.failures).toEqual([]);
  for (const call of mode.calls) expect(await judgeCall(mode.template, call), JSON.stringify(call)).toBe("allowed");
});
