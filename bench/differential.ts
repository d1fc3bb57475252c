import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { sha256 } from "../src/core/digest.ts";
import { isInSandbox, rerunInSandbox } from "./differential-sandbox.ts";
import { type CodeSet, openSet, recordBaselines, Results } from "./differential-set.ts";
import { type Candidate, catalogueOf, groupsOf } from "./differential-survey.ts";
import { judge, type Verdict } from "./differential-verdict.ts";

const USAGE = `Usage: npm run bench:differential -- DIR [options]
  --only REGEX    only the roots whose paths match, and their upstreams
  --outputs-only  apply and compare outputs, without the plans on each other's state
  --resume        keep Tostada's earlier results, and go on with the other roots
  --failures      the same, and run the roots that differed again
  --cache DIR     where results are kept; by default under the temporary directory
  --jobs N        how many roots at once
  --keep-network  run where no network namespace can be made`;
/** Roots to an installation. An interrupted run loses one batch at most. */
const BATCH = 40;

const flag = { type: "boolean", default: false } as const;
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: "string", default: "" },
    "outputs-only": flag,
    resume: flag,
    failures: flag,
    cache: { type: "string" },
    jobs: { type: "string", default: String(availableParallelism() + 1) },
    "keep-network": flag,
  },
});
const [given] = positionals;
const jobs = Number(options.jobs);
if (!given || positionals.length > 1 || !existsSync(given) || !(Number.isInteger(jobs) && jobs > 0)) {
  console.error(USAGE);
  process.exit(2);
}
const source = realpathSync(given);
const wanted = resolve(
  options.cache ?? join(tmpdir(), "tostada-differential", `${basename(source)}-${sha256(source).slice(0, 8)}`),
);
mkdirSync(wanted, { recursive: true });
const cache = realpathSync(wanted);
if (!isInSandbox()) process.exit(await rerunInSandbox(source, cache, options["keep-network"]));

const set = await openSet(source, cache);
const chosen = [...set.candidates.values()].filter(({ id }) => new RegExp(options.only).test(id));
const runnable = chosen.filter(({ skipped }) => !skipped);
await recordBaselines(set, runnable, jobs);
const roots = runnable.filter(({ id }) => set.baselines.get(id)?.apply.failure === undefined);

const verdicts = new Results<Verdict>(join(cache, "tostada.json"));
if (!options.resume && !options.failures) verdicts.remove(roots.map(({ id }) => id));
const due = roots.filter(({ id }) => !verdicts.get(id) || (options.failures && verdicts.get(id)?.differences.length));
const catalogue = await catalogueOf(set.repository);
let done = 0;
for (const batch of batchesOf(set, due)) {
  rmSync(set.scratch, { recursive: true, force: true });
  verdicts.add(await judge(set, batch, catalogue, { jobs, outputsOnly: options["outputs-only"] }));
  done += batch.filter((root) => due.includes(root)).length;
  console.error(`Tostada has been through ${done} of ${due.length}.`);
}
report();
process.exit(roots.some(({ id }) => verdicts.get(id)?.differences.length !== 0) ? 1 : 0);

function batchesOf({ candidates }: CodeSet, all: readonly Candidate[]): Candidate[][] {
  const batches: Candidate[][] = [];
  for (const group of groupsOf(all, candidates)) {
    const last = batches.at(-1);
    if (last && last.length < BATCH) last.push(...group);
    else batches.push(group);
  }
  return batches;
}

/** Each directory is in one row of the totals, and has a line of its own in the file. */
function report(): void {
  const rows = new Map<string, string[]>();
  const add = (row: string, id: string, cause?: string): void => {
    rows.set(row, [...(rows.get(row) ?? []), cause ? `${id}: ${cause}` : id]);
  };
  const kindOf = (cause: string): string => cause.split(":", 1).join();
  for (const { id, skipped } of chosen) {
    const [failure, verdict] = [set.baselines.get(id)?.apply.failure, verdicts.get(id)];
    if (skipped) add(`Not run: ${kindOf(skipped)}`, id, skipped);
    else if (!verdict) add("The plain engine does not apply it", id, failure);
    else if (verdict.differences.length > 0) add("Differs", id, verdict.differences.join("; "));
    else if (verdict.exception) add(`Not applied, since ${kindOf(verdict.exception)}`, id, verdict.exception);
    else if (verdict.outputsUnchecked) add(`Applied, but not compared, since ${verdict.outputsUnchecked}`, id);
    else if (verdict.plansUnchecked)
      add(`The same outputs; ${kindOf(verdict.plansUnchecked)}`, id, verdict.plansUnchecked);
    else add("The same outputs, and no changes on each other's state", id);
  }
  const sorted = [...rows].toSorted(([a], [b]) => a.localeCompare(b));
  const listing = (shown: typeof sorted): string =>
    shown.map(([row, lines]) => `${row}\n${lines.map((line) => `  ${line}\n`).join("")}`).join("\n");
  const unfound = roots.filter(({ id }) => !catalogue.layers.some((layer) => layer.id === id)).map(({ id }) => id);
  const file = join(cache, "report.txt");
  writeFileSync(
    file,
    listing([...sorted, ["Of those that the plain engine applies, not layers unless named", unfound]]),
  );

  console.log(listing(sorted.filter(([row]) => /^(Differs|Not applied|Applied, but)/.test(row))));
  for (const [row, lines] of sorted) console.log(`${String(lines.length).padStart(6)}  ${row}`);
  const applied = roots.filter(({ id }) => verdicts.get(id)?.applied);
  const units = roots.filter(({ program }) => program === "terragrunt");
  console.log(
    `\nThe plain engine applies ${roots.length} of ${chosen.length} (${units.length} Terragrunt units), and Tostada ${applied.length} of those. ` +
      `${rows.get("Differs")?.length ?? 0} differ. ${unfound.length} are no layers unless tostada.yaml names them.\nEach is listed in ${file}.`,
  );
}
