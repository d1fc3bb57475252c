import { grouped } from "../group-by.ts";
import { folded, moves, type Remark } from "./comment-alerts.ts";
import { describeFate, describeHold } from "./layer-notes.ts";
import { linkToConsole, linkToPullRequest } from "./links.ts";
import { listOf } from "./list-of.ts";
import { alert, code, command, paragraphs, proseWithCode } from "./markdown.ts";
import type { PreviewView, PullRequestView } from "./pull-request-view.ts";
import { hasFailed } from "./outcome.ts";

const MOST_COMMANDS = 5;

export function alertsAfterMerge(view: PullRequestView, layers: readonly PreviewView[]): string {
  return paragraphs(
    alert(
      "CAUTION",
      folded(layers, (layer) => troubles(view, layer)),
    ),
    alert("WARNING", folded(layers, warnings)),
    alert("IMPORTANT", approvals(layers)),
    alert(
      "NOTE",
      folded(layers, (layer) => [...moves(layer), ...waits(layer), ...(hasFailed(layer) ? [] : fate(view, layer))]),
    ),
  );
}

function troubles(view: PullRequestView, layer: PreviewView): Remark[] {
  if (layer.state === "removed" && layer.hasResources) {
    const advice = `Destroy or forget them in ${linkToConsole(view, "the console")}, or with \`tostada destroy <layer>\` or \`tostada forget <layer>\` in a terminal.`;
    return [
      (who, s) => `${who} ${s ? "is" : "are"} removed, but **${s ? "its" : "their"} resources still exist**. ${advice}`,
    ];
  }
  if (layer.afterMerge?.state === "applied" && layer.afterMerge.checkFailed) {
    const log = linkToConsole(view, "Its log", { runId: layer.afterMerge.runId });
    return [(who) => `${who} is applied, but **a check after that failed**. ${log} shows why.`];
  }
  const failed = hasFailed(layer) ? fate(view, layer) : [];
  if (failed.length > 0) return failed;
  if (layer.afterMerge?.state === "failed") return [(who) => `${who} **failed**. The error is below.`];
  if (layer.afterMerge?.state !== "blocked") return [];
  return [(who, s) => `${who} ${s ? "is" : "are"} **blocked**. The reason is below.`];
}

function fate(view: PullRequestView, { afterMerge }: PreviewView): Remark[] {
  const sentences = describeFate(afterMerge, (number) => linkToPullRequest(view, number));
  return sentences === undefined ? [] : [(who) => `${who}: ${sentences}`];
}

function warnings({ heldBy, afterMerge }: PreviewView): Remark[] {
  const undone = afterMerge?.state === "applied" ? (afterMerge.undoneDrift ?? []) : [];
  const drift: Remark = (who) => `${who} also **undid changes made outside the code**: ${listOf(undone.map(code))}.`;
  return [
    ...(undone.length > 0 ? [drift] : []),
    ...(heldBy ? [(who: string) => `${who}: ${describeHold(heldBy, code)}`] : []),
  ];
}

function approvals(layers: readonly PreviewView[]): string[] {
  const waiting = layers.flatMap(({ id, afterMerge }) =>
    afterMerge && "approval" in afterMerge && afterMerge.approval ? { id, ...afterMerge.approval } : [],
  );
  return grouped(waiting, ({ overrides }) => overrides).flatMap((group) => {
    const [{ overrides }] = group;
    const flags = overrides.length > 0 ? ["--override", overrides.join(","), "--reason", "why"] : [];
    const approve = (id: string): string => command("approve", id, ...flags);
    if (group.length <= MOST_COMMANDS)
      return group.map(({ id }) => `${code(id)} waits. Read its plan below, then comment ${approve(id)}.`);
    const ids = group.map(({ id }) => code(id));
    const how = `comment as in ${approve(group[0].id)} for one, or ${command("approve", ...flags)} for all`;
    return `${listOf(ids, 3)} wait. Read their plans below, then ${how}.`;
  });
}

function waits({ afterMerge }: PreviewView): Remark[] {
  if (afterMerge?.state !== "waiting" || afterMerge.on === "upstream" || afterMerge.on === "stage") return [];
  return [(who, s) => `${who} wait${s}. ${proseWithCode(afterMerge.why)}`];
}
