import { expect, it } from "vitest";
import type { Layer } from "../../src/core/scheduling/layer.ts";
import { HOUR } from "./scheduler.ts";
import { type Scenario, type Simulation, simulate } from "./simulate.ts";
import { resourceFile, wiringFiles } from "./toy/code.ts";

type Edit = [path: string, text: string | undefined];

const layer = (id: string, reads: string[] = []): Edit[] => [
  ...wiringFiles(id, { name: id, state: id, reads, mocks: false }),
  resourceFile(id, "a", "1"),
  resourceFile(id, "replicas", "3"),
];
const NOTE: Edit = ["app/notes.tf", "# Nothing but a comment\n"];
const UNRELATED = resourceFile("app", "b", "new");

function helpers(simulation: Simulation) {
  const { people, system } = simulation;
  async function run(act: () => unknown) {
    await simulation.run(act);
    expect(system.scheduler.violation).toBeUndefined();
  }
  const story = {
    ...system,
    system,
    people,
    run,
    replicas: () => system.engine.cloud.get("app/replicas"),
    async app() {
      let found: Layer | undefined;
      await run(async () => (found = (await people.layers()).find(({ definition }) => definition.id === "app")));
      return found!;
    },
    /** Returns the comment as it was before the merge, and as it is after. */
    async merge(...edits: Edit[]) {
      await run(() => people.propose(new Map(edits)));
      const pull = system.host.pullRequests.at(-1)!;
      const comment = () => pull.comments[0]?.replaceAll("\u200B", "") ?? "";
      const before = comment();
      await run(() => people.setState(pull, "merged"));
      return { pull, before, after: comment() };
    },
    async raiseByHand() {
      system.engine.cloud.set("app/replicas", "10");
      await run(() => people.requestPlans("app"));
    },
    async approve() {
      const waiting = await story.app();
      await run(() => people.approve(waiting));
    },
  };
  return story;
}

/** Plays a story on `net` and `app`, which reads it, once both are applied. */
async function play(tell: (story: ReturnType<typeof helpers>) => Promise<void>, settings: object = {}) {
  const scenario: Scenario = {
    name: "story",
    settings: () => ({ maxConcurrentRuns: 0, apply: "reviewed", ...settings }),
    async play(simulation) {
      const story = helpers(simulation);
      await story.run(() => story.people.push(new Map([["README.md", "Infrastructure"]])));
      for (const edits of [layer("net"), layer("app", ["net"])]) {
        const { pull } = await story.merge(...edits);
        await story.run(() => story.people.approveAllOf(pull));
      }
      expect(story.replicas()).toBe("3");
      await tell(story);
    },
  };
  const { violation, report } = await simulate(scenario, 1);
  expect(violation, report).toBeUndefined();
}

it.each([
  ["an unrelated change", "reviewed", UNRELATED],
  ["an unrelated change", "auto", UNRELATED],
  ["a change of an upstream", "reviewed", resourceFile("net", "a", "2")],
])("keeps snoozed drift through %s in mode %s, until someone approves", (_, apply, edit) =>
  play(
    async ({ people, run, merge, app, replicas, raiseByHand, approve, system }) => {
      await raiseByHand();
      await run(() => people.snooze("app", 3600));
      const { before, pull } = await merge(edit);
      expect(before).toContain("After the merge it waits for approval, because it undoes drift that");
      expect((await app()).reason).toMatch(/undoes drift that .* snoozed: toy_thing\.replicas/);

      await run(() => people.approveAllOf(pull));
      await run(() => system.scheduler.sleep(48 * HOUR).then(() => system.tick()));
      expect(replicas()).toBe("10");
      await approve();
      expect(replicas()).toBe("3");
    },
    { apply },
  ),
);

it("keeps drift whose fix was rejected through two merges", () =>
  play(async ({ people, run, merge, app, replicas, raiseByHand }) => {
    await raiseByHand();
    const drifted = await app();
    await run(() => people.reject(drifted));
    await merge(UNRELATED);
    await merge(resourceFile("app", "c", "new"));
    expect((await app()).reason).toMatch(/it undoes drift, as did the plan that .* rejected/);
    expect(replicas()).toBe("10");
  }));

