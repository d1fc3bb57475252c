import type { ApiClient } from "../adapters/api-client.ts";
import type { Pause, PauseScope } from "../core/scheduling/pause.ts";
import { connect, repositoryOf } from "./connection.ts";
import { print } from "./output.ts";
import type { ActionFlags, RemoteFlags } from "./remote.ts";
import { UsageError } from "./usage-error.ts";
import { describePauses } from "./wording.ts";

function printPauses(flags: RemoteFlags, pauses: readonly Pause[]): void {
  print(flags, { pauses }, pauses.length > 0 ? describePauses(pauses) : "Nothing is paused.");
}

export async function showPauses(flags: RemoteFlags): Promise<void> {
  printPauses(flags, await connect(flags).pauses());
}

async function onPauses(
  match: string | undefined,
  flags: ActionFlags,
  act: (api: ApiClient, scope: PauseScope) => Promise<Pause[]>,
): Promise<void> {
  if ((match === undefined && flags.repository === undefined) !== (flags.all === true)) {
    throw new UsageError("Name layers or a --repository, or else use --all.");
  }
  const api = connect(flags);
  printPauses(flags, await act(api, flags.all ? {} : { repository: await repositoryOf(api, flags), match }));
}

export function pause(match: string | undefined, flags: ActionFlags): Promise<void> {
  return onPauses(match, flags, (api, scope) => api.pause(scope, flags.reason ?? ""));
}

export function resume(match: string | undefined, flags: ActionFlags): Promise<void> {
  return onPauses(match, flags, (api, scope) => api.resume({ ...scope, id: flags.id }));
}
