import { clip } from "../reports/clip.ts";
import { describeFate, describeHold } from "../reports/layer-notes.ts";
import { failsCheck, summarise } from "../reports/layer-summary.ts";
import { listOf } from "../reports/list-of.ts";
import { hasFailed } from "../reports/outcome.ts";
import type { PreviewView, PullRequestView } from "../reports/pull-request-view.ts";
import type { ApiPreviewOutcome } from "./api-schemas.ts";

const MAX_NOTE = 2000;

const code = (text: string): string => `\`${text}\``;

/** What the comment says of one layer, as plain sentences. */
export function apiPreviewOutcome(layer: PreviewView, { state }: Pick<PullRequestView, "state">): ApiPreviewOutcome {
  const { afterMerge } = layer;
  const { result, onMerge } = summarise(layer);
  const failure = afterMerge && "failure" in afterMerge && hasFailed(layer) ? afterMerge.failure : undefined;
  const notes =
    state === "merged"
      ? [...notesAfterMerge(layer), failure?.message]
      : state === "open"
        ? notesBeforeMerge(layer)
        : [];
  return {
    state: stateOf(layer),
    plan: result,
    apply: state === "closed" ? undefined : onMerge.replace(/^\P{L}+/u, ""),
    afterMerge: afterMerge?.state,
    applyRunId: failure?.runId ?? (afterMerge && "runId" in afterMerge ? afterMerge.runId : undefined),
    notes: notes.flatMap((note) => (note ? clip(note, MAX_NOTE) : [])),
  };
}

function stateOf(layer: PreviewView): ApiPreviewOutcome["state"] {
  const { afterMerge, state } = layer;
  if (afterMerge) {
    if (hasFailed(layer) || afterMerge.state === "blocked") return "failure";
    if (afterMerge.state === "applied") return afterMerge.checkFailed ? "failure" : "success";
    return afterMerge.state === "unchanged" ? "success" : afterMerge.state === "superseded" ? "neutral" : "pending";
  }
  if (state === "failed" || state === "blocked" || failsCheck(layer, "block")) return "failure";
  if (state === "removed") return "neutral";
  return state === "planned" && !layer.heldBy && !failsCheck(layer, "override") ? "success" : "pending";
}

function notesBeforeMerge(layer: PreviewView): (string | false | undefined)[] {
  const { heldBy, failedChecks = [], providers } = layer;
  const plan = layer.state === "planned" ? layer : undefined;
  return [
    "reason" in layer ? layer.reason : layer.state === "waiting" && layer.why,
    ...failedChecks.map(
      ({ kind, name, findings }) => `The ${kind} ${code(name)} failed: ${findings[0]?.message ?? ""}`,
    ),
    !!plan?.deleted.length && `It deletes ${listOf(plan.deleted.map(code))}.`,
    !!plan?.replaced.length && `It replaces ${listOf(plan.replaced.map(code))}.`,
    layer.state === "removed" && layer.hasResources && "Its resources still exist. Merging destroys nothing.",
    describeMove(layer),
    heldBy && describeHold(heldBy, code),
    ...(plan?.warnings ?? []),
    providers && `It changes providers: ${listOf(providers.map(code))}.`,
  ];
}

function notesAfterMerge(layer: PreviewView): (string | false | undefined)[] {
  const { afterMerge, heldBy } = layer;
  const applied = afterMerge?.state === "applied" ? afterMerge : undefined;
  return [
    describeFate(afterMerge, (number) => `#${number}`),
    heldBy ? describeHold(heldBy, code) : afterMerge?.state === "waiting" && afterMerge.why,
    afterMerge && "reason" in afterMerge && afterMerge.reason,
    describeMove(layer),
    applied?.checkFailed && "It is applied, but a check after that failed.",
    applied?.undoneDrift && `It also undid changes made outside the code: ${listOf(applied.undoneDrift.map(code))}.`,
    layer.state === "removed" && layer.hasResources && "Its resources still exist.",
  ];
}

function describeMove(layer: PreviewView): string | undefined {
  const to = layer.state === "removed" ? layer.movedTo : undefined;
  return to && `It is moved to ${code(to)}, and keeps its state.`;
}
