import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { listenOnLoopback } from "../../src/local/aws/loopback-server.ts";
import { embeddedMetrics } from "../support/embedded-metrics.ts";
import { gitRepository } from "../support/git-repository.ts";
import { type Gitea, startGitea } from "../support/gitea.ts";
import { onGitHub, onGitLab } from "../support/hosts.ts";
import {
  exampleFiles,
  type Installation,
  type InstallationOptions,
  startInstallation,
} from "../support/installation.ts";
import { promtoolCheck, samplesIn } from "../support/prometheus.ts";
import { resource } from "../support/story.ts";
import { structuredLines } from "../support/structured-log.ts";

let gitea: Gitea;
beforeAll(async () => {
  gitea = await startGitea();
});
afterAll(() => gitea.stop());

/** Passes on every second webhook, and loses the first. */
async function lossyRelay(target: string) {
  const relay = await listenOnLoopback([0]);
  onTestFinished(relay.close);
  const answers: (number | "lost")[] = [];
  relay.serve(async ({ headers, body }) => {
    const at = answers.push("lost") - 1;
    const request = { method: "POST", headers: headers as Record<string, string>, body: new Uint8Array(body) };
    if (at % 2 === 1) answers[at] = (await fetch(target, request)).status;
    return { status: 200 };
  });
  return { url: relay.url, answers };
}

async function setUp(name: string, modules: Record<string, string>, options: Omit<InstallationOptions, "host">) {
  const repo = gitRepository();
  onTestFinished(repo.remove);
  repo.commit("main", modules);
  const remote = await gitea.createRepository(name, repo.directory);
  const tostada = await startInstallation({
    host: { kind: "gitea", url: remote.url, token: gitea.token },
    ...options,
    repository: { drift: { every: "1h" }, ...options.repository },
  });
  onTestFinished(tostada.stop);
  /** Lets the schedules fire until the check passes. */
  const afterPolls = (check: () => unknown) => tostada.eventually(() => tostada.tick().then(check));

  /** Opens a pull request and returns its one comment, once its status is final. */
  async function propose(branch: string, files: Record<string, string>) {
    const head = repo.commit(branch, files);
    await remote.push(branch);
    const number = await remote.openPullRequest({ branch, title: branch });
    await afterPolls(async () =>
      expect((await remote.statuses(head)).at(-1)).toMatchObject({ context: "tostada", state: "success" }),
    );
    const comments = await remote.comments(number);
    expect(comments).toHaveLength(1);
    return { number, comment: comments[0]!.body };
  }

  /** Changes a resource by hand, lets the drift interval pass, and fires the schedule. */
  async function drift(layer: string) {
    writeFileSync(join(tostada.cloud, `${layer}.conf`), "edited by hand\n");
    const before = tostada.mode.executions.length;
    await tostada.tick();
    expect(tostada.mode.executions).toHaveLength(before);
    await tostada.letTimePass(2 * 3600_000);
    await tostada.tick();
  }
  const conf = (layer: string) => readFileSync(join(tostada.cloud, `${layer}.conf`), "utf8");
  return { remote, tostada, afterPolls, propose, drift, conf };
}

