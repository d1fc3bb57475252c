import { listOf } from "../reports/list-of.ts";
import { blockAddress } from "./address.ts";
import { child, type Json, stringifyExact } from "./exact-json.ts";
import { readPlanJson } from "./plan-json.ts";
import { keysOf } from "./values.ts";

const MOST_NAMED = 5;

/** A role, or a session of it. A session's ARN leaves out the role's path. */
const ROLE_ARN =
  /arn:[\w-]+:(?:iam::(\d{12}):role\/(?:[\w+=,.@-]+\/)*|sts::(\d{12}):assumed-role\/)([\w+=,.@-]*[\w+=@-])/g;

const rolesIn = (text: string): string[] =>
  [...text.matchAll(ROLE_ARN)].map(([, ofRole, ofSession, name]) => `${ofRole ?? ofSession} ${name}`);

/**
 * The first few blocks to which the plan gives the ARN of one of these roles. `aws_caller_identity` is read in the plan,
 * so code that grants rights to whoever applies it would grant them to every pull request.
 */
export function planRoleUses(json: string, roleArns: readonly string[]): string[] | undefined {
  // Most plans name no such role, and need not be parsed again.
  if (!roleArns.some((arn) => json.includes(arn.slice(arn.lastIndexOf("/"))))) return undefined;
  const roles = new Set(roleArns.flatMap(rolesIn));
  const count = (value: Json | undefined): number =>
    rolesIn(stringifyExact(value ?? null)).filter((role) => roles.has(role)).length;
  const gains = (before: Json | undefined, after: Json | undefined): boolean =>
    keysOf(after, undefined).some((key) => count(child(after, key)) > count(child(before, key)));

  const plan = readPlanJson(json);
  const blocks = [
    // A data source is among the changes when it is read in the apply. What uses it is unknown until then.
    ...plan.resource_changes.flatMap(({ address, change }) => (gains(change.before, change.after) ? address : [])),
    ...plan.action_invocations.flatMap(({ address, config_values }) => (count(config_values) > 0 ? address : [])),
    ...plan.output_changes.flatMap(([name, { before, after }]) =>
      count(after) > count(before) ? `output.${name}` : [],
    ),
  ];
  const named = [...new Set(blocks.map((address) => blockAddress(address).slice(0, 200)))];
  return named.length > 0 ? named.slice(0, MOST_NAMED) : undefined;
}

/** Ends a sentence after "because". */
export function describePlanRoleUses(blocks: readonly string[]): string {
  const cause = "which every pull request's plan runs with; aws_caller_identity gives that role even to the apply";
  return `it writes the ARN of a plan role, ${cause}. The ARN is in ${listOf(blocks)}`;
}
