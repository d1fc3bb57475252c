import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { resource, sharedStory } from "../support/story.ts";

const story = sharedStory({ deployment: { maxConcurrentRuns: 1 } });

it("plans the new head after a force push", async () => {
  const number = await story.propose("forced", { "forced/main.tf": resource("before") });
  story.repo.git("reset", "--hard", "main");
  const head = await story.push("forced", { "forced/main.tf": resource("after") });
  expect(story.comment(number)).toContain("terraform_data.after");
  expect(story.comment(number)).not.toContain("terraform_data.before");
  expect(story.comment(number)).toContain(head.slice(0, 7));
  expect(story.status("forced")).toMatchObject({ state: "success" });
  await story.host.closePullRequest(number);
});

it("drops the plan of a layer that a later commit reverts, and never applies it", async () => {
  await story.establish("kept", { "kept/main.tf": resource("kept") });
  const number = await story.propose("two", {
    "other/main.tf": resource("other"),
    "kept/more.tf": resource("reverted"),
  });
  expect(story.comment(number)).toContain("terraform_data.reverted");

  const plans = story.countRuns("plan");
  await story.push("two", { "kept/more.tf": null });
  expect(story.comment(number)).not.toContain("kept");
  expect(story.comment(number)).toContain("terraform_data.other");
  expect(plans()).toBe(0);
  await story.merge(number);
  expect([story.made("other"), story.made("reverted")]).toEqual([1, 0]);
});

it("plans a pull request on the present base, and counts only a merged one's plan as reviewed", async () => {
  const first = await story.propose("first", { "kept/first.tf": resource("first") });
  const second = await story.propose("second", { "kept/second.tf": resource("second") });
  await story.merge(first);
  expect([story.made("first"), story.made("second")]).toEqual([1, 0]);
  expect(story.comment(second)).toContain(story.repo.git("rev-parse", "--short=7", "main"));
  expect(story.status("second")).toMatchObject({ description: "1 layer planned: 1 to create" });

  const told = () => [story.comment(second), story.host.statuses(story.repo.git("rev-parse", "second"))];
  const before = told();
  await story.push("main", { "NOTES.md": "No layer reads this.\n" });
  expect(told()).toEqual(before);

  await story.push("main", { "kept/second.tf": resource("second") });
  expect(await story.layer("kept")).toMatchObject({ status: "pending" });
  expect(story.made("second")).toBe(0);
  await story.host.closePullRequest(second);
});

it("ends with one comment for the present head, whether events overlap, come reversed, twice or never", async () => {
  const { host, repo } = story;
  const commit = (name: string) => repo.commit("busy", { "busy/main.tf": resource(name) });
  const expectOnly = (name: string) => {
    expect(story.comment(number).match(/terraform_data\.\w+/g)).toEqual([`terraform_data.${name}`]);
    expect(story.status("busy")).toMatchObject({ state: "success" });
  };

  commit("v1");
  let number = 0;
  const task = await story.taskAfter(
    async () => (number = await host.openPullRequest({ branch: "busy", title: "Busy" })),
  );
  process.kill(task, "SIGSTOP");
  const head = commit("v2");
  await host.pushed("busy");
  await story.until(() => host.statuses(head).length > 0);
  process.kill(task, "SIGCONT");
  await story.idle();
  expectOnly("v2");

  host.deliveries.hold();
  for (const name of ["v3", "v4"]) {
    commit(name);
    await host.pushed("busy");
  }
  await host.deliveries.release((held) => held.toReversed());
  await story.idle();
  expectOnly("v4");

  const plans = story.countRuns("plan");
  commit("v5");
  await Promise.all([host.pushed("busy"), sleep(50).then(() => host.pushed("busy"))]);
  await story.idle();
  expectOnly("v5");
  expect(plans()).toBe(1);

  host.deliveries.hold();
  commit("v6");
  await host.pushed("busy");
  await host.deliveries.release(() => []);
  await story.tick();
  expectOnly("v6");
  await host.closePullRequest(number);
});

