import { z } from "zod";
import { Person } from "./person.ts";

/** How long a person's tokens work after the provider has last vouched for them. */
const TRUST_MS = 7 * 86_400_000;

/** A person, and what is known of whether their account at the provider is still open. */
export const Account = Person.extend({
  /** When the provider last vouched for them, in epoch milliseconds. Absent on an item from before this was kept. */
  confirmedAt: z.number().optional(),
  /** With it the provider can be asked about them while they are away. It opens no session here. */
  refreshToken: z.string().optional(),
  /** The provider has refused that token. A sign-in undoes this. */
  closed: z.boolean().optional(),
});
export type Account = z.infer<typeof Account>;

/** When a token of theirs stops, unless the provider vouches for them again. */
export function trustedUntil({ confirmedAt, closed }: Account, token: { createdAt: string }): number | undefined {
  if (confirmedAt === undefined) return undefined;
  return closed ? confirmedAt : Math.max(confirmedAt, Date.parse(token.createdAt)) + TRUST_MS;
}
