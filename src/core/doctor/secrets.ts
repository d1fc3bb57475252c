import type { Deployment, Repository } from "../config/deployment.ts";
import { remoteSecrets } from "../config/host.ts";
import { secretNames } from "../config/secret-names.ts";
import { hasClientSecret } from "../config/sign-in.ts";
import { slackSecrets } from "../slack/routes.ts";
import { finding, ok, type Verdict } from "./check.ts";

export interface WantedSecret {
  readonly name: string;
  readonly holds: string;
  readonly form?: RegExp;
  /** What it means to have no value, where that is fine. */
  readonly unset?: string;
}

const PLACEHOLDER =
  /^(<.*>|\$\{?\w+\}?|file:\/\/.*|[x*.]+|(change|replace)[-_ ]?me|your[-_ ].*|todo|tbd|dummy|example|placeholder|secret|token|password|undefined|null|none)$/i;

export function sharedSecrets(
  { repositories, signIn, slack, subscribers }: Deployment,
  prefix: string,
): WantedSecret[] {
  return [
    ...(hasClientSecret(signIn)
      ? [{ name: secretNames.oidcClientSecret(prefix), holds: "the client secret from your identity provider" }]
      : []),
    ...slackSecrets(slack, prefix).map(({ id, name, holds }) => ({
      name,
      holds,
      form: id.startsWith("SlackWebhook") ? /^https?:\/\/\S+$/ : /^\S+$/,
    })),
    ...repositories.flatMap((repository) =>
      remoteSecrets(repository).map((name) => ({
        name: secretNames.remoteToken(prefix, repository.name, name),
        holds: "an access token, or user:password",
      })),
    ),
    ...Object.keys(subscribers).map((name) => ({
      name: secretNames.subscriberSecret(prefix, name),
      holds: "24 bytes or more in base64",
      form: /^(whsec_)?[A-Za-z0-9+/]{32,}={0,2}$/,
    })),
  ];
}

export function hostSecret({ name: repository, host, app }: Repository, prefix: string): WantedSecret {
  const name = secretNames.hostToken(prefix, repository);
  if (app) return { name, holds: "the GitHub App's private key, in PEM form", form: /-----BEGIN [A-Z ]+-----/ };
  const holds = "the git host's access token";
  return host === "git"
    ? { name, holds, unset: "It has no value, as for a public repository." }
    : { name, holds, form: /^\S+$/ };
}

/** No verdict quotes any part of the value. */
export function judgeSecret(
  { name, holds, form, unset }: WantedSecret,
  value: string | undefined,
  region: string,
): Verdict {
  const refuse = (message: string): Verdict =>
    finding(
      message,
      `Put ${holds} in token.txt, store it, and delete the file.`,
      `aws secretsmanager put-secret-value --region ${region} --secret-id ${name} --secret-string file://token.txt`,
    );
  if (value === undefined) return unset ? ok(unset) : refuse("It has no value.");
  if (value === "" || PLACEHOLDER.test(value)) return refuse("It holds a placeholder.");
  if (/^(\{.*\}|".*"|'.*')$/s.test(value)) return refuse("It holds JSON or quotes, and must hold the plain value.");
  return form && !form.test(value) ? refuse(`Its value does not look like ${holds}.`) : ok("It is set.");
}
