import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { sharedStory } from "../support/story.ts";

const story = sharedStory({
  repository: { localState: true, layers: [{ match: "net", profile: "network" }] },
  profiles: { default: {}, network: {} },
});

const stateOf = (id: string) => join(story.cloud, `${id}.tfstate`);
const backend = (id: string) => `terraform {\nbackend "local" { path = "${stateOf(id)}" }\n}\n`;
const net = () => `${backend("net")}resource "terraform_data" "vpc" {}\noutput "vpc" { value = terraform_data.vpc.id }`;
const db = (size: number) => `${backend("db")}
data "terraform_remote_state" "net" {
  backend = "local"
  config  = { path = "${stateOf("net")}" }
}
resource "terraform_data" "db" { input = { vpc = data.terraform_remote_state.net.outputs.vpc, size = ${size} } }
output "db" { value = terraform_data.db.output }`;

function applyFromLaptop(id: string, code: string, ...flags: string[]) {
  const cwd = join(story.cloud, "laptop", id);
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, "main.tf"), code);
  execFileSync("tofu", ["init"], { cwd });
  execFileSync("tofu", ["apply", "-auto-approve", ...flags], { cwd });
}
const output = (id: string, name: string) => JSON.parse(readFileSync(stateOf(id), "utf8")).outputs[name].value;

it("applies only the merged change, with no click, after an upstream was replaced from a laptop", async () => {
  applyFromLaptop("net", net());
  applyFromLaptop("db", db(1));
  await story.push("main", { "net/main.tf": net(), "db/main.tf": db(1) });
  expect(await story.statuses()).toEqual({ net: "in-sync", db: "in-sync" });

  const destroyed = output("net", "vpc");
  applyFromLaptop("net", net(), "-replace=terraform_data.vpc");
  applyFromLaptop("db", db(1));
  const number = await story.propose("larger", { "db/main.tf": db(2) });
  expect(story.comment(number)).not.toContain(destroyed);

  applyFromLaptop("net", net(), "-replace=terraform_data.vpc");
  applyFromLaptop("db", db(1));
  await story.merge(number);
  expect(output("db", "db")).toEqual({ vpc: output("net", "vpc"), size: 2 });
  expect(await story.statuses()).toEqual({ net: "in-sync", db: "in-sync" });
});
