import type { ApiClient } from "../adapters/api-client.ts";
import type { ApiApproval } from "../core/api-schemas.ts";
import { plural } from "../core/reports/plural.ts";
import { overrideOf } from "./actions.ts";
import { confirm, mustAsk } from "./confirm.ts";
import { connect, repositoryOf } from "./connection.ts";
import { unlessMissing } from "./find-layer.ts";
import { type Line, note, print, tinted } from "./output.ts";
import type { Patience } from "./patience.ts";
import type { ActionFlags } from "./remote.ts";
import { columns } from "./table.ts";
import { UsageError } from "./usage-error.ts";
import { judged, lookAtLayers, report, settle, type Standing, untilApplied, waitingOf } from "./wait.ts";

export async function approve(layer: string | undefined, flags: ActionFlags): Promise<void> {
  const { pr: pullRequest } = flags;
  if ((layer === undefined) === (pullRequest === undefined))
    throw new UsageError("Name either a layer or, with --pr, a pull request.");
  const override = layer === undefined ? undefined : overrideOf(flags);
  if (layer === undefined && flags.reason !== undefined) note("--reason is not recorded: it belongs to --override.");
  const patience = waitingOf(flags);
  const api = connect(flags);
  const repository = await repositoryOf(api, flags);
  const plans =
    pullRequest !== undefined && mustAsk(flags) ? await confirmedPlans(api, repository, pullRequest) : undefined;
  const shown =
    layer !== undefined && mustAsk(flags)
      ? await confirmedPlan(api, repository, layer, flags.plan)
      : { plan: flags.plan };
  const what = pullRequest === undefined ? { layer: layer ?? "", ...shown, override } : { pullRequest, plans };
  await afterApproval(api, repository, await api.approve(repository, what), flags, patience);
}

/** Says what was approved or, given patience, what came of it. */
export async function afterApproval(
  api: ApiClient,
  repository: string,
  approvals: readonly ApiApproval[],
  flags: ActionFlags,
  patience: Patience | undefined,
): Promise<void> {
  const rows = approvals.map((one) => [
    one.layer,
    tinted(one.outcome === "skipped" ? "red" : "green", one.outcome),
    one.plan ? `${one.detail} (${one.plan})` : one.detail,
  ]);
  const lines = columns(rows, { wrap: true });
  if (approvals.some(({ outcome }) => outcome === "skipped")) process.exitCode = 1;
  if (!patience) return print(flags, { approvals }, lines);

  note(...lines);
  const plans = new Map(
    approvals.filter(({ outcome }) => outcome !== "skipped").map(({ layer, plan }) => [layer, plan]),
  );
  const standings = await settle(patience, () => lookAtLayers(api, repository, [...plans.keys()], untilApplied));
  /** A newer commit may already wait on the layer, and a destroyed one is gone. Then only the runs can tell. */
  async function isApplied({ id, status }: Standing): Promise<boolean> {
    if (status === "in-sync" || status === "failed" || status === "blocked") return status === "in-sync";
    const runs = await api.runs({ repository, layer: id }, 20);
    const applied = runs.find(({ outcome }) => outcome === "applied");
    return applied !== undefined && (await api.run(applied.id)).planRun === (plans.get(id) ?? "");
  }
  const results = await judged(patience, standings, isApplied);
  const DESTROYED = "Its resources are destroyed, and Tostada no longer lists it.";
  report(
    flags,
    { approvals },
    results.map((one) => (one.ok && one.status === "removed" ? { ...one, reason: DESTROYED } : one)),
  );
}

export function lossLines(
  id: string,
  addresses: readonly string[],
  total: number,
  verb = "deletes or replaces",
): Line[] {
  const more = total > addresses.length ? [`  and ${total - addresses.length} more`] : [];
  return [
    `The plan of ${id} ${verb} ${plural(total, "resource")}:`,
    ...addresses.map((one) => tinted("red", `  ${one}`)),
    ...more,
  ];
}

/** What the person has been warned of, so that no other plan is approved, and nobody overruled unseen. */
async function confirmedPlan(
  api: ApiClient,
  repository: string,
  id: string,
  named?: string,
): Promise<{ plan: string | undefined; seen?: string | undefined }> {
  const { plan, losses, removed, seen, overrules } = (await api.layer(repository, id).catch(unlessMissing)) ?? {};
  // The API refuses these, and has the words for why.
  if (!plan || (named ?? plan.id) !== plan.id || (removed && named === undefined)) return { plan: named };
  const warnings = [
    ...(losses && losses.total > 0 ? lossLines(id, losses.addresses, losses.total) : []),
    ...(overrules ? [`${overrules} Your approval overrules that.`] : []),
  ];
  if (warnings.length > 0) await confirm(warnings, "approve it", removed ? id : "yes");
  return { plan: plan.id, seen };
}

/** The ids of the plans that wait as the person is asked, so that none which comes meanwhile is approved unseen. */
async function confirmedPlans(api: ApiClient, repository: string, number: number): Promise<string[] | undefined> {
  const found = await api.pullRequest(repository, number).catch(unlessMissing);
  if (!found) return undefined;
  const plans = found.layers.flatMap(({ id, waiting }) => (waiting ? [{ ...waiting, layer: id }] : []));
  const lines = plans.flatMap(({ layer, counts, changes }) => {
    const total = counts.delete + counts.replace;
    const lost = changes.filter(({ action }) => action === "delete" || action === "replace");
    const addresses = lost.map(({ address }) => address);
    return total > 0 ? lossLines(layer, addresses, total) : [];
  });
  if (lines.length > 0) await confirm(lines, "approve the pull request");
  return plans.map(({ id }) => id);
}