it("drops the queued plans of a pull request that closes", async () => {
  await story.idle();
  const plans = story.countRuns("plan");
  story.repo.commit("closing", Object.fromEntries(["x", "y", "z"].map((name) => [`${name}/main.tf`, resource(name)])));
  let number = 0;
  const task = await story.taskAfter(
    async () => (number = await story.host.openPullRequest({ branch: "closing", title: "Closing" })),
  );
  process.kill(task, "SIGSTOP");
  await story.host.closePullRequest(number);
  await story.until(
    async () => (await story.table.pullRequests.get({ repository: "infra", number }))?.state === "closed",
  );
  process.kill(task, "SIGCONT");
  await story.idle();
  expect(plans()).toBe(1);
});

it("shows the other layers when one fails, and fails one whose retries run out", async () => {
  const from = story.mode.tasks.length;
  const number = await story.propose("mixed", {
    "fine/main.tf": resource("fine"),
    "wrong/main.tf": resource("wrong", "var.undeclared"),
    "offline/main.tf": `module "m" { source = "git::http://127.0.0.1:1/module.git?ref=v1" }${resource("offline")}`,
  });
  const comment = story.comment(number);
  expect(comment).toContain("terraform_data.fine will be created");
  expect(comment).toContain("undeclared");
  expect((await story.cli("logs", "wrong", "--pr", `${number}`)).stdout).toContain("undeclared");
  expect(comment).toContain("The plan was tried 3 times");
  expect(story.status("mixed")).toMatchObject({ state: "failure", description: "2 layers failed, 1 layer planned" });
  expect(story.mode.tasks.length - from).toBe(1 + 1 + 3);
  await story.host.closePullRequest(number);
});

it("keeps the token out of everything when a failed fetch echoes it, and tries again at the next tick", async () => {
  story.host.faults.gitEchoesToken = true;
  const number = await story.propose("unlucky", { "docs.md": "No layer reads this.\n" });
  const { stderr } = await story.cli("layers");
  expect(stderr).toContain("The last sync failed");
  story.host.faults.gitEchoesToken = false;
  await story.tick();
  expect(story.status("unlucky")).toMatchObject({ state: "success", description: "No layer is affected" });
  expect((await story.cli("layers")).stderr).toBe("");

  const everything = JSON.stringify([
    stderr,
    await story.mode.dump(),
    story.mode.events,
    story.host.comments(number),
    story.slack(),
  ]);
  expect(everything).not.toContain(story.host.token);
  await story.host.closePullRequest(number);
});

it("reports broken files, a conflict and a fork on the pull request, and leaves known layers alone", async () => {
  await story.idle();
  const before = await story.layers();
  const plans = story.countRuns("plan");

  const yaml = await story.propose("bad-yaml", { "tostada.yaml": "layers:\n  - match: kept\n    dependOn: [other]\n" });
  expect(story.comment(yaml)).toMatch(/tostada\.yaml:3.*dependOn.*dependsOn/);
  const hcl = await story.propose("bad-hcl", { "kept/main.tf": '# Unclosed.\nresource "terraform_data" "kept" {\n' });
  expect(story.comment(hcl)).toMatch(/kept\/main\.tf:\d/);
  for (const branch of ["bad-yaml", "bad-hcl"]) expect(story.status(branch)).toMatchObject({ state: "failure" });

  story.repo.commit("stranger", { "kept/main.tf": resource("stranger") });
  const fork = await story.host.openPullRequest({ branch: "stranger", title: "From a fork", fork: true });
  const conflict = await story.propose("clash", { "README.md": "Ours.\n" });
  await story.push("main", { "README.md": "Theirs.\n" });
  expect(story.comment(fork)).toContain("comes from a fork");
  expect(story.comment(conflict)).toMatch(/conflicts[^]*README\.md/);

  await story.merge(yaml);
  expect((await story.cli("layers")).stderr).toContain("tostada.yaml:3");
  expect(await story.layers()).toEqual(before);
  expect(plans()).toBe(0);
});
