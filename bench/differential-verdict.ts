import { basename } from "node:path";
import pLimit from "p-limit";
import type { Catalogue } from "../src/core/discovery/catalogue.ts";
import { differences, holdsNothing, type Observed, outputsOf } from "./differential-compare.ts";
import { restsOnMocks } from "./differential-mocks.ts";
import { Clone } from "./differential-plain.ts";
import { type CodeSet, otherClone, planOn } from "./differential-set.ts";
import { type Candidate, groupsOf, withUpstreams } from "./differential-survey.ts";
import { type LayerOutcome, runTostada } from "./differential-tostada.ts";

export interface Verdict {
  readonly differences: readonly string[];
  /** Why Tostada is right not to apply it. */
  readonly exception?: string;
  readonly applied: boolean;
  /** Why its outputs were not compared, and why the two did not plan on each other's state. */
  readonly outputsUnchecked?: string;
  readonly plansUnchecked?: string;
}

/** Takes roots that the plain engine has applied through Tostada, twice, and compares. */
export async function judge(
  set: CodeSet,
  chosen: readonly Candidate[],
  catalogue: Catalogue,
  { jobs, outputsOnly }: { readonly jobs: number; readonly outputsOnly: boolean },
): Promise<Map<string, Verdict>> {
  const baseline = ({ id }: Candidate) => set.baselines.get(id);
  const lineOf = (root: Candidate) => withUpstreams([root], set.candidates);
  const roots = withUpstreams(chosen, set.candidates);
  const checkout = new RegExp(
    `${literal(set.scratch)}/(clone-\\w+|data-\\w+/work/\\w+/clone)/${literal(basename(set.repository))}`,
    "g",
  );

  const applied = await runTostada(set, roots, { apply: true, jobs });
  // Tostada does not plan below an upstream that has changes to apply.
  const isSteady = (root: Candidate) =>
    baseline(root)?.secondPlan?.kind === "empty" && applied.get(root.id)?.status === "in-sync";
  const steady = outputsOnly ? [] : roots.filter((root) => lineOf(root).every(isSteady));
  const states = new Map(steady.map((root) => [applied.get(root.id)?.stateKey ?? "", baseline(root)?.state ?? ""]));
  // Where neither side has anything in its state, each has planned on the other's already.
  const isBlank = (root: Candidate) => holdsNothing(baseline(root)?.state) && holdsNothing(applied.get(root.id)?.state);
  const crossed = withUpstreams(
    steady.filter((root) => !isBlank(root)),
    set.candidates,
  );
  const planned = await runTostada(set, crossed, { apply: false, jobs, states });

  const [onTostada, again] = [await Clone.of(set.repository, set.scratch), await otherClone(set)];
  const appliedAgain = new Set<Candidate>();
  async function applyAgain(roots: readonly Candidate[]): Promise<void> {
    for (const root of roots.filter((one) => !appliedAgain.has(one))) {
      appliedAgain.add(root);
      await again.apply(root);
    }
  }

  async function whyNotApplied(root: Candidate, outcome: LayerOutcome | undefined): Promise<string | undefined> {
    if (!outcome) {
      const note = catalogue.notes?.find(
        ({ file, message }) => file.startsWith(`${root.path}/`) && /exclude|skip/.test(message),
      );
      return note && `its own code excludes it: ${note.message}`;
    }
    const upstreams = lineOf(root).slice(0, -1);
    const failed = upstreams.find((one) => baseline(one)?.apply.failure !== undefined);
    if (failed && outcome.reasonCode.startsWith("upstream"))
      return `the plain engine cannot apply its upstream: ${failed.id}`;
    if (/mock/.test(outcome.reasonCode) && (await restsOnMocks(set, root, checkout)))
      return "it puts a mock in place of a missing output";
    await applyAgain(upstreams);
    const plan = await again.plan(root);
    return plan.kind === "failed" ? `the plain engine cannot plan it: ${plan.cause}` : undefined;
  }

  async function verdictOf(root: Candidate): Promise<Verdict> {
    const [outcome, plain] = [applied.get(root.id), baseline(root)];
    if (outcome?.status !== "in-sync") {
      const exception = await whyNotApplied(root, outcome);
      return { applied: false, exception, differences: exception ? [] : differences({ applied: outcome ?? null }) };
    }
    // A plan with no changes is not applied, and so leaves no state.
    const { state } = outcome;
    const isEncrypted = state?.includes('"encrypted_data"');
    const unreadable = isEncrypted
      ? "its state is encrypted"
      : plain?.state
        ? undefined
        : "the plain engine cannot print its state";
    if (unreadable || !plain?.state)
      return { applied: true, differences: [], outputsUnchecked: unreadable, plansUnchecked: unreadable };

    const isCrossed = crossed.includes(root);
    const plainPlan = !isCrossed ? undefined : await (state ? planOn(onTostada, root, state) : onTostada.plan(root));
    const outputs = { plain: outputsOf(plain.state, checkout), tostada: outputsOf(state ?? "{}", checkout) };
    let observed: Observed = { outputs };
    if (differences(observed).length > 0) {
      await applyAgain(lineOf(root));
      const second = await again.pullState(root);
      observed = { outputs: { ...outputs, again: second ? outputsOf(second, checkout) : undefined } };
    }
    const { secondPlan } = plain;
    const unsteady =
      secondPlan && secondPlan.kind !== "empty"
        ? `the plain engine's own second plan ${secondPlan.kind === "failed" ? "fails" : "has changes"}: ${secondPlan.cause}`
        : "an upstream is not steady";
    return {
      applied: true,
      differences: differences({
        ...observed,
        plainPlan,
        tostadaPlan: isCrossed ? (planned.get(root.id) ?? null) : undefined,
      }),
      plansUnchecked: outputsOnly ? "plans were not asked for" : steady.includes(root) ? undefined : unsteady,
    };
  }

  const verdicts = new Map<string, Verdict>();
  const limit = pLimit(jobs);
  await Promise.all(
    groupsOf(roots, set.candidates).map((group) =>
      limit(async () => {
        for (const root of group)
          if (baseline(root)?.apply.failure === undefined) verdicts.set(root.id, await verdictOf(root));
      }),
    ),
  );
  return verdicts;
}

const literal = (text: string): string => text.replaceAll(/[^\w/]/g, "\\$&");
