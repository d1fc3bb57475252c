import { z } from "zod";
import { Right, Way } from "./authorise.ts";

export const AuditOutcome = z.enum(["refused", "partly-done", "no-change", "failed"]);
export type AuditOutcome = z.infer<typeof AuditOutcome>;

/** One thing that a person asked for, whether or not it was allowed. */
export const AuditRecord = z.object({
  at: z.iso.datetime(),
  actor: z.string(),
  via: Way,
  rights: z.array(Right),
  /** False if a right was lacking, and also if the request was then refused. */
  allowed: z.boolean(),
  /** How it ended, if the person had the rights and yet it was not simply done. */
  outcome: AuditOutcome.optional(),
  /** Absent for the store. */
  repository: z.string().optional(),
  /** What was asked, in words. */
  request: z.string(),
  /** Why it was not done, or not all of it. */
  refusal: z.string().optional(),
});
export type AuditRecord = z.infer<typeof AuditRecord>;

/** A person's name also finds what they did with their tokens. */
export function isBy({ actor }: AuditRecord, name: string): boolean {
  const [own, wanted] = [actor.toLowerCase(), name.toLowerCase()];
  return own === wanted || own.startsWith(`${wanted} (`);
}
