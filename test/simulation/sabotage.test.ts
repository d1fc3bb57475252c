import { expect, it } from "vitest";
import { OPERATOR } from "../../src/core/access/authorise.ts";
import { stages } from "./scenarios/contracts.ts";
import type { FaultRates } from "./faults.ts";
import { removals } from "./scenarios/removals.ts";
import { ruled } from "./scenarios/storm.ts";
import { COLLEAGUE } from "./people.ts";
import { type Scenario, type Simulation, simulate } from "./simulate.ts";
import type { System } from "./system.ts";
import { resourceFile, wiringFiles } from "./toy/code.ts";

/** Three layers that are pushed straight to the branch. */
function onePush(apply: "auto" | "reviewed", faults: FaultRates = {}): Scenario {
  return {
    name: "one push",
    settings: () => ({ maxConcurrentRuns: 2, apply }),
    async play(simulation) {
      const { people, system } = simulation;
      const upstream = people.author.newLayer([]);
      const layers = [upstream, people.author.newLayer([upstream.state], true), people.author.newLayer([])];
      system.scheduler.faults = faults;
      await simulation.run(() => people.push(new Map(layers.flatMap(({ edits }) => edits))));
      system.scheduler.faults = {};
      await simulation.run(() => system.tick());
      await simulation.expectSettled("in the end");
    },
  };
}

function dropLayerConditions({ dynamo }: System): void {
  dynamo.tamper = (request) => {
    if (!request.Item?.sk.S.startsWith("layer#")) return;
    delete request.ConditionExpression;
    delete request.ExpressionAttributeNames;
    delete request.ExpressionAttributeValues;
  };
}

function raiseLimit({ ports }: System): void {
  ports.deployment = { ...ports.deployment, maxConcurrentRuns: 100 };
}

function takeTasksForStopped({ machine }: System): void {
  machine.ensureStopped = async () => true;
}

function wakeNobody({ ports }: System): void {
  ports.table.watchers.list = async () => [];
}

function applyWithoutReview(system: System): void {
  system.ports.deployment = { ...system.ports.deployment, repositories: [{ ...system.repository, apply: "auto" }] };
}

function dropProfileLimits({ ports }: System): void {
  const profiles = Object.entries(ports.deployment.profiles).map(([name, one]) => [
    name,
    { ...one, maxConcurrentRuns: 0 },
  ]);
  ports.deployment = { ...ports.deployment, profiles: Object.fromEntries(profiles) };
}

function lowerLimit({ ports }: System): void {
  ports.deployment = { ...ports.deployment, maxConcurrentRuns: 1 };
}

function dropWindows({ ports }: System): void {
  ports.deployment = { ...ports.deployment, windows: [] };
}

function dropPromotion(system: System): void {
  system.ports.deployment = { ...system.ports.deployment, repositories: [{ ...system.repository, promotion: [] }] };
}

function approveEachDestruction({ dynamo }: System): void {
  dynamo.tamper = ({ Item: item }) => {
    const destruction = item?.removed?.M.destruction?.M;
    if (destruction?.plan) destruction.approval = { M: { by: { S: "nobody" }, overrides: { L: [] } } };
  };
}

/** One layer is merged under these faults, and then the story goes on without them. */
function oneMerge(
  apply: "auto" | "manual",
  faults: FaultRates,
  then: (simulation: Simulation, id: string) => unknown = () => {},
): Scenario {
  return {
    name: "one merge",
    settings: () => ({ maxConcurrentRuns: 2, apply }),
    async play(simulation) {
      const { people, system } = simulation;
      const { id, edits } = people.author.newLayer([]);
      await simulation.run(() => people.push(new Map([["README.md", "Infrastructure"]])));
      await simulation.run(() => people.propose(new Map(edits)));
      system.scheduler.faults = faults;
      await simulation.run(() => people.setState(system.host.pullRequests[0]!, "merged"));
      system.scheduler.faults = {};
      await simulation.run(() => then(simulation, id));
    },
  };
}

const newCodeAfterAKill = oneMerge("auto", { killTask: 0.5 }, ({ people }, id) =>
  people.push(new Map([people.author.value(id, "b")])),
);

const approvalAfterARejection = oneMerge("manual", {}, async ({ people }, id) => {
  const dialog = await people.look(id);
  await people.stop(id, "reject");
  await dialog.approve();
});

