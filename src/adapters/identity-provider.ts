import * as oidc from "openid-client";
import { challengeOf } from "../core/access/credentials.ts";
import { type Claims, groupsIn, SUBJECT, verifiedEmail } from "../core/access/person.ts";
import type { Oidc } from "../core/config/sign-in.ts";

/** What ties the provider's answer to one request. */
export interface Checks {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
  /** The provider has turned down a request for a refresh token, so this one asks for none. */
  readonly online?: boolean | undefined;
}

export interface IdentityProvider {
  authorisationUrl(checks: Checks): Promise<string>;
  /** Redeems the code in the callback's query. `claims` are the ID token's, and then UserInfo's if it was asked. */
  identify(
    query: string,
    checks: Checks,
  ): Promise<{ subject: string; claims: Claims[]; refreshToken: string | undefined }>;
  /** Undefined when the provider no longer honours the token, as for a closed account. It throws when it cannot say. */
  renew(
    refreshToken: string,
    subject: string,
  ): Promise<{ claims?: Claims[]; refreshToken: string | undefined } | undefined>;
}

const OFFLINE = "offline_access";
const TIMEOUT_SECONDS = 6;
/** So that strangers' requests are not passed on to the provider, and a new client secret soon takes effect. */
const CACHE_MS = 60_000;

export function identityProvider(settings: Oidc, redirectUri: string, secret: () => Promise<string>): IdentityProvider {
  async function discover(): Promise<oidc.Configuration> {
    const { issuer, clientId, clientAuthentication: method } = settings;
    const authentication =
      method === "none"
        ? oidc.None()
        : { post: oidc.ClientSecretPost, basic: oidc.ClientSecretBasic }[method](await secret());
    // The settings allow http only on loopback. Without the other step, the library trusts TLS in place of the signature.
    const execute = [oidc.enableNonRepudiationChecks, ...(/^http:/i.test(issuer) ? [oidc.allowInsecureRequests] : [])];
    return oidc.discovery(new URL(issuer), clientId, undefined, authentication, { execute, timeout: TIMEOUT_SECONDS });
  }
  let cached: { configuration: oidc.Configuration; until: number } | undefined;
  async function configured(): Promise<oidc.Configuration> {
    if (!cached || cached.until < Date.now())
      cached = { configuration: await discover(), until: Date.now() + CACHE_MS };
    return cached.configuration;
  }

  function scopesFor(configuration: oidc.Configuration, online: boolean | undefined): string[] {
    const isOffered = !online && configuration.serverMetadata().scopes_supported?.includes(OFFLINE);
    return [...new Set(["openid", ...settings.scopes, ...(isOffered ? [OFFLINE] : [])])];
  }

  async function claimsOf(configuration: oidc.Configuration, claims: oidc.IDToken, access: string): Promise<Claims[]> {
    // Okta leaves groups and verification out of the ID token when an access token comes with it.
    const isWhole = groupsIn(claims, settings.groupsClaim) !== undefined && verifiedEmail(claims) !== undefined;
    if (isWhole || !configuration.serverMetadata().userinfo_endpoint) return [claims];
    return [claims, await oidc.fetchUserInfo(configuration, access, claims.sub)];
  }

  return {
    async authorisationUrl({ state, nonce, verifier, online }) {
      const configuration = await configured();
      return oidc.buildAuthorizationUrl(configuration, {
        redirect_uri: redirectUri,
        scope: scopesFor(configuration, online).join(" "),
        state,
        nonce,
        code_challenge: challengeOf(verifier),
        code_challenge_method: "S256",
      }).href;
    },
    async identify(query, { state, nonce, verifier, online }) {
      const configuration = await configured();
      const tokens = await oidc.authorizationCodeGrant(configuration, new URL(`${redirectUri}?${query}`), {
        expectedState: state,
        expectedNonce: nonce,
        pkceCodeVerifier: verifier,
      });
      const claims = tokens.claims();
      if (!claims || !SUBJECT.test(claims.sub)) throw new Error("The ID token has no usable subject.");
      // Any other refresh token ends with the provider's session, which would look like a closed account.
      const isLasting = scopesFor(configuration, online).includes(OFFLINE) || isCognito(settings);
      return {
        subject: claims.sub,
        claims: await claimsOf(configuration, claims, tokens.access_token),
        refreshToken: isLasting ? tokens.refresh_token : undefined,
      };
    },
    async renew(refreshToken, subject) {
      const configuration = await configured();
      const tokens = await oidc.refreshTokenGrant(configuration, refreshToken).catch((error: unknown) => {
        if (error instanceof oidc.ResponseBodyError && error.error === "invalid_grant") return undefined;
        throw error;
      });
      const own = tokens?.claims();
      if (!tokens || (own && own.sub !== subject)) return undefined;
      // The old token may be spent by now, so the new one is kept even if UserInfo is down.
      const claims = own && (await claimsOf(configuration, own, tokens.access_token).catch(() => undefined));
      return { claims, refreshToken: tokens.refresh_token };
    },
  };
}

/** Cognito knows no scope for a refresh token, and always gives one. */
const isCognito = ({ issuer }: Oidc): boolean => new URL(issuer).host.startsWith("cognito-idp.");

/** Whether a sign-in may have failed only because this client or this person may have no refresh token. */
export function mayBeOfflineRefused(error: unknown): boolean {
  const isAnswer = error instanceof oidc.AuthorizationResponseError || error instanceof oidc.ResponseBodyError;
  return isAnswer && ["invalid_scope", "not_allowed", "unauthorized_client"].includes(error.error);
}

/** The library's errors carry the provider's whole answer, tokens and all, so only these words may be shown or logged. */
export function describeFailure(error: unknown): string {
  if (error instanceof oidc.AuthorizationResponseError || error instanceof oidc.ResponseBodyError)
    return [error.error, error.error_description].filter(Boolean).join(": ").slice(0, 300);
  if (error instanceof oidc.WWWAuthenticateChallengeError) return "the provider refused Tostada's credentials";
  if (!(error instanceof Error)) return "unknown error";
  return error instanceof oidc.ClientError && error.cause instanceof Error && !(error.cause instanceof SyntaxError)
    ? error.cause.message
    : error.message;
}
