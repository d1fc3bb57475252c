import { STARTING_RULE } from "../../src/core/config/access.ts";
import { Deployment, type DeploymentInput } from "../../src/core/config/deployment.ts";
import { takeOverBuiltins } from "./builtins.ts";
import { checkApplies } from "./checks/applies.ts";
import { checkClaims } from "./checks/claims.ts";
import { checkConsent } from "./checks/consent.ts";
import { checkDestructions } from "./checks/destructions.ts";
import { checkLimits } from "./checks/limits.ts";
import { checkLocks } from "./checks/locks.ts";
import { checkLostStates } from "./checks/lost-states.ts";
import { checkPauses } from "./checks/pauses.ts";
import { unsettled } from "./checks/settled.ts";
import { checkSight } from "./checks/sight.ts";
import { checkSnoozes } from "./checks/snoozes.ts";
import { checkWindows } from "./checks/windows.ts";
import { People } from "./people.ts";
import { Random } from "./random.ts";
import { Scheduler } from "./scheduler.ts";
import { System } from "./system.ts";

/** Each follows a simulation from its start, and fails it through the scheduler. */
const CHECKS = [
  checkLocks,
  checkLimits,
  checkApplies,
  checkLostStates,
  checkConsent,
  checkSight,
  checkClaims,
  checkDestructions,
  checkPauses,
  checkWindows,
  checkSnoozes,
];
const CALLS_SHOWN = 80;

export interface Scenario {
  readonly name: string;
  /** `maxConcurrentRuns` is the global one. All else is the repository's. */
  settings(random: Random): Partial<DeploymentInput["repositories"][number]> & { maxConcurrentRuns: number };
  /** Changes to the deployment that those settings make. */
  rules?(random: Random, deployment: DeploymentInput): DeploymentInput;
  play(simulation: Simulation): Promise<void>;
}

export interface Options {
  /** How much is kept for the report. Without a trace there are no checks either, for counting at scale. */
  readonly trace?: "none" | "story" | "calls";
  /** Runs before the scenario, to break something on purpose. */
  readonly sabotage?: (system: System) => void;
}

export interface Result {
  /** Undefined when all held. */
  readonly violation: string | undefined;
  /** The violation, how to repeat it, and the trace. */
  readonly report: string;
  readonly counts: Readonly<Record<string, number>>;
  readonly steps: number;
}

/** What a scenario plays with. */
export class Simulation {
  readonly people: People;
  mostSteps = 150_000;

  constructor(readonly system: System) {
    this.people = new People(system);
  }

  /** Plays `act` as a person, and goes on until all is quiet. */
  async run(act: () => unknown): Promise<void> {
    const { scheduler } = this.system;
    scheduler.spawn("person", async () => act());
    await scheduler.settle(this.mostSteps);
  }

  async expectSettled(when: string): Promise<void> {
    await this.run(async () => {
      const amiss = await unsettled(this.system);
      if (amiss.length > 0) this.system.scheduler.fail(`Not settled ${when}: ${amiss.join("; ")}.`);
    });
  }
}

export async function simulate(
  scenario: Scenario,
  seed: number,
  { trace = "story", sabotage }: Options = {},
): Promise<Result> {
  const random = new Random(seed);
  const scheduler = new Scheduler(random, trace !== "none");
  const { maxConcurrentRuns, ...settings } = scenario.settings(random);
  const repository = {
    name: "infra",
    host: "gitea",
    url: "http://127.0.0.1/acme/infra",
    profile: "all",
    ...settings,
  } as const;
  const plain: DeploymentInput = {
    repositories: [repository],
    profiles: { all: {} },
    access: [STARTING_RULE],
    maxConcurrentRuns,
  };
  const deployment = scenario.rules?.(random, plain) ?? plain;
  const system = new System(scheduler, Deployment.parse(deployment));
  scheduler.note(`DEPLOYMENT ${JSON.stringify(deployment)}`);
  if (trace !== "none") for (const follow of [narrate, ...CHECKS]) follow(system);
  sabotage?.(system);

  const giveBack = takeOverBuiltins(system, seed);
  await scenario.play(new Simulation(system)).finally(giveBack);

  const { violation, counts, steps } = scheduler;
  const lines = scheduler.trace.filter(
    ({ isDetail }, at, all) => !isDetail || trace === "calls" || at >= all.length - CALLS_SHOWN,
  );
  const report = [
    ...lines.map(({ line }) => line),
    `Scenario ${scenario.name}, seed ${seed}: ${violation ?? "all held."}`,
    `To see every call: npx tsx bench/simulation.ts --scenario ${scenario.name} --seed ${seed}`,
  ].join("\n");
  return { violation, report, counts, steps };
}

function narrate({ scheduler, dynamo, observers }: System): void {
  dynamo.observers.push((item, before) => {
    const shown = (one: typeof item): string | undefined => one?.reasonCode?.S ?? (one?.listed && one.state.S);
    if (shown(item) !== shown(before)) scheduler.note(`${item?.pk.S} ${item?.sk.S} is ${shown(item)}`);
    const commit = (one: typeof item): string | undefined => one?.published?.M.commit?.S.slice(0, 7);
    if (commit(item) !== commit(before)) scheduler.note(`published ${commit(item)}`);
  });
  observers.push({
    applying: ({ runId }, { layerId, changes }) =>
      scheduler.note(
        `${runId} APPLIES ${layerId}: ${changes.map(({ resource, after }) => `${resource}=${after}`).join(" ")}`,
      ),
  });
}
