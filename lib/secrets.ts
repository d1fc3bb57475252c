import { CfnSecret } from "aws-cdk-lib/aws-secretsmanager";
import { Construct } from "constructs";
import type { Deployment } from "../src/core/config/deployment.ts";
import { remoteSecrets } from "../src/core/config/host.ts";
import { secretNames } from "../src/core/config/secret-names.ts";
import { hasClientSecret } from "../src/core/config/sign-in.ts";
import { slackSecrets } from "../src/core/slack/routes.ts";
import { accept } from "./accept.ts";

const RANDOM = { passwordLength: 48, excludePunctuation: true };

/** The control plane's secrets. Those that the operator fills in start with no value, so none can pass for a real one. */
export class Secrets extends Construct {
  constructor(scope: Construct, id: string, { prefix, deployment }: { prefix: string; deployment: Deployment }) {
    super(scope, id);
    new CfnSecret(this, "ApiToken", {
      name: secretNames.apiToken(prefix),
      description: "Signs in to Tostada's API",
      generateSecretString: RANDOM,
    });
    if (hasClientSecret(deployment.signIn)) {
      new CfnSecret(this, "OidcClientSecret", {
        name: secretNames.oidcClientSecret(prefix),
        description: "Fill in: the client secret from your identity provider",
      });
    }
    for (const repository of deployment.repositories) {
      const { name, host, app } = repository;
      for (const secret of remoteSecrets(repository)) {
        new CfnSecret(this, `RemoteToken-${name}.${secret}`, {
          name: secretNames.remoteToken(prefix, name, secret),
          description: `Fill in: the access token for the submodules and LFS files of ${name} on ${secret}`,
        });
      }
      new CfnSecret(this, `HostToken-${name}`, {
        name: secretNames.hostToken(prefix, name),
        description: `Fill in: the git host's ${app ? "App's private key" : "access token"} for ${name}`,
      });
      if (host === "git") continue;
      new CfnSecret(this, `WebhookSecret-${name}`, {
        name: secretNames.webhookSecret(prefix, name),
        description: `Signs the webhooks of ${name}; copy it to the git host`,
        generateSecretString: RANDOM,
      });
    }
    for (const secret of slackSecrets(deployment.slack, prefix)) {
      new CfnSecret(this, secret.id, { name: secret.name, description: `Fill in: ${secret.holds}` });
    }
    for (const name of Object.keys(deployment.subscribers)) {
      // 48 letters and digits are 36 bytes in base64, which is the form that verifiers expect.
      new CfnSecret(this, `SubscriberSecret-${name}`, {
        name: secretNames.subscriberSecret(prefix, name),
        description: `Signs the webhooks to ${name}; copy it to that subscriber`,
        generateSecretString: RANDOM,
      });
    }
    accept(this, { SMG4: "Each value is also held outside AWS, where a rotation function could not change it." });
  }
}
