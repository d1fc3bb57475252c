import { approvePlan, approvePullRequest } from "../../src/actions/people/approve.ts";
import { cancelWork } from "../../src/actions/people/cancel.ts";
import { describeLayer } from "../../src/actions/people/describe-layer.ts";
import { pauseApplies, resumeApplies } from "../../src/actions/people/pause.ts";
import { rejectPlan } from "../../src/actions/people/reject.ts";
import { forgetLayer, requestDestruction } from "../../src/actions/people/remove.ts";
import { type PlanOptions, requestPlans, snoozeDrift } from "../../src/actions/people/request-work.ts";
import { requestUnlock } from "../../src/actions/people/unlock.ts";
import { OPERATOR } from "../../src/core/access/authorise.ts";
import type { Hold, Layer } from "../../src/core/scheduling/layer.ts";
import { pauseId } from "../../src/core/scheduling/pause.ts";
import { presentPlan } from "../../src/core/scheduling/removal.ts";
import { SECOND } from "./scheduler.ts";
import type { PullRequest } from "./services/git-host.ts";
import type { System } from "./system.ts";
import { Author } from "./toy/author.ts";
import { type Edits, edited, layersIn } from "./toy/code.ts";

export const COLLEAGUE = { ...OPERATOR, name: "colleague" };
/** Acts through the console's dialogs, which say what they showed. */
export const WARY = { ...OPERATOR, name: "wary" };

const BROKEN = /tostada\.yaml|broken\.tf/;

const describe = (edits: Edits): string =>
  [...edits]
    .map(([path, text]) => (text ? `${path}=${text.match(/(?<=(?:value|key) = ").*(?=")/g) ?? ""}` : `-${path}`))
    .join(" ");

/** What people do. Each operation does nothing when it has nothing to act on. */
export class People {
  readonly author: Author;
  /** Layers that a resume cut short did not reach look again only after an hour. */
  hasResumeFailed = false;

  constructor(private readonly system: System) {
    this.author = new Author(system.scheduler.random);
  }

  push(edits: Edits): void {
    this.system.scheduler.note(`PUSH ${describe(edits)}`);
    this.system.host.push(edits);
  }

  propose(edits: Edits): PullRequest {
    const pull = this.system.host.propose(edits);
    this.system.scheduler.note(`OPEN #${pull.number} ${describe(edits)}`);
    return pull;
  }

  update(pull: PullRequest, edits: Edits): void {
    this.system.scheduler.note(`UPDATE #${pull.number} ${describe(edits)}`);
    this.system.host.update(pull, edits);
  }

  setState(pull: PullRequest, state: PullRequest["state"]): void {
    const { host, scheduler } = this.system;
    const files = edited(host.head.files, pull.edits);
    const layers = layersIn(files);
    // Git would follow a moved directory, or stop at a removed one.
    const strands = [...files.keys()].some((path) => path.includes("/") && !layers.has(path.split("/")[0]!));
    const outcome = state === "merged" && (strands || host.conflicts(pull).length > 0) ? "closed" : state;
    scheduler.note(`#${pull.number} IS NOW ${outcome.toUpperCase()}`);
    host.setState(pull, outcome);
    if (outcome === "merged") this.system.tell("merged", pull);
  }

  /** Pushes what undoes the branch's last commit. */
  revert(): void {
    const [before, after] = this.system.host.history.slice(-2).map(({ files }) => files);
    if (!before || !after) return;
    const paths = [...new Set([...before.keys(), ...after.keys()])].filter(
      (path) => before.get(path) !== after.get(path),
    );
    if (paths.some((path) => BROKEN.test(path))) return;
    this.push(new Map(paths.map((path) => [path, before.get(path)])));
  }

  /** Pushes a file that does not parse, and takes it away again after a while. */
  breakForAWhile(path: string, text: string, duration: number): void {
    const { scheduler, host } = this.system;
    if (host.head.files.has(path)) return;
    this.push(new Map([[path, text]]));
    scheduler.after(duration, () => this.push(new Map([[path, undefined]])));
  }

  changeByHand(): void {
    const { engine, scheduler } = this.system;
    const resource = scheduler.random.pick([...engine.cloud.keys()]);
    if (!resource) return;
    scheduler.note(`CHANGE ${resource} BY HAND`);
    engine.cloud.set(resource, `by hand ${scheduler.steps}`);
  }

  layers(): Promise<Layer[]> {
    return this.system.ports.table.layers.list({ repository: this.system.repository.name, layer: "" });
  }

  async destroy({ definition: { id } }: Layer): Promise<void> {
    const { ports, repository } = this.system;
    await this.ask(`DESTROY ${id}`, () => requestDestruction(ports, OPERATOR, repository.name, id));
  }

  async forget({ definition: { id }, state }: Layer): Promise<void> {
    const { ports, repository } = this.system;
    this.system.tell("forgetting", state?.address ?? "");
    await this.ask(`FORGET ${id}`, () => forgetLayer(ports, OPERATOR, repository.name, id));
  }

  async reject(layer: Layer): Promise<void> {
    const { ports, repository } = this.system;
    const request = { layer: layer.definition.id, plan: presentPlan(layer)?.runId };
    if (await this.ask(`REJECT ${request.layer}`, () => rejectPlan(ports, OPERATOR, repository.name, request)))
      this.system.tell("withdrawn", request.layer);
  }

