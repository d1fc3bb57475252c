import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { remoteState, resource, sharedStory } from "../support/story.ts";

const SECRET = "planted-secret-7f3a9c";
const SENSITIVE = "planted-output-51be02";

const story = sharedStory({
  repository: { apply: "auto", localState: true, layers: [{ match: "secret/outsider", profile: "other" }] },
  profiles: {
    default: { plan: { secrets: { TF_VAR_key: "team/key" } }, apply: { secrets: { TF_VAR_key: "team/key" } } },
    other: {},
  },
  secrets: { "team/key": SECRET },
});

it("warns of a removed layer's resources, destroys nothing, and keeps its last snapshot", async () => {
  const destroy =
    'provisioner "local-exec" {\n when = destroy\n command = "echo destroyed >> $TF_VAR_cloud_dir/journal.log"\n}';
  await story.push("main", { "old/main.tf": resource("old", '"1"', destroy) });
  const applied = story.repo.git("rev-parse", "main");
  const number = await story.propose("remove", { old: null });
  expect(story.comment(number)).toMatch(/`old` is removed.*resources still exist/);

  const runs = story.mode.executions.length;
  await story.merge(number);
  expect(await story.layer("old")).toMatchObject({ status: "removed", reason: expect.stringContaining("still exist") });
  expect(story.mode.executions).toHaveLength(runs);
  const { kept } = (await story.table.layers.get({ repository: "infra", layer: "old" }))!.removed!;
  expect(kept!.commit).toBe(applied);
  expect(Object.keys((await story.mode.dump()).objects)).toContainEqual(expect.stringContaining(kept!.packs[0]!));
});

it("does not make a renamed layer's resources again, and says how to carry its state over", async () => {
  await story.push("main", { "first-name/main.tf": resource("renamed") });
  const number = await story.propose("rename", { "first-name": null, "second-name/main.tf": resource("renamed") });
  expect(story.comment(number)).toContain("stateName: first-name");
  expect(story.comment(number)).not.toContain("will be created");
  await story.merge(number);
  expect(await story.layer("second-name")).toMatchObject({
    status: "blocked",
    reason: expect.stringContaining("stateName: first-name"),
  });

  await story.push("main", { "tostada.yaml": "layers:\n  - match: second-name\n    stateName: first-name\n" });
  expect(await story.layer("second-name")).toMatchObject({ status: "in-sync" });
  expect(story.made("renamed")).toBe(1);
  expect(await story.statuses()).not.toHaveProperty("first-name");
});

it("blocks two layers with one state, and one whose state moved", async () => {
  const backend = (name: string) => `terraform {\n backend "local" { path = "${story.cloud}/${name}.tfstate" }\n}\n`;
  await story.push("main", { "original/main.tf": backend("shared") + resource("original") });
  await story.push("main", { "copy/main.tf": backend("shared") + resource("copy") });
  expect(await story.layer("copy")).toMatchObject({
    status: "blocked",
    reason: expect.stringContaining("also used by original"),
  });
  expect(await story.layer("original")).toMatchObject({
    status: "blocked",
    reason: expect.stringContaining("also used by copy"),
  });

  await story.push("main", { copy: null });
  expect(await story.layer("original")).toMatchObject({ status: "in-sync" });
  await story.push("main", { "original/main.tf": backend("elsewhere") + resource("original") });
  expect(await story.layer("original")).toMatchObject({
    status: "blocked",
    reason: expect.stringContaining("is now looked for at"),
  });
  expect([story.made("original"), story.made("copy")]).toEqual([1, 0]);
});

