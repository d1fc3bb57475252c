import { posix } from "node:path";
import { type Actor, authorise } from "../../core/access/authorise.ts";
import type { Repository } from "../../core/config/deployment.ts";
import type { PullRequestView } from "../../core/reports/pull-request-view.ts";
import { isShown } from "../../core/scheduling/preview-view.ts";
import type { Preview, PullRequest } from "../../core/scheduling/preview.ts";
import type { ReportItem } from "../../core/scheduling/standing.ts";
import type { Ports } from "../ports.ts";
import { withLayers } from "../report/read-items.ts";
import { readView } from "../report/read-view.ts";
import { mayView } from "./visible.ts";

export const seesAll = (actor: Actor, repository: string): boolean => authorise(actor, "view", { repository });

export function mayViewFile(actor: Actor, repository: string, file: string): boolean {
  const path = posix.dirname(file);
  return authorise(actor, "view", { repository, layer: { id: path, path } });
}

/** The previews that the actor may view, or undefined if the pull request touches nothing that they may. */
export async function visiblePreviews(
  { table }: Ports<"table">,
  actor: Actor,
  pullRequest: PullRequest,
): Promise<Preview[] | undefined> {
  const { repository, number, refusal, problems } = pullRequest;
  const all = await table.previews.list({ repository, pullRequest: number, layer: "" });
  const own = all.filter((preview) => mayView(actor, preview));
  const shown = own.filter((preview) => isShown(preview, pullRequest));
  // A pull request that cannot be planned lists no layer, so what it touched before, or its faults, must tell.
  const files = [...(refusal?.kind === "conflict" ? refusal.paths : []), ...problems.map(({ file }) => file)];
  const isKnown =
    seesAll(actor, repository) ||
    (refusal || problems.length > 0 ? own : shown).length > 0 ||
    files.some((file) => mayViewFile(actor, repository, file));
  return isKnown ? shown : undefined;
}

/** What the comment is made from, for these previews alone, and with no links. */
export async function viewOf(
  ports: Ports<"deployment" | "table" | "bucket" | "now">,
  repository: Repository,
  pullRequest: PullRequest,
  previews: readonly Preview[],
): Promise<{ view: PullRequestView; items: ReportItem[] }> {
  const items = await withLayers(ports.table, previews);
  const view = await readView({ ...ports, consoleUrl: "" }, repository, pullRequest, items, { isForComment: false });
  return { view, items };
}
