import { claimJob } from "../../../src/actions/runs/claim.ts";
import { linkFor } from "../../../src/actions/runs/link.ts";
import { sha256 } from "../../../src/core/digest.ts";
import type { Outputs } from "../../../src/core/plans/plan.ts";
import type { Job, Report, RunObject } from "../../../src/core/runs/protocol.ts";
import { filesInPacks } from "../../support/snapshots.ts";
import { SECOND } from "../scheduler.ts";
import type { Task } from "../services/run-machine.ts";
import type { System } from "../system.ts";
import { type Files, layersIn } from "./code.ts";
import type { ToyPlan, Values } from "./engine.ts";

/** The file that the runner saves holds only `runId`; the rest is looked up by it. */
export interface SavedPlan extends ToyPlan {
  readonly runId: string;
  readonly layerId: string;
  readonly commit: string;
}

type Failure = Extract<Report, { outcome: "failed" }>;

const failed = (cause: Failure["cause"], message: string, mayHaveChanged = false): Failure => ({
  outcome: "failed",
  cause,
  message,
  mayHaveChanged,
});

const asOutputs = (values: Values): Outputs =>
  Object.fromEntries(
    Object.entries(values).map(([name, value]) => [
      name,
      { json: JSON.stringify(value), type: "string", sensitive: false },
    ]),
  );

/** What runs in a task. It speaks the real protocol, and learns of its job through that alone. */
export class Runner {
  private token = "";

  constructor(
    private readonly system: System,
    private readonly task: Task,
  ) {}

  /** Throws `GaveUp` where the real one exits with an error. */
  async run(code: string): Promise<void> {
    const { system, task } = this;
    const request = { runId: task.runId, code, nonce: task.id.padEnd(32) };
    system.tell("claiming", task);
    const { token, job } = await this.gateway(() => claimJob(system.ports, task.caller, request));
    this.token = token;
    task.job = job;
    system.tell("claimed", task);
    const report = await (job.phase === "plan" ? this.plan(job) : this.apply(job));
    system.tell("reporting", task);
    await this.put({ name: "report" }, JSON.stringify(report));
  }

  private async plan(job: Job): Promise<Report> {
    const { scheduler, engine, savedPlans } = this.system;
    const { runId } = this.task;
    const packs: Uint8Array[] = [];
    for (let index = 0; index < job.packs; index++) packs.push(await this.get({ name: "pack", index }));
    const layer = layersIn(unpack(packs)).get(job.layer.id);
    if (!layer) return failed("engine", "Error: No configuration files");
    await this.work();
    if (scheduler.strikes("failPlan", runId)) return failed("transient", "A download failed.");
    const stateAddress = `s3://states/${layer.state}`;
    if (job.outputsOnly)
      return { outcome: "read", stateAddress, outputs: asOutputs(engine.state(layer.state).outputs) };

    const made = engine.plan(
      layer,
      (state) => {
        const { [`${state}_own`]: own, [`${state}_passed`]: passed = "null" } = job.values ?? {};
        if (own) return { own: JSON.parse(own), passed: JSON.parse(passed) };
        const read = job.layer.reads.find(({ name }) => name === state);
        const outputs = job.upstreams.find(({ id }) => id === read?.layer)?.outputs ?? {};
        return Object.fromEntries(Object.entries(outputs).map(([name, { json }]) => [name, JSON.parse(json)]));
      },
      job.destroy,
    );
    this.system.tell("planned", this.task, layer, made);
    if (typeof made === "string") return failed("engine", made);
    const outputs = asOutputs(engine.state(layer.state).outputs);
    savedPlans.set(runId, { ...made, runId, layerId: job.layer.id, commit: job.commit });
    await this.work();
    await this.put({ name: "plan-json" }, made.json);
    await this.put(
      { name: "plan-text" },
      made.changes.map(({ resource, after }) => `${resource} = ${after}`).join("\n"),
    );
    if (job.keepPlan) await this.put({ name: "saved-plan" }, runId);
    return {
      outcome: "planned",
      engineVersion: "1.0.0",
      stateAddress,
      outputs,
      mocked: made.mocked,
      lock: engine.locks?.get(layer.state),
      savedPlanSha256: job.keepPlan ? sha256(runId) : undefined,
    };
  }

