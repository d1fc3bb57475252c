import type { PreviewKey } from "../../adapters/table/table.ts";
import { type Actor, rightsOn } from "../../core/access/authorise.ts";
import type { ApiLayer } from "../../core/api-schemas.ts";
import type { Repository } from "../../core/config/deployment.ts";
import { clip } from "../../core/reports/clip.ts";
import { pullRequestUrl } from "../../core/reports/host-urls.ts";
import { outcomeOf } from "../../core/reports/outcome.ts";
import type { PullRequestView } from "../../core/reports/pull-request-view.ts";
import { commitStatus } from "../../core/reports/status.ts";
import { apiPreviewOutcome } from "../../core/scheduling/api-preview.ts";
import { apiWaitingPlan } from "../../core/scheduling/api-layer.ts";
import type { ApiPullRequest, ApiPullRequestDetail, ApiPullRequests } from "../../core/scheduling/api-schemas.ts";
import { shownState } from "../../core/scheduling/preview-view.ts";
import type { Preview, PullRequest, Unplanned } from "../../core/scheduling/preview.ts";
import { isBusy } from "../../core/scheduling/scheduled.ts";
import { type ReportItem, roundOf } from "../../core/scheduling/standing.ts";
import { inParallel } from "../in-parallel.ts";
import type { Ports } from "../ports.ts";
import { Refusal } from "../refusal.ts";
import { type ListQuery, pageAcross } from "./paging.ts";
import { knownRepository } from "./permit.ts";
import { mayViewFile, seesAll, viewOf, visiblePreviews } from "./visible-pull-request.ts";
import { mayView } from "./visible.ts";

type ReadPorts = Ports<"deployment" | "table" | "bucket" | "now">;

const PAGE_SIZE = 100;
const LAYER_PAGE_SIZE = 500;
const MOST_REASON = 2000;

/** Newest first in each repository. Of those that have ended, a branch remembers only the latest. */
export async function listPullRequests(
  ports: ReadPorts,
  actor: Actor,
  { state = "open", ...query }: ListQuery & { readonly state?: PullRequest["state"] | "all" | undefined },
): Promise<ApiPullRequests> {
  const { table } = ports;
  const { items, next } = await pageAcross(ports, actor, query, {
    size: PAGE_SIZE,
    places: /^\d{1,15}$/,
    async read(repository, { after = Infinity, limit }) {
      const { openPullRequests = [], ended = [], unreported = [] } = (await table.branches.get(repository.name)) ?? {};
      const all = new Set([...openPullRequests, ...(state === "open" ? [] : [...ended, ...unreported])]);
      const left = [...all].filter((number) => number < Number(after)).toSorted((a, b) => b - a);
      const keys = left.slice(0, limit).map((number) => ({ repository: repository.name, number }));
      const found = (await table.pullRequests.getMany(keys)).filter((one) => state === "all" || one.state === state);
      const shown = await inParallel(
        found.toSorted((a, b) => b.number - a.number),
        async (one): Promise<[string, ApiPullRequest][]> => {
          const kept = one.reported?.outcome;
          if (seesAll(actor, repository.name) && kept?.round === roundOf(one)) {
            const { state: keptState, description } = kept;
            return [
              [
                String(one.number),
                apiPullRequest(repository, one, toldVerdict(one), { state: keptState, description }),
              ],
            ];
          }
          const previews = await visiblePreviews(ports, actor, one);
          if (!previews) return [];
          const { view } = await viewOf(ports, repository, one, previews);
          return [[String(one.number), fromView(actor, repository, one, view)]];
        },
      );
      return { items: shown.flat(), next: left.length > limit ? String(left[limit - 1]) : undefined };
    },
  });
  return { pullRequests: items, next };
}

