import { consolePaths } from "../console-paths.ts";
import type { Notice } from "../events.ts";
import { clip, oneLine } from "../reports/clip.ts";
import { describeCounts } from "../reports/counts.ts";
import { plainLines } from "../reports/markdown.ts";
import {
  type Block,
  escape,
  link,
  markup,
  MAX_HEADER,
  MAX_SECTION,
  message,
  plain,
  preformatted,
  section,
  type SlackMessage,
  type Text,
} from "./blocks.ts";
import { HEADLINES, OF_DESTRUCTION } from "./headlines.ts";
import { layerInConsole, linksOf, type Sites, WHOLE_REPOSITORY } from "./links.ts";
import type { Choice, PlanName } from "./press.ts";

export type Subject = Omit<Notice, "id" | "kind">;

const MAX_CHANGES = 10;
const MAX_BUTTON_VALUE = 600;

export function noticeMessage(notice: Omit<Notice, "id">, sites: Sites, hasButtons: boolean): SlackMessage {
  const { kind, runId, destroys } = notice;
  const ways =
    kind === "needs-approval" && runId !== undefined
      ? [
          section(
            markup(
              `To ${destroys ? "destroy it" : "apply this plan"}, ${runLink(sites, runId, "approve it in the console")} or run:\n${approveCommand(notice, runId)}`,
            ),
          ),
          ...(hasButtons && !destroys ? buttons(notice, runId) : []),
        ]
      : [];
  return layerMessage(notice, sites, (destroys && OF_DESTRUCTION[kind]) || HEADLINES[kind], ways);
}

/** What takes the place of a message once one of its buttons has decided. */
export function decisionMessage(plan: Subject, sites: Sites, choice: Choice, by: string): SlackMessage {
  const [icon, done] = choice === "approve" ? ["👍", "approved"] : ["👎", "rejected"];
  const who = section(plain(escape(`${by} ${done} plan ${plan.runId}.`)));
  return layerMessage(plan, sites, { icon, one: `was ${done}` }, [who]);
}

function layerMessage(
  subject: Subject,
  sites: Sites,
  { icon, one }: { icon: string; one: string },
  more: readonly Block[],
): SlackMessage {
  const { repository, counts, runId, commit } = subject;
  const layer = subject.layer === "." ? "The root layer" : oneLine(subject.layer || WHOLE_REPOSITORY);
  const headline = `${icon} ${escape(layer, MAX_HEADER - `${icon}  ${one}`.length)} ${one}`;
  const reason = plainLines(subject.reason).trim();
  const links = linksOf(sites.siteOf(repository), subject);
  const page = layerInConsole(sites, subject);
  const short = commit.slice(0, 7);

  const texts = [
    reason && (reason.includes("\n") ? markup(preformatted(reason)) : plain(escape(reason))),
    changeList(subject),
  ].filter((text) => typeof text === "object");
  const context = [
    plain(escape(repository)),
    markup(links.commit ? link(links.commit, short) : `commit ${escape(short)}`),
    ...(links.directory ? [markup(link(links.directory, "code"))] : []),
    ...(runId === undefined ? [] : [markup(`run ${runLink(sites, runId, runId)}`)]),
    ...(page ? [markup(link(page, "open in the console"))] : []),
  ];
  return message(`${headline} in ${escape(repository)}${counts ? `: ${describeCounts(counts)}` : ""}`, [
    { type: "header", text: plain(headline) },
    ...texts.map(section),
    ...more,
    { type: "context", elements: context },
  ]);
}

function runLink({ consoleUrl }: Sites, runId: string, label: string): string {
  return link(consoleUrl + consolePaths.run(runId), label);
}

function buttons({ repository, layer, counts }: Subject, plan: string): Block[] {
  const value = JSON.stringify({ repository, layer, plan } satisfies PlanName);
  if (JSON.stringify(value).length > MAX_BUTTON_VALUE) return [];
  const button = (choice: Choice, label: string) => ({
    type: "button" as const,
    action_id: choice,
    text: plain(label),
    value,
  });
  const confirm = {
    title: plain("Apply this plan?"),
    text: plain(`${escape(oneLine(layer), 150)}${counts ? `: ${clip(describeCounts(counts), 140)}` : ""}`),
    confirm: plain("Approve"),
    deny: plain("Not now"),
  };
  const approve = { ...button("approve", "Approve"), style: "primary" as const, confirm };
  return [{ type: "actions", elements: [approve, { ...button("reject", "Reject"), style: "danger" }] }];
}

function changeList({ counts, changes }: Subject): Text | undefined {
  const lines = changes.slice(0, MAX_CHANGES).map((c) => `${c.action.padEnd(7)} ${clip(oneLine(c.address), 200)}`);
  const edits = counts ? counts.create + counts.update + counts.replace + counts.delete + counts.forget : 0;
  // An import or a move can be one of the edits as well, so this is the least that the total can be.
  const total = Math.max(changes.length, edits, counts ? counts.import + counts.move : 0);
  if (lines.length > 0 && total > lines.length) lines.push("… and more");
  const parts = [counts && `*${describeCounts(counts)}*`, lines.length > 0 && preformatted(lines.join("\n"))];
  return parts.some(Boolean) ? markup(parts.filter(Boolean).join("\n")) : undefined;
}

function approveCommand({ layer, repository }: Subject, runId: string): string {
  const command = (name: string): string =>
    `tostada approve ${name} --repository ${shellWord(repository)} --plan ${shellWord(runId)}`;
  const whole = layer.startsWith("-")
    ? `${command("").replace("  ", " ")} -- ${shellWord(layer)}`
    : command(shellWord(layer));
  // Half a command must never be offered for pasting.
  return preformatted(escape(whole, MAX_SECTION) === escape(whole, Infinity) ? whole : command("LAYER"));
}

/** One word for bash and zsh. Backticks and invisible characters are spelt as bytes, which Slack leaves alone. */
function shellWord(word: string): string {
  if (/^[\w./-][\w./@-]*$/.test(word)) return word;
  if (!/[`\p{C}\p{Zl}\p{Zp}]/u.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
  return `$'${word.replace(/[^\w./ -]/gu, (mark) => Buffer.from(mark).toString("hex").replace(/../g, "\\x$&"))}'`;
}