  private async apply(job: Job): Promise<Report> {
    const { system, task } = this;
    const { scheduler, engine } = system;
    const saved = await this.get({ name: "saved-plan" });
    const plan = system.savedPlans.get(Buffer.from(saved).toString());
    if (!plan || sha256(saved) !== job.savedPlanSha256)
      throw new Error(`${task.runId} was given another plan than it was promised`);
    const { state } = plan.layer;
    if (job.unlock !== undefined) return this.unlock(state, job.unlock);
    const lock = engine.locks?.get(state);
    if (lock) return { ...failed("locked", "Error: The state is locked"), lock };
    if (engine.state(state).serial !== plan.serial) return failed("stale", "Error: Saved plan is stale");

    engine.locks?.set(state, { id: task.id, who: "runner", createdAt: scheduler.now });
    const report = await this.carryOut(plan);
    engine.locks?.delete(state);
    return report;
  }

  private async unlock(state: string, id: string): Promise<Report> {
    const { scheduler, engine } = this.system;
    scheduler.count("unlocks");
    await this.work();
    if (scheduler.strikes("failApply", this.task.runId)) return failed("engine", "Error: The backend failed");
    const lock = engine.locks?.get(state);
    if (lock && lock.id !== id) return { ...failed("locked", "Error: The lock has another id"), lock };
    engine.locks?.delete(state);
    return { outcome: "unlocked" };
  }

  private async carryOut(plan: SavedPlan): Promise<Report> {
    const { system, task } = this;
    const { scheduler, engine } = system;
    system.tell("applying", task, plan);
    for (const change of plan.changes) {
      await this.work(1 / plan.changes.length);
      if (scheduler.strikes("failApply", task.runId)) return failed("engine", "Error: The provider failed", true);
      engine.carryOut(plan, change);
    }
    engine.finish(plan);
    system.tell("applied", task, plan);
    await this.work();
    return {
      outcome: "applied",
      outputs: scheduler.strikes("failPlan", "outputs") ? undefined : asOutputs(plan.outputs),
    };
  }

  private work(share = 1): Promise<void> {
    const { scheduler } = this.system;
    return scheduler.sleep(Math.ceil(share * scheduler.random.between(SECOND, 15 * SECOND)));
  }

  private async gateway<T>(request: () => Promise<T>): Promise<T> {
    const { scheduler } = this.system;
    for (let tries = 1; tries <= 5; tries++) {
      const outcome = await scheduler.invoke("gateway", 29 * SECOND, request);
      if (outcome.ok) return outcome.value;
      if (outcome.refusal) throw new GaveUp(outcome.refusal.message);
      await scheduler.sleep(tries * SECOND);
    }
    throw new GaveUp("The gateway does not answer.");
  }

  private async keyOf(object: RunObject): Promise<string> {
    const { runId, caller } = this.task;
    const link = await this.gateway(() => linkFor(this.system.ports, caller, { runId, token: this.token, object }));
    return link.slice("GET ".length);
  }

  private async get(object: RunObject): Promise<Uint8Array> {
    const bytes = await this.system.ports.bucket.get(await this.keyOf(object));
    if (!bytes) throw new Error(`${this.task.runId} was given a link to a ${object.name} that is not there`);
    return bytes;
  }

  private async put(object: RunObject, body: string): Promise<void> {
    await this.system.ports.bucket.put(await this.keyOf(object), body);
  }
}

export class GaveUp extends Error {}

const unpacked = new WeakMap<Uint8Array, Files>();

function unpack(packs: Uint8Array[]): Files {
  const layout = packs[0]!;
  if (!unpacked.has(layout)) unpacked.set(layout, filesInPacks(packs));
  return unpacked.get(layout)!;
}
