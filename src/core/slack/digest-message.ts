import { oneLine } from "../reports/clip.ts";
import { describeCounts } from "../reports/counts.ts";
import { code, escape, link, markup, MAX_SECTION, message, plain, section, type SlackMessage } from "./blocks.ts";
import type { Burst, Row } from "./burst.ts";
import { HEADLINES } from "./headlines.ts";
import { layerInConsole, type Sites, WHOLE_REPOSITORY } from "./links.ts";

const MAX_SECTIONS = 3;

/** One message for a whole burst. `hasThread` when each layer's own message follows in its thread. */
export function digestMessage({ kind, layers, totals, rows }: Burst, sites: Sites, hasThread: boolean): SlackMessage {
  const { icon, one, many } = HEADLINES[kind];
  const headline = layers.length === 1 ? `${icon} 1 layer ${one}` : `${icon} ${layers.length} layers ${many}`;
  const lists: string[][] = [[]];
  for (const line of rows.map((row) => rowText(row, sites))) {
    const last = lists.at(-1) ?? [];
    if (JSON.stringify([...last, line]).length <= MAX_SECTION) last.push(line);
    else if (lists.length < MAX_SECTIONS) lists.push([line]);
    else break;
  }
  const left = layers.length - lists.flat().length;
  const hint = [
    left > 0 && `… and ${left} more.`,
    `${link(`${sites.consoleUrl}/`, "The console")} has them all, each with its reason.`,
    hasThread && "Each plan and its buttons are in the thread.",
  ];
  return message(`${headline}${totals ? `: ${describeCounts(totals)}` : ""}`, [
    { type: "header", text: plain(headline) },
    ...(totals ? [section(markup(`*${describeCounts(totals)}*`))] : []),
    ...lists.map((lines) => section(markup(lines.join("\n")))),
    { type: "context", elements: [markup(hint.filter(Boolean).join(" "))] },
  ]);
}

function rowText(row: Row, sites: Sites): string {
  const { repository, layer, counts, reason, since } = row;
  const page = layerInConsole(sites, row);
  const parts = [
    code(oneLine(layer || WHOLE_REPOSITORY), 120),
    page ? link(page, repository) : escape(repository),
    counts ? describeCounts(counts) : reason && code(reason, 120),
    since && `_since then, it ${HEADLINES[since].one}_`,
  ];
  return `• ${parts.filter(Boolean).join(" · ")}`;
}
