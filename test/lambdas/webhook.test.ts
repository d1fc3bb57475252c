import { createHmac } from "node:crypto";
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { listenOnLoopback } from "../../src/local/aws/loopback-server.ts";
import { startGitHost } from "../../src/local/git-host/git-host.ts";
import { lambdaContext, serveFunction } from "../support/function-services.ts";
import { gitRepository } from "../support/git-repository.ts";
import { startGitea } from "../support/gitea.ts";

const SECRET = "the-webhook-secret";
let services: Awaited<ReturnType<typeof serveFunction>>;
let handler: typeof import("../../lambdas/webhook/handler.ts").handler;
beforeAll(async () => {
  const hosts = { hub: "github", tea: "gitea", form: "gitea", lab: "gitlab", plain: "git" };
  services = await serveFunction(
    Object.entries(hosts).map(([name, host]) => ({ name, host, url: "https://example.invalid/acme/infra" })),
    Object.fromEntries(Object.keys(hosts).map((name) => [`test/repositories/${name}/webhook_secret`, SECRET])),
  );
  ({ handler } = await import("../../lambdas/webhook/handler.ts"));
});
beforeEach(() => void services.queued.splice(0));
afterAll(() => services.stop());

async function post(repository: string, headers: object, body: string | Buffer) {
  const isBase64Encoded = typeof body !== "string";
  const event = { pathParameters: { repository }, headers, isBase64Encoded, body: body.toString("base64") };
  return (await handler(event as any, lambdaContext)).statusCode!;
}

const sign = (body: string, secret = SECRET) => createHmac("sha256", secret).update(body).digest("hex");
const fromGitHub = (event: string, body: string) =>
  post("hub", { "x-github-event": event, "x-hub-signature-256": `sha256=${sign(body)}` }, body);
const push = JSON.stringify({ ref: "refs/heads/main", message: "a private commit message: é 😀" });
const pull = (action: string, base = "main", changes?: object) =>
  JSON.stringify({ action, changes, pull_request: { number: 7, base: { ref: base } } });

async function serveHandler(): Promise<string> {
  const server = await listenOnLoopback([0]);
  onTestFinished(server.close);
  server.serve(async ({ path, headers, body }) => ({ status: await post(path.slice(1), headers, body) }));
  return server.url;
}

