import { describe, expect, it, onTestFinished } from "vitest";
import { dispatch } from "../../src/actions/dispatch/dispatch.ts";
import { jobFor } from "../../src/actions/runs/job.ts";
import { handleSignal } from "../../src/actions/sync/sync.ts";
import { apiClient } from "../../src/adapters/api-client.ts";
import { connectHost } from "../../src/adapters/connect-host.ts";
import { signInClient } from "../../src/adapters/sign-in-client.ts";
import type { Repository } from "../../src/core/config/deployment.ts";
import { objectKeys } from "../../src/core/runs/object-keys.ts";
import { Report } from "../../src/core/runs/protocol.ts";
import type { Run } from "../../src/core/runs/run.ts";
import { FOLDERS } from "../../src/core/storage-layout.ts";
import { startGitHost } from "../../src/local/git-host/git-host.ts";
import { PlanRecord } from "../../src/runner/saved-plan.ts";
import { footprintWorkspace } from "../support/footprints.ts";
import { gitRepository } from "../support/git-repository.ts";
import { memoryPorts } from "../support/memory-ports.ts";
import { servedApi } from "../support/served-api.ts";
import { FIXTURES, type Item } from "./stored/fixture.ts";
import { ITEM_KINDS, itemsOfKind, keysFor, kindsIn } from "./stored/item-kinds.ts";
import { JSON_OBJECTS, NEVER_READ_BACK } from "./stored/object-kinds.ts";
import { restore } from "./stored/restore.ts";

const byKey = (items: Item[]) =>
  Object.fromEntries(items.map((item) => [`${item.pk} ${item.sk}`, { ...item, version: "any" }]));

it("has a fixture for each kind of item and each folder", async () => {
  const advice = "Make the story in recording/ store one, name it in stored/, and run record-data.ts";
  const kinds = [...kindsIn((await memoryPorts()).table).keys()];
  expect(kinds.toSorted(), advice).toEqual(Object.keys(ITEM_KINDS).toSorted());
  const isRecorded = (kind: string) => FIXTURES.some((fixture) => itemsOfKind(fixture, kind).length > 0);
  expect(kinds.filter(isRecorded), advice).toEqual(kinds);

  const folders = FIXTURES.flatMap(({ objects }) => objects.map(({ key }) => key.split("/")[0]));
  expect(new Set([...folders, ...NEVER_READ_BACK]), advice).toEqual(new Set(Object.keys(FOLDERS)));
});

