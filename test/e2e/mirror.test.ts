import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { sharedStory } from "../support/story.ts";
import {
  OLDER_TOFU,
  olderTofu,
  PLATFORM,
  PROVIDER_VERSIONS,
  providerProgram,
  realProvider,
  zipOf,
  zipped,
} from "../support/upstream-programs.ts";
import { mirrorOf, sha256Of, startUpstream } from "../support/upstream.ts";

const upstream = await startUpstream();
const story = sharedStory({
  repository: { apply: "auto", layers: [{ match: "manual/**", apply: "manual" }] },
  deployment: { mirror: mirrorOf(upstream) },
});
beforeAll(async () => {
  for (const type of ["null", "random", "local", "time"] as const)
    await upstream.publishProvider(await realProvider(type));
});
afterEach(() => void upstream.downloads.splice(0));
afterAll(upstream.stop);

const archiveOf = (type: string, version: string) => `terraform-provider-${type}_${version}_${PLATFORM}.zip`;
const logOf = async (id: string) => (await story.api.log((await story.layer(id)).runId!)).text;
const inCloud = (name: string) => readFileSync(join(story.cloud, name), "utf8");

/** A small archive that runs the real null provider, and adds its own version to the journal at each start. */
async function publishBuild(type: string, version: string) {
  const script = `#!/bin/sh\necho ${type} ${version} >> "${story.cloud}/journal.log"\nexec "${await providerProgram("null")}"\n`;
  const member = `terraform-provider-${type}_v${version}`;
  const archives = {
    other_arm64: zipOf(member, Buffer.from(`${version} for another platform`)),
    [PLATFORM]: zipOf(member, Buffer.from(script)),
  };
  await upstream.publishProvider({ source: `acme/${type}`, version, archives });
  return Object.values(archives).map((bytes) => `zh:${sha256Of(bytes)}`);
}
const buildsRun = (type: string) => [...new Set(story.journal().filter((line) => line.startsWith(`${type} `)))];
const using = (type: string, version = ">= 0") => `
terraform {
  required_providers {
    null = { source = "acme/${type}", version = "${version}" }
  }
}
provider "null" {}
resource "null_resource" "a" {}
`;

const note = (name: string, value: string) => `
resource "null_resource" "note" {
  triggers = { value = ${value} }
  provisioner "local-exec" {
    command = "printf \${self.triggers.value} > $TF_VAR_cloud_dir/${name}"
  }
}
`;
const threeEngines = (turn: number) => ({
  "tofu/main.tf": `
    provider "random" {}
    resource "random_id" "a" { byte_length = ${turn} }
    ${note("tofu", "random_id.a.hex")}`,
  "terraform/main.tf": `
    provider "local" {}
    variable "cloud_dir" {}
    resource "local_file" "a" {
      filename = "\${var.cloud_dir}/terraform"
      content  = "turn ${turn}"
    }`,
  "terragrunt/main.tf": `
    resource "time_static" "a" { rfc3339 = "200${turn}-01-01T00:00:00Z" }
    ${note("terragrunt", "time_static.a.year")}`,
});

it("tofu, terraform and terragrunt apply with real providers that are fetched once, also with upstream down", async () => {
  await story.push("main", {
    ...threeEngines(1),
    "tostada.yaml": "layers: [{ match: terraform, engine: terraform }]",
    "terragrunt/terragrunt.hcl": "",
  });
  const inSync = { status: "in-sync" };
  expect(await story.layers()).toMatchObject({
    tofu: { ...inSync, engine: "opentofu" },
    terraform: { ...inSync, engine: "terraform" },
    terragrunt: { ...inSync, engine: "terragrunt" },
  });
  expect(["tofu", "terraform", "terragrunt"].map(inCloud)).toEqual([
    expect.stringMatching(/^\w{2}$/),
    "turn 1",
    "2001",
  ]);
  // Two of the layers wanted the null provider at the same time.
  expect(upstream.downloads.toSorted()).toEqual(
    (["local", "null", "random", "time"] as const).map((type) => archiveOf(type, PROVIDER_VERSIONS[type])),
  );

  upstream.stop();
  await story.push("main", threeEngines(2)).finally(upstream.resume);
  expect(await story.layers()).toMatchObject({ tofu: inSync, terraform: inSync, terragrunt: inSync });
  expect(["tofu", "terraform", "terragrunt"].map(inCloud)).toEqual([
    expect.stringMatching(/^\w{4}$/),
    "turn 2",
    "2002",
  ]);
}, 300_000);

