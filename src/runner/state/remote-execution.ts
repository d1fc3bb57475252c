import { parseFlags } from "../../core/engines/flags.ts";
import { RunFailure } from "../failure.ts";
import type { Backend } from "./backend.ts";

/*
 * With `cloud` or `remote`, the workspace's execution mode decides where a plan runs. A remote run has the service's
 * credentials and variables, not the profile's, and forcing it to be local would plan without those variables. Both
 * engines turn down a parallelism other than their default before they upload anything, but only for a remote run. So
 * that flag makes the engine itself tell, with its own token and at the very moment of the plan.
 */

const DEFAULT_PARALLELISM = 10;
const ONLY_IN_A_REMOTE_RUN =
  /^Error: (Custom parallelism values are currently not supported|Insufficient rights to generate a plan|Saved plans not allowed for workspaces with a VCS connection)/m;

export const isHosted = ({ type }: Backend): boolean => type === "cloud" || type === "remote";

/** What a plan with these arguments needs last, so that it cannot run remotely. */
export function localOnlyArgs(backend: Backend, args: readonly string[]): string[] {
  if (!isHosted(backend)) return [];
  const given = Number(parseFlags(args).findLast(({ name }) => name === "parallelism")?.value);
  return [`-parallelism=${given > 0 && given !== DEFAULT_PARALLELISM ? given : DEFAULT_PARALLELISM - 1}`];
}

/** The error of a failed plan, or the refusal that it stands for. */
export function explainRemoteRun(error: unknown, backend: Backend, address: string): unknown {
  if (!isHosted(backend) || !(error instanceof RunFailure) || !ONLY_IN_A_REMOTE_RUN.test(error.message)) return error;
  return new RunFailure(
    "refused",
    `The ${backend.type === "cloud" ? "`cloud` block" : '`backend "remote"` block'} would run this plan remotely, in ` +
      `${address}, outside the profile's roles. Nothing was run. Set that workspace's execution mode to Local, and ` +
      "move its variables to tostada.yaml or the profile.",
  );
}
