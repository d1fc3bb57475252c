import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { STARTING_RULE } from "../../src/core/config/access.ts";
import { remoteState, resource, sharedStory } from "../support/story.ts";
import { structuredLines } from "../support/structured-log.ts";

const story = sharedStory({
  slackUsers: { U0OLGA: "olga" },
  deployment: { access: [STARTING_RULE, { who: ["user:olga"], rights: ["approve"] }] },
  repository: {
    protect: ["terraform_data.vault"],
    layers: [
      { match: "manual/**", apply: "manual" },
      { match: "guarded/**", apply: "auto", require: { teams: ["acme/platform"] } },
      { match: "guarded/twice", require: { approvals: 2 } },
    ],
  },
});

it("holds a plan that differs from the reviewed one, says how, and applies it on approval", async () => {
  const size = join(story.cloud, "size");
  writeFileSync(size, "small");
  const number = await story.propose("differs", { "differs/main.tf": resource("differs", `file("${size}")`) });
  writeFileSync(size, "huge");
  await story.merge(number);

  const { status, reason, plan } = await story.layer("differs");
  expect(status).toBe("pending");
  expect(reason).toMatch(/not what was reviewed[^]*terraform_data\.differs.*input/);
  expect(story.slack().at(-1)).toContain(`tostada approve differs --repository infra --plan ${plan!.id}`);
  expect(story.made("differs")).toBe(0);

  const other = await story.cli("approve", "differs", "--plan", "plan-of-yesterday");
  expect(other).toMatchObject({ code: 1, stderr: expect.stringContaining(`is now ${plan!.id}`) });
  expect(await story.cli("approve", "differs", "--plan", plan!.id)).toMatchObject({ code: 0 });
  await story.idle();
  expect(await story.layer("differs")).toMatchObject({ status: "in-sync" });
  expect(story.made("differs")).toBe(1);

  // The pull request's plan, the plan after its merge and the apply can each be followed back to a webhook.
  const logged = structuredLines((await story.mode.dump()).log);
  const sources = (id: object) =>
    logged.filter((line) => expect.objectContaining(id).asymmetricMatch(line)).map(({ source }) => source);
  const runs = logged.filter(({ message, layer }) => message === "Run started" && layer === "differs");
  const steps = ["dispatch", "prepare", "gateway", "task", "judge", "record"];
  for (const { runId, correlationId = "none" } of runs) {
    expect(sources({ correlationId })).toEqual(expect.arrayContaining(["webhook", "sync"]));
    expect(sources({ runId, correlationId })).toEqual(expect.arrayContaining(steps));
  }
  const [preview, merged, apply] = runs.map(({ runId }) => sources({ runId }));
  expect([preview, merged, apply]).toEqual(
    [["report"], ["slack"], ["report", "slack"]].map((told) => expect.arrayContaining(told)),
  );
  expect(new Set(runs.map(({ correlationId }) => correlationId)).size).toBe(2);
  expect(await story.table.layers.get({ repository: "infra", layer: "differs" })).not.toHaveProperty("correlationId");

  const audit = await story.table.audit.list({ month: new Date().toISOString().slice(0, 7), entry: "" });
  expect(audit.at(-1)).toMatchObject({
    actor: "api-token",
    allowed: true,
    request: `approve plan ${plan!.id} of differs`,
  });
});

it("holds a direct push that only adds a provisioner, with or without a reviewed change beside it", async () => {
  const extra = (name: string) =>
    `provisioner "local-exec" { command = "echo ${name} >> $TF_VAR_cloud_dir/journal.log" }`;
  const number = await story.propose("slipped", { "slipped/main.tf": resource("slipped") });
  story.host.deliveries.hold();
  await story.host.mergePullRequest(number);
  story.repo.commit("main", { "slipped/main.tf": resource("slipped", '"1"', extra("unreviewed")) });
  await story.host.deliveries.release();
  await story.idle();
  expect(await story.layer("slipped")).toMatchObject({
    status: "pending",
    reason: expect.stringContaining("slipped/main.tf changed outside any planned pull request"),
  });
  expect(await story.cli("approve", "--pr", `${number}`)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("skipped"),
  });
  await story.idle();
  expect(story.made("unreviewed")).toBe(0);
  await story.cli("approve", "slipped");
  await story.idle();
  expect(story.made("unreviewed")).toBe(1);

  await story.push("main", {
    "slipped/main.tf": resource("slipped", '"1"', `${extra("unreviewed")}\n${extra("later")}`),
  });
  expect(await story.layer("slipped")).toMatchObject({
    status: "pending",
    reason: expect.stringContaining("changed provisioners on terraform_data.slipped"),
  });
  await story.cli("approve", "slipped");
  await story.idle();
  expect(await story.layer("slipped")).toMatchObject({ status: "in-sync" });
});

