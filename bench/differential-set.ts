import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import pLimit from "p-limit";
import { type Apply, Clone, git, type Plan } from "./differential-plain.ts";
import { type Candidate, groupsOf, survey, withUpstreams } from "./differential-survey.ts";

/** What the plain engine did with a root. */
export interface Baseline {
  readonly apply: Apply;
  readonly state?: string;
  /** On that state, in a fresh clone at another path and commit. */
  readonly secondPlan?: Plan;
}

/** Results by root, in a file that is written at each change, so that a run can be resumed. */
export class Results<Result> {
  readonly #file: string;
  readonly #all: Map<string, Result>;

  constructor(file: string) {
    this.#file = file;
    this.#all = new Map(existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : []);
  }

  get(id: string): Result | undefined {
    return this.#all.get(id);
  }

  add(results: Iterable<readonly [string, Result]>): void {
    for (const [id, result] of results) this.#all.set(id, result);
    this.#save();
  }

  remove(ids: readonly string[]): void {
    for (const id of ids) this.#all.delete(id);
    this.#save();
  }

  #save(): void {
    writeFileSync(`${this.#file}.new`, JSON.stringify([...this.#all]));
    renameSync(`${this.#file}.new`, this.#file);
  }
}

/** A directory of code, committed as one repository, and what the plain engine makes of its roots. */
export interface CodeSet {
  readonly repository: string;
  readonly scratch: string;
  readonly candidates: ReadonlyMap<string, Candidate>;
  readonly baselines: Results<Baseline>;
}

export async function openSet(source: string, cache: string): Promise<CodeSet> {
  const [repository, scratch] = [join(cache, "origin", basename(source)), join(cache, "scratch")];
  const surveyed = join(cache, "survey.json");
  rmSync(scratch, { recursive: true, force: true });
  if (!existsSync(surveyed)) {
    rmSync(repository, { recursive: true, force: true });
    mkdirSync(repository, { recursive: true });
    cpSync(source, repository, { recursive: true, verbatimSymlinks: true, filter: (path) => !isLeftOut(path) });
    await git(repository, "init", "--initial-branch=main");
    await git(repository, "add", "--all", "--force");
    await git(repository, "commit", "--message=Add the set");
    writeFileSync(surveyed, JSON.stringify(await survey(await Clone.of(repository, scratch))));
  }
  const candidates: Candidate[] = JSON.parse(readFileSync(surveyed, "utf8"));
  return {
    repository,
    scratch,
    candidates: new Map(candidates.map((candidate) => [candidate.id, candidate])),
    baselines: new Results(join(cache, "plain.json")),
  };
}

/**
 * Caches, other repositories' records, and lock files whose checksums the providers at hand could not meet. Also states,
 * so that both sides start from nothing.
 */
function isLeftOut(path: string): boolean {
  if (basename(path) === ".terraform.lock.hcl") return /^provider /m.test(readFileSync(path, "utf8"));
  return /^\.(git|gitmodules|terraform|terragrunt-cache)$|^terraform\.tfstate$/.test(basename(path));
}

/** A clone in which whatever depends on the path or the commit comes out otherwise. */
export async function otherClone({ repository, scratch }: CodeSet): Promise<Clone> {
  const clone = await Clone.of(repository, scratch);
  await git(clone.directory, "commit", "--allow-empty", "--message=Change nothing");
  return clone;
}

/** Applies those that have no baseline yet, and plans them again elsewhere. */
export async function recordBaselines(set: CodeSet, roots: readonly Candidate[], jobs: number): Promise<void> {
  const missing = withUpstreams(roots, set.candidates).filter(({ id }) => !set.baselines.get(id));
  if (missing.length === 0) return;
  const [first, second] = [await Clone.of(set.repository, set.scratch), await otherClone(set)];
  const limit = pLimit(jobs);
  let done = 0;

  async function record(group: readonly Candidate[]): Promise<void> {
    const baselines = new Map<string, Baseline>();
    for (const root of group) {
      const apply = await first.apply(root);
      const state = apply.failure === undefined ? await first.pullState(root) : undefined;
      baselines.set(root.id, { apply, state, secondPlan: state ? await planOn(second, root, state) : undefined });
    }
    set.baselines.add(baselines);
    if (done % 50 > (done += group.length) % 50)
      console.error(`The plain engine has tried ${done} of ${missing.length}.`);
  }
  await Promise.all(groupsOf(missing, set.candidates).map((group) => limit(() => record(group))));
}

export async function planOn(clone: Clone, root: Candidate, state: string): Promise<Plan> {
  const refusal = await clone.pushState(root, state);
  return refusal === undefined ? clone.plan(root) : { kind: "failed", cause: refusal };
}
