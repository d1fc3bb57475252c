import { expect, it } from "vitest";
import { approvePlan } from "../../src/actions/people/approve.ts";
import { describeLayer } from "../../src/actions/people/describe-layer.ts";
import { forgetLayer, requestDestruction } from "../../src/actions/people/remove.ts";
import { showRun } from "../../src/actions/runs/show-run.ts";
import { packsOf } from "../../src/actions/sync/snapshot.ts";
import { OPERATOR } from "../../src/core/access/authorise.ts";
import type { Layer } from "../../src/core/scheduling/layer.ts";
import { presentPlan } from "../../src/core/scheduling/removal.ts";
import { placed, without } from "./scenarios/removals.ts";
import { type Simulation, simulate } from "./simulate.ts";
import { contractsFile, type Edits, edited, layersIn, resourceFile, wiringFiles } from "./toy/code.ts";

const wired = (id: string, reads: string[], via?: "contract") => [
  ...wiringFiles(id, { name: id, state: id, reads, mocks: false }, via),
  resourceFile(id, "a", `${id}-1`),
];

function storyOf(simulation: Simulation) {
  const { people, system } = simulation;
  const { ports, host, engine } = system;
  let layers: Record<string, Layer> = {};
  const step = async (act: () => unknown) => {
    await simulation.run(act);
    await simulation.run(async () => {
      layers = Object.fromEntries((await people.layers()).map((layer) => [layer.definition.id, layer]));
    });
    return layers;
  };
  const code = (id: string) => host.history.flatMap(({ files }) => layersIn(files).get(id) ?? []).at(-1)!;
  const refusalOf = async (act: () => Promise<unknown>) => {
    let message: string | undefined;
    await step(() => act().catch((error: Error) => (message = error.message)));
    return message;
  };
  return {
    ...simulation,
    step,
    code,
    refusalOf,
    layer: (id: string) => layers[id]!,
    push: (...edits: Edits[]) => step(() => people.push(new Map(edits.flatMap((some) => [...some])))),
    gone: (id: string) => without(id, code(id)),
    ask: (id: string) => refusalOf(() => requestDestruction(ports, OPERATOR, "infra", id)),
    approve: (id: string) => step(() => people.approve(layers[id]!)),
    forget: (id: string) => step(() => people.forget(layers[id]!)),
    /** As the bucket's lifecycle rule does. By then the branch has its own copy of each pack that it shared. */
    expire: (snapshot: string, id: string) =>
      step(async () => {
        const inUse = await packsOf(ports.bucket, (await ports.table.branches.get("infra"))!.published!.snapshot);
        const packs = (await packsOf(ports.bucket, snapshot, id))!.filter((key) => !inUse!.includes(key));
        for (const key of [...packs, snapshot]) await ports.bucket.remove(key);
      }),
    holds: (state: string) => engine.state(state).resources.size,
  };
}

/** `app` reads `net`, and both are applied in mode `auto`. */
async function tell(story: (tools: ReturnType<typeof storyOf>) => Promise<void>, via?: "contract"): Promise<void> {
  const play = async (simulation: Simulation): Promise<void> => {
    const tools = storyOf(simulation);
    const files = new Map([...wired("net", []), ...wired("app", ["net"], via)]);
    await tools.push(via ? edited(files, new Map([["tostada.yaml", contractsFile(layersIn(files))]])) : files);
    await story(tools);
    await simulation.expectSettled("in the end");
  };
  const settings = () => ({ maxConcurrentRuns: 0, apply: "auto" as const });
  const { violation, report } = await simulate({ name: "story", settings, play }, 1);
  expect(violation, report).toBeUndefined();
}

