import { closest } from "fastest-levenshtein";
import { code } from "../reports/markdown.ts";
import { Hold } from "../scheduling/layer.ts";
import { type CommandLine, findCommandLine, type Verb } from "./command-line.ts";
import { FOREIGN_COMMANDS } from "./foreign-commands.ts";

export interface Override {
  readonly holds: Hold[];
  readonly reason: string;
}

/** No globs means every layer of the pull request. */
export type Order = { readonly globs: readonly string[] } & (
  | { readonly verb: "plan"; readonly commit?: string | undefined; readonly all: boolean }
  | { readonly verb: "approve"; readonly plan?: string | undefined; readonly override?: Override | undefined }
  | { readonly verb: "cancel" }
);

/** `hint` is Markdown. */
type Meaning = Order | { readonly verb: "help" } | { readonly verb: "mistake"; readonly hint: string };
export type Command = Meaning & { readonly text: string };

export const USAGE: Record<Verb, string> = {
  plan: "tostada plan [globs] [--commit <full sha>] [--all]",
  approve: "tostada approve [globs] [--plan <id>] [--override <holds> --reason <text>]",
  cancel: "tostada cancel [globs]",
  help: "tostada help",
};
const OPTIONS: Record<Order["verb"], readonly string[]> = {
  plan: ["--commit", "--all"],
  approve: ["--plan", "--override", "--reason"],
  cancel: [],
};
const MOST = { line: 2000, globs: 10, wildcards: 8, reason: 500, planId: 100 };

class Mistake extends Error {}

/** Undefined for a comment that is not meant for Tostada. */
export function readCommand(body: string): Command | undefined {
  const line = findCommandLine(body);
  if (!line) return undefined;
  try {
    return { ...meaningOf(line), text: line.text };
  } catch (error) {
    if (error instanceof Mistake) return { verb: "mistake", hint: error.message, text: line.text };
    throw error;
  }
}

function meaningOf({ text, verb, nearest, foreign, rest, hasAnother, runsOn }: CommandLine): Meaning {
  if (text.length > MOST.line) throw new Mistake(`A command can have ${MOST.line} characters at most.`);
  if (foreign) throw new Mistake(FOREIGN_COMMANDS.get(foreign));
  if (!verb) throw new Mistake(`Did you mean ${code(`tostada ${nearest} ${rest}`)}? Write it in a new comment.`);
  if (hasAnother) throw new Mistake("Write one command in each comment. One command can name several layers.");
  // Were the next line a layer's name, leaving it out would approve every layer.
  if (verb === "approve" && runsOn) throw new Mistake("Keep `approve` on one line, and leave a blank line after it.");
  if (verb === "help") return { verb };

  const { globs, options } = readArguments(verb, rest);
  if (globs.length > MOST.globs) throw new Mistake(`A command can have ${MOST.globs} globs at most.`);
  // Matching takes time that grows with the power of their number.
  if (globs.some((glob) => (glob.match(/\*+|\+/g) ?? []).length > MOST.wildcards))
    throw new Mistake(`A glob can have ${MOST.wildcards} wildcards at most.`);
  if (verb === "cancel") return { verb, globs };
  if (verb === "approve") {
    const plan = options.get("--plan");
    if (plan !== undefined && plan.length > MOST.planId) throw new Mistake(`${code(plan)} is not a plan's id.`);
    return { verb, globs, plan, override: overrideOf(options.get("--override"), options.get("--reason")) };
  }

  const [commit, all] = [options.get("--commit")?.toLowerCase(), options.has("--all")];
  if (commit !== undefined && !/^[0-9a-f]{40}([0-9a-f]{24})?$/.test(commit))
    throw new Mistake("`--commit` takes the commit's full id, since another commit can be made to share a short one.");
  if (all && globs.length === 0)
    throw new Mistake("With `--all`, name the layers, as in `tostada plan prod/** --all`.");
  return { verb, globs, commit, all };
}

function overrideOf(names: string | undefined, reason: string | undefined): Override | undefined {
  if (names === undefined && reason === undefined) return undefined;
  if (names === undefined || reason === undefined) throw new Mistake("`--override` and `--reason` go together.");
  if (reason.length > MOST.reason) throw new Mistake(`A reason can have ${MOST.reason} characters at most.`);
  const holds = names.split(",").map((name) => {
    const { data } = Hold.safeParse(name);
    if (data) return data;
    throw new Mistake(`${code(name)} is no hold. Join any of these with commas: ${Hold.options.map(code).join(", ")}.`);
  });
  return { holds, reason };
}

function readArguments(verb: Order["verb"], rest: string): { globs: string[]; options: Map<string, string> } {
  const words = wordsOf(rest);
  const globs = new Set<string>();
  const options = new Map<string, string>();
  for (let word = words.shift(); word; word = words.shift()) {
    if (!word.isOption) {
      if (word.text === "") throw new Mistake("A layer's name cannot be empty.");
      globs.add(word.text.replace(/^\.\/(?=.)/, "").replace(/(?<=.)\/$/, ""));
      continue;
    }
    const name = word.text;
    if (!OPTIONS[verb].includes(name)) throw unknownOption(verb, name);
    if (options.has(name)) throw new Mistake(`${code(name)} is given twice.`);
    // A reason needs no quotes: it goes on until the next option.
    const most = name === "--all" ? 0 : name === "--reason" ? words.length : 1;
    const next = words.findIndex(({ isOption }) => isOption);
    const value = words.splice(0, next < 0 ? most : Math.min(next, most)).map(({ text }) => text);
    if (name !== "--all" && value.join("").trim() === "") throw new Mistake(`${code(name)} needs a value.`);
    options.set(name, value.join(" "));
  }
  return { globs: [...globs], options };
}

function unknownOption(verb: Order["verb"], name: string): Mistake {
  const nearest = name.length > 3 && OPTIONS[verb].length > 0 ? closest(name, OPTIONS[verb]) : "";
  const guess = nearest.startsWith(name.slice(0, 3)) ? ` Did you mean ${code(nearest)}?` : "";
  return new Mistake(`There is no option ${code(name)}.${guess} The form is ${code(USAGE[verb])}.`);
}

/** Not a shell's rules: `$`, `#`, `;` and an apostrophe are plain text, and phones curl quotes and join dashes. */
function wordsOf(text: string): { text: string; isOption: boolean }[] {
  const word = /(?<option>(?:--?|[—–])[a-z][^\s=]*)=?|(?<quoted>"[^"]*"|'[^']*'|`[^`]*`|“[^”]*”|‘[^’]*’)|\S+/gi;
  return [...text.matchAll(word)].map(({ 0: whole, groups: { option, quoted } = {} }) => {
    if (option !== undefined) return { text: option.replace(/^[—–]/, "--"), isOption: true };
    if (quoted !== undefined) return { text: quoted.slice(1, -1), isOption: false };
    if (/^["'`“‘]/.test(whole)) throw new Mistake(`The quote at ${code(whole)} is not closed.`);
    return { text: whole, isOption: false };
  });
}
