import { expect, it, onTestFinished } from "vitest";
import { secretNames } from "../../src/core/config/secret-names.ts";
import { sha256 } from "../../src/core/digest.ts";
import type { Check } from "../../src/core/doctor/check.ts";
import type { AccountFacts } from "../../src/local/aws/account.ts";
import { startGitHost } from "../../src/local/git-host/git-host.ts";
import { startLocalMode } from "../../src/local/local-mode.ts";
import { runCommand } from "../support/command.ts";
import { gitRepository } from "../support/git-repository.ts";
import { startGitea } from "../support/gitea.ts";
import { connectTo } from "../support/hosts.ts";
import { judgeCall } from "../support/iam.ts";
import { startOidcProvider } from "../support/oidc.ts";
import { scratchDirectory } from "../support/scratch-directory.ts";

const LONG = { timeout: 600_000 };
const layer = (input: string) =>
  `terraform {\n  backend "local" {}\n}\nresource "terraform_data" "a" { input = ${input} }`;
const trusting = (AWS: string) => ({ Statement: { Effect: "Allow", Action: "sts:AssumeRole", Principal: { AWS } } });

it("finds each thing that is broken, and passes it once it is mended", LONG, async () => {
  const repository = gitRepository();
  repository.commit("main", {
    "good/main.tf": layer("1"),
    "bad/main.tf": layer("var.none"),
    "loose/main.tf": layer("2"),
  });
  const host = await startGitHost({ repository: repository.directory });
  const provider = await startOidcProvider({});
  const account: AccountFacts = { fargateVcpus: 2, lambdaConcurrency: 9, subscriptions: ["pending"] };
  const entry = { host: "github", url: host.url, apply: "never", managedState: true } as const;
  const role = "arn:aws:iam::123456789012:role/reader";
  const nowhere = { url: new URL(host.url).origin };
  const mode = await startLocalMode({
    dataDir: scratchDirectory(),
    schedules: false,
    waitScale: 0.02,
    account,
    deployment: {
      repositories: [
        { name: "infra", ...entry, layers: [{ match: "{good,bad}", profile: "main" }] },
        ...["unset", "placeholder", "revoked"].map((name) => ({ name, ...entry, profile: "main" })),
        { name: "renamed", ...entry, profile: "main", branch: "master" },
      ],
      profiles: { main: { rolesInCode: [role] }, bold: { plan: { policies: ["AdministratorAccess"] } } },
      apiTokens: { viewer: sha256("viewer-token") },
      access: [{ who: ["token:viewer"], rights: ["view"] }],
      signIn: provider.signIn,
      slack: { events: ["state-at-risk"] },
      mirror: { registries: {}, engines: { tofu: nowhere, terraform: nowhere, terragrunt: nowhere } },
    },
    secrets: (prefix) => ({
      ...provider.secrets(prefix),
      [secretNames.slackWebhook(prefix)]: "not-an-address",
      [secretNames.hostToken(prefix, "infra")]: host.token,
      [secretNames.hostToken(prefix, "renamed")]: host.token,
      [secretNames.hostToken(prefix, "placeholder")]: "CHANGE_ME",
      [secretNames.hostToken(prefix, "revoked")]: "ghp_revoked0123456789",
    }),
  });
  onTestFinished(() => mode.stop().then(host.stop).then(provider.stop).then(repository.remove));
  const webhookSecret = mode.secret(secretNames.webhookSecret(mode.secretPrefix, "infra"));

  async function doctor(args: string, token = mode.apiToken) {
    const { code, stdout } = await runCommand(
      "doctor",
      "--url",
      mode.url,
      "--token",
      token,
      "--json",
      ...args.split(" "),
    );
    for (const secret of [host.token, webhookSecret, "ghp_revoked", "not-an-address", "CHANGE_ME"])
      expect(stdout).not.toContain(secret);
    const checks: Check[] = JSON.parse(stdout).checks;
    expect(checks.filter(({ status, fix }) => status === "finding" && !fix)).toEqual([]);
    const name = ({ check, subject = "" }: Check) => `${check} ${subject.replace(/^tostada-\w+\//, "")}`.trim();
    return { code, ...Object.fromEntries(checks.map((one) => [name(one), `${one.status}: ${one.message}`])) };
  }
  const is = (pattern: RegExp) => expect.stringMatching(pattern);

  expect(await doctor("--no-run", "wrong")).toEqual({ code: 1, "sign-in": is(/^finding/), "all else": is(/^unknown/) });
  expect(await doctor("--no-run", "viewer-token")).toMatchObject({ code: 1, installation: is(/^unknown.*administer/) });
  expect(await doctor("--no-run")).toMatchObject({
    code: 1,
    "fargate-quota": is(/^finding.*up to 2\.5/),
    "lambda-quota": is(/^finding/),
    alarms: is(/^finding.*confirmed/),
    access: is(/^finding/),
    "profile bold": is(/^finding.*AdministratorAccess/),
    [`role ${role}`]: is(/^finding.*no such role/),
    "secret slack_webhook": is(/^finding.*does not look like/),
    "secret repositories/unset/host_token": is(/^finding.*no value/),
    "secret repositories/placeholder/host_token": is(/^finding.*placeholder/),
    "host unset": is(/^unknown/),
    "host revoked": is(/^finding.*401/),
    "host renamed": is(/^finding.*no branch master/),
    "sync revoked": is(/^finding/),
    "layers revoked": is(/^finding.*no layers/),
    "layers infra": is(/^finding.*: loose\./),
    "webhook infra": is(/^finding.*No delivery/),
    "host infra": is(/^ok/),
    "sync infra": is(/^ok/),
    "test-run infra": is(/^skipped/),
  });

  Object.assign(account, { fargateVcpus: null, roles: { [role]: trusting("arn:aws:iam::123456789012:role/other") } });
  host.faults.rest = ({ method, url }, proceed) =>
    method === "POST" && url.pathname.includes("/statuses/")
      ? { status: 403, body: { message: "Resource not accessible by personal access token" } }
      : proceed();
  host.sendWebhooksTo(`${mode.url}/webhooks/infra`, "another secret");
  await host.pushed("main");
  expect(await doctor("--no-run")).toMatchObject({
    "fargate-quota": is(/^unknown/),
    [`role ${role}`]: is(/^finding.*does not admit/),
    "host infra": is(/^finding: The token lacks Commit statuses/),
    "webhook infra": is(/^finding.*wrong signature/),
    provider: is(/^finding/),
  });
  host.faults.rest = undefined;
  await mode.idle();
  expect(await doctor("--repository infra --layer bad")).toMatchObject({ "test-run infra": is(/^finding.*var/s) });

  const roles = { [role]: trusting("arn:aws:iam::123456789012:root") };
  Object.assign(account, { fargateVcpus: 6, lambdaConcurrency: 10, subscriptions: ["confirmed"], roles });
  provider.allow(`${mode.url}/auth/callback`);
  host.sendWebhooksTo(`${mode.url}/webhooks/infra`, webhookSecret);
  repository.commit("main", { loose: null });
  await host.pushed("main");
  await mode.idle();
  const mended = ["fargate-quota", "lambda-quota", "alarms", "provider", `role ${role}`];
  expect(await doctor("--no-run")).toMatchObject(Object.fromEntries(mended.map((name) => [name, is(/^ok/)])));
  const runs = mode.tasks.length;
  expect(await doctor("--repository infra")).toMatchObject({ code: 0, "test-run infra": is(/^ok: good was planned/) });
  expect(mode.tasks).toHaveLength(runs + 1);

  expect([host.statuses(repository.git("rev-parse", "main")), host.comments(1)]).toEqual([[], []]);
  const calls = mode.calls.filter(
    ({ roleArn, action }) => /Doctor|Webhook/.test(roleArn) || action.startsWith("lambda:"),
  );
  expect(calls.length).toBeGreaterThan(10);
  for (const call of calls) expect(await judgeCall(mode.template, call), JSON.stringify(call)).toBe("allowed");
});

it("tells which rights a token lacks on a real Gitea", LONG, async () => {
  const repository = gitRepository();
  const commit = repository.commit("main", { a: "" });
  const gitea = await startGitea();
  onTestFinished(() => gitea.stop().then(repository.remove));
  const hosted = await gitea.createRepository("infra", repository.directory);
  const promotion = [{ stages: ["staging/**", "prod/**"] }];
  const lacks = async (token: string) =>
    (await connectTo({ host: "gitea", url: hosted.url, promotion }, token)).lacks(commit);
  const reader = await gitea.tokenFor("reader", ["read:repository", "read:issue"]);
  await gitea.api("PUT", `${hosted.path}/collaborators/reader`, { permission: "write" });

  expect(await lacks(gitea.token)).toEqual([]);
  expect(await lacks(reader)).toEqual([
    "Administrator access to the repository",
    "the scope write:repository",
    "the scope write:issue",
    "the right to push, for promotions",
  ]);
  expect([await hosted.statuses(commit), await gitea.api("GET", `${hosted.path}/issues?state=all`)]).toEqual([[], []]);
});
