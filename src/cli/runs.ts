import type { FailedCheck } from "../core/checks/check.ts";
import { describeApplied, describeCounts } from "../core/reports/counts.ts";
import type { ApiRunSummary } from "../core/runs/api-schemas.ts";
import { shownOutcome } from "../core/runs/shown-outcome.ts";
import { connect } from "./connection.ts";
import { findLayer } from "./find-layer.ts";
import { type Line, note, print, tinted } from "./output.ts";
import type { RemoteFlags } from "./remote.ts";
import { columns, facts, repositoryColumn, section, table } from "./table.ts";
import { badge, lasting, shortCommit, when } from "./wording.ts";

export interface RunsFlags extends RemoteFlags {
  readonly pr?: number;
  readonly phase?: string;
  readonly outcome?: string;
  readonly limit: number;
}

const took = ({ createdAt, endedAt }: ApiRunSummary): string =>
  lasting(((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(createdAt)) / 1000);

const changesOf = ({ counts, outcome }: ApiRunSummary): string | undefined =>
  counts && (outcome === "applied" ? describeApplied(counts) : describeCounts(counts));

const purposeOf = ({ purpose, pullRequest }: ApiRunSummary): string => (pullRequest ? `#${pullRequest}` : purpose);

export async function showRuns(layer: string | undefined, flags: RunsFlags): Promise<void> {
  const { pr: pullRequest, phase, outcome, limit } = flags;
  const api = connect(flags);
  const isOnBranch = layer !== undefined && pullRequest === undefined;
  const repository = flags.repository ?? (isOnBranch ? (await findLayer(api, layer, flags)).repository : undefined);
  const found = await api.runs({ repository, layer, pullRequest, phase, outcome }, limit + 1);
  const runs = found.slice(0, limit);
  const lines = table(
    runs,
    [
      ["RUN", ({ id }) => id],
      repositoryColumn(runs),
      layer === undefined && ["LAYER", (run) => run.layer],
      ["FOR", purposeOf],
      ["OUTCOME", (run) => badge(shownOutcome(run) ?? "running")],
      ["STARTED", ({ createdAt }) => when(createdAt)],
      ["TOOK", took],
      ["CHANGES", changesOf],
    ],
    { spare: ["TOOK", "FOR", "STARTED"] },
  );
  const isFiltered = [layer, pullRequest, phase, outcome].some((one) => one !== undefined);
  print(flags, { runs }, runs.length > 0 ? lines : isFiltered ? "No run matches." : "Nothing has run yet.");
  if (found.length > limit && !flags.json) note(tinted("dim", `These are the last ${limit}; --limit shows more.`));
}

export async function showRun(id: string, flags: RemoteFlags): Promise<void> {
  const run = await connect(flags).run(id);
  const next = [
    `tostada logs --run ${run.id}${run.outcome ? "" : " --follow"}`,
    ...(run.planRun ? [`tostada diff --run ${run.id}`] : []),
  ];
  print(flags, run, [
    [tinted("bold", run.id), "  ", badge(shownOutcome(run) ?? "running")],
    ...facts({
      Layer: `${run.layer} in ${run.repository}`,
      For: run.pullRequest ? `pull request ${run.pullRequest} ${run.pullRequestUrl ?? ""}` : run.purpose,
      Commit: `${shortCommit(run.commit)} ${run.commitUrl ?? ""}`,
      Started: `${when(run.createdAt)}, at ${run.createdAt}`,
      [run.outcome ? "Took" : "So far"]: took(run),
      Changes: `${changesOf(run) ?? ""}${run.isPending ? "; this plan waits on its layer" : ""}`,
      Plan: run.planRun !== run.id && run.planRun,
      Engine: run.engineVersion,
      Profile: run.profile,
      Attempts: run.attempts > 1 && String(run.attempts),
      "Cancelled by": run.cancelledBy,
      Failure: tinted("red", run.message ?? ""),
      "State at risk": tinted("red", run.stateAtRisk ?? ""),
    }),
    ...section(
      "Timings",
      columns(
        run.timings.map(({ step, seconds }) => [step, seconds < 10 ? `${seconds.toFixed(1)}s` : lasting(seconds)]),
      ),
    ),
    ...section("Findings", run.findings.flatMap(findingLines)),
    ...section("Next", next),
  ]);
}

function findingLines({ kind, name, effect, findings, more }: FailedCheck): Line[] {
  const rows = findings.map(({ file, line, rule, message }) => [
    "-",
    [file && `${file}${line ? `:${line}` : ""}`, rule, message].filter(Boolean).join(": "),
  ]);
  const what = { block: "blocks", override: "needs an override", warn: "warns" }[effect];
  return [
    [`The ${kind} ${name} `, tinted(effect === "warn" ? "yellow" : "red", what)],
    ...columns(more ? [...rows, ["-", `and ${more} more`]] : rows, { wrap: true }),
  ];
}
