import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { remoteState, resource, sharedStory } from "../support/story.ts";

const story = sharedStory({
  repository: {
    apply: "auto",
    maxPlansPerPullRequest: 1,
    layers: [
      { match: "noisy", drift: { ignore: [{ address: "terraform_data.noisy", attributes: ["input.replicas"] }] } },
    ],
  },
  deployment: { windows: [{ name: "freeze", kind: "deny", from: "2020-01-01", to: "2099-01-01", layers: ["frozen"] }] },
});
const tostada = async (...args: string[]) => {
  const result = await story.cli(...args);
  expect(result, result.stderr).toMatchObject({ code: 0 });
  await story.idle();
  return result.stdout;
};

it("holds applies for a window and a pause, and lets a hotfix through with an audited override", async () => {
  expect(await tostada("pause", "--all", "--reason", "Migration")).toContain("Paused: all repositories");
  await story.push("main", { "frozen/main.tf": resource("frozen"), "paused/main.tf": resource("paused") });
  expect(await story.layer("paused")).toMatchObject({
    status: "pending",
    reason: expect.stringContaining("Migration"),
  });

  expect(await tostada("resume", "--all")).toContain("Nothing is paused");
  expect(await story.layer("frozen")).toMatchObject({ status: "pending", reason: expect.stringContaining("freeze") });
  expect([story.made("paused"), story.made("frozen")]).toEqual([1, 0]);

  expect(await story.cli("approve", "frozen", "--override", "window")).toMatchObject({ code: 2 });
  await tostada("approve", "frozen", "--override", "window", "--reason", "Outage");
  expect(story.made("frozen")).toBe(1);
});

it("plans a large pull request's further layers only on request, and says so", async () => {
  const number = await story.propose("large", { "one/main.tf": resource("one"), "two/main.tf": resource("two") });
  expect(story.comment(number)).toMatch(/Not planned: `two`.*comment `tostada plan`/);
  expect(story.status("large")).toMatchObject({ state: "pending" });
  await tostada("plan", "two", "--pr", `${number}`);
  expect(story.comment(number)).toContain("terraform_data.two will be created");
  expect(story.status("large")).toMatchObject({ state: "success" });
  await story.host.closePullRequest(number);
});

it("cancels a running apply and what is queued behind it", async () => {
  const begun = join(story.cloud, "begun");
  const hang = `provisioner "local-exec" { command = "touch ${begun}; sleep 100" }`;
  story.repo.commit("main", {
    "slow/up/main.tf": `${resource("slow", '"1"', hang)}output "id" { value = "up" }`,
    "slow/down/main.tf": remoteState("up") + resource("behind"),
  });
  await story.host.pushed("main");
  await story.until(() => existsSync(begun));
  expect(await tostada("cancel", "slow/*")).toBe("slow/down is cancelled.\nslow/up is cancelled.\n");
  expect(await story.layer("slow/up")).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("api-token cancelled it"),
  });
  expect(await story.layer("slow/down")).toMatchObject({ status: "blocked", reasonCode: "cancelled" });
  expect(story.mode.events.filter(({ detail }: any) => detail.kind === "state-at-risk")).toEqual([]);
});

it("ignores drift by attribute, and names the rest", async () => {
  const set = (replicas: number, image: string) =>
    writeFileSync(join(story.cloud, "live.json"), JSON.stringify({ replicas, image }));
  set(1, "v1");
  await story.push("main", { "noisy/main.tf": resource("noisy", `jsondecode(file("${story.cloud}/live.json"))`) });
  set(5, "v1");
  await tostada("plan", "noisy");
  expect(await story.layer("noisy")).toMatchObject({ status: "in-sync", reason: expect.stringContaining("ignored") });

  set(6, "v2");
  await tostada("plan", "noisy");
  expect(story.slack().at(-1)).toMatch(/noisy has drifted[^]*terraform_data\.noisy.*input\.image/);
  expect(story.slack().at(-1)).not.toContain("replicas");
  await tostada("snooze", "noisy", "--for", "7d");
  expect(await story.layer("noisy")).toMatchObject({
    status: "drifted",
    reason: expect.stringContaining("snoozed it until"),
  });
});

it("shows neither the old nor the new value when a sensitive output is rotated", async () => {
  const [before, after] = ["rotated-from-91d2", "rotated-to-4c7e"];
  for (const value of [before, after]) writeFileSync(join(story.cloud, value.slice(8, 10)), value);
  const vault = (file: string) => `output "password" {\n value = file("${story.cloud}/${file}")\n sensitive = true\n}`;
  const password = "data.terraform_remote_state.up.outputs.password";
  await story.push("main", {
    "rotate/up/main.tf": vault("fr"),
    "rotate/user/main.tf": `${remoteState("up")}${resource("user", password)}output "url" { value = "db://\${${password}}" }`,
  });
  const number = await story.propose("rotate", { "rotate/up/main.tf": vault("to") });
  await tostada("plan", "rotate/user", "--pr", `${number}`);
  expect(story.comment(number)).toContain("terraform_data.user will be updated");

  const { objects } = await story.mode.dump();
  const shown = JSON.stringify([
    story.comment(number),
    Object.entries(objects).filter(([key]) => key.includes("/log/")),
  ]);
  for (const value of [before, after]) expect(shown).not.toContain(value);
  const { outputs } = (await story.table.layers.get({ repository: "infra", layer: "rotate/user" }))!;
  expect(Object.entries(objects).find(([key]) => key.endsWith(outputs!))![1]).toContain('"sensitive":true');
});