it("a tampered archive is refused with its cause and never runs, and the true one is taken later", async () => {
  const version = "2.0.0-rc.1";
  await publishBuild("two-words", version);
  upstream.faults.set(archiveOf("two-words", version), "tampered");
  const number = await story.propose("tampered", { "tampered/main.tf": using("two-words", version) });
  expect(story.comment(number)).toMatch(/acme\/two-words 2\.0\.0-rc\.1 .* does not match its checksum/);
  expect(story.comment(number)).not.toMatch(/proof=\w/);
  expect(story.status("tampered")).toMatchObject({ state: "failure" });
  expect(buildsRun("two-words")).toEqual([]);

  upstream.faults.clear();
  await story.api.plan("infra", { match: "tampered", pullRequest: number });
  await story.idle();
  expect(story.status("tampered")).toMatchObject({ state: "success" });
  expect(buildsRun("two-words")).toEqual([`two-words ${version}`]);
});

it("so is a tampered engine", async () => {
  await upstream.publishEngine("terraform", "1.2.3", { [PLATFORM]: zipOf("terraform", Buffer.from("never runs")) });
  upstream.faults.set(`terraform_1.2.3_${PLATFORM}.zip`, "tampered");
  const engine = await story.propose("tampered-engine", {
    "e/main.tf": using("two-words"),
    "e/.terraform-version": "1.2.3",
  });
  expect(story.comment(engine)).toMatch(/terraform 1\.2\.3 .* does not match its checksum/);
});

const lockFile = (host: string, type: string, hashes: string[]) =>
  `provider "${host}/acme/${type}" {\n  version = "1.0.0"\n  hashes = ${JSON.stringify(hashes)}\n}\n`;
const OTHER_PLATFORM = `h1:${Buffer.alloc(32, 1).toString("base64")}`;

it("a lock file from another platform decides the version, unless the unit itself asks for -upgrade", async () => {
  const hashes = [OTHER_PLATFORM, ...(await publishBuild("locked", "1.0.0"))];
  await publishBuild("locked", "1.1.0");
  story.taskEnv.TF_CLI_ARGS_init = "-upgrade";
  const number = await story.propose("locked", {
    "locked/terraform/main.tf": using("locked"),
    "locked/terraform/.terraform.lock.hcl": lockFile("registry.terraform.io", "locked", hashes),
    "locked/unit/main.tf": using("locked"),
    "locked/unit/.terraform.lock.hcl": lockFile("registry.opentofu.org", "locked", hashes),
    "locked/unit/terragrunt.hcl": `terraform {
      extra_arguments "newest" {
        commands  = ["init"]
        arguments = ["-upgrade"]
      }
    }`,
    "locked/foreign/main.tf": using("locked"),
    "locked/foreign/.terraform.lock.hcl": lockFile("registry.opentofu.org", "locked", [OTHER_PLATFORM]),
  });
  delete story.taskEnv.TF_CLI_ARGS_init;

  expect(buildsRun("locked").toSorted()).toEqual(["locked 1.0.0", "locked 1.1.0"]);
  expect(story.comment(number).match(/^\|.*`locked\/(terraform|unit)`.* to create/gm)).toHaveLength(2);
  expect(story.comment(number)).toContain(`tofu providers lock -platform=${PLATFORM}`);
});

it("without a lock file, an apply runs its plan's build, and the next plan takes a newly published one", async () => {
  await publishBuild("moving", "1.0.0");
  await story.push("main", { "manual/app/main.tf": using("moving") });
  await publishBuild("moving", "1.1.0");
  await story.api.approve("infra", { layer: "manual/app" });
  await story.idle();
  expect(await logOf("manual/app")).toContain("Apply complete! Resources: 1 added");
  expect(buildsRun("moving")).toEqual(["moving 1.0.0"]);

  await story.api.plan("infra", { match: "manual/app" });
  await story.idle();
  expect(buildsRun("moving")).toEqual(["moving 1.0.0", "moving 1.1.0"]);
});

it("two layers run on two real versions of OpenTofu, and the mirror fetches the one that the task lacks", async () => {
  await upstream.publishEngine("tofu", OLDER_TOFU, { [PLATFORM]: await zipped(await olderTofu(), "tofu") });
  await publishBuild("shared", "1.0.0");
  await story.push("main", {
    "old/main.tf": using("shared"),
    "old/.opentofu-version": OLDER_TOFU,
    "new/main.tf": `${using("shared")}terraform { required_version = "> ${OLDER_TOFU}" }`,
  });
  expect(await story.statuses()).toMatchObject({ old: "in-sync", new: "in-sync" });
  const { objects } = await story.mode.dump();
  const writerOf = (id: string) =>
    JSON.parse(Object.entries(objects).find(([key]) => key.includes(`/${id}/`) && key.endsWith(".tfstate"))![1])
      .terraform_version;
  expect(writerOf("old")).toBe(OLDER_TOFU);
  expect(writerOf("new")).toMatch(/^1\.\d\d\./);
  expect(upstream.downloads.toSorted()).toEqual([archiveOf("shared", "1.0.0"), `tofu_${OLDER_TOFU}_${PLATFORM}.zip`]);
});
