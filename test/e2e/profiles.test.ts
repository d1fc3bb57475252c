import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, it } from "vitest";
import type { TaskPlacement } from "../../src/local/aws/task-placement.ts";
import { deployAccountRoles, startOtherAccounts } from "../support/other-accounts.ts";
import { resource, sharedStory } from "../support/story.ts";

const [STAGING, LIVE] = ["111111111111", "222222222222"];
const SUBNETS = ["subnet-a", "subnet-b", "subnet-c"];
const PARAMETER = "a-value-from-the-parameter-store";
const rolesIn = (account: string) => ({
  plan: `arn:aws:iam::${account}:role/tostada-plan`,
  apply: `arn:aws:iam::${account}:role/tostada-apply`,
});

let launches: TaskPlacement[] = [];
let hasRoom: (placement: TaskPlacement) => boolean;
beforeEach(() => {
  launches = [];
  hasRoom = () => true;
});

const story = sharedStory({
  repository: { apply: "auto", layers: [{ match: "thrifty/**", profile: "thrifty" }] },
  profiles: {
    default: {
      accounts: { default: rolesIn(STAGING), live: rolesIn(LIVE) },
      plan: { policies: ["AdministratorAccess"] },
    },
    thrifty: {
      spot: true,
      dedicatedCluster: true,
      network: { subnetIds: SUBNETS, securityGroupIds: ["sg-1"] },
      apply: { secrets: { FROM_SSM: "ssm:/thrifty/token" } },
    },
  },
  secrets: { "ssm:/thrifty/token": PARAMETER },
  hasRoom(placement) {
    launches.push(placement);
    return hasRoom(placement);
  },
});

let accounts: Awaited<ReturnType<typeof startOtherAccounts>>;
let taskRoles: Record<string, string>;
beforeAll(async () => {
  const { template } = story.mode;
  const [, output] = Object.entries(template.outputs).find(([name]) => name.includes("TaskRolesdefault"))!;
  taskRoles = Object.fromEntries(output.split(" ").map((pair) => pair.split("=")));
  const roles = [STAGING, LIVE].flatMap((account) => deployAccountRoles(account, taskRoles));
  accounts = await startOtherAccounts(story.mode, { ...template, resources: [...template.resources, ...roles] });
  Object.assign(story.taskEnv, { AWS_ENDPOINT_URL_STS: accounts.url, AWS_ENDPOINT_URL_S3: accounts.url });
});
afterAll(() => accounts.close());

const stateIn = (account: string, key: string, more: string) => `
    bucket = "state-${account}"
    key    = "${key}.tfstate"
    region = "us-east-1"
    use_path_style              = true
    skip_s3_checksum            = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
    ${more}
`;
const layerIn = (account: string, more = "") =>
  `terraform {\n  backend "s3" {${stateIn(account, "app", more)}}\n}\n${resource(`in_${account}`)}`;
const distinct = (calls: typeof accounts.calls) =>
  [...new Set(calls.map(({ roleArn, resource: on, verdict }) => `${roleArn} ${verdict} ${on}`))].toSorted();

it("with two accounts, a plan gets each one's plan role, and its apply each one's apply role", async () => {
  await story.push("main", {
    "staging/main.tf": layerIn(STAGING),
    "live/main.tf": layerIn(LIVE, 'profile = "live"'),
  });
  expect(await story.layers()).toMatchObject({ staging: { status: "in-sync" }, live: { status: "in-sync" } });

  const calls = (action: string) => distinct(accounts.calls.filter((call) => call.action === action));
  expect(calls("sts:AssumeRole")).toEqual([
    ...[STAGING, LIVE].map((account) => `${taskRoles.ApplyTaskRole} allowed ${rolesIn(account).apply}`),
    ...[STAGING, LIVE].map((account) => `${taskRoles.PlanTaskRole} allowed ${rolesIn(account).plan}`),
  ]);
  expect(calls("s3:PutObject")).toEqual(
    [STAGING, LIVE].map((account) => `${rolesIn(account).apply} allowed arn:aws:s3:::state-${account}/app.tfstate`),
  );
  expect(accounts.objects.get(`/state-${LIVE}/app.tfstate`)?.toString()).toContain(`in_${LIVE}`);
});