it("applies two quick merges to one file by themselves, and then a revert", async () => {
  const file = (first: string, second: string) => ({
    "quick/main.tf": resource("one", first) + resource("two", second),
  });
  await story.establish("quick", file("1", "1"));
  const first = await story.propose("quick-1", file("2", "1"));
  const second = await story.propose("quick-2", file("1", "2"));
  await story.host.mergePullRequest(first, "squash");
  await story.host.mergePullRequest(second, "rebase");
  await story.idle();
  expect(await story.layer("quick")).toMatchObject({ status: "in-sync", commit: story.repo.git("rev-parse", "main") });

  await story.establish("quick-revert", file("1", "1"));
  expect(await story.layer("quick")).toMatchObject({ status: "in-sync" });
  expect(story.slack().at(-1)).toContain("2 to update");
  expect(story.slack().filter((text) => /quick.*approval/.test(text))).toEqual([]);
});

it("carries an upstream's new and changed outputs to its reader with no click", async () => {
  const upstream = (outputs: string) => ({ "flow/up/main.tf": resource("up") + outputs });
  const reader = (input: string) => ({ "flow/down/main.tf": remoteState("up") + resource("down", input) });
  const port = (value: number) => `output "port" { value = ${value} }\n`;
  const outputs = "data.terraform_remote_state.up.outputs";
  await story.establish("flow", { ...upstream(port(80)), ...reader(`${outputs}.port`) });

  const changed = await story.propose("flow-port", upstream(port(443)));
  expect(story.comment(changed)).toMatch(/flow\/down[^]*^- .* 80\n\+ .* 443$/m);
  await story.merge(changed);
  expect(story.slack().at(-1)).toMatch(/flow\/down[^]*1 to update/);

  const fresh = `${resource("fresh")}output "id" { value = terraform_data.fresh.id }`;
  await story.establish("flow-id", { ...upstream(port(443) + fresh), ...reader(`${outputs}.id`) });
  expect(await story.statuses()).toMatchObject({ "flow/up": "in-sync", "flow/down": "in-sync" });
  expect((await story.cli("logs", "flow/down")).stdout).not.toContain("known-after-apply");

  const plans = story.countRuns("plan");
  const unread = await story.propose("flow-comment", upstream(`# No output changes.\n${port(443)}${fresh}`));
  expect(story.comment(unread)).not.toContain("flow/down");
  await story.merge(unread);
  expect(plans()).toBe(2);
});

it("applies a merge only with the required approvals of its final commit, by others than its author", async () => {
  const { host } = story;
  host.teams.set("acme/platform", ["developer", "reviewer", "early"]);
  for (const login of ["reviewer", "early", "doubter"]) host.permissions.set(login, "write");
  const files = { "guarded/once/main.tf": resource("once"), "guarded/twice/main.tf": resource("twice") };
  const number = await story.propose("guarded", files);
  await host.review(number, "early");
  await story.push("guarded", { "guarded/README.md": "A later commit.\n" });
  for (const login of ["developer", "reviewer", "stranger", "doubter"]) await host.review(number, login);
  await host.review(number, "doubter", "CHANGES_REQUESTED");
  await story.merge(number);

  expect([story.made("once"), story.made("twice")]).toEqual([1, 0]);
  expect((await story.layer("guarded/twice")).reason).toContain(
    `request ${number} lacked 2 approvals of its final commit`,
  );
  expect(await story.cli("approve", "guarded/twice")).toMatchObject({ code: 1 });
  await story.cli("approve", "guarded/twice", "--override", "requirements", "--reason", "=Outage");
  await story.idle();
  expect(story.made("twice")).toBe(1);
  expect((await story.cli("audit", "--csv")).stdout).toMatch(/"api-token","api".*requirements because ""=Outage""/);
});

it("waits for a person before it deletes a protected resource, reviewed or not", async () => {
  await story.establish("vault", { "vault/main.tf": resource("vault") + resource("door") });
  const number = await story.propose("no-vault", { "vault/main.tf": resource("door") });
  expect(story.comment(number)).toContain("protected resources");
  await story.merge(number);
  expect(await story.layer("vault")).toMatchObject({
    status: "pending",
    reason: expect.stringContaining("protected resources: terraform_data.vault"),
  });
});

it("brings up an environment that cannot be planned ahead with one approval of its pull request", async () => {
  const dependent = 'dependency "base" { config_path = "../base" }\ninputs = { base = dependency.base.outputs.id }\n';
  const number = await story.propose("manual", {
    "manual/base/terragrunt.hcl": "",
    "manual/base/main.tf": `${resource("base")}output "id" { value = terraform_data.base.id }`,
    "manual/top/terragrunt.hcl": dependent,
    "manual/top/main.tf": `variable "base" {}${resource("top", "var.base")}`,
  });
  expect(story.comment(number)).toMatch(/`manual\/top`.*deferred/);
  expect(story.status("manual")).toMatchObject({ state: "success" });
  expect(await story.cli("approve", "--pr", `${number}`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("once it is merged"),
  });

  await story.merge(number);
  expect(await story.statuses()).toMatchObject({ "manual/base": "pending", "manual/top": "blocked" });
  expect(await story.cli("approve", "--pr", `${number}`)).toMatchObject({ code: 0 });
  await story.idle();
  expect(await story.statuses()).toMatchObject({ "manual/base": "in-sync", "manual/top": "in-sync" });
  expect(story.journal().slice(-2)).toEqual(["base", "top"]);
});