it("applies a plan that only moves or only imports, and takes data reads for no drift", async () => {
  const plain = (name: string) => `resource "terraform_data" "${name}" {}\n`;
  const state = { version: 4, terraform_version: "1.9.0", serial: 1, lineage: "read", outputs: {}, resources: [] };
  writeFileSync(join(story.cloud, "read.tfstate"), JSON.stringify(state));
  const read = `data "terraform_remote_state" "own" {\n backend = "local"\n config = { path = "${story.cloud}/read.tfstate" }\n}\n`;
  const moved = "moved {\n from = terraform_data.a\n to = terraform_data.b\n}\n";
  await story.push("main", { "moves/main.tf": plain("a") });
  await story.push("main", { "moves/main.tf": plain("b") + moved });
  expect(story.slack().at(-1)).toContain("1 to move");
  await story.push("main", { "moves/import.tf": `${plain("c")}import {\n to = terraform_data.c\n id = "c"\n}\n` });
  expect(story.slack().at(-1)).toContain("1 to import");

  const applies = story.countRuns("apply");
  await story.push("main", { "moves/read.tf": read });
  await story.cli("plan", "moves");
  await story.idle();
  expect(await story.layer("moves")).toMatchObject({ status: "in-sync" });
  expect(applies()).toBe(0);
});

it("never retries a failed apply, and holds what is downstream until a person acts", async () => {
  const mended = join(story.cloud, "mended");
  const [plans, applies] = [story.countRuns("plan"), story.countRuns("apply")];
  await story.push("main", {
    "chain/up/main.tf": `${resource("flaky", '"1"', `provisioner "local-exec" { command = "test -e ${mended}" }`)}output "id" { value = "up" }`,
    "chain/down/main.tf": remoteState("up") + resource("held"),
  });
  await story.letTimePass(3600_000);
  await story.tick();
  expect(await story.layer("chain/up")).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("provisioner error"),
  });
  expect(await story.layer("chain/down")).toMatchObject({
    status: "pending",
    reason: expect.stringContaining("chain/up, whose apply failed"),
  });
  expect([plans(), applies(), story.made("flaky"), story.made("held")]).toEqual([3, 1, 1, 0]);
  expect(story.slack().filter((text) => /chain\/up.*failed/.test(text))).toHaveLength(1);

  writeFileSync(mended, "");
  await story.cli("approve", "chain/up");
  await story.idle();
  expect(await story.statuses()).toMatchObject({ "chain/up": "in-sync", "chain/down": "in-sync" });
  expect(story.journal().slice(-2)).toEqual(["flaky", "held"]);
});

it("lets no secret or sensitive value out, nor across profiles", async () => {
  const password = "data.terraform_remote_state.up.outputs.password";
  const leak = (value: string) => `provisioner "local-exec" { command = "echo \${${value}}; exit 1" }`;
  writeFileSync(join(story.cloud, "password"), SENSITIVE);
  const number = await story.propose("secret", {
    "secret/up/main.tf": `variable "key" {}${resource("keyed", "var.key")}
      output "password" {\n value = file("${story.cloud}/password")\n sensitive = true\n}`,
    "secret/reader/main.tf": `variable "key" {}${remoteState("up")}${resource("leaky", password, leak(`"\${var.key} \${${password}}"`))}`,
    "secret/outsider/main.tf": remoteState("up") + resource("outsider", password),
  });
  expect(story.comment(number)).toContain("terraform_data.leaky will be created");
  await story.merge(number);
  expect(await story.statuses()).toMatchObject({
    "secret/up": "in-sync",
    "secret/reader": "failed",
    "secret/outsider": "failed",
  });
  expect(story.made("outsider")).toBe(0);

  const { items, objects, log } = await story.mode.dump();
  const shown = Object.entries(objects).filter(([key]) => /\/log\/|plan\.txt|summary\.json/.test(key));
  expect(shown.length).toBeGreaterThan(10);
  const { events, tasks, executions } = story.mode;
  const everything = JSON.stringify([
    items,
    log,
    shown,
    events,
    tasks,
    executions,
    story.slack(),
    story.host.comments(number),
    await story.layers(),
  ]);
  for (const secret of [SECRET, SENSITIVE, story.host.token, story.mode.apiToken, story.webhookSecret]) {
    expect(everything).not.toContain(secret);
  }
});
