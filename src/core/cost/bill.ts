import type { Deployment } from "../config/deployment.ts";
import { pollMinutes } from "../config/host.ts";
import type { Profile } from "../config/profile.ts";
import { layerGroups } from "./layer-groups.ts";
import { HOURS_A_MONTH, metricMonths } from "./metric-months.ts";
import { type Charge, type Price, PRICES } from "./prices.ts";
import { standingOf } from "./standing.ts";
import { type Measured, sumOf } from "./usage.ts";

/** A month's work. */
export interface Load {
  readonly layers: number;
  readonly checksDrift: boolean;
  /** Plans of changed code, besides drift checks. */
  readonly plans: number;
  readonly applies: number;
  /** From the start of the image's pull to the task's stop. */
  readonly taskMinutes: number;
}

export interface Line {
  readonly item: string;
  readonly quantity: number;
  readonly unit: string;
  readonly price: Pick<Price, "usd" | "per">;
  readonly usd: number;
}

export interface Bill {
  readonly driftChecks: number;
  readonly lines: readonly Line[];
  readonly usd: number;
}

const GB = 1024 ** 3;
/** A row of the status index is taken to be 400 bytes, of which an eventually consistent read unit gets 8 KB. */
const ROW_READ_UNITS = 400 / 8192;
const FREE_DISK_GB = 20;
/** Lambda keeps up to five long polls of 20 seconds open on an empty queue. */
const POLLS_AN_HOUR = 5 * 180;

type Amount = readonly [Charge, number];

export function billFor(deployment: Deployment, load: Load, measured: Measured): Bill {
  const taskHours = Math.max(1, load.taskMinutes) / 60;
  const groups = layerGroups(deployment).map(({ profile, share, driftEveryMs }) => {
    const each = load.checksDrift && driftEveryMs ? (HOURS_A_MONTH * 3_600_000) / driftEveryMs : 0;
    return { profile: deployment.profiles[profile], share, checks: share * load.layers * each };
  });
  const driftChecks = groups.reduce((sum, { checks }) => sum + checks, 0);
  const tasks = groups.flatMap(({ profile, share, checks }) =>
    profile
      ? [
          ...taskAmounts(deployment, profile, "plan", checks + share * load.plans, taskHours),
          ...taskAmounts(deployment, profile, "apply", share * load.applies, taskHours),
        ]
      : [],
  );
  const amounts = [...tasks, ...serviceAmounts(deployment, load, driftChecks, measured)];
  const lines = Object.entries(PRICES).flatMap(([charge, { item, unit, usd, per }]) => {
    const quantity = amounts.reduce((sum, [of, amount]) => sum + (of === charge ? amount : 0), 0);
    return quantity > 0 ? { item, quantity, unit, price: { usd, per }, usd: (quantity * usd) / per } : [];
  });
  return { driftChecks, lines, usd: lines.reduce((sum, { usd }) => sum + usd, 0) };
}

function taskAmounts(
  deployment: Deployment,
  profile: Profile,
  phase: "plan" | "apply",
  tasks: number,
  hoursEach: number,
): Amount[] {
  const hours = tasks * hoursEach;
  const capacity = `${profile.architecture}${profile.spot && phase === "plan" ? "Spot" : ""}` as const;
  const hasAddress = profile.network?.publicIp ?? deployment.network === undefined;
  return [
    [`${capacity}Cpu`, (hours * profile.cpu) / 1024],
    [`${capacity}Memory`, (hours * profile.memory) / 1024],
    ["disk", hours * (profile.disk - FREE_DISK_GB)],
    ["address", hasAddress ? hours : 0],
    ["secretReads", tasks * Object.keys(profile[phase].secrets).length],
  ];
}

function serviceAmounts(deployment: Deployment, load: Load, driftChecks: number, measured: Measured): Amount[] {
  const { secrets, alarms, polledQueues, ...schedules } = standingOf(deployment);
  const timesAMonth = (intervals: readonly number[]): number =>
    intervals.reduce((sum, minutes) => sum + (HOURS_A_MONTH * 60) / minutes, 0);
  const { cloudWatch } = deployment.monitoring;
  const seenByTick = Math.min(1, load.taskMinutes / schedules.tickMinutes);
  const usage = sumOf(
    // The other schedules do less than a tick, and each is counted as a whole one.
    [timesAMonth([schedules.tickMinutes, ...schedules.pollMinutes, ...schedules.accountMinutes]), measured.tick],
    [timesAMonth(deployment.repositories.map(pollMinutes)), measured.sync],
    [cloudWatch ? timesAMonth([schedules.tickMinutes]) : 0, { tableReadUnits: load.layers * ROW_READ_UNITS }],
    [driftChecks, measured.driftCheck],
    [load.plans + load.applies, measured.changeRun],
    [load.layers, { tableByteMonths: measured.layerBytes }],
  );
  return [
    ["transitions", usage.stateTransitions],
    ["functionCalls", usage.functionCalls],
    ["functionTime", usage.functionGbSeconds],
    ["tableWrites", usage.tableWriteUnits],
    ["tableReads", usage.tableReadUnits],
    ["tableStorage", usage.tableByteMonths / GB],
    ["tableRecovery", usage.tableByteMonths / GB],
    ["bucketWrites", usage.bucketWrites],
    ["bucketReads", usage.bucketReads],
    ["bucketStorage", usage.bucketByteMonths / GB],
    ["events", usage.events],
    ["queueRequests", usage.queueRequests],
    ["queuePolls", polledQueues * POLLS_AN_HOUR * HOURS_A_MONTH],
    ["api", usage.apiRequests],
    ["secrets", secrets],
    ["secretReads", usage.secretReads],
    ["alarms", alarms],
    ["metrics", cloudWatch ? metricMonths({ plans: driftChecks + load.plans, applies: load.applies, seenByTick }) : 0],
    ["logs", usage.logBytes / GB],
  ];
}
