/** The CPU time to learn a large sensitive value and its successor, and to mask a plan that shows both: `npx tsx bench/masking.ts`. */
import { createHash } from "node:crypto";
import { Masker } from "../src/core/masking/masker.ts";
import { RunLog } from "../src/runner/task/run-log.ts";

const hash = (at: number): string => createHash("sha1").update(String(at)).digest("hex");

const SHAPES: Record<string, (at: number) => string> = {
  YAML: (at) => `- name: setting-${at}\n  value: ${hash(at).slice(0, 8 + (at % 30))}\n`,
  "one line, repeated": () => "- name: the same setting\n",
};

async function cpuSeconds(lineAt: (at: number) => string, bytes: number): Promise<number> {
  let value = "";
  for (let at = 0; value.length < bytes; at++) value += lineAt(at);
  const plan = `~ output = <<-EOT\n${value.replaceAll(/^/gm, "      ")}+ one: more line\nEOT\n`;
  let logged = "";

  const before = process.cpuUsage();
  const masker = new Masker();
  masker.addSensitive([value, `${value}one: more line\n`]);
  const log = new RunLog(masker, async (_, text) => void (logged += text));
  const stream = log.stream();
  for (let at = 0; at < plan.length; at += 2 ** 16) stream.write(plan.slice(at, at + 2 ** 16));
  stream.end();
  const text = masker.mask(plan);
  const { user, system } = process.cpuUsage(before);

  await log.close();
  if (/setting|more line|left out/.test(text + logged)) throw new Error("The value was not masked as it should be.");
  return (user + system) / 1e6;
}

for (const [shape, lineAt] of Object.entries(SHAPES)) {
  for (const bytes of [400_000, 4_000_000])
    console.log(`${shape}, ${bytes / 1000} KB: ${(await cpuSeconds(lineAt, bytes)).toFixed(2)} s of CPU`);
}
