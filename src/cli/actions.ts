import type { ApiClient } from "../adapters/api-client.ts";
import { Duration } from "../core/config/duration.ts";
import { confirm, mustAsk } from "./confirm.ts";
import { connect, repositoryOf } from "./connection.ts";
import { unlessMissing } from "./find-layer.ts";
import { inBatches } from "./in-batches.ts";
import { note, print } from "./output.ts";
import type { ActionFlags } from "./remote.ts";
import { UsageError } from "./usage-error.ts";
import {
  type GoesOn,
  isPlanned,
  judged,
  lookAtLayers,
  lookAtPreviews,
  report,
  settle,
  type Standing,
  untilPlanned,
  waitingOf,
} from "./wait.ts";

export function overrideOf({
  override: holds,
  reason,
}: ActionFlags): { holds: NonNullable<ActionFlags["override"]>; reason: string } | undefined {
  if (holds && reason?.trim()) return { holds, reason };
  if (holds || reason !== undefined) throw new UsageError("--override and --reason go together.");
  return undefined;
}

function selectionOf(
  match: string | undefined,
  { pr: pullRequest }: ActionFlags,
): { match: string; pullRequest?: number } {
  if (match === undefined && pullRequest === undefined)
    throw new UsageError("Name layers, or with --pr a pull request.");
  return { match: match ?? "**", pullRequest };
}

interface LayerAction {
  /** The end of a sentence about each layer, and what is said when there is none. */
  readonly each: string;
  readonly none: string;
  act(api: ApiClient, repository: string): Promise<string[]>;
  /** For `--wait`. By default it ends when the layer is no longer busy, and all is then well. */
  readonly goesOn?: GoesOn;
  /** Stands in for the status of a layer for which all went well, where that would tell of something else. */
  readonly success?: string;
  isOk?(standing: Standing, api: ApiClient, repository: string): boolean | Promise<boolean>;
}

/** Does something to some layers of one repository, and says to which or, with `--wait`, what came of it. */
export async function onLayers(flags: ActionFlags, action: LayerAction): Promise<void> {
  const { each, none, act, goesOn = () => false, isOk = () => true } = action;
  const patience = waitingOf(flags);
  const api = connect(flags);
  const repository = await repositoryOf(api, flags);
  const layers = await act(api, repository);
  if (layers.length === 0) throw new Error(none);
  const said = layers.map((id) => `${id} ${each}.`);
  if (!patience) return print(flags, { layers }, said);

  note(said.length === 1 ? said : `Waiting for ${layers.length} layers.`);
  const { pr } = flags;
  const standings = await settle(patience, () =>
    pr === undefined ? lookAtLayers(api, repository, layers, goesOn) : lookAtPreviews(api, repository, pr, layers),
  );
  const results = await judged(patience, standings, (one) => isOk(one, api, repository));
  report(flags, { layers }, results, { success: action.success });
}

export function plan(match: string | undefined, flags: ActionFlags): Promise<void> {
  const { commit, all: unaffected, pr } = flags;
  if ((commit !== undefined || unaffected) && !pr) throw new UsageError("--commit and --all go with --pr.");
  if (unaffected && match === undefined) throw new UsageError("With --all, name the layers, as in 'prod/**'.");
  const selection = selectionOf(match, flags);
  const overrideReason = overrideOf(flags)?.reason;
  return onLayers(flags, {
    each: "is queued",
    none: `No layer matches ${selection.match}.`,
    act: (api, name) =>
      pr === undefined
        ? inBatches(api, name, selection.match, (some) => api.plan(name, { ...some, overrideReason }))
        : api.plan(name, { ...selection, overrideReason, commit, unaffected }),
    goesOn: untilPlanned,
    isOk: isPlanned,
  });
}

export function reject(layer: string, flags: ActionFlags): Promise<void> {
  return onLayers(flags, {
    each: "has its plan rejected",
    none: `There is no layer ${layer}.`,
    act: (api, name) => api.reject(name, { layer, plan: flags.plan, reason: flags.reason }),
  });
}

export async function cancel(match: string | undefined, flags: ActionFlags): Promise<void> {
  if (flags.run !== undefined && match !== undefined) throw new UsageError("Name either layers or, with --run, a run.");
  const run = flags.run === undefined ? undefined : await connect(flags).run(flags.run);
  const terms = run ? { ...flags, repository: run.repository, pr: run.pullRequest } : flags;
  const what = run ? { layers: [run.layer], pullRequest: run.pullRequest, run: run.id } : selectionOf(match, flags);
  return onLayers(terms, {
    each: "is cancelled",
    none: run ? `Run ${run.id} is not under way.` : `Nothing is queued or running for ${match ?? "**"}.`,
    async act(api, name) {
      if (!mustAsk(flags) || terms.pr !== undefined) return api.cancel(name, what);
      const applying = await api.layers(name, { match, status: "applying" });
      const stopped = applying.filter(({ runId }) => !run || run.id === runId).map(({ id }) => `  ${id}`);
      const warning = "These applies would be stopped part of the way, and their layers left failed:";
      if (stopped.length > 0) await confirm([warning, ...stopped], "stop them");
      return api.cancel(name, { ...what, applies: applying.flatMap(({ runId }) => runId ?? []) });
    },
  });
}

export function snooze(match: string | undefined = "", flags: ActionFlags): Promise<void> {
  const { for: duration, off } = flags;
  if (!off && !Duration.safeParse(duration).success)
    throw new UsageError("Give --for a duration such as 12h or 7d, or use --off.");
  return onLayers(flags, {
    each: off ? "is checked again" : `is snoozed for ${duration}`,
    none: `No layer matches ${match}.`,
    act: (api, name) => inBatches(api, name, match, (some) => api.snooze(name, { ...some, duration })),
  });
}

export function unlock(layer: string, flags: ActionFlags & { lock: string }): Promise<void> {
  const { lock } = flags;
  return onLayers(flags, {
    each: "is queued to be unlocked",
    none: `There is no layer ${layer}.`,
    async act(api, name) {
      if (mustAsk(flags)) {
        const seen = (await api.layer(name, layer).catch(unlessMissing))?.lock;
        const warning = `This removes lock ${lock} from the state of ${layer}. If its holder still runs, the state can be damaged.`;
        await confirm([...(seen?.id === lock ? [seen.description] : []), warning], "remove it");
      }
      return api.unlock(name, { layer, lock });
    },
    success: "Its lock is released.",
    // An unlock that fails leaves a lock on the layer, with the cause.
    isOk: async ({ reasonCode }, api, name) => reasonCode !== "cancelled" && !(await api.layer(name, layer)).lock,
  });
}
