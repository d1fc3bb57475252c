import type { Job } from "../core/runs/protocol.ts";
import type { Masker } from "../core/masking/masker.ts";
import type { FailedHooks } from "./hooks/failed-hooks.ts";
import type { Gateway } from "./task/gateway.ts";
import type { RunLog } from "./task/run-log.ts";
import type { StepClock } from "./task/step-clock.ts";
import type { Supervisor } from "./task/supervisor.ts";

/** The same absolute paths in every run of a layer. */
export interface WorkPaths {
  /** Holds the directories of all layers. Nothing under it outlasts a task. */
  readonly base: string;
  readonly root: string;
  readonly checkout: string;
  /** Goes from plan to apply together with the checkout. */
  readonly kept: string;
  readonly planFile: string;
  /** Belongs to one task. */
  readonly scratch: string;
}

export interface RunContext {
  readonly job: Job;
  readonly paths: WorkPaths;
  readonly gateway: Gateway;
  readonly masker: Masker;
  readonly log: RunLog;
  readonly clock: StepClock;
  readonly supervisor: Supervisor;
  readonly failedHooks: FailedHooks;
  /** A plan adds a sentence for each sign that it may make or replace what exists already. */
  readonly doubts: string[];
}