it("destroys downstream first, only by a named plan, and leaves nothing but a layer that can come back", () =>
  tell(async ({ push, gone, ask, approve, layer, holds, refusalOf, step, code, system: { ports } }) => {
    expect(await ask("app")).toMatch(/Only a removed layer/);
    await push(gone("net"), gone("app"), new Map([["tostada.yaml", undefined]]));
    const { packs } = layer("app").removed!.kept!;
    expect(await ask("net")).toMatch(/Resources of app still depend on net/);
    expect(await ask("app")).toBeUndefined();
    expect([layer("app").reasonCode, holds("app")]).toEqual(["needs-approval", 3]);

    const plan = presentPlan(layer("app"))!.runId;
    const approval = (via: "api" | "slack" | "comment", named?: string) =>
      refusalOf(() => approvePlan(ports, { ...OPERATOR, via }, "infra", { layer: "app", plan: named }));
    expect(await approval("api")).toMatch(/must be named/);
    expect(await approval("api", layer("app").plan!.runId)).toMatch(/is now plan-/);
    expect(await approval("slack", plan)).toMatch(/only in the console/);
    expect(await approval("comment", plan)).toMatch(/only in the console/);
    expect(Object.keys(await approve("app"))).toEqual(["net"]);
    await ask("net");
    expect([await approve("net"), holds("app"), holds("net")]).toEqual([{}, 0, 0]);

    let left: unknown[] = [];
    const published = async () => (await ports.table.store.entries.list("")).flatMap(({ value }) => value ?? []);
    await step(async () => {
      const claims = await ports.table.stateUsers.list({ address: "s3://states/app" });
      left = [await ports.bucket.get(packs[0]!), ...claims, ...(await published())];
    });
    expect(left).toEqual([undefined]);

    const back = placed("net", code("net")) as Map<string, string>;
    await push(back, new Map([["tostada.yaml", contractsFile(layersIn(back))]]));
    await step(async () => (left = await published()));
    expect([layer("net").status, holds("net"), left.length]).toEqual(["in-sync", 1, 2]);
  }, "contract"));

it("shows a planned destruction like any plan, and takes the right to administer", () =>
  tell(async ({ push, gone, ask, layer, step, refusalOf, system: { ports } }) => {
    await push(gone("app"));
    const approver = { ...OPERATOR, grants: [{ rights: ["view", "plan", "approve"] as const }] };
    for (const act of [requestDestruction, forgetLayer])
      expect(await refusalOf(() => act(ports, approver, "infra", "app"))).toMatch(/lacks the right "administer"/);
    await ask("app");
    const id = presentPlan(layer("app"))!.runId;
    let shown: unknown[] = [];
    await step(async () => {
      shown = [await describeLayer(ports, OPERATOR, "infra", "app"), await showRun(ports, OPERATOR, id)];
    });
    expect(shown).toMatchObject([
      {
        plan: { id },
        isApprovable: true,
        holds: [],
        losses: { total: 3 },
        removed: { canBeDestroyed: true, destroyBy: "api-token" },
      },
      { purpose: "destroy", isPending: true },
    ]);
  }));

it("destroys with the values of the removal once its upstream is forgotten", () =>
  tell(async ({ push, gone, ask, approve, forget, holds }) => {
    await push(gone("net"), gone("app"), new Map([["tostada.yaml", undefined]]));
    await forget("net");
    await ask("app");
    expect([await approve("app"), holds("app"), holds("net")]).toEqual([{}, 0, 1]);
  }, "contract"));

it("keeps an upstream while code reads its state, and until the change that ends that is applied", () =>
  tell(async ({ push, gone, ask }) => {
    await push(gone("net"));
    await push(new Map([resourceFile("app", "b", "later")]));
    expect(await ask("net")).toMatch(/Resources of app still depend/);
    await push(new Map([...wired("app", []), resourceFile("app", "a", "invalid")]));
    expect(await ask("net")).toMatch(/Resources of app still depend/);
    await push(new Map(wired("app", [])));
    expect(await ask("net")).toBeUndefined();
  }));

it("destroys from the code that was applied, not from a later one that never was", () =>
  tell(async ({ push, gone, ask, approve, holds }) => {
    await push(new Map([...wired("app", []), resourceFile("app", "a", "invalid")]));
    await push(gone("app"));
    await ask("app");
    expect([Object.keys(await approve("app")), holds("app")]).toEqual([["net"], 0]);
  }));

it("destroys after the snapshot that it was applied from has expired", () =>
  tell(async ({ push, gone, ask, approve, holds, layer, expire }) => {
    await push(gone("app"));
    await expire(layer("app").synced!.snapshot, "app");
    await ask("app");
    expect([Object.keys(await approve("app")), holds("app")]).toEqual([["net"], 0]);
  }));

it("keeps the last snapshot that it was in, if the applied one has expired by the removal", () =>
  tell(async ({ push, gone, ask, approve, holds, layer, expire, system: { host } }) => {
    await push(new Map([resourceFile("net", "b", "later")]), new Map([resourceFile("app", "a", "invalid")]));
    const { snapshot, commit } = layer("app").synced!;
    await expire(snapshot, "app");
    await push(gone("app"));
    expect(layer("app").removed!.kept!.commit).toBe(host.history.at(-2)!.id);
    expect(layer("app").removed!.kept!.commit).not.toBe(commit);
    await ask("app");
    await approve("app");
    expect([layer("app").reason, holds("app")]).toEqual([expect.stringContaining("could not be planned"), 3]);
  }));

