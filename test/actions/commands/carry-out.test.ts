import { expect, it, vi } from "vitest";
import { requestPlans } from "../../../src/actions/people/request-work.ts";
import { OPERATOR } from "../../../src/core/access/authorise.ts";
import { summarisePlan } from "../../../src/core/plans/summary.ts";
import { objectKeys } from "../../../src/core/runs/object-keys.ts";
import type { Run } from "../../../src/core/runs/run.ts";
import { layerAfterRun } from "../../../src/core/scheduling/layer-after-run.ts";
import { previewAfterRun } from "../../../src/core/scheduling/preview-decision.ts";
import { commentedPorts, DONE, editOf, refusal } from "../../support/commented-ports.ts";
import { facts } from "../../support/layers.ts";

const layersOf = (runs: { target: { layer: string } }[]) => runs.map(({ target }) => target.layer).toSorted();

it("plans the named layers of a draft, and says why when it does not", async () => {
  const { propose, look, say, asked } = await commentedPorts();
  const { number } = await propose(editOf("dev/app", "dev/my db", "prod/app"), { draft: true });
  await look(number);
  expect(await say(number, "tostada plan dev/app prod/ap")).toEqual(
    refusal("so nothing was done. These are: `dev/app`, `dev/my db`, `prod/app`."),
  );
  expect(await say(number, "tostada plan", "dana")).toEqual(refusal('dana lacks the right "plan" on prod/app.'));
  expect(await say(number, "tostada approve", "olga")).toEqual(refusal("Only merged code is applied"));
  expect(await say(number, "> tostada plan\n\nWhy?")).toEqual({ reactions: "", reply: "" });
  expect(await look(number)).toEqual([]);

  expect(await say(number, '`tostada plan "dev/my db"`\r\n\r\n<!-- a note -->', "dana")).toEqual(DONE);
  expect(layersOf(await look(number))).toEqual(["dev/my db"]);
  expect((await asked()).map(({ allowed }) => allowed)).toEqual([false, false, false, true]);
});

it("plans a whole environment, and names only the layers that the writer can see", async () => {
  const { propose, look, say } = await commentedPorts();
  const { number } = await propose({ "README.md": "No layer reads this." });
  await look(number);
  expect(await say(number, "tostada plan")).toEqual(refusal("affects no layer"));
  expect(await say(number, "tostada plan qa/** --all", "dana")).toEqual(refusal("are: `dev/app`, `dev/my db`."));
  expect(await say(number, "tostada plan dev/** --all", "dana")).toEqual(DONE);
  expect(layersOf(await look(number))).toEqual(["dev/app", "dev/my db"]);
});

it("allows a fork's commit by its id, and not the one that was pushed since", async () => {
  const { propose, look, say, write, read, repo } = await commentedPorts();
  const { number, head, branch } = await propose(editOf("dev/app"), { fork: true, author: "eve" });
  await look(number);
  expect(await say(number, "tostada plan")).toEqual(refusal("--commit"));
  expect(await say(number, `tostada plan --commit ${head}`, "eve")).toEqual(refusal('lacks the right "plan"'));
  const late = await write(number, `tostada plan --commit ${head}`);
  const swapped = repo.commit(branch, { "dev/app/swapped.tf": "" });
  await read(number);
  await look(number);
  await read(number);
  expect(late()).toEqual(refusal(`now at ${swapped}`));
  expect(await look(number)).toEqual([]);
  expect(await say(number, `tostada plan --commit ${swapped}`)).toEqual(DONE);
  expect(await look(number)).toMatchObject([{ commit: swapped }]);
});

/** A merged pull request that changes `dev/app` and `prod/app`, while all three layers are being planned. */
async function merged(settings: object = {}) {
  const world = await commentedPorts({ apply: "manual", ...settings });
  const { ports, host, look } = world;
  const { number } = await world.propose(editOf("dev/app", "prod/app"), { draft: true });
  const key = (layer: string) => ({ repository: "infra", layer });

  /** Ends the layer's plan with one change, at that time. Returns the plan's id. */
  async function planEnds(layer: string, at: number, action = "update", preview?: Run) {
    const run = preview ?? (await ports.table.runs.get((await ports.table.layers.get(key(layer)))!.activeRun!.id))!;
    const change = { actions: [action], before: action === "create" ? null : { a: 1 }, after: { a: 2 } };
    const resource_changes = [{ address: "x_y.z", mode: "managed", type: "x_y", name: "z", change }];
    const summary = summarisePlan(JSON.stringify({ format_version: "1.2", planned_values: {}, resource_changes }));
    await ports.bucket.putJson(objectKeys.summary(run.id), summary);
    const { counts, hasChanges } = summary;
    const result = { outcome: "planned", plan: facts({ counts, hasChanges, stateAddress: layer }) } as const;
    const { pullRequest } = run.target;
    await (pullRequest === undefined
      ? ports.table.layers.update(key(layer), (held) => layerAfterRun(held!, run, result, at))
      : ports.table.previews.update({ ...key(layer), pullRequest }, (held) => previewAfterRun(held!, run, result, at)));
    return run.id;
  }
  await look(number);
  for (const layer of ["dev/app", "prod/app"]) await planEnds(layer, Date.now(), "no-op");
  await host.mergePullRequest(number);
  await look();
  const applies = async () => layersOf((await look()).filter(({ phase }) => phase === "apply"));
  return { ...world, number, planEnds, applies, key };
}

