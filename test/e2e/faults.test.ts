import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished, vi } from "vitest";
import { repositoryWith, statusesIn, tostadaLocal } from "../support/local-command.ts";
import { listen } from "../support/runner-bucket.ts";
import { sharedStory } from "../support/story.ts";

vi.setConfig({ testTimeout: 300_000 });

const story = sharedStory({
  repository: { apply: "auto", layers: [{ match: "late", profile: "hasty" }] },
  profiles: { default: {}, hasty: { timeout: "15s" } },
});

/** `first` is made, and then the apply waits in `second` until the gate is open. */
function gatedLayer(directory: string, name: string) {
  const [begun, gate] = [join(directory, `${name}-begun`), join(directory, `${name}-gate`)];
  return {
    code: `
      resource "terraform_data" "first" {
        provisioner "local-exec" { command = "echo ${name} >> ${directory}/journal.log" }
      }
      resource "terraform_data" "second" {
        depends_on = [terraform_data.first]
        provisioner "local-exec" { command = "touch ${begun}; until test -e ${gate}; do sleep 0.1; done" }
      }`,
    reached: () => story.until(() => existsSync(begun)).then(() => rmSync(begun)),
    open: () => writeFileSync(gate, ""),
  };
}

async function pushUntilMidApply(name: string, more = "") {
  const layer = gatedLayer(story.cloud, name);
  story.repo.commit("main", { [`${name}/main.tf`]: `${layer.code}\n${more}` });
  await story.host.pushed("main");
  await layer.reached();
  return layer;
}

async function stored(key: RegExp): Promise<any> {
  const found = Object.entries((await story.mode.dump()).objects).find(([name]) => key.test(name));
  return found && JSON.parse(found[1]);
}

const namesIn = (state: any): string[] => state.resources.map(({ name }: any) => name);
const alarms = (layer: string) =>
  story.mode.events
    .filter(({ detail }: any) => detail.layer === layer && /^(state-at-risk|stale-lock)$/.test(detail.kind))
    .map(({ detail }: any) => detail.kind);

it("saves and unlocks the state of a stopped apply, and leaves a killed one's lock to a person", async () => {
  const applies = story.countRuns("apply");
  const [state, lock] = [() => stored(/\/app\/.*tfstate$/), () => stored(/\/app\/.*tflock$/)];
  const app = await pushUntilMidApply("app");

  const [task, execution] = [story.mode.tasks.at(-1)!, story.mode.executions.at(-1)!];
  process.kill(task.pid!, "SIGSTOP");
  execution.abort();
  await story.until(async () => (await story.table.runs.get(execution.name))?.closed);
  await story.until(() => story.mode.calls.some(({ action }) => action === "ecs:StopTask"));
  expect(await story.layer("app")).toMatchObject({ status: "applying" });
  expect(Object.keys(await story.table.slots.holders())).toEqual([execution.name]);
  process.kill(task.pid!, "SIGCONT");
  await story.idle();
  await story.tick();
  expect(await story.layer("app")).toMatchObject({ status: "failed", reason: expect.stringContaining("told to stop") });
  expect([namesIn(await state()), await lock(), alarms("app")]).toEqual([["first", "second"], undefined, []]);

  await story.cli("approve", "app");
  await app.reached();
  process.kill(story.mode.tasks.at(-1)!.pid!, "SIGKILL");
  await story.idle();
  await story.tick();
  const { ID, Who } = await lock();
  const { status, reason } = await story.layer("app");
  expect(status).toBe("failed");
  expect(reason).toContain("without a report");
  expect(reason).toMatch(new RegExp(`lock ${ID}, taken by ${Who} at .*\\d+ minutes.*holder is gone`, "i"));
  expect(alarms("app")).toEqual(["state-at-risk", "stale-lock"]);
  expect(namesIn(await state())).toContain("first");
  expect(applies()).toBe(2);

  expect(await story.cli("unlock", "app", "--lock", ID)).toMatchObject({ code: 0 });
  await story.idle();
  expect(await lock()).toBeUndefined();
  expect(await story.layer("app")).toMatchObject({ status: "failed", reason: expect.not.stringContaining(ID) });
  const audit = (await story.mode.dump()).items.filter((item: any) => item.pk.S.startsWith("audit#"));
  expect(JSON.stringify(audit)).toContain(`unlock app, lock ${ID}`);

  app.open();
  await story.cli("approve", "app");
  await story.idle();
  expect(await story.layer("app")).toMatchObject({ status: "in-sync" });
  expect([namesIn(await state()), story.made("app")]).toEqual([["first", "second"], 1]);
});

it("stops an apply at its profile's timeout, with its state saved and unlocked", async () => {
  const applies = story.countRuns("apply");
  await pushUntilMidApply("late");
  await story.idle();
  expect(await story.layer("late")).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("limit of 15 s"),
  });
  expect(namesIn(await stored(/\/late\/.*tfstate$/))).toContain("first");
  expect([await stored(/\/late\/.*tflock$/), alarms("late"), applies()]).toEqual([undefined, [], 1]);
});

it("rescues the state and raises the alarm when the backend dies in mid-apply", async () => {
  let state = "";
  const backend = createServer(async (request, response) => {
    if (request.method === "POST") state = await text(request);
    response.writeHead(state ? 200 : 404).end(state);
  });
  const kill = () => void backend.close().closeAllConnections();
  onTestFinished(kill);
  const settings = `address = "${await listen(backend)}"\nretry_max = 0`;
  const applies = story.countRuns("apply");
  const layer = await pushUntilMidApply("cut-off", `terraform {\nbackend "http" {\n${settings}\n}\n}`);
  const runId = story.mode.executions.at(-1)!.name;
  kill();
  layer.open();
  await story.idle();

  expect([alarms("cut-off"), applies()]).toEqual([["state-at-risk"], 1]);
  const { status, reason } = await story.layer("cut-off");
  const key = /rescued to (\S+)/.exec(reason)?.[1];
  expect([status, key], reason).toEqual(["failed", expect.stringContaining(runId)]);
  expect(namesIn(await stored(new RegExp(`/${key}$`)))).toEqual(["first", "second"]);
});

it("loses no resource when local mode is killed in mid-apply, and restores the managed state by itself", async () => {
  const { args, commit, scratch } = repositoryWith({ "README.md": "" });
  const app = gatedLayer(scratch, "app");
  commit("main", { "app/main.tf": app.code });
  const killed = tostadaLocal(...args, "--once", "--apply");
  await app.reached();
  killed.child.kill("SIGKILL");
  await killed.ended;

  const restarted = await tostadaLocal(...args, "--once", "--apply", "--json").ended;
  expect([restarted.code, statusesIn(restarted)], restarted.stderr).toEqual([1, { app: "failed" }]);
  expect(restarted.stdout).toContain("without a report");
  expect(restarted.stderr).not.toContain("apply of");
  expect(restarted.stderr).toContain("app: its rescued state is restored");
  expect(readdirSync(join(scratch, "data/rescued"))).toEqual([]);

  app.open();
  commit("main", { "app/main.tf": `${app.code}\n# A comment\n` });
  const recovered = await tostadaLocal(...args, "--once", "--apply", "--json").ended;
  expect([recovered.code, statusesIn(recovered)], recovered.stdout).toEqual([0, { app: "in-sync" }]);
  expect(readFileSync(join(scratch, "journal.log"), "utf8")).toBe("app\n");
});