/** With three layers in sync after four applies. */
async function expectMetrics({ mode }: Installation) {
  const scrape = (token: string) => fetch(`${mode.url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
  expect((await scrape("guess")).status).toBe(401);
  const text = await (await scrape(mode.apiToken)).text();
  expect(promtoolCheck(text)).toEqual({ status: 0, said: "" });
  expect(samplesIn(text)).toMatchObject({
    'tostada_layers{repository="infra",status="in-sync"}': 3,
    'tostada_runs_total{repository="infra",phase="apply",outcome="applied"}': 4,
    'tostada_queue_wait_seconds_count{repository="infra",phase="apply"}': 4,
  });
  const sent = embeddedMetrics(structuredLines((await mode.dump()).log).map(({ json }) => json));
  expect(sent[`Tostada RunDuration outcome=applied service=${mode.secretPrefix}`]).toHaveLength(4);
  expect(sent[`Tostada Layers service=${mode.secretPrefix} status=in-sync`]).toContain(3);
}

it(
  "plans a pull request, applies it in order on merge, and tells Slack of drift, with half of the webhooks lost",
  { timeout: 400_000 },
  async () => {
    const { remote, tostada, afterPolls, propose, drift, conf } = await setUp(
      "plain",
      exampleFiles("monorepo", /^modules\//),
      {},
    );
    const relay = await lossyRelay(tostada.webhookUrl);
    await remote.addWebhook(relay.url, tostada.webhookSecret);

    const { number, comment } = await propose("staging", exampleFiles("monorepo", /^staging\/(database|cache|app1)\//));
    for (const layer of ["database", "cache", "app1"]) expect(comment).toContain(`staging/${layer}`);
    expect(comment).toContain("module.database.module.file.terraform_data.content will be created");
    expect(tostada.journal()).toEqual([]);

    await remote.mergePullRequest(number);
    const inSync = { "staging/app1": "in-sync", "staging/cache": "in-sync", "staging/database": "in-sync" };
    await afterPolls(async () => expect(await tostada.statuses()).toEqual(inSync));
    expect(tostada.journal().slice(0, 2).toSorted()).toEqual(["wrote staging/cache", "wrote staging/database"]);
    expect(tostada.journal().slice(2)).toEqual(["wrote staging/app1"]);
    expect(conf("staging/app1")).toMatch(/database = database-[0-9a-f]{8}\.staging\.internal:5432/);
    expect(tostada.slack().filter((text) => /applied/i.test(text))).toHaveLength(3);
    expect(tostada.slack()).toHaveLength(3);
    expect(await remote.comments(number)).toHaveLength(1);

    await drift("staging/cache");
    expect(await tostada.statuses()).toEqual({ ...inSync, "staging/cache": "drifted" });
    expect(tostada.slack().slice(3)).toEqual([
      expect.stringMatching(/staging\/cache.*drift[^]*terraform_data\.content/i),
    ]);
    expect(conf("staging/cache")).toBe("edited by hand\n");

    expect((await tostada.cli("layers")).stdout).toMatch(/staging\/cache +drifted .*The resources no longer match/);
    expect((await tostada.cli("logs", "staging/cache")).stdout).toContain("must be replaced");
    expect(await tostada.cli("approve", "staging/cache")).toMatchObject({ code: 0 });
    await tostada.mode.idle();
    expect(await tostada.statuses()).toEqual(inSync);
    expect(conf("staging/cache")).toContain("port = 6379");
    expect(tostada.slack().slice(4)).toEqual([
      expect.stringMatching(/applied/i),
      expect.stringMatching(/in sync again/),
    ]);
    expect(relay.answers.filter((answer) => answer === "lost").length).toBeGreaterThanOrEqual(2);
    expect(relay.answers).not.toContain(401);
    await expectMetrics(tostada);
    await tostada.expectSound();
  },
);

it(
  "brings a Terragrunt environment with mocks up, applies no mock, and finds its drift, by polling alone and beside other hosts",
  { timeout: 400_000 },
  async () => {
    const elsewhere = gitRepository();
    elsewhere.commit("main", { "README.md": "" });
    const [hub, lab] = [await onGitHub(elsewhere, "app"), await onGitLab(elsewhere)];
    onTestFinished(() => hub.stop().then(lab.stop).then(elsewhere.remove));
    const open = await gitea.createRepository("open", elsewhere.directory, { private: false });
    const { remote, tostada, afterPolls, propose, drift, conf } = await setUp(
      "grunt",
      exampleFiles("terragrunt", /^(modules\/|root\.hcl)/),
      {
        repository: { poll: "1m" },
        others: { hub, lab, open: { entry: { host: "git", url: open.url, apply: "auto" } } },
      },
    );

    const { number, comment } = await propose("staging", exampleFiles("terragrunt", /^staging\//));
    expect(comment).toContain("mock-database");
    expect(comment).toContain("mock or unknown outputs of staging/database");

    await remote.mergePullRequest(number, "squash");
    const inSync = { "staging/app": "in-sync", "staging/database": "in-sync" };
    await afterPolls(async () => expect(await tostada.statuses()).toEqual(inSync));
    expect(tostada.journal()).toEqual(["wrote staging/database", "wrote staging/app"]);
    expect(conf("staging/app")).toMatch(/database = database-[0-9a-f]{8}\.staging\.internal/);

    await drift("staging/app");
    expect(await tostada.statuses()).toEqual({ ...inSync, "staging/app": "drifted" });
    expect(tostada.slack().at(-1)).toMatch(/staging\/app.*drift/i);

    // Both hosts serve one directory, so their pull requests have the same number and commit.
    const head = elsewhere.commit("change", { "small/main.tf": resource("small") });
    for (const host of [hub, lab]) await host.openPullRequest({ branch: "change", title: "Small" });
    await lab.addComment(1, "tostada help");
    elsewhere.commit("main", { "plain/main.tf": resource("plain") });
    await open.push("main");
    elsewhere.git("reset", "--hard", "HEAD~");
    await tostada.tick();
    for (const host of [hub, lab]) {
      expect((await host.statuses(head)).at(-1)).toMatchObject({ state: "success" });
      expect(await host.comments(1)).toContainEqual(
        expect.objectContaining({ body: expect.stringContaining("terraform_data.small") }),
      );
    }
    expect(await lab.comments(1)).toContainEqual(
      expect.objectContaining({ body: expect.stringContaining("tostada approve") }),
    );
    expect(tostada.journal().slice(2)).toEqual(["plain"]);
    await tostada.expectSound();
  },
);