it("a pull request that names an apply role is denied it, from the task's role and from the plan role", async () => {
  const from = accounts.calls.length;
  const attempts = [STAGING, LIVE].flatMap((account) =>
    ["_tostada-task", account === LIVE ? "live" : "default"].map(
      (profile) => `
data "terraform_remote_state" "as_${profile}_${account}" {
  backend = "s3"
  config = {${stateIn(account, "other", `profile = "${profile}"\nassume_role = { role_arn = "${rolesIn(account).apply}" }`)}}
}`,
    ),
  );
  const number = await story.propose("greedy", { "greedy/main.tf": attempts.join("\n") });
  expect(story.comment(number)).toContain("AccessDenied");
  expect(distinct(accounts.calls.slice(from).filter(({ resource: on }) => on.endsWith("/tostada-apply")))).toEqual(
    [STAGING, LIVE]
      .flatMap((account) =>
        [taskRoles.PlanTaskRole, rolesIn(account).plan].map((role) => `${role} denied ${rolesIn(account).apply}`),
      )
      .toSorted(),
  );
});

it("a plan that Spot refuses runs on demand, tasks move on from full zones, and an apply is never on Spot", async () => {
  hasRoom = ({ capacityProvider, subnets }) => capacityProvider === "FARGATE" && subnets.includes("subnet-b");
  const [from, keep] = [
    story.mode.tasks.length,
    'provisioner "local-exec" { command = "echo $FROM_SSM | tee -a $TF_VAR_cloud_dir/journal.log" }',
  ];
  await story.push("main", { "thrifty/zones/main.tf": resource("zones", '"1"', keep) });

  expect((await story.layer("thrifty/zones")).status).toBe("in-sync");
  const place = {
    subnets: ["subnet-b"],
    securityGroups: ["sg-1"],
    hasPublicIp: false,
    clusterArn: expect.stringMatching(/-thrifty$/),
  };
  expect(story.mode.tasks.slice(from)).toMatchObject([place, place]);
  const [first, ...later] = launches;
  expect(first!.capacityProvider).toBe("FARGATE_SPOT");
  expect(new Set(later.map(({ capacityProvider }) => capacityProvider))).toEqual(new Set(["FARGATE"]));
  expect(later[0]!.subnets).not.toEqual(first!.subnets);
  expect(launches.length).toBeLessThanOrEqual(1 + 2 * SUBNETS.length);

  expect(story.made(PARAMETER)).toBe(1);
  expect(JSON.stringify(await story.mode.dump())).not.toContain(PARAMETER);
});

it("an interrupted plan runs again on demand, and an apply is stopped in its profile's own cluster", async () => {
  const { tasks, executions } = story.mode;
  const from = tasks.length;
  const started = join(story.cloud, "started");
  story.repo.commit("main", {
    "thrifty/stopped/main.tf": `
resource "terraform_data" "slow" {
  provisioner "local-exec" { command = "touch ${started}; sleep 600" }
}`,
  });
  await story.host.pushed("main");
  await story.until(
    async () => tasks[from] && (await story.table.runs.get(tasks[from]!.overrides.TOSTADA_RUN_ID!))?.task,
  );
  tasks[from]!.interrupt();

  await story.until(() => existsSync(started));
  executions.at(-1)!.abort();
  await story.idle();
  await story.tick();
  expect(tasks.slice(from, from + 3)).toMatchObject([
    { capacityProvider: "FARGATE_SPOT", stopCode: "SpotInterruption" },
    { capacityProvider: "FARGATE", exitCode: 0 },
    { capacityProvider: "FARGATE", stopCode: "UserInitiated", stoppedReason: "Its Tostada run has ended" },
  ]);
  expect(await story.table.runs.get(tasks[from]!.overrides.TOSTADA_RUN_ID!)).toMatchObject({
    spentOnSpot: { launches: 1, claims: 1 },
    result: { outcome: "planned" },
  });
});
