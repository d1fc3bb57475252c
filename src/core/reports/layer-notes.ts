import { plainWord } from "../shell-word.ts";
import { listOf } from "./list-of.ts";
import type { Successors } from "./merge-outcome.ts";
import type { ApplyView, StuckUpstream } from "./pull-request-view.ts";

/** `code` marks up a name or a command. */
export function describeHold({ name, trouble }: StuckUpstream, code: (text: string) => string): string {
  const [why, way] = {
    "apply-failed": ["whose apply failed", "Fix that layer in a pull request, or approve its new plan"],
    pending: ["whose plan waits for approval", "Approve that plan"],
    other: ["which has a change that cannot be applied", "See why"],
  }[trouble];
  const command = code(
    `tostada ${trouble === "other" ? "layer" : "approve"} ${plainWord(name.replace(/^[^:/]+:/, ""))}`,
  );
  return `Nothing is applied here before the upstream ${code(name)}, ${why}. ${way} in the console or with ${command} in a terminal.`;
}

/** What a layer's row cannot say of its apply: who shared it, or what came after. It holds no user's text. */
export function describeFate(view: ApplyView | undefined, nameOf: (pullRequest: number) => string): string | undefined {
  const who = ({ pullRequests, commit }: Successors): string =>
    pullRequests.length > 0 ? listOf(pullRequests.map(nameOf)) : `other changes, up to commit ${commit.slice(0, 7)}`;
  switch (view?.state) {
    case "failed":
      return view.since && `${FAILED} The layer has since been changed by ${who(view.since)}, and is not applied yet.`;
    case "superseded": {
      const end = view.by.wasRemoved ? "The layer was then removed." : `It was superseded by ${who(view.by)}.`;
      return `${view.failure ? FAILED : "This change was not applied."} ${end}`;
    }
    case "unchanged":
      return view.failure && "The apply failed. A later plan found nothing left to change.";
    case "applied": {
      const { alongWith = [], isPartial, failure } = view;
      const sentences = [
        failure && "An apply failed, and a later one finished it.",
        alongWith.length > 0 && `It was applied in one run with ${listOf(alongWith.map(nameOf))}.`,
        isPartial && "That apply left out some of what was planned here.",
      ];
      return sentences.filter(Boolean).join(" ") || undefined;
    }
    default:
      return undefined;
  }
}

const FAILED = "The apply failed, and may have made part of its changes.";