it("keeps snoozed drift that was written to the state too, which no refresh finds", () =>
  play(async ({ people, run, merge, replicas, raiseByHand, engine }) => {
    engine.state("app").values.set("replicas", "10");
    await raiseByHand();
    await run(() => people.snooze("app", 3600));
    await merge(UNRELATED);
    expect(replicas()).toBe("10");
  }));

it.each([
  [false, "10"],
  [true, "3"],
])("with fix: %s, leaves %s after a plan of nothing but drift that no check has found", (fix, left) =>
  play(
    async ({ merge, replicas, engine }) => {
      engine.cloud.set("app/replicas", "10");
      const { before } = await merge(NOTE);
      expect(before.includes("nothing but undo changes")).toBe(!fix);
      expect(replicas()).toBe(left);
    },
    { drift: { fix } },
  ),
);

it("undoes other drift with a merge, and warns before and after", () =>
  play(async ({ merge, replicas, raiseByHand }) => {
    await raiseByHand();
    const { before, after } = await merge(UNRELATED);
    expect(replicas()).toBe("3");
    expect(before).toMatch(/\[!WARNING\]\n> .*`toy_thing\.replicas` drifted/);
    expect(after).toMatch(/\[!WARNING\]\n> .*undid changes made outside the code.*`toy_thing\.replicas`/);
  }));

it("needs no approval to set a drifted value anew, or to put a snoozed one into the code", () =>
  play(async ({ people, run, merge, app, replicas, raiseByHand }) => {
    await raiseByHand();
    await merge(resourceFile("app", "replicas", "5"));
    expect(replicas()).toBe("5");
    await raiseByHand();
    await run(() => people.snooze("app", 3600));
    await merge(resourceFile("app", "replicas", "10"), UNRELATED);
    expect((await app()).status).toBe("in-sync");
  }));

it.each([
  [40, "in-sync"],
  [200, "pending"],
])("after a pull request that deletes %i resources, the layer is %s", (count, status) =>
  play(async ({ merge, app }) => {
    const names = Array.from({ length: count }, (_, at) => `${"long_".repeat(25)}${at}`);
    await merge(["app/many.tf", names.map((name) => resourceFile("app", name, "1")[1]).join("")]);
    const { before } = await merge(["app/many.tf", undefined]);
    const isNamed = status === "in-sync";
    expect(names.every((name) => before.includes(`\`toy_thing.${name}\``))).toBe(isNamed);
    expect(before.includes("This comment cannot name all")).toBe(!isNamed);
    expect(before).toContain(isNamed ? "Applies as reviewed" : "Waits for approval");
    const reason = expect.stringContaining(
      isNamed ? "nothing to change" : "which the pull request's comment did not name",
    );
    expect(await app()).toMatchObject({ status, reason });
  }),
);

it("does not take a deletion for reviewed when the comment was never written", () =>
  play(async ({ merge, app, ports }) => {
    const { publish } = ports.bus;
    ports.bus.publish = (...events) => publish(...events.filter(({ type }) => type !== "Pull Request Changed"));
    await merge(["app/replicas.tf", undefined]);
    expect((await app()).reason).toContain("which the pull request's comment did not name");
  }));

it("holds a plan that writes the plan role's ARN, even in mode auto", () =>
  play(
    async ({ merge, app, approve }) => {
      const { before } = await merge(resourceFile("app", "admin", "arn:aws:sts::000000000000:assumed-role/plan/task"));
      expect(before).toContain("it writes the ARN of a plan role");
      expect((await app()).reason).toMatch(
        /needs approval, because it writes the ARN of a plan role.*toy_thing\.admin/,
      );
      await approve();
      await merge(resourceFile("app", "deployer", "arn:aws:iam::000000000000:role/apply"));
      expect((await app()).status).toBe("in-sync");
    },
    { apply: "auto" },
  ));