export async function describePullRequest(
  ports: ReadPorts,
  actor: Actor,
  { repository: name, number, cursor }: { repository: string; number: number; cursor?: string | undefined },
): Promise<ApiPullRequestDetail> {
  const repository = knownRepository(ports, name);
  const pullRequest = await ports.table.pullRequests.get({ repository: name, number });
  const previews = pullRequest && (await visiblePreviews(ports, actor, pullRequest));
  if (!previews) throw new Refusal("not-found", `Tostada has not seen a pull request ${number} in ${name}.`);
  const { view, items } = await viewOf(ports, repository, pullRequest, previews);
  const views = new Map(view.layers.map((layer) => [layer.id, layer]));
  const placeOf = ({ preview }: ReportItem): string => `layer#${preview.definition.id}`;
  const query = { repository: name, cursor };
  const { items: layers, next } = await pageAcross(ports, actor, query, {
    size: LAYER_PAGE_SIZE,
    places: /^layer#./s,
    async read(_, { after = "", limit }) {
      const left = items.filter((item) => Buffer.compare(Buffer.from(placeOf(item)), Buffer.from(after)) > 0);
      const page = left.slice(0, limit);
      const last = page.at(-1);
      return {
        items: page.map((item) => {
          const shown = views.get(item.preview.definition.id);
          const more = { outcome: shown && apiPreviewOutcome(shown, view), waiting: waitingPlanOf(item, pullRequest) };
          const may = rightsOn(actor, { repository: name, layer: item.preview.definition });
          return [placeOf(item), { ...apiPreview(item.preview, pullRequest, ports.now()), ...more, may }];
        }),
        next: last && left.length > limit ? placeOf(last) : undefined,
      };
    },
  });
  const { refusal } = pullRequest;
  const problems = pullRequest.problems.filter(({ file }) => seesAll(actor, name) || mayViewFile(actor, name, file));
  const unplanned = refusal && whyUnplanned(actor, name, refusal);
  return { ...fromView(actor, repository, pullRequest, view), unplanned, problems, layers, next };
}

export async function findPreviewRun({ table }: Ports<"table">, actor: Actor, key: PreviewKey): Promise<string> {
  const preview = await table.previews.get(key);
  const runId = preview?.activeRun?.id ?? preview?.result?.runId;
  if (!preview || !runId || !mayView(actor, preview))
    throw new Refusal("not-found", `Pull request ${key.pullRequest} has no plan of ${key.layer}.`);
  return runId;
}

/** The plan that approving the pull request would approve. */
function waitingPlanOf({ layer }: ReportItem, { number, state }: PullRequest): ApiLayer["plan"] {
  const isOwed = state === "merged" && layer?.reviews.some(({ pullRequest }) => pullRequest === number);
  return layer && isOwed && !layer.removed ? apiWaitingPlan(layer) : undefined;
}

type Verdict = ApiPullRequest["verdict"];

const toldVerdict = ({ reported, head }: PullRequest): Verdict =>
  reported?.statuses?.[head] === undefined ? undefined : reported.verdict;

/** The host's status counts all layers, so someone who may view only some gets that of their own. */
function fromView(
  actor: Actor,
  repository: Repository,
  pullRequest: PullRequest,
  view: PullRequestView,
): ApiPullRequest {
  const { state, description } = outcomeOf(view);
  const verdict = seesAll(actor, repository.name) ? toldVerdict(pullRequest) : commitStatus(view);
  return apiPullRequest(repository, pullRequest, verdict, { state, description });
}

function apiPullRequest(
  repository: Repository,
  pullRequest: PullRequest,
  verdict: Verdict,
  outcome: Verdict,
): ApiPullRequest {
  const { number, title, author, state, head } = pullRequest;
  const url = pullRequestUrl(repository, number);
  return { repository: repository.name, number, title, author, url, state, head, verdict, outcome };
}

function apiPreview(preview: Preview, pullRequest: PullRequest, now: number): ApiPullRequestDetail["layers"][number] {
  const { definition, change, activeRun, result } = preview;
  const state = shownState(preview, pullRequest.state !== "open");
  const failure = result?.failure?.state === state ? result.failure.message : undefined;
  return {
    id: definition.id,
    change,
    state,
    reason: clip(failure ?? (state === preview.state ? preview.reason : ""), MOST_REASON),
    runId: activeRun?.id ?? result?.runId,
    counts: state === "planned" ? result?.plan?.counts : undefined,
    isBusy: isBusy(preview, now),
  };
}

function whyUnplanned(actor: Actor, repository: string, refusal: Unplanned): string {
  const isWhole = seesAll(actor, repository);
  if (refusal.kind === "fork") return "The deployment lets no pull request from a fork be planned.";
  if (refusal.kind === "error") return isWhole ? `It could not be read: ${refusal.message}` : "It could not be read.";
  const paths = refusal.paths.filter((path) => isWhole || mayViewFile(actor, repository, path));
  const hidden = paths.length < refusal.paths.length ? ["files that you may not view"] : [];
  return `It conflicts with its base in ${[...paths, ...hidden].join(", ")}.`;
}
