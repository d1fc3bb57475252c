import { type Group, grouped } from "../group-by.ts";
import { describeEarlier } from "./comment-alerts.ts";
import { describeCounts } from "./counts.ts";
import { summarise } from "./layer-summary.ts";
import { linkToConsole } from "./links.ts";
import { listOf } from "./list-of.ts";
import { code, codeBlock, htmlCode, paragraphs, plainLines } from "./markdown.ts";
import { planAsDiff, withoutLegend } from "./plan-diff.ts";
import { plural } from "./plural.ts";
import type { PlanView, PreviewView, PullRequestView } from "./pull-request-view.ts";

/** Plans that do the same to the same addresses with more sets of values than this are shown by one of them. */
const MOST_VARIANTS = 20;
const MOST_NAMED = 12;
const MAX_REASON = 2000;

/** One `<details>` of the comment. All but `text` is markup. */
export interface Fold {
  readonly title: string;
  readonly isOpen: boolean;
  readonly intro: string;
  readonly language: "diff" | "text";
  /** Undefined for a plan whose text is not at hand. */
  readonly text: string | undefined;
  readonly outro: string;
  readonly layers: number;
}

/** One layer's plan or error, before it is put together with those like it. */
interface Item {
  readonly id: string;
  readonly icon: string;
  readonly label: string;
  readonly plan?: PlanView;
  readonly notes?: [address: string, note: string][];
  /** An error, or why the plan waits. */
  readonly reason?: string;
  readonly isOpen?: boolean;
  readonly runId: string | undefined;
  readonly engineVersion?: string;
}

/** What needs a person after the merge comes first, then what reviewers were shown. */
export function foldsOf(view: PullRequestView, layers: readonly PreviewView[]): Fold[] {
  const items = [...layers.flatMap(sinceMerge), ...layers.flatMap((layer) => reviewed(view, layer))];
  const kinds = grouped(items, ({ icon, label, reason, plan }) => [icon, label, reason, plan?.changesDigest]);
  return kinds.flatMap(variantsOf).map((group) => foldOf(view, group));
}

/** Of many variants only a majority stays apart, so that the few that differ from it can be told. */
function variantsOf(kind: Group<Item>): Group<Item>[] {
  const variants = grouped(kind, ({ plan, notes }) => [plan?.diffDigest, notes]);
  if (variants.length <= MOST_VARIANTS) return variants;
  const majority = new Set(variants.find(({ length }) => length > kind.length / 2));
  return grouped(kind, (item) => majority.has(item));
}

function sinceMerge({ id, afterMerge }: PreviewView): Item[] {
  if (afterMerge && "failure" in afterMerge && afterMerge.failure) {
    const { message, runId } = afterMerge.failure;
    return [{ id, icon: "❌", label: "the apply that failed", reason: message, runId }];
  }
  if (!afterMerge || !("reason" in afterMerge)) return [];
  const { state, reason, approval } = afterMerge;
  const waiting = (plan: PlanView): Item => ({
    id,
    icon: "✋",
    label: `${describeCounts(plan.counts)} (waits for approval)`,
    plan,
    runId: undefined,
  });
  if (state === "approval") return [{ ...waiting(afterMerge.approval.plan), reason }];
  const icon = state === "failed" ? "❌" : "🚫";
  const trouble = { id, icon, label: `${state} after the merge`, reason, runId: afterMerge.runId, isOpen: true };
  return approval ? [trouble, waiting(approval.plan)] : [trouble];
}

function reviewed({ state }: PullRequestView, layer: PreviewView): Item[] {
  const { icon, result } = summarise(layer);
  const item = { id: layer.id, icon, label: state === "merged" ? `${result} (before the merge)` : result };
  if (layer.state === "planned") {
    const { runId, engineVersion, earlier, counts } = layer;
    const notes = earlier.map((one): [string, string] => [one.address, describeEarlier(one)]);
    return Object.values(counts).some(Boolean) ? [{ ...item, plan: layer, notes, runId, engineVersion }] : [];
  }
  if (!("reason" in layer) || plainLines(layer.reason) === "") return [];
  return [
    { ...item, reason: layer.reason, runId: layer.runId, isOpen: state === "open" && layer.state !== "deferred" },
  ];
}

function foldOf(view: PullRequestView, group: Group<Item>): Fold {
  const shown = group.find(({ plan }) => plan?.text !== undefined) ?? group[0];
  const { id, icon, label, plan, reason = "", runId, engineVersion } = shown;
  const variants = new Set(group.map((item) => item.plan?.diffDigest)).size;
  const likeness = !plan ? "" : variants === 1 ? " with the same change" : " with similar changes";
  const who = group.length === 1 ? htmlCode(id) : `<b>${plural(group.length, "layer")}</b>${likeness}`;
  const members = `In ${listOf(
    group.map((item) => code(item.id)),
    MOST_NAMED,
  )}.`;
  const differ = `They do the same to the same addresses, but **their values differ** in ${variants} ways. `;
  const others = variants > 1 ? ` ${linkToConsole(view, "The console")} has the others.` : "";
  const sample = plan ? ` ${variants > 1 ? differ : ""}This is the plan of ${code(id)}.${others}` : "";
  const whole = linkToConsole(view, plan ? "The whole plan and its log" : "The whole log", { runId, id });
  const hasLog = plan !== undefined || runId !== undefined;
  return {
    title: `${icon} ${who}: ${label}`,
    isOpen: shown.isOpen === true,
    intro: paragraphs(
      group.length > 1 ? members + sample : "",
      plan && reason ? codeBlock("text", plainLines(reason), MAX_REASON) : "",
    ),
    language: plan ? "diff" : "text",
    text: plan
      ? plan.text && planAsDiff(withoutLegend(plainLines(plan.text)), new Map(shown.notes))
      : plainLines(reason),
    outro: hasLog ? `<sub>${whole}${engineVersion ? ` · ${code(engineVersion)}` : ""}</sub>` : "",
    layers: group.length,
  };
}
