import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { differences, outputsOf } from "./differential-compare.ts";
import { Clone } from "./differential-plain.ts";
import { reachOf } from "./differential-screen.ts";
import type { CodeSet } from "./differential-set.ts";
import { type Candidate, withUpstreams } from "./differential-survey.ts";

const CONSTANTS = /^\s*(skip_outputs\s*=\s*"?true|enabled\s*=\s*"?false)/m;

/**
 * Whether plain Terragrunt put a mock in place of a missing output. It says so itself, unless it merged mocks with real
 * outputs. So such a unit is applied again without merging, and must then fail or give other outputs.
 */
export async function restsOnMocks(set: CodeSet, root: Candidate, checkout: RegExp): Promise<boolean> {
  const { apply, state = "{}" } = set.baselines.get(root.id) ?? {};
  const clone = await Clone.of(set.repository, set.scratch);
  if (root.stack !== undefined) await clone.generate(root.stack);
  const files = reachOf(clone.directory, root.path).files.map((path) => join(clone.directory, path));
  // It says the same of mocks that are constants, and those excuse nothing.
  const hasConstants = files.some((file) => CONSTANTS.test(readFileSync(file, "utf8")));
  if (apply && "usedMocks" in apply && apply.usedMocks && !hasConstants) return true;

  for (const upstream of withUpstreams([root], set.candidates).slice(0, -1)) await clone.apply(upstream);
  for (const file of files) {
    writeFileSync(file, readFileSync(file, "utf8").replaceAll(/^\s*mock_outputs_merge_\w+\s*=.*$/gm, ""));
  }
  if ((await clone.apply(root)).failure !== undefined) return true;
  const unmerged = outputsOf((await clone.pullState(root)) ?? "{}", checkout);
  return differences({ outputs: { plain: outputsOf(state, checkout), tostada: unmerged } }).length > 0;
}
