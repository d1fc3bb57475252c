/** The Secrets Manager secrets that the stack makes. Each holds one plain string. */
export const secretNames = {
  apiToken: (prefix: string): string => `${prefix}/api_token`,
  oidcClientSecret: (prefix: string): string => `${prefix}/oidc_client_secret`,
  slackWebhook: (prefix: string, name?: string): string => `${prefix}/slack_webhook${name ? `s/${name}` : ""}`,
  slackBotToken: (prefix: string): string => `${prefix}/slack_bot_token`,
  slackSigningSecret: (prefix: string): string => `${prefix}/slack_signing_secret`,
  subscriberSecret: (prefix: string, name: string): string => `${prefix}/subscribers/${name}/signing_secret`,
  hostToken: (prefix: string, repository: string): string => `${prefix}/repositories/${repository}/host_token`,
  remoteToken: (prefix: string, repository: string, name: string): string =>
    `${prefix}/repositories/${repository}/remotes/${name}/host_token`,
  webhookSecret: (prefix: string, repository: string): string => `${prefix}/repositories/${repository}/webhook_secret`,
};