describe("the webhook function", () => {
  it("stores nothing for a request from no host, and one item for many with a wrong token", async () => {
    const before = services.items.length;
    expect(await post("lab", {}, "{}")).toBe(401);
    expect(services.items).toHaveLength(before);
    for (let sent = 0; sent < 20; sent++)
      await post("lab", { "x-gitlab-event": "Push Hook", "x-gitlab-token": "no" }, "{}");
    await expect
      .poll(() => services.items.slice(before))
      .toMatchObject([{ pk: { S: "arrivals#lab" }, sk: { S: "refused" } }]);
  });

  it("queues a push to the tracked branch, and logs nothing of it", async () => {
    expect(await fromGitHub("push", push)).toBe(202);
    expect(services.queued).toEqual([{ repository: "hub" }]);
    expect(services.logged.join()).toContain("Webhook answered");
    expect(services.logged.join()).not.toMatch(/private commit|the-webhook-secret/);
  });

  it.each([
    ...["opened", "reopened", "synchronize", "closed"].map((action) => [action, pull(action)]),
    ["moved to the tracked branch", pull("edited", "main", { base: { ref: { from: "other" } } })],
    ["moved away from it", pull("edited", "other", { base: { ref: { from: "main" } } })],
  ])("queues a pull request that was %s", async (_, body) => {
    expect(await fromGitHub("pull_request", body!)).toBe(202);
    expect(services.queued).toEqual([{ repository: "hub", pullRequest: 7 }]);
  });

  it.each([
    ["ping", "{}"],
    ["an_event_of_the_future", push],
    ["push", '{"ref":"refs/heads/main-2"}'],
    ["push", '{"ref":"refs/tags/main"}'],
    ["push", "null"],
    ["pull_request", pull("labeled")],
    ["pull_request", pull("opened", "other")],
    ["pull_request", pull("edited", "main", { title: { from: "x" } })],
    ["issue_comment", pull("opened")],
  ])("acknowledges and ignores %s %s", async (event, body) => {
    expect([await fromGitHub(event, body), services.queued]).toEqual([200, []]);
  });

  it.each([
    ["none", "hub", {}],
    ["another secret's", "hub", { "x-hub-signature-256": `sha256=${sign(push, "other")}` }],
    ["another body's", "hub", { "x-hub-signature-256": `sha256=${sign("{}")}` }],
    ["a cut one", "hub", { "x-hub-signature-256": `sha256=${sign(push).slice(0, 8)}` }],
    ["as many characters but more bytes", "tea", { "x-gitea-signature": "é".repeat(64) }],
    ["an empty one", "tea", { "x-gitea-signature": "" }],
    ["Gitea's for GitHub", "hub", { "x-gitea-signature": sign(push) }],
    ["GitHub's for Gitea", "tea", { "x-hub-signature-256": `sha256=${sign(push)}` }],
    ["no token", "lab", {}],
    ["a cut token", "lab", { "x-gitlab-token": SECRET.slice(0, -1) }],
    ["GitLab's token for GitHub", "hub", { "x-gitlab-token": SECRET }],
  ])("refuses a wrong signature: %s", async (_, repository, signature) => {
    const headers = { "x-github-event": "push", "x-gitea-event": "push", ...signature };
    expect([await post(repository, headers, push), services.queued]).toEqual([401, []]);
  });

  it("takes GitLab's token, and no webhook for a plain git server", async () => {
    const [headers, body] = [{ "x-gitlab-token": SECRET }, '{"object_kind":"push","ref":"refs/heads/main"}'];
    expect([await post("lab", headers, body), await post("plain", headers, body)]).toEqual([202, 404]);
    expect(services.queued).toEqual([{ repository: "lab" }]);
  });

  it.each([
    ["72d3162e-cc78-11e3-81ab-4c9367dc0958", "72d3162e-cc78-11e3-81ab-4c9367dc0958"],
    ['a" or 1\n', "request-1"],
    ["a".repeat(65), "request-1"],
    [undefined, "request-1"],
  ])("follows the delivery %j as %s", async (id, correlationId) => {
    const headers = {
      "x-github-event": "push",
      "x-hub-signature-256": `sha256=${sign(push)}`,
      "x-github-delivery": id,
    };
    const requestContext = { requestId: "request-1" };
    await handler({ pathParameters: { repository: "hub" }, headers, body: push, requestContext } as any, lambdaContext);
    expect(services.queued).toEqual([{ repository: "hub", correlationId }]);
  });

  it("refuses an unknown repository, and a payload that is not JSON", async () => {
    expect([await post("constructor", {}, push), await fromGitHub("push", "{"), services.queued]).toEqual([
      404,
      400,
      [],
    ]);
  });

  it("understands the stand-in's forms", async () => {
    const repository = gitRepository();
    repository.commit("main", { a: "" });
    repository.commit("change", { b: "" });
    const host = await startGitHost({ repository: repository.directory });
    onTestFinished(() => host.stop().then(repository.remove));
    host.sendWebhooksTo(`${await serveHandler()}/hub`, SECRET);
    await host.mergePullRequest(await host.openPullRequest({ branch: "change", title: "a+b & é" }));
    const branch = { repository: "hub", correlationId: expect.stringMatching(/^[0-9a-f-]{36}$/) };
    const signal = { ...branch, pullRequest: 1 };
    expect(services.queued).toEqual([signal, branch, signal]);
  });

  it("understands a real Gitea, in both encodings", async () => {
    const [gitea, repository, url] = [await startGitea(), gitRepository(), await serveHandler()];
    onTestFinished(() => gitea.stop().then(repository.remove));
    repository.commit("main", { a: "" });
    repository.commit("other", {});
    repository.commit("change", { b: "" });
    const hosted = await gitea.createRepository("infra", repository.directory);
    await hosted.addWebhook(`${url}/tea`, SECRET, "json");
    await hosted.addWebhook(`${url}/form`, SECRET, "form");

    async function expectSignal(signal: { pullRequest?: number; comments?: true }, act: () => Promise<unknown>) {
      services.queued.splice(0);
      await act();
      const both = ["tea", "form"].map((name) => ({ repository: name, correlationId: expect.any(String), ...signal }));
      await vi.waitFor(() => expect(services.queued).toEqual(expect.arrayContaining(both)), 60_000);
    }
    const commitAndPush = (branch: string) => () => {
      repository.commit(branch, { [branch]: "" });
      return hosted.push(branch);
    };
    await expectSignal({ pullRequest: 1 }, () => hosted.openPullRequest({ branch: "change", title: "a+b & é" }));
    await expectSignal({ pullRequest: 1 }, commitAndPush("change"));
    await expectSignal({}, commitAndPush("main"));
    await expectSignal({ pullRequest: 1 }, () => gitea.api("PATCH", `${hosted.path}/pulls/1`, { title: "WIP: a" }));
    await expectSignal({ pullRequest: 1, comments: true }, () =>
      gitea.api("POST", `${hosted.path}/issues/1/comments`, { body: "tostada help" }),
    );
    await expectSignal({ pullRequest: 1 }, () => gitea.api("PATCH", `${hosted.path}/pulls/1`, { base: "other" }));
  });
});
