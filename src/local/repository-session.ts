import { apiClient } from "../adapters/api-client.ts";
import type { ApiLayer } from "../core/api-schemas.ts";
import { secretNames } from "../core/config/secret-names.ts";
import { EVERY_ADDRESS } from "../core/git/remote-address.ts";
import { describeProblem } from "../core/problem.ts";
import type { Activity } from "./activity.ts";
import { startGitHost } from "./git-host/git-host.ts";
import { type LocalMode, startLocalMode } from "./local-mode.ts";
import type { OwnRepository } from "./own-repository.ts";
import { restoreStates } from "./restore-states.ts";

export type LayerStatus = Pick<ApiLayer, "id" | "status" | "reason">;

export interface SessionOptions {
  readonly dataDir: string;
  readonly apply: boolean;
  readonly serve: boolean;
  readonly passCredentials: boolean;
  readonly maxRuns: number | undefined;
  readonly port: number | undefined;
  readonly onActivity: (activity: Activity) => void;
  readonly onRestored?: (layer: string) => void;
}

/** Local mode on one repository's `HEAD`, driven through its schedule and its API like any installation. */
export interface RepositorySession {
  readonly mode: LocalMode;
  /** Syncs, and waits until nothing is left to do. */
  settle(): Promise<void>;
  checkDrift(): Promise<void>;
  /** What failed in an earlier call may have lacked only credentials or a network. A failed apply is left as it is. */
  retryFailedPlans(): Promise<void>;
  layers(): Promise<LayerStatus[]>;
  /** What is wrong with the repository's files, or with fetching it. */
  problems(): Promise<string[]>;
  stop(): Promise<void>;
}

export const isUnderWay = ({ status }: LayerStatus): boolean => ["queued", "planning", "applying"].includes(status);

export async function startSession(
  { path, name, branch, checkout }: OwnRepository,
  options: SessionOptions,
): Promise<RepositorySession> {
  const host = await startGitHost({ repository: path, serveHeadAs: branch });
  const settings = {
    profile: "local",
    apply: options.apply ? "auto" : "never",
    managedState: true,
    localState: true,
    branch,
    checkout,
  } as const;
  // The host serves submodules and LFS files from the user's clone, wherever they came from.
  const allowedRemotes = [{ url: host.url, insteadOf: [EVERY_ADDRESS] }];
  const mode = await startLocalMode({
    ...options,
    deployment: {
      repositories: [{ name, host: "github", url: host.url, allowedRemotes, ...settings }],
      profiles: { local: {} },
      access: [{ who: ["profile:local"], rights: ["read", "reveal"], keys: ["**"] }],
      maxConcurrentRuns: options.maxRuns,
    },
    secrets: (prefix) => ({ [secretNames.hostToken(prefix, name)]: host.token }),
    schedules: options.serve,
  }).catch(async (error: unknown) => {
    await host.stop();
    throw error;
  });

  const api = apiClient(mode.url, mode.apiToken);
  const layers = async (): Promise<LayerStatus[]> =>
    (await api.layers(name)).map(({ id, status, reason }) => ({ id, status, reason }));

  async function settle(): Promise<void> {
    await runWhatIsDue();
    const restored = await restoreStates(mode, name, options.dataDir);
    for (const id of restored) {
      options.onRestored?.(id);
      await api.plan(name, { match: id });
    }
    if (restored.length > 0) await runWhatIsDue();
  }

  async function runWhatIsDue(): Promise<void> {
    // A tick that ends a run left over from an earlier call can make more work due than it starts.
    let runs: number;
    do {
      runs = mode.executions.length;
      mode.fireSchedules();
      await mode.idle();
    } while (mode.executions.length > runs && (await layers()).some(isUnderWay));
  }

  return {
    mode,
    settle,
    layers,
    async retryFailedPlans() {
      const failedRuns = async (): Promise<ApiLayer[]> =>
        (await api.layers(name)).filter(({ reasonCode }) => reasonCode === "plan-failed");
      const before = new Set((await failedRuns()).map(({ runId }) => runId));
      if (before.size === 0) return;
      // Only after the sync, so that code that has changed since is not planned in its old form first.
      await settle();
      for (const { id, runId } of await failedRuns()) if (before.has(runId)) await api.plan(name, { match: id });
    },
    async checkDrift() {
      await api.plan(name, { match: "**" });
      await mode.idle();
    },
    async problems() {
      return (await api.repositories()).flatMap(({ problems, error }) => [
        ...problems.map(describeProblem),
        ...(error ? [error] : []),
      ]);
    },
    stop: () => mode.stop().finally(() => host.stop()),
  };
}
