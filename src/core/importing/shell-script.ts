/** One simple command, as it is written. */
export interface SimpleCommand {
  readonly text: string;
  /** The operator before it; empty for the first. A new line counts as `;`. */
  readonly after: "" | ";" | "&&" | "||" | "|";
  /** The targets of its `>` and `>>`, which `text` is without. */
  readonly writes: readonly string[];
}

const WORD = String.raw`(?:'[^']*'|"(?:[^"\\]|\\[^])*"|\\[^\n]|[^\s'"\\;&|<>()])+`;
const TOKEN = new RegExp(
  String.raw`(?:[ \t\r]|\\\n)+|#[^\n]*|\d?>&[\d-]|(?:\d?>>?)[ \t]*(${WORD})|(&&|\|\||[;|\n])|(${WORD})|([^])`,
  "g",
);
const MAX_LENGTH = 20_000;

/** The commands of a script. Undefined for subshells, here-documents, background jobs and the like. */
export function simpleCommands(script: string): SimpleCommand[] | undefined {
  if (script.length > MAX_LENGTH) return undefined;
  const commands: SimpleCommand[] = [];
  let words: string[] = [];
  let writes: string[] = [];
  let after: SimpleCommand["after"] = "";
  for (const [, target, operator, word, stray] of `${script}\n`.matchAll(TOKEN)) {
    if (stray !== undefined) return undefined;
    if (target !== undefined) writes.push(target);
    if (word !== undefined) words.push(word);
    if (operator === undefined || words.length + writes.length === 0) continue;
    commands.push({ text: words.join(" "), after, writes });
    [words, writes] = [[], []];
    after = operator === "&&" || operator === "||" || operator === "|" ? operator : ";";
  }
  return commands;
}
