import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { STARTING_RULE } from "../../src/core/config/access.ts";
import { secretNames } from "../../src/core/config/secret-names.ts";
import { startGitHost } from "../../src/local/git-host/git-host.ts";
import { gitRepository } from "../support/git-repository.ts";
import { judgeCall } from "../support/iam.ts";
import { sharedStory } from "../support/story.ts";

const PASSWORD = "planted-password-4c81e7";

const appsRepo = gitRepository();
appsRepo.commit("main", {});
const apps = await startGitHost({ repository: appsRepo.directory });
afterAll(() => apps.stop().finally(appsRepo.remove));

const story = sharedStory({
  repository: { apply: "auto" },
  others: { apps: { secret: apps.token, entry: { host: "github", url: apps.url, profile: "apps", apply: "auto" } } },
  profiles: {
    default: {},
    apps: { plan: { policies: ["ReadOnlyAccess"] }, apply: { policies: ["AdministratorAccess"] } },
  },
  deployment: {
    access: [STARTING_RULE, { who: ["profile:apps"], rights: ["read", "reveal"], keys: ["layers/infra/db/*"] }],
  },
});

const database = (host: string, size: number) => ({
  "db/main.tf": `
variable "cloud_dir" {}
resource "terraform_data" "server" { input = ${size} }
output "host" { value = "${host}" }
output "size" { value = ${size} }
output "password" {
  value     = file("\${var.cloud_dir}/password")
  sensitive = true
}`,
});
const infraRules = (more: string) => ({
  "tostada.yaml": `layers:
  - match: db
    provides: { host: { type: string }, size: { type: integer }, ${more} }
  - match: dns
    consumes: { target: { from: db, output: host } }
`,
});
const DNS = 'variable "target" {}\nresource "terraform_data" "record" { input = "CNAME ${var.target}" }\n';
/** Its variable is not marked, and cannot be: the password is a key. */
const WEB = `
variable "db_host" { type = string }
variable "password" { type = string }
resource "terraform_data" "login" {
  for_each = toset([var.password])
  provisioner "local-exec" { command = "echo \${var.db_host} \${each.key} | tee -a $TF_VAR_cloud_dir/journal.log" }
}
output "logins" { value = { for key, one in terraform_data.login : key => one.id } }
`;
const APPS_RULES = `layers:
  - match: "*"
    consumes: { db_host: { from: "infra:db", output: host }, password: { from: "infra:db" } }
  - match: web
    provides: { logins: {} }
`;

it("passes values to another repository and to a script, shows their effect in pull requests, and leaks none", async () => {
  const { mode } = story;
  apps.sendWebhooksTo(`${mode.url}/webhooks/apps`, mode.secret(secretNames.webhookSecret(mode.secretPrefix, "apps")));
  writeFileSync(join(story.cloud, "password"), PASSWORD);
  await story.push("main", { ...database("db-1", 1), "dns/main.tf": DNS, ...infraRules("password: { type: string }") });
  appsRepo.commit("main", {
    "web/terragrunt.hcl": 'inputs = { db_host = "outdated" }\n',
    "web/main.tf": WEB,
    "tostada.yaml": APPS_RULES,
  });
  await apps.pushed("main");
  await story.idle();
  expect(await story.statuses()).toEqual({ db: "in-sync", dns: "in-sync", web: "in-sync" });
  expect(story.journal()).toEqual([`db-1 ${PASSWORD}`]);

  const script = ["sh", "-c", 'echo "$HOST has size $SIZE"'];
  expect(
    await story.cli("config", "run", "--from", "layers/infra/db", "--without-sensitive", "--", ...script),
  ).toMatchObject({
    stdout: "db-1 has size 1\n",
  });
  const listed = (await story.cli("contracts")).stdout;
  expect(listed).toMatch(/^infra:db +host +string +published +apps:web, infra:dns$/m);
  expect(listed).toMatch(/^apps:web +logins +any +published, sensitive +nobody$/m);
  expect(listed).toMatch(/^apps:web +password +infra:db +password +available, sensitive$/m);

  const onStateOf = (layer: string) =>
    mode.calls.filter(({ resource }) => resource.endsWith(`/${layer}/terraform.tfstate`));
  const [{ resource }, roles] = [
    onStateOf("infra/db")[0]!,
    new Set(onStateOf("apps/web").map(({ roleArn }) => roleArn)),
  ];
  const verdicts = [...roles].map((roleArn) => judgeCall(mode.template, { roleArn, action: "s3:GetObject", resource }));
  expect(await Promise.all(verdicts)).toEqual(["denied", "denied"]);

  const plans = story.countRuns("plan");
  await story.push("main", database("db-1", 2));
  expect([plans(), await story.statuses()]).toEqual([1, { db: "in-sync", dns: "in-sync", web: "in-sync" }]);

  const shown = (number: number) => story.comment(number).replaceAll("\u200B", "");
  const moving = await story.propose("move", database("db-2", 2));
  expect(shown(moving)).toMatch(/^- +input += "CNAME db-1"\n\+ +input += "CNAME db-2"$/m);
  expect(shown(moving)).toContain("The output host changes, and is consumed by apps:web.");
  expect(story.status("move")?.state).toBe("success");

  const breaking = await story.propose("break", infraRules(""));
  expect(shown(breaking)).toContain("this removes the output password of db, which is consumed by apps:web");
  expect(story.status("break")?.state).toBe("failure");

  appsRepo.commit("careless", {
    "tostada.yaml": `${APPS_RULES}  - match: job\n`,
    "web/main.tf": WEB.replaceAll(/login\b/g, "account"),
    "job/main.tf": 'variable "db_host" {}\nvariable "password" {}\noutput "port" { value = tonumber(var.password) }\n',
  });
  const careless = await apps.openPullRequest({ branch: "careless", title: "Careless" });
  await story.idle();
  const [{ body }] = apps.comments(careless) as [{ body: string }];
  expect(body).toContain('terraform_data.login["***"]');
  expect(body).toMatch(/cannot\s+convert/);

  const { items, objects, log } = await mode.dump();
  const texts = Object.entries(objects).filter(([key]) => /\/log\/|plan\.txt/.test(key));
  const comments = [body, shown(moving), shown(breaking)];
  const everything = [items, log, texts, mode.events, mode.tasks, mode.executions, story.slack(), comments, listed];
  expect(JSON.stringify(everything)).not.toContain(PASSWORD);
  const reads = mode.executions.filter(({ name }) => name.startsWith("read"));
  expect([mode.tasks.length - reads.length, reads.length]).toEqual([13, 2]);
}, 300_000);
