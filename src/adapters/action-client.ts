import * as api from "../core/api-schemas.ts";
import type { Pause, PauseScope } from "../core/scheduling/pause.ts";
import { type Call, inRepository } from "./api-call.ts";

export interface ActionClient {
  approve(repository: string, what: api.ApiApprovalRequest): Promise<api.ApiApproval[]>;
  /** These seven return the ids of the layers that they acted on. */
  reject(repository: string, what: api.ApiRejectionRequest): Promise<string[]>;
  plan(repository: string, what: api.ApiPlanRequest): Promise<string[]>;
  cancel(repository: string, what: api.ApiSelection): Promise<string[]>;
  snooze(repository: string, what: api.ApiSnoozeRequest): Promise<string[]>;
  unlock(repository: string, what: { layer: string; lock: string }): Promise<string[]>;
  planDestruction(repository: string, what: { layer: string }): Promise<string[]>;
  forget(repository: string, what: { layer: string; seen?: string | undefined }): Promise<string[]>;
  /** It has ended once the repository's `answered` is `requestedAt` or later. */
  sync(repository: string): Promise<{ requestedAt?: string | undefined }>;
  /** These two return all pauses. */
  pause(scope: PauseScope, reason: string): Promise<Pause[]>;
  resume(scope: PauseScope & { id?: string | undefined }): Promise<Pause[]>;
}

export function actionClient(call: Call): ActionClient {
  const onLayers = (route: string) => async (repository: string, what: object) =>
    (await call(inRepository(repository, route), api.ApiSelected, what)).layers;
  return {
    approve: async (repository, what) =>
      (await call(inRepository(repository, "approvals"), api.ApiApprovals, what)).approvals,
    reject: onLayers("rejections"),
    plan: onLayers("plans"),
    cancel: onLayers("cancellations"),
    snooze: onLayers("snoozes"),
    unlock: onLayers("unlocks"),
    planDestruction: onLayers("destructions"),
    forget: onLayers("forgettings"),
    sync: (repository) => call(inRepository(repository, "syncs"), api.ApiSyncQueued, {}),
    pause: async (scope, reason) => (await call("pauses", api.ApiPauses, { ...scope, reason })).pauses,
    resume: async (scope) => (await call("resumptions", api.ApiPauses, scope)).pauses,
  };
}
