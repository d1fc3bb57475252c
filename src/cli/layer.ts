import { STORE } from "../core/contracts/contract.ts";
import { describeCounts } from "../core/reports/counts.ts";
import type { ApiLayerDetail } from "../core/scheduling/api-schemas.ts";
import { plainWord } from "../core/shell-word.ts";
import { connect } from "./connection.ts";
import { changeLines } from "./diff.ts";
import { findLayer } from "./find-layer.ts";
import { type Line, print, tinted } from "./output.ts";
import type { RemoteFlags } from "./remote.ts";
import { columns, facts, section, table } from "./table.ts";
import { badge, shortCommit, when } from "./wording.ts";

const MOST_CHANGES = 15;

export async function showLayer(id: string, flags: RemoteFlags & { readonly settings?: boolean }): Promise<void> {
  const api = connect(flags);
  const [layer, repositories] = await Promise.all([findLayer(api, id, flags), api.repositories()]);
  const { plan, drift, removed, settings } = layer;
  const hidden = layer.hiddenNeighbours > 0 ? [`${layer.hiddenNeighbours} more that you may not view`] : [];
  const neighbours = (["upstreams", "downstreams"] as const).flatMap((side) =>
    layer[side].map((one) => [
      tinted("dim", side.slice(0, -1)),
      one.repository === layer.repository ? one.id : `${one.repository}:${one.id}`,
      badge(one.status),
    ]),
  );
  const shown = flags.settings ? settings : settings.filter(({ from }) => from !== "default");
  print(flags, layer, [
    [tinted("bold", layer.id), "  ", badge(layer.status)],
    ...columns([[layer.reason]], { wrap: true }),
    "",
    ...facts({
      Name: layer.name,
      Repository: layer.repository,
      Commit: shortCommit(layer.commit),
      Engine: layer.engineVersion ?? layer.engine,
      "Apply mode": layer.apply,
      State: layer.stateAddress,
      Lock: layer.lock?.description,
      [layer.isRunning ? "Running" : "Last run"]: layer.runId,
      "Drift checked": when(drift.checkedAt),
      Drifted: when(drift.since),
      Snoozed: drift.snoozed && `by ${drift.snoozed.by} until ${drift.snoozed.until}`,
      "Next look": !layer.isBusy && when(layer.nextAt),
      Removed: removed && `${when(removed.at)}${removed.destroyBy ? `; ${removed.destroyBy} asked to destroy it` : ""}`,
      "Failed run": layer.failedRunId,
      "Approved by": layer.approvedBy,
      "Plan of": layer.isPlanOutdated && `${shortCommit(layer.planCommit)}, which is out of date`,
      "Sync error": layer.syncError,
      "Held by": layer.holds.join(", "),
      Code: layer.codeUrl,
    }),
    ...(plan
      ? section(`Plan ${plan.id}, made ${when(plan.madeAt)}`, [
          ...changeLines(plan.changes.slice(0, MOST_CHANGES)),
          `In all: ${describeCounts(plan.counts)}.`,
        ])
      : []),
    ...section(
      "Drift",
      drift.lines.filter((line) => !layer.reason.includes(line)),
    ),
    ...section("Neighbours", [...columns(neighbours), ...hidden]),
    ...section("Contract", contractLines(layer)),
    ...section(
      flags.settings ? "Settings" : "Settings that are not the default",
      shown.length > 0
        ? table(
            shown,
            [
              ["NAME", ({ name }) => name],
              ["FROM", ({ from }) => from],
              ["VALUE", ({ value }) => value],
            ],
            { wrap: true },
          )
        : [],
    ),
    ...section("Next", nextCommands(layer, repositories.length > 1)),
  ]);
}

function contractLines({ contract }: ApiLayerDetail): Line[] {
  const provided = contract?.provides.map(({ output, state, reason }) => [
    tinted("dim", "provides"),
    output,
    reason ?? state ?? "",
  ]);
  const consumed = contract?.consumes.map(({ variable, from, state, reason }) => {
    const source =
      "key" in from
        ? `${STORE}:${from.key}`
        : `${from.output} of ${from.repository ? `${from.repository}:` : ""}${from.layer}`;
    return [tinted("dim", "consumes"), variable, [`from ${source}`, reason ?? state].filter(Boolean).join(": ")];
  });
  return columns([...(provided ?? []), ...(consumed ?? [])], { wrap: true });
}

/** What this person can do about it now, ready to be pasted. */
function nextCommands(layer: ApiLayerDetail, hasSeveral: boolean): string[] {
  const { plan, may, lock, removed } = layer;
  const target = `${plainWord(layer.id)}${hasSeveral ? ` --repository ${plainWord(layer.repository)}` : ""}`;
  return [
    plan && `diff ${target}`,
    plan && layer.isApprovable && may.includes("approve") && `approve ${target} --plan ${plainWord(plan.id)} --wait`,
    layer.runId && `logs ${target}${layer.isRunning ? " --follow" : ""}`,
    lock && may.includes("administer") && `unlock ${target} --lock ${plainWord(lock.id)}`,
    removed?.canBeDestroyed && !plan && may.includes("administer") && `destroy ${target}`,
    removed && may.includes("administer") && `forget ${target}`,
  ].flatMap((command) => (command ? [`tostada ${command}`] : []));
}
