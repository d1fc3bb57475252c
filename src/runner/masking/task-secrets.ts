import type { Job } from "../../core/runs/protocol.ts";
import { LEAST_SENSITIVE_LENGTH } from "../../core/masking/short-values.ts";
import { moduleTokens } from "../module-access.ts";

const CREDENTIAL_VARIABLES = [
  "AWS_ACCESS_KEY_ID",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
  "AWS_SECURITY_TOKEN",
  "AWS_CONTAINER_AUTHORIZATION_TOKEN",
  "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
];

export function credentialsIn(env: NodeJS.ProcessEnv): string[] {
  // Emulators take words such as `test` for keys, and masking those would only garble the text.
  return CREDENTIAL_VARIABLES.flatMap((name) => env[name] ?? []).filter((value) => value.length >= 12);
}

export function profileSecrets(job: Job): string[] {
  return [...job.secretNames.flatMap((name) => process.env[name] ?? []), ...moduleTokens()];
}

/** Only whole secrets count: a part of one, such as the project in a key file, is often an ordinary name too. */
export function holdsProfileSecret(job: Job, text: string): boolean {
  return profileSecrets(job)
    .map((secret) => secret.trim())
    .some((secret) => secret.length >= LEAST_SENSITIVE_LENGTH && text.includes(secret));
}
