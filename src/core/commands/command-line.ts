import { distance } from "fastest-levenshtein";
import { FOREIGN_COMMANDS } from "./foreign-commands.ts";

export const VERBS = ["plan", "approve", "cancel", "help"] as const;
export type Verb = (typeof VERBS)[number];

export interface CommandLine {
  /** The line as it was written, less its wrapping. */
  readonly text: string;
  /** Undefined when the name or the verb is misspelt. */
  readonly verb: Verb | undefined;
  readonly nearest: Verb;
  /** A command that is given in a terminal, or that only other tools have. */
  readonly foreign?: string;
  readonly rest: string;
  /** Whether a later line of the comment is a command too. */
  readonly hasAnother: boolean;
  /** Whether text follows with no blank line between, as when a mail program wraps the line. */
  readonly runsOn: boolean;
}

const NAME = "tostada";

/** What other tools call it. */
const ALIASES = new Map<string, Verb>([
  ["replan", "plan"],
  ["abort", "cancel"],
  ["stop", "cancel"],
  ["--help", "help"],
  ["-h", "help"],
]);
const INFLECTED = /^((plan|approve|cancel|help)s|planned|approved|cancell?ed|helped)\W*$/;
const SMALL_WORDS = new Set(
  `an and are because but can did does failed fails for has in is it looks not of on or said says seems
   should shows that the this to was when will with works would`.split(/\s+/),
);

/**
 * Only a comment's first line can be a command. So nothing in a quoted reply is one, and nothing that Tostada writes,
 * whose comments start with a marker.
 */
export function findCommandLine(body: string): CommandLine | undefined {
  if (body.trimStart().startsWith("<")) return undefined;
  const [first = "", ...others] = unwrapped(withoutHtmlComments(body).trim()).split(/\r\n?|\n/);
  const line = readLine(first);
  if (!line) return undefined;
  const hasAnother = others.some((other) => readLine(other)?.verb !== undefined);
  return { ...line, hasAnother, runsOn: /\S/.test(others[0] ?? "") };
}

/** A host hides an unclosed one too, to the end. */
const withoutHtmlComments = (text: string): string => text.replace(/<!--[^]*?(-->|$)/g, "");

/** Backticks around part of a comment quote a command; only around all of it do they give one. */
function unwrapped(text: string): string {
  const ticks = /^`{1,10}/.exec(text)?.[0];
  if (ticks === undefined || !text.endsWith(ticks)) return text;
  const inside = text.slice(ticks.length, -ticks.length);
  if (inside.includes(ticks)) return text;
  return (ticks.length >= 3 ? inside.replace(/^[\w-]+(?=[\r\n])/, "") : inside).trim();
}

function readLine(line: string): Omit<CommandLine, "hasAnother" | "runsOn"> | undefined {
  const text = line.trim();
  const [start = "", first = "", second = ""] = /^(\S{5,10})(?:\s+(\S+)|$)/.exec(text) ?? [];
  const [name, word, rest] = [first.toLowerCase(), second.toLowerCase(), text.slice(start.length).trim()];
  if (name === NAME && word === "") return { text, verb: "help", nearest: "help", rest };
  if (isSentence(rest)) return undefined;

  const verb = VERBS.find((one) => one === word);
  if (name === NAME && verb) return { text, verb, nearest: verb, rest };
  if (name === NAME && FOREIGN_COMMANDS.has(word))
    return { text, verb: undefined, nearest: "help", foreign: word, rest };
  const nearest = name === NAME ? meantBy(word) : /^[/@]?[a-z]+$/.test(name) && isTypo(name, NAME) ? verb : undefined;
  return nearest && { text, verb: undefined, nearest, rest };
}

function meantBy(word: string): Verb | undefined {
  return INFLECTED.test(word) ? undefined : (ALIASES.get(word) ?? VERBS.find((verb) => isTypo(word, verb)));
}

/** Two slips would turn too many short words into a verb, as "can" into "plan"; two swapped letters count as one. */
function isTypo(word: string, meant: string): boolean {
  if (Math.abs(word.length - meant.length) > 2) return false;
  const isShuffled = [...word].toSorted().join("") === [...meant].toSorted().join("");
  return distance(word, meant) <= (isShuffled || meant.length > 6 ? 2 : 1);
}

/** As in "Tostada plan looks wrong". A line with an option or a quoted name is no sentence. */
function isSentence(rest: string): boolean {
  if (/(^|\s)(--\w|[—–]\w|["'“‘])/.test(rest)) return false;
  return /\w[.?!]$/.test(rest) || rest.split(/\s+/).some((word) => SMALL_WORDS.has(word));
}
