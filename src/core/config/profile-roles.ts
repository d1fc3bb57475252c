import type { z } from "zod";
import type { Phase } from "../runs/protocol.ts";
import type { Profile } from "./profile.ts";

/** The role behind each of a profile's AWS profile names, in one phase. */
export function accountRoles({ accounts }: Pick<Profile, "accounts">, phase: Phase): Record<string, string> {
  return Object.fromEntries(Object.entries(accounts).map(([name, roles]) => [name, roles[phase]]));
}

/** All that a phase's task role may assume. */
export function assumableRoles(profile: Pick<Profile, "accounts" | "rolesInCode">, phase: Phase): string[] {
  return [...new Set([...Object.values(accountRoles(profile, phase)), ...profile.rolesInCode])];
}

interface Use {
  readonly arn: string;
  readonly path: (string | number)[];
  readonly kind: "task" | Phase;
}

/** Refuses a deployment in which a plan could get an apply's role, or a task the role of another task. */
export function checkRoles({ profiles }: { profiles: Record<string, Profile> }, context: z.RefinementCtx): void {
  const uses = Object.entries(profiles).flatMap(([name, profile]) => usesIn(profile, ["profiles", name]));
  for (const [at, use] of uses.entries()) {
    const other = uses
      .slice(0, at)
      .find((each) => isSameRole(each.arn, use.arn) && (each.kind !== use.kind || use.kind === "task"));
    if (!other) continue;
    const reason = [use.kind, other.kind].includes("task")
      ? "a task's role serves one phase of one profile, and nothing else"
      : "any pull request could then act with the apply's rights";
    const message = `this role is also ${other.path.join(".")}; ${reason}`;
    context.addIssue({ code: "custom", path: use.path, message });
  }
}

function usesIn({ accounts, rolesInCode, ...profile }: Profile, path: string[]): Use[] {
  return [
    ...(["plan", "apply"] as const).flatMap((phase): Use[] => {
      const { role } = profile[phase];
      return [
        ...(role ? [{ arn: role, path: [...path, phase, "role"], kind: "task" as const }] : []),
        ...Object.entries(accountRoles({ accounts }, phase)).map(([name, arn]) => ({
          arn,
          path: [...path, "accounts", name, phase],
          kind: phase,
        })),
      ];
    }),
    ...rolesInCode.map((arn, at): Use => ({ arn, path: [...path, "rolesInCode", at], kind: "plan" })),
  ];
}

/** A role's name is unique in its account, whatever its path or case. */
function isSameRole(one: string, other: string): boolean {
  const identity = (arn: string): string => arn.replace(/:role\/(.*\/)?/, ":").toLowerCase();
  return identity(one) === identity(other);
}

/** The roles that the deployment gives to plans alone. */
export function planRoles(profiles: Record<string, Profile>): string[] {
  return Object.values(profiles).flatMap((profile) => [
    ...(profile.plan.role ? [profile.plan.role] : []),
    ...Object.values(accountRoles(profile, "plan")),
  ]);
}