  async approve(layer: Layer, holds: Hold[] = []): Promise<void> {
    const { definition, reasonCode } = layer;
    const plan = presentPlan(layer);
    const { ports, repository, savedPlans } = this.system;
    if (!plan) return;
    this.system.tell("approvingPlan", savedPlans.get(plan.runId)!, reasonCode, holds);
    const override = holds.length > 0 ? { holds, reason: "an outage" } : undefined;
    const request = { layer: definition.id, plan: plan.runId, override };
    await this.ask(`APPROVE ${definition.id} ${plan.runId} ${holds.join(" ")}`, () =>
      approvePlan(ports, OPERATOR, repository.name, request),
    );
  }

  async approveAllOf(pull: PullRequest): Promise<void> {
    const { ports, repository } = this.system;
    this.system.tell("approvingPullRequest", pull);
    await this.ask(`APPROVE #${pull.number}`, () => approvePullRequest(ports, OPERATOR, repository.name, pull.number));
  }

  async requestPlans(match: string, options: PlanOptions = {}): Promise<void> {
    const { ports, repository } = this.system;
    this.system.tell("requestingPlans", options.pullRequest, options.overrideReason !== undefined);
    await this.ask(`PLAN ${match} ${JSON.stringify(options)}`, () =>
      requestPlans(ports, OPERATOR, repository.name, match, options),
    );
  }

  async snooze(match: string, seconds: number): Promise<void> {
    const { ports, repository } = this.system;
    await this.ask(`SNOOZE ${match} ${seconds}s`, () => snoozeDrift(ports, OPERATOR, repository.name, match, seconds));
  }

  async unlock({ definition: { id }, lock }: Layer): Promise<void> {
    const { ports, repository } = this.system;
    const lockId = lock?.id ?? "guessed";
    await this.ask(`UNLOCK ${id} ${lockId}`, () => requestUnlock(ports, OPERATOR, repository.name, id, lockId));
  }

  async cancel(match: string, pullRequest: number | undefined): Promise<void> {
    const { ports, repository } = this.system;
    const selection = { repository: repository.name, match, pullRequest };
    const isDone = await this.ask(`CANCEL ${match} ${pullRequest ? `in #${pullRequest}` : ""}`, () =>
      cancelWork(ports, OPERATOR, selection),
    );
    if (isDone && pullRequest === undefined) this.system.tell("withdrawn", match);
  }

  async pause(actor = OPERATOR): Promise<void> {
    if (await this.ask(`PAUSE BY ${actor.name}`, () => pauseApplies(this.system.ports, actor, {}, "a freeze")))
      this.system.tell("paused", actor.name);
  }

  /** Ends one person's pause, or else everyone's. */
  async resume(only?: string): Promise<void> {
    const { ports } = this.system;
    for (const pause of (await ports.table.pauses.get(undefined))?.pauses ?? []) {
      if (only !== undefined && pause.by !== only) continue;
      this.system.tell("resuming", pause.by);
      const isDone = await this.ask(`RESUME FOR ${pause.by}`, () =>
        resumeApplies(ports, OPERATOR, { id: pauseId(pause) }),
      );
      this.hasResumeFailed ||= !isDone;
    }
  }

  /** Opens a layer's page. The dialogs that it returns can be confirmed at any later time. */
  async look(id: string): Promise<{ approve(): Promise<unknown>; cancel(): Promise<unknown> }> {
    const { system } = this;
    const { ports, repository, savedPlans } = system;
    const { plan, seen, reasonCode, status, runId } = await describeLayer(ports, WARY, repository.name, id);
    const apply = status === "applying" ? runId : undefined;
    system.tell("looked", id, apply);
    return {
      approve: async () => {
        if (!plan) return;
        system.tell("approvingPlan", savedPlans.get(plan.id)!, reasonCode, []);
        const request = { layer: id, plan: plan.id, ...system.carry({ seen }) };
        await this.ask(`APPROVE ${id} AS SEEN`, () => approvePlan(ports, WARY, repository.name, request));
      },
      cancel: () => {
        const request = {
          repository: repository.name,
          match: [id],
          ...system.carry({ applies: apply ? [apply] : [] }),
        };
        return this.ask(`CANCEL ${id} AS SEEN`, () => cancelWork(ports, WARY, request));
      },
    };
  }

  /** A colleague rejects the layer's plan, or cancels its work. */
  async stop(id: string, how: "reject" | "cancel"): Promise<void> {
    const { ports, repository, dynamo } = this.system;
    const { name } = repository;
    const isDone = await this.ask(`A COLLEAGUE STOPS ${id}: ${how}`, () =>
      how === "reject"
        ? rejectPlan(ports, COLLEAGUE, name, { layer: id })
        : cancelWork(ports, COLLEAGUE, { repository: name, match: [id] }),
    );
    const isCancelled = dynamo.peek(`repository#${name}`, `layer#${id}`)?.cancelledBy?.S === COLLEAGUE.name;
    if (isDone && (how === "reject" || isCancelled)) this.system.tell("stoppedWork", id);
  }

  private async ask(what: string, request: () => Promise<unknown>): Promise<boolean> {
    const { scheduler } = this.system;
    scheduler.note(what);
    const outcome = await scheduler.invoke("api", 29 * SECOND, request);
    if (!outcome.ok) scheduler.note(`${what} failed: ${outcome.refusal?.message.split("\n")[0] ?? "no answer"}`);
    return outcome.ok;
  }
}
