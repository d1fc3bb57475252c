import type { Host } from "../../adapters/host.ts";
import { logger } from "../../adapters/logger.ts";
import { repositoryNamed } from "../../core/config/layer-settings.ts";
import { digest } from "../../core/digest.ts";
import type { PullRequestChanged } from "../../core/events.ts";
import { namedLosses } from "../../core/reports/comment-losses.ts";
import { commentMarker, renderComment } from "../../core/reports/comment.ts";
import { pageInConsole } from "../../core/reports/links.ts";
import { outcomeOf } from "../../core/reports/outcome.ts";
import { MOST_LIVE, pace } from "../../core/reports/pace.ts";
import type { PullRequestView } from "../../core/reports/pull-request-view.ts";
import { commitStatus } from "../../core/reports/status.ts";
import type { PullRequest } from "../../core/scheduling/preview.ts";
import { hasEnded, type Reported } from "../../core/scheduling/reported.ts";
import { type ReportItem, standingOf } from "../../core/scheduling/standing.ts";
import { pullRequestChanged } from "../events.ts";
import type { Ports } from "../ports.ts";
import { canWait, readItems } from "./read-items.ts";
import { readView } from "./read-view.ts";
import { keepOutcomes } from "./merge-outcomes.ts";

type ReportPorts = Ports<"deployment" | "consoleUrl" | "table" | "bucket" | "bus" | "connect" | "now">;

/** Makes the pull request's comment and status show how things stand now. It writes only what would change. */
export async function reportPullRequest(
  ports: ReportPorts,
  { repository: name, number }: PullRequestChanged,
): Promise<void> {
  const { table, bus, now } = ports;
  const repository = repositoryNamed(ports.deployment, name);
  const pullRequest = await table.pullRequests.get({ repository: name, number });
  if (!repository || !pullRequest || hasEnded(pullRequest)) return;
  const memory = new Memory(ports, pullRequest);
  const commits = pullRequest.state === "open" ? [pullRequest.head, ...(pullRequest.mergeGroups ?? [])] : [];
  const lacksStatus = commits.some((commit) => memory.held.statuses?.[commit] === undefined);
  if (!lacksStatus && (await canWait(ports, pullRequest))) return;

  const items = await readItems(table, pullRequest);
  if (!items) return;
  const standing = standingOf(repository, pullRequest, items);
  const { isDue, next } = pace(memory.held.pace, standing);
  let waitsOnOthers = false;
  if (isDue || lacksStatus) {
    const view = await readView(ports, repository, pullRequest, items);
    await keepOutcomes(table, view, items);
    waitsOnOthers = isBlockedFromOutside(view, items);
    const { host } = await ports.connect(repository);
    // A status passes only once the plans can be read, and stops passing even if the comment cannot be written.
    if (commitStatus(view).state !== "success") await writeStatuses(host, memory, view, commits);
    // A comment is edited as plans come in. Only once they all have is each worth a line.
    if ((await writeComment(host, memory, view)) && !standing.isBusy) logReported(pullRequest, items);
    if (view.state === "open") memory.note({ namedLosses: namedLosses(view.layers, memory.held.namedLosses) });
    await writeStatuses(host, memory, view, commits);

    const [before, overlaps] = [memory.held.overlaps ?? [], view.overlaps.map((other) => other.number)];
    const others = [...before, ...overlaps].filter((other) => before.includes(other) !== overlaps.includes(other));
    await bus.publish(...others.map((other) => pullRequestChanged(name, other)));
    const { state, description } = outcomeOf(view);
    memory.note({ overlaps, outcome: { state, description, round: standing.round } });
  }
  const { isBusy, isOver, witness, layers } = standing;
  await memory.store({
    sequence: pullRequest.sequence,
    final: !isBusy && !waitsOnOthers,
    ended: isOver || undefined,
    pace: next,
    look: { at: now(), layers, witness },
  });
}

/** Another layer has a good plan's state, or holds its apply. No event tells when that ends, so each tick looks. */
function isBlockedFromOutside({ state, layers }: PullRequestView, items: readonly ReportItem[]): boolean {
  const planned = new Set(items.flatMap(({ preview }) => (preview.state === "planned" ? preview.definition.id : [])));
  return (
    state === "open" && layers.some((layer) => layer.heldBy || (layer.state === "blocked" && planned.has(layer.id)))
  );
}

function logReported({ repository, number, state }: PullRequest, items: readonly ReportItem[]): void {
  for (const { preview, layer } of items) {
    const applied = layer?.applies?.find(({ pullRequests }) => pullRequests.includes(number));
    const { runId } = (state === "merged" ? applied : preview.result) ?? {};
    const correlationId = state === "merged" ? undefined : preview.correlationId;
    if (runId) logger.info("Run reported", { runId, correlationId, repository, pullRequest: number });
  }
}

/** Whether it wrote. */
async function writeComment(host: Host, memory: Memory, view: PullRequestView): Promise<boolean> {
  const knownId = memory.held.commentId;
  const hasNews = view.layers.length > 0 || view.problems.length > 0 || view.refusal !== undefined;
  const body = renderComment(view);
  // Nearly every pull request overlaps a large one, which cannot afford a write for each that comes and goes.
  const comment = digest(view.layers.length > MOST_LIVE ? renderComment({ ...view, overlaps: [] }) : body);
  if ((!hasNews && knownId === undefined) || memory.held.comment === comment) return false;
  await memory.doubt({ comment: undefined });
  const commentId = await host.putComment(view.number, { body, marker: commentMarker(view.repository), knownId });
  await memory.store({ commentId, comment });
  return true;
}

async function writeStatuses(
  host: Host,
  memory: Memory,
  view: PullRequestView,
  commits: readonly string[],
): Promise<void> {
  const status = commitStatus(view);
  for (const commit of commits) {
    const told = Object.entries(memory.held.statuses ?? {});
    if (memory.held.statuses?.[commit] === digest(status)) continue;
    const others = Object.fromEntries(told.filter(([other]) => other !== commit && commits.includes(other)));
    await memory.doubt({ statuses: others });
    await host.setStatus(commit, status, pageInConsole(view));
    memory.note({ statuses: { ...others, [commit]: digest(status) }, verdict: status });
  }
}

/** What the host was told. The queue runs one report of a repository at a time, so no other writes it meanwhile. */
class Memory {
  held: Reported;

  constructor(
    private readonly ports: Ports<"table">,
    private readonly pullRequest: PullRequest,
  ) {
    this.held = pullRequest.reported ?? { sequence: 0, final: false };
  }

  note(news: Partial<Reported>): void {
    this.held = { ...this.held, ...news };
  }

  async store(news: Partial<Reported>): Promise<void> {
    this.note(news);
    await this.ports.table.pullRequests.update(this.pullRequest, (now) => now && { ...now, reported: this.held });
  }

  /** Before a write: what the host shows is unknown until its answer has been stored, so the next look must not pass. */
  doubt(news: Partial<Reported>): Promise<void> {
    const { pace: told } = this.held;
    return this.store({ ...news, final: false, look: undefined, pace: told && { ...told, wasBusy: false } });
  }
}
