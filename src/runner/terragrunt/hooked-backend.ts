import { digest } from "../../core/digest.ts";
import type { Engine } from "../engine/engine.ts";
import { declaredBackends } from "../engine/root-module.ts";
import { RunFailure } from "../failure.ts";
import { resolvedBackend, type StateHome } from "../state/backend.ts";
import { needsManagedState } from "../state/initialise.ts";

/** Whether Tostada has put a backend of its own in place of the unit's. */
export const isOverridden = ({ managed, newWorkspace }: StateHome): boolean => managed || newWorkspace;

export const changedByHook = (): RunFailure =>
  new RunFailure(
    "refused",
    "A hook of the unit changes its backend after init, so Tostada cannot be sure where the state is. " +
      "Set the backend with `remote_state`, `generate` or a before_hook for init.",
  );

/** For just after init. Returns a function that tells where the state is once the unit's hooks have run. */
export async function followBackend(atInit: Engine, home: StateHome): Promise<(engine: Engine) => Promise<StateHome>> {
  const signs = async (engine: Engine) => digest([await resolvedBackend(engine), await declaredBackends(engine)]);
  const before = await signs(atInit);
  return async (engine) => {
    if ((await signs(engine)) === before) return home;
    const backend = await resolvedBackend(engine);
    if (isOverridden(home) || (backend.type === "local" && (await needsManagedState(engine, backend))))
      throw changedByHook();
    return { ...home, backend };
  };
}
