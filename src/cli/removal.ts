import { overrideOf, onLayers } from "./actions.ts";
import { afterApproval, lossLines } from "./approve.ts";
import { confirm, mustAsk, requireConsent } from "./confirm.ts";
import { connect, repositoryOf } from "./connection.ts";
import { writePlan } from "./diff.ts";
import { findLayer } from "./find-layer.ts";
import { note, print } from "./output.ts";
import { patienceOf } from "./patience.ts";
import type { ActionFlags } from "./remote.ts";
import { lookAtLayers, report, settle, untilPlanned } from "./wait.ts";

/** Has the destruction planned, shows that plan, and approves it by its id. */
export async function destroy(id: string, flags: ActionFlags & { readonly planOnly?: boolean }): Promise<void> {
  if (!flags.planOnly) requireConsent(flags, "destroy");
  const override = overrideOf(flags);
  const patience = patienceOf(flags);
  const api = connect(flags);
  const repository = await repositoryOf(api, flags);
  const layers = await api.planDestruction(repository, { layer: id });
  const standings = await settle(patience, () => lookAtLayers(api, repository, [id], untilPlanned));
  const layer = standings.every(({ done }) => done) ? await patience.read(() => api.layer(repository, id)) : undefined;
  // Its directory may have come back meanwhile, and the plan be an ordinary one.
  if (!layer?.plan || layer.removed?.destroyBy === undefined || !layer.isApprovable)
    return report(
      flags,
      { layers },
      standings.map((one) => ({ ...one, ok: false })),
    );

  const { plan, losses = { addresses: [], total: 0 } } = layer;
  await writePlan(api, plan.id, {}, flags.json ? process.stderr : process.stdout);
  if (flags.planOnly) {
    note("", layer.reason);
    return print(flags, { layers, plan }, []);
  }
  if (mustAsk(flags)) {
    const lines = ["", ...lossLines(id, losses.addresses, losses.total, "destroys"), "This cannot be undone."];
    await confirm(lines, "destroy them", id).catch((error: Error) => {
      throw new Error(`${error.message} The plan still waits; \`tostada reject\` withdraws it.`);
    });
  }
  const approvals = await api.approve(repository, { layer: id, plan: plan.id, override });
  // The time that a person takes to read and answer is not counted.
  await afterApproval(api, repository, approvals, flags, flags.wait ? patienceOf(flags) : undefined);
}

export function forget(id: string, flags: ActionFlags): Promise<void> {
  requireConsent(flags, "forget");
  return onLayers(flags, {
    each: "is forgotten",
    none: `There is no layer ${id}.`,
    async act(api, repository) {
      const layer = mustAsk(flags) ? await findLayer(api, id, { repository }) : undefined;
      if (layer && !layer.removed)
        throw new Error(`${id} is on the tracked branch. Only a removed layer can be forgotten.`);
      if (layer) {
        const state = layer.stateAddress === undefined ? "" : `, and its state at ${layer.stateAddress},`;
        await confirm(
          [`Tostada drops ${id} and can then no longer destroy it. Its resources${state} stay as they are.`],
          "forget it",
          id,
        );
      }
      return api.forget(repository, { layer: id, seen: layer?.seen });
    },
  });
}
