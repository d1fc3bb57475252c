import type { Phase } from "../runs/protocol.ts";
import type { Run, RunResult } from "../runs/run.ts";
import { type Labels, METRIC_IDS, type MetricId, METRICS, type Sample } from "./catalogue.ts";

/** Something that happened once, and counts towards counters and histograms. */
export interface Occurrence {
  readonly id: string;
  readonly labels: Labels;
  readonly values: Readonly<Partial<Record<MetricId, number>>>;
}

/** All occurrences with the same labels, added up. `amountKey` gives the keys. */
export interface Tally {
  readonly labels: Labels;
  readonly amounts: Readonly<Record<string, number>>;
}

export const OUTCOMES: Readonly<Record<Phase, readonly RunResult["outcome"][]>> = {
  plan: ["planned", "read", "failed", "superseded", "abandoned"],
  apply: ["applied", "unlocked", "failed", "superseded", "abandoned"],
};
export const MIRROR_RESULTS = ["hit", "miss"] as const;

/** The two times can come from two functions' clocks. */
export const secondsBetween = (from: number, to: number): number => Math.max(0, to - from) / 1000;

export function runEnded(run: Run, outcome: RunResult["outcome"], endedAt: number): Occurrence {
  const { id, target, phase, readySince, createdAt } = run;
  return {
    id,
    labels: { repository: target.repository, phase, outcome },
    values: {
      runs: 1,
      runDuration: secondsBetween(createdAt, endedAt),
      ...(readySince !== undefined && { queueWait: secondsBetween(readySince, createdAt) }),
    },
  };
}

export function mirrorAsked(id: string, isCached: boolean): Occurrence {
  return { id, labels: { result: isCached ? "hit" : "miss" }, values: { mirrorDownloads: 1 } };
}

export function samplesOf({ labels, values }: Occurrence): Sample[] {
  return METRIC_IDS.flatMap((metric) =>
    values[metric] === undefined ? [] : { metric, labels, value: values[metric] },
  );
}

/** A metric's total; with `bound`, how many observations fell into that bucket and no lower one. */
export const amountKey = (metric: MetricId, bound?: number): string =>
  bound === undefined ? metric : `${metric}<=${bound}`;

export function amountsOf(occurrence: Occurrence): Tally["amounts"] {
  return Object.fromEntries(
    samplesOf(occurrence).flatMap(({ metric, value }) => {
      const definition = METRICS[metric];
      if (definition.type !== "histogram") return [[amountKey(metric), value]];
      const bound = definition.bounds.find((upper) => value <= upper) ?? Number.POSITIVE_INFINITY;
      return [
        [amountKey(metric), value],
        [amountKey(metric, bound), 1],
      ];
    }),
  );
}

/** Prometheus misses the first increase of a series that it has not seen at 0. */
export function emptyTallies(repositories: readonly string[]): Tally[] {
  const ofRuns = repositories.flatMap((repository) =>
    Object.entries(OUTCOMES).flatMap(([phase, outcomes]) =>
      outcomes.map((outcome) => ({ repository, phase, outcome })),
    ),
  );
  return [
    ...ofRuns.map((labels) => ({ labels, amounts: { [amountKey("runs")]: 0 } })),
    ...MIRROR_RESULTS.map((result) => ({ labels: { result }, amounts: { [amountKey("mirrorDownloads")]: 0 } })),
  ];
}