it("refuses until a layer that took over the state with the removal is planned, however often it changes", () =>
  tell(async ({ push, gone, ask, code }) => {
    await push(new Map(wired("web", [])));
    const takeover = wiringFiles("web", { ...code("web"), state: "app" });
    await push(gone("app"), new Map([...takeover, resourceFile("web", "a", "invalid")]));
    expect(await ask("app")).toMatch(/web changed as app was removed/);
    await push(new Map([resourceFile("web", "b", "no mend")]));
    expect(await ask("app")).toMatch(/web changed as app was removed/);
    await push(new Map([resourceFile("web", "a", "mended")]));
    expect(await ask("app")).toMatch(/is used by web/);
  }));

it("refuses at the claim when the layer has come back, and forgets that approval", () =>
  tell(async ({ push, gone, ask, layer, holds, step, code, people, system }) => {
    await push(gone("app"));
    await ask("app");
    await step(async () => {
      await people.approve(layer("app"));
      while (!system.dynamo.peek("repository#infra", "layer#app")?.activeRun) await system.scheduler.sleep(10);
      people.push(placed("app", code("app")));
    });
    expect([layer("app").status, holds("app")]).toEqual(["in-sync", 3]);
    await push(gone("app"));
    expect([layer("app").status, holds("app"), system.scheduler.counts.destructions]).toEqual([
      "removed",
      3,
      undefined,
    ]);
  }));

it("never tries a failed destruction again, and lets a person unlock and ask anew", () =>
  tell(async ({ push, gone, ask, approve, layer, step, people, system }) => {
    system.engine.locks = new Map();
    let kills = 1;
    system.observers.push({ applying: ({ id }) => kills-- > 0 && system.machine.kill(id) });
    await push(gone("app"));
    await ask("app");
    await approve("app");
    await step(() => system.tick());
    expect(layer("app")).toMatchObject({ status: "failed", reason: expect.stringContaining("`tostada destroy app`") });
    await ask("app");
    expect(layer("app").reason).toContain("tostada unlock app");
    await step(() => people.unlock(layer("app")));
    expect(Object.keys(await approve("app"))).toEqual(["net"]);
  }));

it("withdraws the request on a rejection or a cancel", () =>
  tell(async ({ push, gone, ask, layer, step, people }) => {
    await push(gone("app"));
    await ask("app");
    await step(() => people.reject(layer("app")));
    expect(layer("app")).toMatchObject({ status: "removed", reason: expect.stringContaining("rejected its destr") });
    await ask("app");
    await step(() => people.cancel("app", undefined));
    expect(layer("app")).toMatchObject({ status: "removed", reason: expect.stringContaining("cancelled its destr") });
  }));

it("does not destroy what a move has taken over with a copy of the state", () =>
  tell(async ({ push, gone, ask, layer, code, system: { engine } }) => {
    engine.states.set("copy", structuredClone(engine.state("app")));
    for (const name of engine.state("app").resources.keys())
      engine.cloud.set(`copy/${name}`, engine.cloud.get(`app/${name}`)!);
    await push(gone("app"), placed("web", code("app")), new Map(wiringFiles("web", { ...code("app"), state: "copy" })));
    expect(layer("web").status).toBe("in-sync");
    expect(await ask("app")).toMatch(/web may be app under a new name/);
  }));

it("makes nothing twice after forgetting, and changes nothing unasked in a forgotten layer that is back", () =>
  tell(async ({ push, gone, forget, layer, code, holds, approve }) => {
    await push(gone("app"));
    expect(Object.keys(await forget("app"))).toEqual(["net"]);
    await push(placed("web", code("app")), new Map(wiringFiles("web", { ...code("app"), state: "empty" })));
    expect([layer("web").reasonCode, holds("empty")]).toEqual(["state-in-doubt", 0]);

    await push(placed("app", code("app")), new Map([["app/a.tf", undefined]]));
    expect([layer("app").reason, holds("app")]).toEqual([expect.stringContaining("had Tostada forget it"), 3]);
    await approve("app");
    expect([layer("app").status, holds("app")]).toEqual(["in-sync", 2]);
  }));

it("lets the old name of a layer go by itself once the new one has its state", () =>
  tell(async ({ push, gone, layer, code, holds }) => {
    const layers = await push(gone("app"), placed("web", code("app")));
    expect([Object.keys(layers), layer("web").status, holds("app")]).toEqual([["net", "web"], "in-sync", 3]);
    const back = await push(gone("web"), placed("app", code("web")));
    expect([Object.keys(back), layer("app").status, holds("app")]).toEqual([["app", "net"], "in-sync", 3]);
  }));
