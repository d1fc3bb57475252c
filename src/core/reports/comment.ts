import { alertsBeforeMerge, notesBeforeMerge } from "./comment-alerts.ts";
import { alertsAfterMerge } from "./comment-applies.ts";
import { checksText } from "./comment-checks.ts";
import { layerDetails } from "./comment-details.ts";
import { foldsOf } from "./comment-folds.ts";
import { lossesOf } from "./comment-losses.ts";
import { layerOverview } from "./comment-table.ts";
import { summarise } from "./layer-summary.ts";
import { linkToConsole } from "./links.ts";
import { listOf } from "./list-of.ts";
import { bulleted, code, codeBlock, command, MAX_LIST_LENGTH, paragraphs, plainLines, prose } from "./markdown.ts";
import { outcomeOf } from "./outcome.ts";
import { MOST_LIVE, STEPS } from "./pace.ts";
import { plural } from "./plural.ts";
import type { PreviewView, PullRequestView } from "./pull-request-view.ts";

/** GitHub's limit. */
const MAX_COMMENT_LENGTH = 65_536;
/** Names are cut before the gravest plan is left out. */
const ROOM_FOR_DETAILS = 4000;
const MOST_CONFLICTS = 10;
const BY_NAME = new Intl.Collator("en", { numeric: true });

/** Names the repository, so that two entries of a deployment for one pull request each keep their own comment. */
export function commentMarker(repository: string): string {
  return `<!-- tostada:${encodeURIComponent(repository)} -->`;
}

/** Room goes first to warnings, then to each layer's summary, then to the plans. */
export function renderComment(view: PullRequestView): string {
  const layers = view.layers
    .map((layer) => ({ layer, rank: summarise(layer).rank }))
    .toSorted((a, b) => a.rank - b.rank || BY_NAME.compare(a.layer.id, b.layer.id))
    .map(({ layer }) => layer);
  const top = paragraphs(`${commentMarker(view.repository)}\n### ${headline(view)}`, ...findings(view, layers));
  const bottom = footer(view);
  const notes = view.state === "open" ? notesBeforeMerge(view, layers) : "";
  const room = MAX_COMMENT_LENGTH - paragraphs(top, notes, bottom).length - "\n\n".length * 2;
  const overview = layerOverview(view, layers, room - ROOM_FOR_DETAILS);
  return paragraphs(
    top,
    overview,
    notes,
    layerDetails(foldsOf(view, layers), room - overview.length, linkToConsole(view, "The console")),
    bottom,
  );
}

function headline(view: PullRequestView): string {
  const { icon, description } = outcomeOf(view);
  const requested = view.state === "open" ? view.layers.filter(({ change }) => change === "requested").length : 0;
  const besides = requested > 0 ? `; ${plural(requested, "layer")} shown on request` : "";
  return `${icon} ${description}${besides}`.trim();
}

function findings(view: PullRequestView, layers: readonly PreviewView[]): string[] {
  if (view.state === "closed") return [];
  const problems = view.problems.map(({ file, line, message }) => `${code(`${file}:${line}`)}: ${prose(message)}`);
  return view.state === "merged"
    ? [bulleted(problems), alertsAfterMerge(view, layers)]
    : [
        refusalText(view),
        bulleted(problems),
        alertsBeforeMerge(layers),
        lossesOf(view.layers).text,
        checksText(layers),
      ];
}

function refusalText({ refusal, baseBranch }: PullRequestView): string {
  switch (refusal?.kind) {
    case undefined:
      return "";
    case "fork":
      return "A plan runs the pull request's code with real credentials, and this repository plans no forks. A maintainer can read the change and push it to a branch of this repository.";
    case "conflict": {
      const paths = listOf(refusal.paths.map(code), MOST_CONFLICTS);
      return `Merge ${code(baseBranch)} into this branch, or rebase on it, and push. The conflicts are in ${paths}.`;
    }
    case "error":
      return codeBlock("text", plainLines(refusal.message), MAX_LIST_LENGTH);
  }
}

function footer(view: PullRequestView): string {
  const { head, base, baseBranch, refusal, state, layers } = view;
  const short = (commit: string): string => code(commit.slice(0, 7));
  const isBusy = layers.some((layer) => ["queued", "planning", "applying"].includes((layer.afterMerge ?? layer).state));
  const sentences = [
    refusal || state === "merged"
      ? `By Tostada, at ${short(head)}.`
      : `By Tostada, at ${short(head)} as if merged into ${code(baseBranch)} (${short(base)}).`,
    state === "open" && layers.some((layer) => layer.state === "planned" && layer.apply === "reviewed")
      ? "Layers are planned again after the merge; a plan that differs from the reviewed one waits for approval."
      : "",
    isBusy && layers.length > MOST_LIVE ? `With this many layers, progress is shown in ${STEPS} steps.` : "",
    `${linkToConsole(view, "Open in the console")}.`,
    state === "closed" ? "" : `For commands, comment ${command("help")}.`,
  ];
  return `<sub>${sentences.filter(Boolean).join(" ")}</sub>`;
}
