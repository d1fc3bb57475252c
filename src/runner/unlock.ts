import type { Report } from "../core/runs/protocol.ts";
import type { RunContext } from "./context.ts";
import { drive } from "./engine/drive.ts";
import type { Engine } from "./engine/engine.ts";
import { findPrograms } from "./engine/programs.ts";
import { RunFailure } from "./failure.ts";
import { restoreSavedPlan } from "./saved-plan.ts";
import { addressOf, initialise } from "./state/initialise.ts";

/** With these, `state rm` takes the lock and changes nothing, on every backend. */
const PROBE = ["-dry-run", "-lock=true", "-lock-timeout=0s", "terraform_data.tostada_lock_probe"];
const NOTHING_TO_REMOVE = /No state file was found|Invalid target address/;

/** Removes the engine's lock if it has this id. The saved plan serves only to reach the backend. */
export async function unlockLayer(context: RunContext, id: string): Promise<Report> {
  const { clock } = context;
  const record = await clock.during("checkout", () => restoreSavedPlan(context));
  context.masker.addSecrets(record.secrets);
  context.masker.addSensitive(record.sensitive);
  const programs = await clock.during("tools", () => findPrograms(context, record.engine));
  await drive(context, programs, record.upstreams, {
    command: "force-unlock",
    variables: record.variables.args,
    init: initialise,
    async main(engine, _, home) {
      const address = await addressOf(engine, home);
      if (address !== record.stateAddress) {
        throw new RunFailure("stale", `The state is now ${address}, not ${record.stateAddress}. Nothing was unlocked.`);
      }
      if (!(await isHeld(engine, id))) return context.log.note(`${address} is no longer locked.`);
      await engine.run(engine.command("force-unlock", "-force", "--", id));
      context.log.note(`Lock ${id} on ${address} is removed.`);
    },
  });
  return { outcome: "unlocked" };
}

/** Asked first, because some backends' `force-unlock` removes whatever lock there is. */
async function isHeld(engine: Engine, id: string): Promise<boolean> {
  const exit = await engine.attempt(engine.command("state rm", ...PROBE), {
    stderr: undefined,
  });
  if (exit.code === 0 || NOTHING_TO_REMOVE.test(exit.stderr)) return false;
  const failure = engine.failure("state rm -dry-run", exit);
  if (!failure.lock) throw new RunFailure(failure.kind, failure.message);
  if (failure.lock.id === id) return true;
  throw new RunFailure("locked", `Lock ${id} is not the one held, so nothing was unlocked. ${failure.message}`, {
    lock: failure.lock,
  });
}
