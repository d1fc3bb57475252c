import { expect, it } from "vitest";
import { approvePlan } from "../../src/actions/people/approve.ts";
import { cancelWork } from "../../src/actions/people/cancel.ts";
import { describeLayer } from "../../src/actions/people/describe-layer.ts";
import { pauseApplies, resumeApplies } from "../../src/actions/people/pause.ts";
import { rejectPlan } from "../../src/actions/people/reject.ts";
import { requestPlans, snoozeDrift } from "../../src/actions/people/request-work.ts";
import { OPERATOR } from "../../src/core/access/authorise.ts";
import { atTerminal, commandedApi } from "../support/commanded-api.ts";

const COLLEAGUE = { ...OPERATOR, name: "colleague" };

/** Two layers, each with a plan that waits. */
async function waiting() {
  const rig = await commandedApi(["app", "db"]);
  await rig.rest({ app: {}, db: {} });
  const { ports } = rig;
  return {
    ...rig,
    look: () => describeLayer(ports, OPERATOR, "infra", "app"),
    stored: async (layer = "app") => (await ports.table.layers.get({ repository: "infra", layer }))!,
    approve: (more: object = {}) => approvePlan(ports, OPERATOR, "infra", { layer: "app", ...more }),
    reject: () => rejectPlan(ports, COLLEAGUE, "infra", { layer: "app", reason: "Not before the backup" }),
  };
}

it("refuses an approval from before a rejection, and takes one that has seen it or does not say", async () => {
  const { look, approve, reject, decide, tostada, stored } = await waiting();
  const [{ seen, plan }, writtenAt] = [await look(), Date.now() - 1];
  await reject();
  await decide();
  const news = 'app has changed since you looked: colleague rejected its plan ("Not before the backup")';
  await expect(approve({ plan: plan!.id, seen })).rejects.toThrow(news);
  await expect(approve({ plan: plan!.id, writtenAt })).rejects.toThrow(news);
  expect((await look()).overrules).toBe('colleague rejected this plan ("Not before the backup").');
  await approve({ seen: (await look()).seen });

  await reject();
  await tostada("approve", "app", "--plan", plan!.id);
  expect((await stored()).approval?.plan.runId).toBe(plan!.id);
});

it("asks at a terminal before it overrules a rejection, and never overrules one that came meanwhile", async () => {
  const { during, reject, tostada, stored } = await waiting();
  const type = atTerminal(200);
  expect((await during(["approve", "app"], [reject], /approvals$/)).stderr).toContain("has changed since you looked");
  expect((await tostada("approve", "app")).stderr).toContain("Your approval overrules that.");
  expect((await stored()).approval).toBeUndefined();
  type("yes\n");
  await tostada("approve", "app");
  expect((await stored()).approval).toBeDefined();
});

it("lets no request overrule a cancel, a pause or a snooze that its author did not see", async () => {
  const { ports, look, approve } = await waiting();
  await pauseApplies(ports, OPERATOR, {}, "A migration");
  const { seen } = await look();
  await pauseApplies(ports, COLLEAGUE, {}, "An incident");
  await expect(approve({ seen, override: { holds: ["pause"], reason: "Mine" } })).rejects.toThrow("An incident");
  await approve({ seen });

  await cancelWork(ports, COLLEAGUE, { repository: "infra", match: "app" });
  await expect(approve({ seen })).rejects.toThrow("colleague cancelled its work");
  await expect(requestPlans(ports, OPERATOR, "infra", ["app"], { seen })).rejects.toThrow("colleague cancelled");
  await snoozeDrift(ports, COLLEAGUE, "infra", "app", 3600);
  await expect(snoozeDrift(ports, OPERATOR, "infra", "app", 0, seen)).rejects.toThrow("colleague snoozed");
});

it("cancels what was queued, but not an apply that began after the person looked or wrote", async () => {
  const { ports, approve, decide, during, activeRun, stored } = await waiting();
  const begin = async () => {
    await approve();
    await decide();
    await approve({ layer: "db" });
  };
  const writtenAt = Date.now() - 2000;
  atTerminal(200);
  const { stderr } = await during(["cancel", "**"], [begin], /cancellations$/);
  expect(stderr).toContain("An apply of app has begun since you looked, and goes on. Cancelled: db.");
  const selection = { repository: "infra", match: "app" };
  await expect(cancelWork(ports, OPERATOR, { ...selection, writtenAt })).rejects.toThrow("Nothing was cancelled");
  expect((await ports.table.runs.get(await activeRun("app")))?.cancelledBy).toBeUndefined();
  expect((await stored("db")).approval).toBeUndefined();
  expect(await cancelWork(ports, OPERATOR, { ...selection, writtenAt: Date.now() })).toEqual(["app"]);
});

it("keeps pauses of one scope side by side, and ends one at a time", async () => {
  const { ports, json, tostada } = await waiting();
  const reasons = async () => (await json("pauses")).pauses.map(({ reason }: { reason: string }) => reason);
  const [theirs] = await pauseApplies(ports, COLLEAGUE, {}, "An incident");
  await tostada("pause", "--all", "--reason", "A migration");
  await tostada("pause", "--all", "--reason", "A migration");
  expect(await reasons()).toEqual(["An incident", "A migration"]);
  await expect(resumeApplies(ports, { ...OPERATOR, name: "third" }, {})).rejects.toThrow("You have no pause");
  await tostada("resume", "--all");
  expect((await tostada("resume", "--all")).stderr).toContain(`by its id: ${theirs!.id} by colleague ("An incident")`);
  expect(await reasons()).toEqual(["An incident"]);
  expect((await tostada("resume", "--all", "--id", "gone")).stderr).toContain("has ended already");
  await tostada("resume", "--all", "--id", theirs!.id!);
  expect(await reasons()).toEqual([]);
});