const earlier = () => Date.now() - 5000;

it("approves the plans that were there when the comment was written, and no later one", async () => {
  const { number, write, read, planEnds, look, applies, say, asked } = await merged();
  await planEnds("dev/app", earlier());
  const [all, byName] = [
    await write(number, "tostada approve", "olga"),
    await write(number, "tostada approve prod/app", "olga"),
  ];
  const plan = await planEnds("prod/app", Date.now());
  expect(await applies()).toEqual([]);
  await read(number);
  expect(all().reply).toMatch(/`prod\/app` \*\*not approved.*newer than this comment.*\n- `dev\/app` \*\*approved/);
  expect(byName()).toEqual(refusal("newer than this comment"));
  expect((await asked()).map(({ outcome }) => outcome).toSorted()).toEqual(["partly-done", "refused"]);
  expect(await applies()).toEqual(["dev/app"]);

  expect(await say(number, "tostada approve --plan plan-0", "olga")).toEqual(refusal("not the present plan"));
  expect((await say(number, `tostada approve --plan ${plan}`, "olga")).reactions).toBe("eyes +1");
  expect(layersOf(await look())).toEqual(["prod/app"]);
});

it("covers later plans that only create, but not what another pull request has added to them", async () => {
  const { number, say, propose, look, host, planEnds, applies } = await merged();
  expect((await say(number, "tostada approve", "olga")).reply).toContain("`dev/app` **to come");
  const other = await propose({ "prod/app/more.tf": "# more" });
  const [preview] = await look(other.number);
  await planEnds("prod/app", earlier(), "create", preview);
  await host.mergePullRequest(other.number);
  await planEnds("prod/app", earlier(), "create");
  await look();
  expect((await say(number, "tostada approve prod/*", "olga")).reply).toContain(
    `once pull request ${other.number} is approved too`,
  );
  for (const layer of ["dev/app", "prod/app"]) await planEnds(layer, Date.now(), "create");
  expect(await applies()).toEqual(["dev/app"]);
});

it("keeps nothing of an approval that was cancelled or not given, for the right to plan to revive", async () => {
  const { number, say, ports, look, planEnds, applies } = await merged({ protect: ["x_y.z"] });
  await planEnds("prod/app", earlier(), "delete");
  await look();
  expect((await say(number, "tostada approve", "olga")).reply).toMatch(/prod.*not approved.*\n.*dev.*to come/);
  await say(number, "tostada cancel dev/app", "olga");
  await planEnds("dev/app", earlier(), "create");
  await requestPlans(ports, OPERATOR, "infra", "*/app");
  await look();
  for (const layer of ["dev/app", "prod/app"]) await planEnds(layer, Date.now(), "create");
  expect(await applies()).toEqual([]);
});

it("takes a layer's name for protected resources, and a right of its own for an override", async () => {
  const { number, planEnds, applies, say, asked, ports, key } = await merged({ protect: ["x_y.z"] });
  await planEnds("dev/app", earlier());
  await planEnds("prod/app", earlier(), "delete");
  await applies();
  expect(await say(number, "tostada approve")).toEqual(refusal('developer lacks the right "approve" on dev/app.'));
  const override = "tostada approve dev/** --override window --reason an outage";
  expect(await say(number, override, "dana")).toEqual(refusal('dana lacks the right "override"'));
  expect(await say(number, "tostada approve prod/*", "olga")).toEqual(refusal("protected resources"));
  expect(await applies()).toEqual([]);

  await say(number, override, "olga");
  expect((await asked()).at(-1)!.request).toContain('overriding window because "an outage"');
  expect((await ports.table.layers.get(key("dev/app")))!.approval).toMatchObject({ by: "olga", overrides: ["window"] });
  await say(number, "tostada approve prod/app", "olga");
  expect(await applies()).toEqual(["dev/app", "prod/app"]);
});

it("cancels the work of a merged pull request, and of no other layer", async () => {
  const { number, say, ports, key } = await merged();
  expect(await say(number, "tostada cancel")).toEqual(refusal('lacks the right "approve"'));
  expect(await say(number, "tostada cancel", "olga")).toEqual({ ...DONE, reply: "Cancelled: `dev/app`, `prod/app`." });
  expect(ports.sent.filter((sent) => JSON.stringify(sent).includes("Run Cancelled"))).toHaveLength(2);
  expect(await ports.table.layers.get(key("dev/my db"))).not.toHaveProperty("cancelledBy");
});

it("does not take what was written before a merge for an approval after it", async () => {
  const { propose, look, write, read, host, asked } = await commentedPorts();
  const { number } = await propose(editOf("dev/app"));
  await look(number);
  const early = await write(number, "tostada approve", "olga");
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 2000 });
  await host.mergePullRequest(number).finally(vi.useRealTimers);
  await look();
  await read(number);
  expect(early()).toEqual(refusal("before the merge"));
  expect(await asked()).toMatchObject([{ allowed: false, refusal: expect.stringContaining("before the merge") }]);
});
