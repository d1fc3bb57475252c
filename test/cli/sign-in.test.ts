import { statSync } from "node:fs";
import { Readable } from "node:stream";
import { beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { openInBrowser } from "../../src/cli/browser.ts";
import { loginsFile, resolveCredentials, saveLogin } from "../../src/cli/credentials.ts";
import { runCommand } from "../support/command.ts";
import { fetchingBrowser, startOidcProvider } from "../support/oidc.ts";
import { scratchDirectory } from "../support/scratch-directory.ts";
import { signingIn } from "../support/signing-in.ts";

vi.mock("../../src/cli/browser.ts");

beforeEach(() => {
  vi.stubEnv("XDG_CONFIG_HOME", scratchDirectory())
    .stubEnv("TOSTADA_URL", undefined)
    .stubEnv("TOSTADA_TOKEN", undefined);
  return () => void vi.unstubAllEnvs();
});

it("signs in through the browser, manages tokens, and signs out", async () => {
  const oidc = await startOidcProvider({ admin: { groups: ["platform"] }, stranger: {} });
  onTestFinished(oidc.stop);
  const { url, world, call } = await signingIn({ signIn: oidc.signIn }, oidc.clientSecret);
  oidc.allow(url);
  world.now = Date.now();
  const login = (account: string) => {
    vi.mocked(openInBrowser).mockImplementation(async (link) => {
      const back = await fetchingBrowser().follow(link, account);
      const forged = await fetch(`${back.origin}/?error=forged`, { headers: { origin: "https://example.com" } });
      return !forged.ok && (await fetch(back)).ok;
    });
    return runCommand("login", `${url}/`);
  };
  expect(await login("stranger")).toMatchObject({ code: 1, stderr: expect.stringContaining("No access rule") });
  expect(await login("admin")).toMatchObject({ code: 0, stdout: expect.stringContaining("as admin@example.com") });
  expect(statSync(loginsFile()).mode & 0o777).toBe(0o600);
  expect((await runCommand("layers")).code).toBe(0);

  const { stdout } = await runCommand("token", "create", "nightly", "--rights", "view,plan", "--layers", "dev/**");
  expect(stdout).toMatch(/^tostada_tok_\w+\n$/);
  const asToken = () => runCommand("whoami", "--url", url, "--token", stdout, "--json");
  expect(JSON.parse((await asToken()).stdout)).toMatchObject({ url, rights: ["view", "plan"] });
  const row = /^(\w+) +nightly +admin@example.com .* view, plan on dev\/\*\* in all repositories$/m;
  const [, id = ""] = row.exec((await runCommand("token", "list")).stdout) ?? [];
  expect((await runCommand("token", "create", "x", "--rights", "fly")).code).toBe(2);
  expect((await runCommand("token", "revoke", stdout.trim())).code).toBe(2);
  expect((await runCommand("token", "revoke", id)).code).toBe(0);
  expect((await asToken()).code).toBe(1);

  const { token } = resolveCredentials({});
  expect((await runCommand("logout")).stdout).toContain("Signed out");
  expect((await call(token, "GET /api/v1/me")).status).toBe(401);
  expect((await runCommand("whoami")).code).toBe(2);
});

it("saves a piped token only once it has worked", async () => {
  const { url } = await signingIn({ signIn: undefined, access: [] });
  const login = (token: string) => {
    const stdin = vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([token]) as never);
    return runCommand("login", url, "--with-token").finally(() => stdin.mockRestore());
  };
  expect((await runCommand("login", url)).stderr).toContain("--with-token");
  expect([(await login("")).code, (await login("wrong")).code, (await runCommand("whoami")).code]).toEqual([2, 1, 2]);
  expect((await login("operator\n")).code).toBe(0);
  expect((await runCommand("whoami")).stdout).toContain("as api-token");
});

it("sends a saved token only to its own URL, and no other token there unasked", () => {
  const [a, b] = ["https://a.example.com", "https://b.example.com"];
  saveLogin(b, { token: "old", expiresAt: "2020-01-01T00:00:00Z" });
  saveLogin(a, { token: "saved" });
  expect(resolveCredentials({ url: `${a}/api/v1/` })).toEqual({ url: a, token: "saved" });
  expect(() => resolveCredentials({ url: `${a}:8443` })).toThrow("not signed in");
  expect(() => resolveCredentials({ url: b })).toThrow("expired");
  expect(() => resolveCredentials({ url: "http://a.example.com", token: "x" })).toThrow("not sent in clear");
  vi.stubEnv("TOSTADA_TOKEN", "environment");
  expect(() => resolveCredentials({})).toThrow("TOSTADA_URL");
  vi.stubEnv("TOSTADA_URL", b);
  expect(resolveCredentials({})).toEqual({ url: b, token: "environment" });
  expect(resolveCredentials({ url: a, token: "flag" })).toEqual({ url: a, token: "flag" });
});
