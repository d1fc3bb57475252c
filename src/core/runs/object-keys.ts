import { digest } from "../digest.ts";
import type { LayerDefinition } from "../discovery/catalogue.ts";
import { type Folder, statePrefix } from "../storage-layout.ts";

const key = (folder: Folder, ...parts: (string | number)[]): string => [folder, ...parts].join("/");

/** Each claim uploads to a folder of its own, so that an earlier task's leftovers are never read as a later one's. */
interface Claim {
  readonly id: string;
  readonly claims: number;
}

export const objectKeys = {
  snapshot: (repository: string, period: number, name: string): string => key("snapshots", repository, period, name),
  catalogue: (repository: string, hash: string): string => key("catalogues", repository, `${hash}.json`),
  manifest: (codeHash: string): string => key("code", `${codeHash}.json`),
  blob: (id: string): string => key("blobs", id),
  keptPack: (repository: string, sequence: number, name: string): string => key("kept", repository, sequence, name),
  outputs: (repository: string, hash: string): string => key("outputs", repository, `${hash}.json`),
  plannedOutputs: (repository: string, hash: string): string => key("plans", "outputs", repository, `${hash}.json`),
  value: (name: string): string => key("values", `${name}.json`),
  summary: (runId: string): string => key("plans", runId, "summary.json"),
  planText: (runId: string): string => key("plans", runId, "plan.txt"),
  wholePlanText: (runId: string): string => key("plans", runId, "whole-plan.txt"),
  failedChecks: (runId: string): string => key("plans", runId, "checks.json"),
  savedPlan: (runId: string): string => key("runs", runId, "saved-plan"),
  job: (runId: string): string => key("runs", runId, "job"),
  rescuedState: (runId: string): string => key("rescued", `${runId}.tfstate`),
  upload: (run: Claim, name: "report" | "plan-json" | "plan-text"): string => key("runs", run.id, run.claims, name),
  log: (run: Claim, index: number): string => key("runs", run.id, run.claims, "log", String(index).padStart(5, "0")),
};

/** Where a layer's managed state is in the state bucket. */
export function managedStateKey(profile: string, repository: string, { id, stateName }: LayerDefinition): string {
  const name = stateName ?? id;
  return `${statePrefix(profile)}${repository}/${name === "." ? "" : `${name}/`}terraform.tfstate`;
}

/** Of the directory in which a task works on the layer. */
export const workDirectoryName = (repository: string, layer: string): string =>
  digest([repository, layer]).slice(0, 12);
