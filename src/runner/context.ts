import type { Layout } from "../core/git/snapshot-format.ts";
import type { Stamps } from "./checkout/walk.ts";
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
  /** Goes from plan to apply together with what the plan changed in the checkout. */
  readonly kept: string;
  readonly planFile: string;
  /** Belongs to one task. */
  readonly scratch: string;
}

export interface CheckedOut {
  /** The same for the same snapshot. */
  readonly hash: string;
  readonly layout: Layout | undefined;
  /** By path, why a submodule or an LFS file is not there. */
  readonly missing: ReadonlyMap<string, string>;
  /** The files before any code ran. Empty unless the plan is to be kept. */
  readonly stamps: Stamps;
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
  /** Set by `checkOut`. */
  checkedOut?: CheckedOut;
}
