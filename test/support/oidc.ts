import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider, { type Configuration } from "oidc-provider";
import { secretNames } from "../../src/core/config/secret-names.ts";

const CLIENT = { client_id: "tostada", client_secret: "dummy-client-secret" };
const FORM = `<!doctype html><html lang="en"><title>Test provider</title><link rel="icon" href="data:,">
<main><h1>Test provider</h1><form method="post"><label>Account <input name="account" autofocus></label>
<button>Continue</button></form></main></html>`;

/** By account name, which is also the subject: the claims beside a verified `<name>@example.com`. */
export type Accounts = Record<string, { groups?: string[] } & Record<string, unknown>>;

/**
 * The `oidc-provider` library on loopback. As Okta does, it gives groups and addresses through UserInfo alone, unless
 * `conformIdTokenClaims` is false. It answers once `allow` has told it the installation's URL.
 */
export async function startOidcProvider(accounts: Accounts, overrides: Configuration = {}) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;

  function allow(url: string): Provider {
    const provider = new Provider(issuer, {
      clients: [
        {
          ...CLIENT,
          redirect_uris: [`${url}/auth/callback`],
          token_endpoint_auth_method: "client_secret_post",
          grant_types: ["authorization_code", "refresh_token"],
        },
      ],
      jwks: { keys: [{ ...key.export({ format: "jwk" }), kid: "only" }] },
      cookies: { keys: ["dummy"] },
      claims: { email: ["email", "email_verified"], profile: ["preferred_username"], groups: ["groups"] },
      features: { devInteractions: { enabled: false } },
      pkce: { required: () => true },
      ttl: { AccessToken: 600, IdToken: 600, Grant: 600, Interaction: 600, RefreshToken: 600, Session: 600 },
      renderError: (context, out) => void (context.body = out),
      findAccount: (_, sub) =>
        accounts[sub] && {
          accountId: sub,
          claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, ...accounts[sub] }),
        },
      ...overrides,
    });
    async function interact(request: IncomingMessage, response: ServerResponse): Promise<void> {
      const { params } = await provider.interactionDetails(request, response);
      if (request.method === "GET") return void response.writeHead(200, { "content-type": "text/html" }).end(FORM);
      const accountId = new URLSearchParams(await text(request)).get("account") ?? "";
      if (!accounts[accountId]) return provider.interactionFinished(request, response, { error: "access_denied" });
      const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
      grant.addOIDCScope(String(params.scope));
      const result = { login: { accountId }, consent: { grantId: await grant.save() } };
      return provider.interactionFinished(request, response, result);
    }
    server.on("request", (request, response) => {
      if (!request.url?.startsWith("/interaction/")) return void provider.callback()(request, response);
      interact(request, response).catch((error: Error) => response.writeHead(400).end(error.message));
    });
    return provider;
  }

  return {
    issuer,
    key,
    clientSecret: CLIENT.client_secret,
    /** For a deployment's `signIn`. */
    signIn: {
      oidc: { name: "Test provider", issuer, clientId: CLIENT.client_id, scopes: ["email", "profile", "groups"] },
    },
    /** For local mode's `secrets`. */
    secrets: (prefix: string) => ({ [secretNames.oidcClientSecret(prefix)]: CLIENT.client_secret }),
    allow,
    stop: () => void server.close().closeAllConnections(),
  };
}

/** Follows redirects with cookies, as a browser would, and fills in the provider's form. */
export function fetchingBrowser() {
  const cookies = new Map<string, string>();
  async function visit(url: string, body?: URLSearchParams): Promise<Response> {
    const cookie = [...cookies].map(([name, value]) => `${name}=${value}`).join("; ");
    const response = await fetch(url, {
      redirect: "manual",
      headers: { cookie },
      ...(body && { method: "POST", body }),
    });
    for (const line of response.headers.getSetCookie()) {
      const [, name = "", value] = /^([^=]+)=([^;]*)/.exec(line) ?? [];
      if (value) cookies.set(name, value);
      else cookies.delete(name);
    }
    return response;
  }
  /** Returns the first address that `until` matches, without going there. */
  async function follow(start: string, account: string, until = /\/[#?](code|error)=/): Promise<URL> {
    let url = start;
    while (!until.test(url)) {
      let response = await visit(url);
      if (response.status === 200) response = await visit(url, new URLSearchParams({ account }));
      const location = response.headers.get("location");
      if (!location) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
      url = new URL(location, url).href;
    }
    return new URL(url);
  }
  return { visit, follow };
}
