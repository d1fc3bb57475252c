import { z } from "zod";

export const Env = z.object({
  DEPLOYMENT_FILE: z.string(),
  SECRET_PREFIX: z.string(),
  TABLE_NAME: z.string(),
  /** Where browsers reach the installation. A request's Host header is never used in its place. */
  PUBLIC_URL: z.url(),
  /** Of the pool that the stack made. */
  COGNITO_ISSUER: z.string().optional(),
  COGNITO_CLIENT_ID: z.string().optional(),
});

export const CALLBACK_PATH = "/auth/callback";

/** The event of the hourly schedule. */
export const CONFIRM_ACCOUNTS = { task: "confirm-accounts" } as const;
