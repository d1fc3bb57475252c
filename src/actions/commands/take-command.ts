import type { HostComment, HostPullRequest } from "../../adapters/host.ts";
import { logger } from "../../adapters/logger.ts";
import type { Actor } from "../../core/access/authorise.ts";
import type { Command } from "../../core/commands/command.ts";
import { type Answer, MAX_AGE_MS, PATIENCE_MS, type Progress, withStranger } from "../../core/commands/progress.ts";
import { done, HELP, refused } from "../../core/commands/replies.ts";
import { digest } from "../../core/digest.ts";
import { clip } from "../../core/reports/clip.ts";
import { code, prose } from "../../core/reports/markdown.ts";
import { identify } from "../people/identify.ts";
import { withOutcome } from "../people/outcome.ts";
import { recordAudit } from "../people/permit.ts";
import { shortMessage } from "../sync/context.ts";
import { isUpToDate } from "../sync/sync-pull-request.ts";
import { carryOut, isStranger } from "./carry-out.ts";
import type { Look } from "./context.ts";

/** `unplaced`: it waits for the host to say who its author is. */
export type Taken = Answer | "waits" | "unplaced" | "ignored";

interface Written {
  readonly number: number;
  readonly comment: HostComment;
  readonly command: Command;
  readonly login: string;
  readonly progress: Progress;
  advance(change: Partial<Progress>): Promise<void>;
  /** An earlier command waits, and this one must not overtake it. */
  readonly isBehind: boolean;
}

/** Acknowledges a command that has not been started, and carries it out if it can be now. */
export async function takeCommand(look: Look, written: Written): Promise<Taken> {
  const { deployment, host, repository, now } = look;
  const { number, comment, command, login, progress, advance } = written;
  const warn = (what: string, error: unknown): void =>
    logger.warn(what, { repository: repository.name, number, id: comment.id, error: shortMessage(error) });
  const hasWaitedEnough = now() - progress.seenAt > PATIENCE_MS;

  const actor = await identify(deployment, { host, repository: repository.name }, login, "comment").catch(
    (error: unknown) => void warn("Could not learn a commenter's rights", error),
  );
  const isNew = progress.stage === "seen";
  // Someone whom the host cannot place may yet turn out to have rights.
  if (isNew && !(await mayAnswer(look, login, actor)))
    return actor || now() - comment.createdAt > MAX_AGE_MS ? "ignored" : "unplaced";
  const pull = await host.pullRequest(number);
  if (pull && belongsElsewhere(look, pull)) return "ignored";
  if (isNew) {
    await advance({ stage: "acknowledged" });
    await host.react(number, comment.id, "seen").catch((error: unknown) => warn("Could not acknowledge", error));
  }

  if (progress.original !== digest(comment.body))
    return refused("An edited comment is not run, as others can edit it too. Write the command in a new one.");
  if (command.verb === "help") return done(HELP);
  if (command.verb === "mistake") return refused(command.hint);
  if (progress.seenAt - comment.createdAt > MAX_AGE_MS)
    return refused("Tostada came to this over three hours after it was written, and did nothing. Write it again.");
  if (!actor) {
    if (!hasWaitedEnough) return "unplaced";
    return refused(`The host would not say what ${code(login)} may do, so nothing was done. Tostada's log says why.`);
  }
  if (!pull || (!isStranger(actor) && (written.isBehind || !(await isSynced(look, pull))))) {
    if (!hasWaitedEnough) return "waits";
    const error = (await look.table.branches.get(repository.name))?.error;
    return refused(
      `Tostada could not read this pull request, so nothing was done. ${prose(error ?? "Write it again.")}`,
    );
  }

  await advance({ stage: "started" });
  return withOutcome(look, () => carryOut(look, { actor, pull, comment }, command), {
    // Each action of a command has its own outcome.
    shortfall: () => undefined,
    async ifUnrecorded({ reaction, reply = "Refused." }) {
      if (reaction !== "refused") return;
      const what = `${command.verb} in pull request ${number}`;
      await recordAudit(look, { actor, rights: [], repository: repository.name, what, refusal: clip(reply, 2000) });
    },
  });
}

/** A deployment can track several branches of one repository, and each would answer. */
function belongsElsewhere({ deployment, repository }: Look, { baseBranch }: HostPullRequest): boolean {
  const isTracked = deployment.repositories.some(({ url, branch }) => url === repository.url && branch === baseBranch);
  return isTracked && baseBranch !== repository.branch;
}

async function mayAnswer({ table, repository, now }: Look, login: string, actor: Actor | undefined): Promise<boolean> {
  if (actor && !isStranger(actor)) return true;
  let counted: object | undefined;
  await table.inboxes.update(repository.name, (held) => (counted = held && withStranger(held, login, now())));
  return counted !== undefined;
}

/** Whether the table has caught up with the host, as far as it ever will. */
async function isSynced({ table, repository }: Look, pull: HostPullRequest): Promise<boolean> {
  if (pull.state === "closed" || pull.baseBranch !== repository.branch) return true;
  const branch = await table.branches.get(repository.name);
  const known = await table.pullRequests.get({ repository: repository.name, number: pull.number });
  if (pull.state === "merged") return known?.state === "merged" || !branch?.openPullRequests.includes(pull.number);
  return branch !== undefined && isUpToDate(known, pull, branch);
}