describe.each(FIXTURES)("what $version stored", (fixture) => {
  it("is found under the same keys, and loses no field when it is read and written back", async () => {
    const { table, bucket, scan } = await restore(fixture);
    for (const [kind, items] of kindsIn(table)) {
      for (const key of keysFor(fixture, kind)) await items.update(key, (item) => item);
    }
    const runs = await table.runs.getMany(keysFor(fixture, "runs") as string[]);
    const isListed = itemsOfKind(fixture, "runLists").length > 0;
    if (isListed) for (const run of runs) await table.runLists.add(run);

    const after = await scan();
    expect(byKey(after)).toMatchObject(byKey(fixture.items));
    expect(after).toHaveLength(fixture.items.length);
    const unwritten = after.filter(({ version }) => fixture.items.some((item) => item.version === version));
    const [ledger] = itemsOfKind(fixture, "slots");
    const tallies = itemsOfKind(fixture, "tallies");
    expect(byKey(unwritten)).toEqual(byKey([ledger!, ...tallies]));
    expect(ledger).toMatchObject(await table.slots.ledger());
    expect((await table.tallies.all()).map(({ labels, amounts }) => ({ labels, ...amounts }))).toEqual(
      tallies.map((item) =>
        Object.fromEntries(Object.entries(item).filter(([name]) => !/^(pk|sk|format|seen.)$/.test(name))),
      ),
    );

    for (const { key, text = "", planRecord } of fixture.objects) {
      const [, schema] = JSON_OBJECTS.find(([pattern]) => pattern.test(key)) ?? [];
      if (key.endsWith(".json")) expect(await bucket.getJson(key, schema!), key).toMatchObject(JSON.parse(text).value);
      if (key.endsWith("/report")) expect(Report.parse(JSON.parse(text)), key).toMatchObject(JSON.parse(text));
      if (planRecord) expect(PlanRecord.parse(planRecord), key).toMatchObject(planRecord);
    }
  });

  it("is served by the API as it was then", async () => {
    const url = await servedApi(await restore(fixture));
    const api = apiClient(url, "operator");
    expect(await api.layers()).toMatchObject(fixture.layers);
    const shown = async (route: string) => {
      const response = await fetch(`${url}/api/v1/${route}`, { headers: { authorization: "Bearer operator" } });
      const text = await response.text();
      expect(response.status, `${route}: ${text}`).toBe(200);
      return text;
    };
    for (const { id } of fixture.layers) await shown(`repositories/infra/layer?id=${id}`);
    const { runId } = fixture.layers.find(({ id }) => id === "waiting@blue")!;
    for (const [route, part] of Object.entries({
      [`runs/${runId}`]: "exit 1",
      [`runs/${runId}/log`]: "OpenTofu",
      [`runs/${runId}/plan`]: "terraform_data.it",
      "runs?repository=infra&layer=waiting@blue": runId,
      "repositories/infra/pull-requests/1": "unit",
      contracts: "password",
      "store/value?key=teams/web/colour&version=1": "red",
      "store/value?key=layers/infra/db/password&reveal=true": "dummy-password",
      pauses: "Under repair",
      [`audit?from=${new Date(fixture.now - 3_600_000).toISOString()}`]: "set teams/web/colour",
      "mirror/archives": "acme/tiny",
    })) {
      expect(await shown(route), route).toContain(part);
    }
    for (const credential of fixture.credentials)
      expect(await signInClient(url, credential).me()).toMatchObject({ repositories: ["infra"] });
  });

  it("is not planned again after an upgrade, and its waiting plan is applied once approved", async () => {
    const repo = gitRepository();
    repo.gitWithInput(fixture.history, "fast-import");
    const host = await startGitHost({ repository: repo.directory });
    onTestFinished(() => host.stop().finally(repo.remove));
    await host.openPullRequest({ branch: "open", title: "Grow the unit" });
    const restored = await restore(fixture, host.url);
    const started: Run[] = [];
    const ports = {
      ...restored,
      connect: async (repository: Repository) => connectHost(repository, host.token),
      executions: {
        isRunning: async () => true,
        start: async ({ runId }: { runId: string }) => void started.push((await restored.table.runs.get(runId))!),
      },
    };
    const api = apiClient(await servedApi(ports), "operator");
    const work = () => dispatch(ports, [], ports.now() + 60_000);

    // The host has another address now, so sync reads and writes every layer anew, as after any change to the deployment.
    for (const pullRequest of [undefined, 1]) await handleSignal(ports, { repository: "infra", pullRequest });
    const [{ published }] = itemsOfKind(fixture, "branches") as [Item];
    const { commit, sequence } = published;
    expect((await ports.table.branches.get("infra"))?.published).toMatchObject({ commit, sequence: sequence + 1 });
    await work();
    expect(started.map(({ target }) => target)).toEqual([]);
    expect(await api.layers()).toMatchObject(fixture.layers.map(({ id, status }) => ({ id, status })));

    const { plan } = itemsOfKind(fixture, "layers").find(({ definition }) => definition.id === "waiting@blue")!;
    await api.approve("infra", { layer: "waiting@blue", plan: plan.runId });
    await work();
    expect(started).toMatchObject([{ phase: "apply", savedPlan: { runId: plan.runId } }]);
    expect(ports.objects.has(objectKeys.savedPlan(plan.runId))).toBe(true);
    const { managedState } = await jobFor(ports, started[0]!, []);
    expect(plan.stateAddress).toContain(`/${managedState?.key}`);
  });

  it("has a footprint whose lock still carries a person's edit through an update", async () => {
    const { run, write, project } = footprintWorkspace(fixture.footprint);
    expect(await run("generate", "--check")).toMatchObject({ code: 0 });
    write({
      "out/acme-app-dev/main.tf": String(project("acme-app-dev")["main.tf"]).replace("zone = 1", "zone = 7"),
      "c/dev.yaml": fixture.footprint["c/dev.yaml"]!.replace("size: 1", "size: 2"),
      "t/app/obsolete.tf": null,
    });
    expect(await run("generate")).toMatchObject({ code: 0 });
    expect(project("acme-app-dev")).toEqual({ "main.tf": "# acme in dev\nsize = 2\n\n\nzone = 7\n" });
  });
});
