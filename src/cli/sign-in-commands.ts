import { text } from "node:stream/consumers";
import { z } from "zod";
import { ApiFailure } from "../adapters/api-call.ts";
import { type SignInClient, signInClient } from "../adapters/sign-in-client.ts";
import { type ApiMe, type ApiToken, ApiTokenRequest, TokenId } from "../core/access/api-schemas.ts";
import { describeReach } from "../core/access/token-scope.ts";
import { signInThroughBrowser } from "./browser-sign-in.ts";
import { checkedToken, forgetLogin, resolveCredentials, resolveUrl, savedLogin, saveLogin } from "./credentials.ts";
import { note, print } from "./output.ts";
import type { LoginFlags, TokenFlags } from "./register-sign-in.ts";
import type { RemoteFlags } from "./remote.ts";
import { table } from "./table.ts";
import { UsageError } from "./usage-error.ts";
import { when } from "./wording.ts";

function connected(flags: RemoteFlags): SignInClient {
  const { url, token } = resolveCredentials(flags);
  return signInClient(url, token);
}

export async function login(given: string | undefined, flags: LoginFlags): Promise<void> {
  const url = resolveUrl({ url: given });
  if (!url) throw new UsageError("Name the installation: `tostada login <url>`. The stack's output ApiUrl has it.");
  const token = flags.withToken ? await pipedToken() : (await signInThroughBrowser(url, flags.browser)).token;
  const me = await signInClient(url, token).me();
  saveLogin(url, { token, expiresAt: me.expiresAt });
  printCaller(flags, url, me);
  if (process.env.TOSTADA_TOKEN) note("TOSTADA_TOKEN is set, and commands use it in place of this login.");
}

async function pipedToken(): Promise<string> {
  const piped = process.stdin.isTTY ? "" : await text(process.stdin);
  if (!piped.trim()) throw new UsageError("Pipe the token in: `tostada login <url> --with-token < token.txt`.");
  return checkedToken(piped);
}

export async function logout(given: string | undefined, flags: RemoteFlags): Promise<void> {
  const url = resolveUrl({ url: given });
  const saved = url === undefined ? undefined : savedLogin(url);
  if (!url || !saved) return print(flags, { url, signedOut: false }, "You were not signed in.");
  forgetLogin(url);
  await signInClient(url, saved.token)
    .signOut()
    .catch((error: Error) => {
      if (error instanceof ApiFailure && error.status === 401) return;
      throw new Error(`The login is forgotten here, but its session lasts until it expires. ${error.message}`);
    });
  print(flags, { url, signedOut: true }, `Signed out of ${url}.`);
}

export async function whoami(flags: RemoteFlags): Promise<void> {
  printCaller(flags, resolveCredentials(flags).url, await connected(flags).me());
}

function printCaller(flags: Pick<RemoteFlags, "json">, url: string, me: ApiMe): void {
  print(flags, { url, ...me }, [
    `Signed in to ${url} as ${me.name}${me.expiresAt ? `, until ${me.expiresAt}` : ""}.`,
    `Rights: ${me.rights.join(", ") || "none"}`,
    `Repositories: ${me.repositories.join(", ") || "none"}`,
  ]);
}

/** Standard output holds the token alone, for `$(…)` or a pipe. */
export async function createToken(name: string, flags: TokenFlags): Promise<void> {
  const { rights, repositories, layers, keys, expiresIn, service } = flags;
  const request = ApiTokenRequest.safeParse({ name, rights, repositories, layers, keys, expiresIn, service });
  if (!request.success) throw new UsageError(z.prettifyError(request.error));
  const made = await connected(flags).createToken(request.data);
  note(`Token ${made.id} lasts until ${made.expiresAt}. It is shown only this once.`);
  note(`It has ${describeReach(made).join("; ")}.`);
  if (made.stopsAt) note("It stops whenever you have not signed in for a week. One made with --service does not.");
  print(flags, made, made.token);
}

export async function listTokens(flags: RemoteFlags): Promise<void> {
  const tokens = (await connected(flags).tokens()).toSorted((a, b) => a.createdAt.localeCompare(b.createdAt));
  const lines = table(
    tokens,
    [
      ["ID", ({ id }) => id],
      ["NAME", ({ name }) => name],
      ["OWNER", ({ createdBy, service }) => (service ? `no person; made by ${createdBy}` : createdBy)],
      ["EXPIRES", expiryOf],
      ["SCOPE", (token) => describeReach(token).join("; ")],
    ],
    { wrap: true },
  );
  print(flags, { tokens }, tokens.length > 0 ? lines : "There are no tokens. `tostada token create` makes one.");
}

const expiryOf = ({ expiresAt, stopsAt }: ApiToken): string =>
  `${when(expiresAt)}${stopsAt ? `; needs its owner's sign-in by ${when(stopsAt)}` : ""}`;

export async function revokeToken(id: string, flags: RemoteFlags): Promise<void> {
  // A token that was given in its id's place would end up in a URL.
  if (!TokenId.safeParse(id).success) throw new UsageError("Give the token's id, as `tostada token list` shows it.");
  const token = await connected(flags).revokeToken(id);
  print(flags, token, `Revoked ${token.name} (${token.id}).`);
}