const cancelAfterAnApproval = oneMerge("manual", {}, async ({ people, system }, id) => {
  const dialog = await people.look(id);
  await people.approve((await people.layers())[0]!);
  await system.scheduler.sleep(5000);
  await dialog.cancel();
});

const twoPauses = oneMerge("auto", {}, async ({ people }, id) => {
  await people.pause(COLLEAGUE);
  await people.pause();
  people.push(new Map([people.author.value(id, "b")]));
  await people.resume(OPERATOR.name);
});

const revertBeforeTheApply: Scenario = {
  name: "revert",
  settings: () => ({ maxConcurrentRuns: 2, apply: "manual" }),
  async play(simulation) {
    const { people, system } = simulation;
    const approve = () => simulation.run(async () => people.approve((await people.layers())[0]!));
    const wiring = wiringFiles("app", { name: "app", state: "app", reads: [], mocks: false });
    await simulation.run(() => people.push(new Map([...wiring, resourceFile("app", "a", "1")])));
    await approve();
    await simulation.run(() => people.propose(new Map([["app/notes.tf", "# A note\n"]])));
    await simulation.run(() => people.push(new Map([resourceFile("app", "b", "1")])));
    await simulation.run(() => people.setState(system.host.pullRequests[0]!, "merged"));
    await simulation.run(() => people.revert());
    await approve();
  },
};

function forgetAppliedCode({ dynamo }: System): void {
  dynamo.tamper = ({ Item: item }) => {
    for (const apply of item?.applies?.L ?? []) delete apply.M.plan;
  };
}

function endEachDoubt({ dynamo }: System): void {
  dynamo.tamper = ({ Item: item }) => {
    if (item?.stateAtRisk?.M) item.stateAtRisk.M.ended = { S: "restored" };
  };
}

function forgetWhatWasSeen(system: System): void {
  system.carry = () => ({});
}

function keepOnePause({ dynamo }: System): void {
  dynamo.tamper = ({ Item: item }) => {
    if (item?.pauses) item.pauses.L = item.pauses.L.slice(-1);
  };
}

function reportFailuresAsApplied({ ports: { bucket } }: System): void {
  const { put } = bucket;
  bucket.put = (key, body) => put(key, String(body).includes("The provider failed") ? '{"outcome":"applied"}' : body);
}

const crowded = onePush("auto", { doubleMessage: 1, stall: 0.1 });

it.each([
  ["the lock's condition", dropLayerConditions, crowded, /^Invariant 1/],
  ["the limit on slots", raiseLimit, crowded, /^More than 2 slots/],
  ["a profile's limit", dropProfileLimits, ruled, /runs have the profile/],
  ["the use of a free slot", lowerLimit, onePush("auto"), /though its limits had room/],
  ["the window", dropWindows, ruled, /inside a deny window/],
  ["the wait for a task to stop", takeTasksForStopped, onePush("auto", { abortExecution: 0.7 }), /^Invariant 1/],
  ["the waking of downstreams", wakeNobody, onePush("auto"), /^Not settled/],
  ["the stage before", dropPromotion, stages, /^Unproven/],
  ["the approval of a destruction", approveEachDestruction, removals, /nobody stands behind/],
  ["the review", applyWithoutReview, onePush("reviewed"), /no planned pull request/],
  ["the doubt about a lost state", endEachDoubt, newCodeAfterAKill, /^Invariant 3: .* lost the state/],
  ["what an approver saw", forgetWhatWasSeen, approvalAfterARejection, /^Invariant 10: an approval/],
  ["what a canceller saw", forgetWhatWasSeen, cancelAfterAnApproval, /^Invariant 10: a cancel/],
  ["a second pause beside the first", keepOnePause, twoPauses, /^Invariant 10: .* pause by colleague/],
  ["a true record of a failure", reportFailuresAsApplied, oneMerge("auto", { failApply: 1 }), /^Invariant 12/],
  ["a true record of a revert", forgetAppliedCode, revertBeforeTheApply, /^Invariant 12: .* reverted/],
])("fails without %s", async (_, sabotage, scenario, expected) => {
  for (let seed = 1; seed <= 30; seed++) {
    const { violation, report } = await simulate(scenario, seed, { sabotage });
    if (violation === undefined) continue;
    expect(violation).toMatch(expected);
    expect(report).toContain(`seed ${seed}`);
    expect((await simulate(scenario, seed)).violation).toBeUndefined();
    return;
  }
  expect.unreachable("No seed noticed it");
});