it("plans a draft and applies it after its merge, by comments alone", async () => {
  const { host, repo } = story;
  repo.commit("spoken", { "manual/my app/main.tf": resource("spoken") });
  host.deliveries.hold();
  const number = await host.openPullRequest({ branch: "spoken", title: "Spoken", draft: true });
  await host.addComment(number, 'tostada plan "manual/my app"\r\n', "developer");
  // The comment's webhook comes alone, so it has to ask for the sync and wait for it.
  await host.deliveries.release((held) => held.slice(-1));
  await story.idle();
  expect(host.comments(number)).toMatchObject([
    { reactions: ["eyes", "+1"] },
    { body: expect.stringContaining("terraform_data.spoken") },
  ]);

  await story.merge(number);
  // A comment's time is rounded down to its second.
  await sleep(1000 - (Date.now() % 1000));
  const say = async (login: string) => {
    await host.addComment(number, "tostada approve", login);
    await story.idle();
    return host.comments(number).at(-1)!.body;
  };
  expect(await say("developer")).toContain('developer lacks the right "approve" on manual/my app');
  expect(story.made("spoken")).toBe(0);
  expect(await say("olga")).toMatch(/`manual\/my app` \*\*approved.*1 to create/);
  expect(story.made("spoken")).toBe(1);
});

it("applies, in a second task, a layer that uses path.cwd and a file made at plan time", async () => {
  const from = story.mode.tasks.length;
  await story.establish("built", {
    "built/terragrunt.hcl": `terraform {
      before_hook "build" {
        commands = ["plan"]
        execute  = ["sh", "-c", "echo built at plan time > artifact.txt"]
      }
    }`,
    "built/main.tf": `resource "terraform_data" "upload" {
      input = { path = "\${path.cwd}/artifact.txt", hash = filesha256("artifact.txt") }
      provisioner "local-exec" { command = "cp \${self.input.path} $TF_VAR_cloud_dir/uploaded" }
    }`,
  });
  expect(await story.layer("built")).toMatchObject({ status: "in-sync" });
  expect(readFileSync(join(story.cloud, "uploaded"), "utf8")).toBe("built at plan time\n");
  const [, plan, apply] = story.mode.tasks.slice(from);
  expect(apply!.roleArn).not.toBe(plan!.roleArn);
});

it("takes a plan through Slack: late after an outage, rejected, planned again and approved by its button", async () => {
  const { workspace, table } = story;
  const from = workspace.messages.length;
  const message = (at: number) => workspace.messages[from + at]!;
  async function press(at: number, label: string) {
    const request = { method: "POST", ...workspace.press(message(at), label, "U0OLGA") };
    expect((await fetch(`${story.mode.url}/slack/actions`, request)).status).toBe(200);
    await story.idle();
  }

  workspace.refuseNext(503);
  await story.establish("pressed", { "manual/pressed/main.tf": resource("pressed") });
  expect([(await story.layer("manual/pressed")).status, story.slack().slice(from)]).toEqual(["pending", []]);
  // The functions' clocks cannot be set, so the retry is brought forward.
  await table.slack.outboxes.update("channel #infra", (box) => ({
    ...box!,
    trouble: { ...box!.trouble!, retryAt: 1 },
  }));
  await table.slack.agenda.put(undefined, { due: { "channel #infra": 1 } });
  await story.tick();

  const { plan } = await story.layer("manual/pressed");
  expect(await story.cli("reject", "manual/pressed", "--plan", plan!.id, "--reason", "Not yet")).toMatchObject({
    code: 0,
  });
  await story.idle();
  expect(await story.layer("manual/pressed")).toMatchObject({
    status: "blocked",
    reason: expect.stringContaining("Not yet"),
  });
  await story.api.plan("infra", { match: "manual/pressed" });
  await story.idle();

  await press(0, "Approve");
  expect([workspace.whispers.at(-1)?.text, story.made("pressed")]).toEqual([
    expect.stringMatching(/changed since you looked: .* rejected its plan/),
    0,
  ]);
  await press(1, "Approve");
  expect(story.made("pressed")).toBe(1);
  expect(story.slack().slice(from + 1)).toEqual([
    expect.stringContaining("olga approved plan"),
    expect.stringContaining("was applied"),
  ]);
  expect(message(2).thread).toBe(message(0).ts);
});
