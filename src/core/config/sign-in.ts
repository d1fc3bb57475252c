import { z } from "zod";
import { isSafeForSecrets } from "./safe-url.ts";
import { Duration, seconds } from "./duration.ts";

const atMost = (most: string): z.ZodType<string, string> =>
  Duration.refine((duration) => !(seconds(duration) > seconds(most)), `expected ${most} at most`);

export const LONGEST_TOKEN = "366d";

const Oidc = z.strictObject({
  issuer: z
    .string()
    .max(500)
    .refine((url) => isSafeForSecrets(url) && !/[?#@]/.test(url), "expected the provider's https:// issuer URL")
    .refine((url) => !url.includes("/.well-known/"), "expected the issuer, without /.well-known/…")
    .describe("The provider's issuer URL. It must be reachable from the internet."),
  clientId: z.string().min(1).max(500).describe("Of a web application that uses the authorization code flow."),
  clientAuthentication: z
    .enum(["post", "basic", "none"])
    .default("post")
    .describe("How the client secret is sent. With `none` there is no secret, and PKCE alone protects the code."),
  groupsClaim: z
    .string()
    .min(1)
    .max(300)
    .default("groups")
    .describe("A claim's name, or a path with dots. It holds a list or one text."),
  scopes: z
    .array(z.string().regex(/^[!#-[\]-~]{1,300}$/, "expected one scope, with no spaces"))
    .default(["email", "profile"])
    .describe("Asked for beside `openid`."),
  name: z.string().min(1).max(60).optional().describe("What the sign-in button says. Without it, the issuer's host."),
});
export type Oidc = z.output<typeof Oidc>;

const Cognito = z.strictObject({});

export const SignInSettings = z
  .strictObject({
    oidc: Oidc.optional().describe("Your own OpenID Connect provider."),
    cognito: Cognito.optional().describe("With `{}`, in place of `oidc`, the stack makes a Cognito user pool."),
    sessionLength: atMost("30d").default("12h").describe("Up to `30d`. A session is not renewed."),
    longestToken: atMost(LONGEST_TOKEN).default("90d").describe("Of the tokens that people make; up to `366d`."),
  })
  .refine(({ oidc, cognito }) => !oidc !== !cognito, "expected either `oidc` or `cognito: {}`");
export type SignInSettings = z.output<typeof SignInSettings>;

/** People are known by this and their subject, so a change of provider signs everyone out. */
export const providerOf = ({ oidc }: SignInSettings): string => oidc?.issuer ?? "cognito";

export const hasClientSecret = (settings: SignInSettings | undefined): boolean =>
  (settings?.oidc?.clientAuthentication ?? "none") !== "none";

export function cognitoAsOidc(issuer: string, clientId: string): Oidc {
  const name = "Amazon Cognito";
  return { name, issuer, clientId, clientAuthentication: "none", groupsClaim: "cognito:groups", scopes: ["email"] };
}

/** How often Tostada looks for owners of tokens whose accounts are due to be confirmed. */
export const ACCOUNT_CHECK_MINUTES = 60;
