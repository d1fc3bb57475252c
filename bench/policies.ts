/** The CPU time and memory that Rego policies take on a large plan: `npx tsx bench/policies.ts [MiB] [policies]`. Needs `opa` on PATH. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compilePolicy } from "../src/adapters/rego/compile.ts";
import { evaluateRego } from "../src/adapters/rego/compiled-policy.ts";

const [mebibytes = 120, policies = 10] = process.argv.slice(2).map(Number);

const POLICY = `package main

deny contains msg if {
	some change in input.resource_changes
	"create" in change.change.actions
	not change.change.after.tags.owner
	msg := sprintf("%s has no owner tag", [change.address])
}

warn contains change.address if {
	some change in input.resource_changes
	"delete" in change.change.actions
}
`;

/** Resources of many small attributes, which cost Rego far more than a few long ones. Every hundredth has no owner. */
function planOf(bytes: number): { json: string; resources: number } {
  const [planned, changes]: [string[], string[]] = [[], []];
  for (let size = 0; size < bytes;) {
    const index = changes.length;
    const names = { address: `aws_s3_bucket.all[${index}]`, mode: "managed", type: "aws_s3_bucket", name: "all" };
    const settings = Array.from({ length: 40 }, (_, at) => [`setting_${at}`, at % 4 ? `value-${index}-${at}` : at]);
    const after = { ...Object.fromEntries(settings), tags: index % 100 ? { owner: "platform" } : {} };
    const change = { actions: ["create"], before: null, after, after_unknown: { id: true }, after_sensitive: {} };
    size += planned[planned.push(JSON.stringify({ ...names, values: after, sensitive_values: {} })) - 1]?.length ?? 0;
    size += changes[changes.push(JSON.stringify({ ...names, change })) - 1]?.length ?? 0;
  }
  const values = `{"root_module":{"resources":[${planned.join(",")}]}}`;
  const json = `{"format_version":"1.2","planned_values":${values},"resource_changes":[${changes.join(",")}]}`;
  return { json, resources: changes.length };
}

const directory = mkdtempSync(join(tmpdir(), "tostada-bench-"));
writeFileSync(join(directory, "policy.rego"), POLICY);
const policy = compilePolicy(directory);
rmSync(directory, { recursive: true });

const { json, resources } = planOf(mebibytes * 2 ** 20);
console.log(`A plan of ${mebibytes} MiB, with ${resources} resources`);
const before = process.cpuUsage();
for (let count = 1; count <= policies; count++) {
  const [denied] = evaluateRego(policy, json, {}, 600_000);
  if (!Array.isArray(denied?.value) || denied.value.length !== Math.ceil(resources / 100))
    throw new Error("The policy did not find the resources without an owner.");
  const { user, system } = process.cpuUsage(before);
  const peak = Math.round(process.resourceUsage().maxRSS / 1024);
  console.log(`${count}: ${((user + system) / 1e6).toFixed(1)} s of CPU in all, peak memory ${peak} MiB`);
}
