import { expect, it } from "vitest";
import { approved } from "../../src/core/scheduling/approval.ts";
import type { Hold } from "../../src/core/scheduling/layer.ts";
import { layerWith, rules, twoRepositories } from "../support/two-repositories.ts";
import { stirred } from "../../src/core/scheduling/scheduled.ts";

const HOUR = 3600_000;
const DB = { ...layerWith("db", { host: "db-1" }), ...rules({ db: { provides: { host: {} } } }) };
const web = (size: number, id = "web") => layerWith(id, { size });
const consuming = rules({ "web*": { consumes: { host: { from: "infra:db" } } } });

async function applied() {
  const story = twoRepositories();
  await story.push("infra", DB);
  await story.push("apps", { ...web(1), ...consuming });
  story.letTimePass(600_000);
  const { ports, settle } = story;
  return {
    ...story,
    replaceByHand: () => story.states.set("infra:db", { host: "db-2" }),
    waitForApprovals() {
      ports.deployment = {
        ...ports.deployment,
        repositories: ports.deployment.repositories.map((one) => ({ ...one, apply: "manual" as const })),
      };
    },
    async approve(...overrides: Hold[]) {
      const key = { repository: "apps", layer: "web" };
      await ports.table.layers.update(key, (layer) => approved(layer!, "operator", ports.now(), overrides));
      return settle();
    },
  };
}

it("applies only the merged change after an upstream was applied by hand", async () => {
  const { push, states, layer, replaceByHand } = await applied();
  replaceByHand();
  states.set("apps:web", { size: 1, host: "db-2" });
  const before = await layer("infra", "db");

  const runs = await push("apps", web(2));
  expect(runs.filter((run) => !run.startsWith("plan apps"))).toEqual(["read infra:db", "apply apps:web"]);
  expect(states.get("apps:web")).toEqual({ size: 2, host: "db-2" });
  expect(await layer("infra", "db")).toMatchObject({ status: "in-sync", plan: before.plan, lastRun: before.lastRun });
});

it("does not take a plan that shows the upstream's drift for a read of what it provides", async () => {
  const { push, ports, states, replaceByHand } = await applied();
  replaceByHand();
  states.set("apps:web", { size: 1, host: "db-2" });
  const planRequest = { at: ports.now(), overridesWindow: false };
  await ports.table.layers.update({ repository: "infra", layer: "db" }, (db) =>
    stirred({ ...db!, planRequest }, ports.now()),
  );
  expect(await push("apps", web(2))).toEqual(expect.arrayContaining(["plan infra:db", "read infra:db"]));
  expect(states.get("apps:web")).toEqual({ size: 2, host: "db-2" });
});

it("plans a pull request again when the upstream's state is newer than its record", async () => {
  const { propose, ports, states, replaceByHand } = await applied();
  replaceByHand();
  states.set("apps:web", { size: 1, host: "db-2" });
  const { runs, number } = await propose("apps", web(2));
  expect(runs).toContain("read infra:db");
  expect(runs.filter((run) => run.startsWith("apply"))).toEqual([]);
  const preview = await ports.table.previews.get({ repository: "apps", pullRequest: number, layer: "web" });
  expect(preview?.result?.plan?.counts.outputs).toBe(1);
});

it("looks again after a wait for approval, and does not stretch that approval to other values", async () => {
  const { push, states, layer, replaceByHand, waitForApprovals, approve } = await applied();
  waitForApprovals();
  await push("apps", web(2));
  replaceByHand();
  expect(await approve()).toEqual(["read infra:db", "plan apps:web"]);
  expect((await layer("apps", "web")).reasonCode).toBe("needs-approval");
  expect(await approve()).toEqual(["read infra:db", "apply apps:web"]);
  expect(states.get("apps:web")).toEqual({ size: 2, host: "db-2" });
});

it("reads an upstream once for all that one commit changes, and not at all when it runs anyway", async () => {
  const { push } = await applied();
  const many = await push("apps", { ...web(2), ...web(2, "web2"), ...web(2, "web3") });
  expect(many.filter((run) => run.startsWith("read"))).toEqual(["read infra:db"]);
  const passedOn = await push("infra", layerWith("db", { host: "db-3" }));
  expect(passedOn.filter((run) => run.startsWith("read"))).toEqual([]);
  expect(passedOn).toHaveLength(8);
});

it("blocks the readers of an upstream that cannot be read, comes to rest, and tries again later", async () => {
  const { push, settle, layer, unreadable, letTimePass, states } = await applied();
  unreadable.add("infra:db");
  const runs = await push("apps", { ...web(2), ...web(2, "web2") });
  expect(runs.toSorted()).toEqual(["plan apps:web", "plan apps:web2", "read infra:db"]);
  expect(await layer("apps", "web")).toMatchObject({
    status: "blocked",
    reason: expect.stringMatching(/outputs of infra:db cannot be read[^]*Access denied/),
  });
  unreadable.clear();
  letTimePass(HOUR + 60_000);
  await settle();
  expect(states.get("apps:web")).toEqual({ size: 2, host: "db-1" });
});

it("lets a person apply on the recorded outputs of such an upstream", async () => {
  const { push, unreadable, approve } = await applied();
  unreadable.add("infra:db");
  await push("apps", web(2));
  expect(await approve()).toEqual(["read infra:db"]);
  expect(await approve("upstream")).toEqual(["read infra:db", "apply apps:web"]);
});

it("does not take an emptied state for the upstream's outputs", async () => {
  const { push, ports, layer, states } = await applied();
  const key = { repository: "infra", layer: "db" };
  await ports.table.layers.update(key, (db) => ({ ...db!, state: { address: "infra:db", hasResources: true } }));
  states.set("infra:db", {});
  await push("apps", web(2));
  expect((await layer("apps", "web")).reason).toContain("had outputs and now has none");
  expect(states.get("apps:web")).toEqual({ size: 1, host: "db-1" });
});
