import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { dispatch } from "../../src/actions/dispatch/dispatch.ts";
import { reportPullRequest } from "../../src/actions/report/report.ts";
import { finishRun } from "../../src/actions/runs/record.ts";
import { handleSignal } from "../../src/actions/sync/sync.ts";
import { tick } from "../../src/actions/tick.ts";
import { shippedPolicies } from "../../src/adapters/rego/shipped-policies.ts";
import { openTable } from "../../src/adapters/table/table.ts";
import type { ApplyMode, Deployment, Repository } from "../../src/core/config/deployment.ts";
import { settingsFor } from "../../src/core/config/layer-settings.ts";
import type { BusEvent, PullRequestChanged, Signal } from "../../src/core/events.ts";
import type { Hold } from "../../src/core/scheduling/layer.ts";
import { MINUTE, type Scheduler, SECOND } from "./scheduler.ts";
import { simulatedBucket } from "./services/bucket.ts";
import { Dynamo } from "./services/dynamo.ts";
import { GitHost, type PullRequest } from "./services/git-host.ts";
import { deliver, FifoQueue, invokeLater } from "./services/messages.ts";
import { RunMachine, type Task } from "./services/run-machine.ts";
import type { ToyLayer } from "./toy/code.ts";
import { Engine, type ToyPlan } from "./toy/engine.ts";
import type { SavedPlan } from "./toy/runner.ts";

/** Nothing gets as far as this: see `takeOverBuiltins`. */
const UNUSED_CLIENT = new DynamoDBClient({
  region: "us-east-1",
  endpoint: "http://127.0.0.1",
  credentials: { accessKeyId: "simulated", secretAccessKey: "simulated" },
});

/** What happens in the toy world, for checks to follow. */
export interface Observer {
  claiming?(task: Task): void;
  claimed?(task: Task): void;
  /** A string is the engine's error. */
  planned?(task: Task, layer: ToyLayer, plan: ToyPlan | string): void;
  applying?(task: Task, plan: SavedPlan): void;
  applied?(task: Task, plan: SavedPlan): void;
  stopped?(task: Task): void;
  reporting?(task: Task): void;
  paused?(by: string): void;
  resuming?(by: string): void;
  /** The wary person has read a layer, and saw this apply running. */
  looked?(layerId: string, apply: string | undefined): void;
  /** A colleague's rejection or cancel has taken effect. */
  stoppedWork?(layerId: string): void;
  merged?(pull: PullRequest): void;
  /** Told of the request, since one whose answer is lost may still count. */
  approvingPlan?(plan: SavedPlan, reasonShown: string, overrides: readonly Hold[]): void;
  /** With no `pullRequest`, of the branch. */
  requestingPlans?(pullRequest: number | undefined, overridesWindow: boolean): void;
  /** A rejection or a cancel has been confirmed. */
  withdrawn?(layerId: string): void;
  forgetting?(stateAddress: string): void;
  approvingPullRequest?(pull: PullRequest): void;
}

/** The real actions, wired to stand-ins as the stack wires them to AWS. */
export class System {
  readonly ports;
  readonly repository: Repository;
  readonly dynamo: Dynamo;
  readonly host: GitHost;
  readonly machine = new RunMachine(this);
  readonly engine = new Engine();
  readonly savedPlans = new Map<string, SavedPlan>();
  readonly observers: Observer[] = [];
  /** What becomes of the part of a request that says what its author saw. */
  carry = <T extends object>(sight: T): Partial<T> => sight;
  private readonly signals: FifoQueue<Signal>;
  private readonly reports: FifoQueue<PullRequestChanged>;

  constructor(
    readonly scheduler: Scheduler,
    deployment: Deployment,
  ) {
    this.repository = deployment.repositories[0]!;
    this.dynamo = new Dynamo(scheduler);
    this.host = new GitHost(scheduler, (pullRequest) => this.signal({ repository: this.repository.name, pullRequest }));
    const ports = {
      consoleUrl: "https://console.example",
      deployment,
      table: openTable("table", UNUSED_CLIENT),
      bucket: simulatedBucket(scheduler),
      bus: { publish: (...events: BusEvent[]) => this.publish(events) },
      signals: { send: (signal: Signal) => scheduler.call("write", "signal", () => this.signal(signal)) },
      executions: this.machine,
      tasks: this.machine,
      stateBucket: { bucket: "states", region: "us-east-1", endpoint: undefined },
      rego: shippedPolicies("deployment.json"),
      connect: async () => this.host.connect(),
      now: () => scheduler.now,
    };
    this.ports = ports;
    this.signals = new FifoQueue(scheduler, {
      kind: "sync",
      timeout: 5 * MINUTE,
      handle: (one) => handleSignal(ports, one),
    });
    this.reports = new FifoQueue(scheduler, {
      kind: "report",
      timeout: MINUTE,
      handle: (one) => reportPullRequest(ports, one),
    });
  }

  tell<Name extends keyof Observer>(name: Name, ...details: Parameters<Required<Observer>[Name]>): void {
    for (const observer of this.observers) (observer[name] as ((...all: unknown[]) => void) | undefined)?.(...details);
  }

  modeOf(id: string): ApplyMode {
    return settingsFor(this.repository, { id, path: id }).apply;
  }

  tick(): void {
    invokeLater(this.scheduler, "tick", 4 * MINUTE, () => tick(this.ports));
  }

  private signal(signal: Signal): void {
    const name = `signal ${signal.pullRequest ?? "for the branch"}`;
    deliver(this.scheduler, name, () => this.signals.send(signal.repository, name, signal));
  }

  private async publish(events: BusEvent[]): Promise<void> {
    if (events.length === 0) return;
    await this.scheduler.call("write", `publish ${events.map(({ type }) => type).join(", ")}`, () => {
      for (const event of events) {
        this.scheduler.count(`event: ${event.type}`);
        deliver(this.scheduler, event.type, () => this.route(event));
      }
    });
  }

  private route({ type, detail }: BusEvent): void {
    const { scheduler, ports } = this;
    if (type === "Pull Request Changed") this.reports.send(String(detail.number), "", detail);
    if (type === "Run Cancelled") invokeLater(scheduler, "record", 5 * MINUTE, () => finishRun(ports, detail.runId));
    if (type === "Work Changed") {
      invokeLater(scheduler, "dispatch", MINUTE, () => dispatch(ports, detail.nominees, scheduler.now + 45 * SECOND));
    }
  }
}
