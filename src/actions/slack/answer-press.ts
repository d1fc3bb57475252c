import { logger } from "../../adapters/logger.ts";
import type { SlackClient } from "../../adapters/slack.ts";
import type { Layer } from "../../core/scheduling/layer.ts";
import { escape, message, plain, section, type SlackMessage } from "../../core/slack/blocks.ts";
import { sitesOf } from "../../core/slack/links.ts";
import { decisionMessage, noticeMessage, type Subject } from "../../core/slack/notice-message.ts";
import { type Press, PRESS_LIFETIME_MS } from "../../core/slack/press.ts";
import { withOutcome } from "../people/outcome.ts";
import type { Ports } from "../ports.ts";
import { Refusal } from "../refusal.ts";
import { decidePress, type PressPorts } from "./decide-press.ts";

interface Answer {
  /** Takes the place of the message, for everyone. */
  readonly replacement?: SlackMessage;
  /** For whoever pressed. */
  readonly whisper?: string;
}

const TROUBLE =
  "Something went wrong, and the Slack function's log has the cause. The git host may be down. Press again later.";

/** It never throws, because the queue would bring the press back minutes later, when nobody expects a decision. */
export async function answerPress(
  ports: PressPorts & Ports<"consoleUrl"> & { readonly slack: SlackClient },
  press: Press,
): Promise<void> {
  const { replacement, whisper } = await answerTo(ports, press).catch((error: unknown): Answer => {
    logger.error("Could not decide a press", { plan: press.plan, error });
    return { whisper: TROUBLE };
  });
  try {
    if (replacement) await ports.slack.reply(press.responseUrl, replacement, "replace");
    const text = whisper && escape(whisper);
    if (text) await ports.slack.reply(press.responseUrl, message(text, [section(plain(text))]), "private");
  } catch (error) {
    logger.error("Could not answer a press", { plan: press.plan, error });
  }
}

async function answerTo(ports: PressPorts & Ports<"consoleUrl">, press: Press): Promise<Answer> {
  const { repository, layer, choice } = press;
  if (ports.now() - press.at > PRESS_LIFETIME_MS)
    return { whisper: "That press reached Tostada too late to count. Press again." };
  const sites = sitesOf(ports);
  const seen = await ports.table.layers.get({ repository, layer });
  try {
    const { name } = await withOutcome(ports, () => decidePress(ports, press));
    return { replacement: decisionMessage({ ...planOf(press, seen), runId: press.plan }, sites, choice, name) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const hasNewPlan =
      error.kind === "conflict" &&
      !seen?.removed &&
      seen?.reasonCode === "needs-approval" &&
      seen.plan?.runId !== press.plan;
    if (!hasNewPlan) return { whisper: error.message };
    // A daily check that finds the same changes replaces the plan without a notice, and would leave it no buttons.
    const replacement = noticeMessage({ ...planOf(press, seen), kind: "needs-approval" }, sites, true);
    return { replacement, whisper: `${error.message} Nothing was decided, and the message now shows that plan.` };
  }
}

function planOf({ repository, layer }: Press, seen: Layer | undefined): Subject {
  const { runId, commit = "", counts, changes = [] } = seen?.plan ?? {};
  const reason = seen?.reasonCode === "needs-approval" ? seen.reason : "";
  return { repository, layer, runId, reason, commit, counts, changes };
}
