import type { Bucket } from "../adapters/bucket.ts";
import type { Bus } from "../adapters/bus.ts";
import type { Executions } from "../adapters/executions.ts";
import type { GitRemote } from "../adapters/git/remote.ts";
import type { Host } from "../adapters/host.ts";
import type { ArchiveStore } from "../adapters/mirror/archive-store.ts";
import type { Downloader } from "../adapters/mirror/downloader.ts";
import type { Proposal, Proposed } from "../adapters/proposals/proposal.ts";
import type { Rego } from "../adapters/rego/shipped-policies.ts";
import type { SignalQueue } from "../adapters/signal-queue.ts";
import type { Table } from "../adapters/table/table.ts";
import type { Tasks } from "../adapters/tasks.ts";
import type { SendWebhook } from "../adapters/webhook-sender.ts";
import type { Deployment, Repository } from "../core/config/deployment.ts";

/** All that actions reach the world through. Each action asks for the part that it uses. */
interface AllPorts {
  readonly deployment: Deployment;
  /** The prefix of its resources' names. */
  readonly installation: string;
  /** Where people open the console, with no slash at its end. */
  readonly consoleUrl: string;
  readonly table: Table;
  readonly bucket: Bucket;
  readonly archives: ArchiveStore;
  readonly downloader: Downloader;
  readonly bus: Bus;
  readonly signals: SignalQueue;
  readonly executions: Executions;
  readonly tasks: Tasks;
  readonly sendWebhook: SendWebhook;
  readonly rego: Rego;
  readonly stateBucket: { readonly bucket: string; readonly region: string; readonly endpoint: string | undefined };
  readonly connect: (repository: Repository) => Promise<{ host: Host; git: GitRemote; ownFiles: GitRemote }>;
  readonly propose: (repository: Repository, proposal: Proposal) => Promise<Proposed>;
  /** Epoch milliseconds. */
  readonly now: () => number;
}

export type Ports<Used extends keyof AllPorts> = Pick<AllPorts, Used>;
