import { Code } from "@mantine/core";
import type { ReactNode } from "react";
import { inConsoleWords } from "../api/wording.ts";

export const count = (number: number, noun: string): string =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function duration(seconds: number): string {
  if (seconds < 10) return `${Math.max(0, seconds).toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes} min ${whole % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const RELATIVE = new Intl.RelativeTimeFormat("en", { style: "short" });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const ZONED = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

export function Time({ at, exact = false }: { at: string | undefined; exact?: boolean }): ReactNode {
  if (!at) return null;
  const date = new Date(at);
  const seconds = (date.getTime() - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  const near = seconds > 5 ? "within a minute" : "just now";
  const relative = unit && size ? RELATIVE.format(Math.round(seconds / size), unit).replace(".", "") : near;
  return (
    <time dateTime={at} title={ZONED.format(date)} style={{ whiteSpace: "nowrap" }}>
      {exact ? EXACT.format(date) : relative}
    </time>
  );
}

/** As Tostada writes a time into a sentence. One in quotes, or within a longer word, is someone's own text. */
const WRITTEN_TIME = /(?<=^|[\s(])(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)(?=$|[\s).,:;])/;

function mapTimes<T>(text: string, show: (time: string, at: number) => T): (string | T)[] {
  return text.split(WRITTEN_TIME).map((part, at) => (at % 2 === 1 && Date.parse(part) >= 0 ? show(part, at) : part));
}

/** Shows the times in a text on the reader's clock. */
export function WithTimes({ text }: { text: string }): ReactNode {
  return mapTimes(text, (time, at) => <Time key={at} at={time} exact />);
}

/** Tostada's sentences put commands between backticks. Nothing else in them is markup. */
export function Sentences({ text }: { text: string }): ReactNode {
  return (
    <span className="words">
      {inConsoleWords(text)
        .split(/`([^`\n]+)`/)
        .map((part, at) => (at % 2 === 1 ? <Code key={at}>{part}</Code> : <WithTimes key={at} text={part} />))}
    </span>
  );
}

/** For a place with room for one line. */
export const gist = (text: string): string =>
  mapTimes(inConsoleWords(text), (time) => EXACT.format(new Date(time)))
    .join("")
    .replaceAll(/`|(?<=\n)- /g, "")
    .replaceAll(/\s+/g, " ");
