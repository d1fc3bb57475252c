/**
 * The engine's strict mode lets an undefined value pass through filters, `~` and comparisons, so a misspelt name in
 * `{% if evn == "prod" %}` would be taken as false. Here each use of a variable gets a check of its own.
 */

/** The functions that a failed check calls, with the variable's name. */
export const UNDEFINED = "__undefined";
export const EMPTY = "__empty";
/** The test that each item of a list must pass before a filter takes a key from it. */
export const HAS_KEY = "__has_key";

const TOKEN = /\s+|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\d\w*(?:\.\d\w*)?|[\p{L}_][\p{L}\p{N}_]*|[=!<>]=|./suy;
const WORDS = /^(and|or|not|in|is|if|else|[Tt]rue|[Ff]alse|[Nn]one)$/;
/** These ask about a value that may be undefined. */
const TOLERANT =
  /^(\| (default|d)|is (not )?(defined|undefined|none|string|number|boolean|mapping|sequence|true|false)) /;
/** What may follow the expression of a statement. */
const CLAUSES: Readonly<Record<string, RegExp>> = {
  for: /^recursive$/,
  include: /^(ignore|with|without)$/,
  import: /^as$/,
  from: /^import$/,
};

export interface Tag {
  readonly start: number;
  readonly end: number;
  /** Such as `for`, and empty for `{{ }}`. */
  readonly statement: string;
  /** The part that is evaluated, without white space. */
  readonly tokens: readonly Token[];
}

interface Token {
  readonly text: string;
  readonly start: number;
}

/** The tags outside comments and raw blocks. A faulty template gives some answer, and the engine then refuses it. */
export function tagsOf(source: string): Tag[] {
  const tags: Tag[] = [];
  const opening = /\{#.*?(?:#\}|$)|\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:\{%[-+]?\s*endraw\s*[-+]?%\}|$)|\{([{%])[-+]?/gs;
  for (let found = opening.exec(source); found; found = opening.exec(source)) {
    if (!found[1]) continue;
    const closing = found[1] === "{" ? /[-+]?\}\}/y : /[-+]?%\}/y;
    const tokens: Token[] = [];
    let [at, depth] = [opening.lastIndex, 0];
    for (; at < source.length; at = TOKEN.lastIndex) {
      [closing.lastIndex, TOKEN.lastIndex] = [at, at];
      if (depth <= 0 && closing.test(source)) break;
      const text = TOKEN.exec(source)?.[0] ?? "";
      depth += nesting(text);
      if (text.trim() !== "") tokens.push({ text, start: at });
    }
    opening.lastIndex = at < source.length ? closing.lastIndex : at;
    const statement = found[1] === "{" ? "" : (tokens.shift()?.text ?? "end");
    tags.push({ start: found.index, end: opening.lastIndex, statement, tokens: evaluated(statement, tokens) });
  }
  return tags;
}

const nesting = (text: string): number => (/^[([{]$/.test(text) ? 1 : /^[)\]}]$/.test(text) ? -1 : 0);

/** Leaves out the names that a statement declares. */
function evaluated(statement: string, tokens: Token[]): Token[] {
  const after = (word: string): Token[] => {
    const at = tokens.findIndex(({ text }) => text === word);
    return at === -1 ? [] : tokens.slice(at + 1);
  };
  if (statement === "set" || statement === "with") return after("=");
  if (statement === "call") return tokens[0]?.text === "(" ? after(")") : tokens;
  if (!/^(|if|elif|for|do|include|import|from|extends)$/.test(statement)) return [];
  const rest = statement === "for" ? after("in") : tokens;
  const end = rest.findIndex(({ text }, at) => at > 0 && rest[at - 1]?.text !== "." && CLAUSES[statement]?.test(text));
  return end === -1 ? rest : rest.slice(0, end);
}

/** Keeps every line where it was. */
export function withChecks(source: string): string {
  const insertions: { at: number; text: string }[] = [];
  for (const { statement, tokens } of tagsOf(source)) {
    const text = (at: number): string => tokens[at]?.text ?? "";
    tokens.forEach(({ text: name, start }, first) => {
      const key = text(first - 1) === "|" ? keyTaken(text, first) : undefined;
      if (key) insertions.push({ at: start, text: `select("${HAS_KEY}", ${key}) | ` });
      const isTest = text(first - 1) === "is" || (text(first - 1) === "not" && text(first - 2) === "is");
      if (!/^[\p{L}_]/u.test(name) || WORDS.test(name) || isTest || /^[.|]$/.test(text(first - 1))) return;
      const end = endOfVariable(text, first);
      const following = `${text(end)} ${text(end + 1)} ${text(end + 2)} `;
      if (text(end) === "(" || text(end) === "=" || TOLERANT.test(following)) return;
      const words = tokens.slice(first, end).map((token) => token.text.replaceAll("\n", "\\n"));
      const [variable, shown] = [words.join(" "), JSON.stringify(words.join(""))];
      // A key that was left without a value would be printed as the word "none".
      const isPrinted = statement === "" && words.length === tokens.length;
      const empty = isPrinted ? ` and ${variable} is not none else ${EMPTY}(${shown}) if ${variable} is none` : "";
      const check = ` if ${variable} is defined${empty} else ${UNDEFINED}(${shown}))`;
      const after = (tokens[end - 1]?.start ?? 0) + text(end - 1).length;
      insertions.push({ at: start, text: "(" }, { at: after, text: check });
    });
  }
  insertions.sort((a, b) => a.at - b.at);
  const pieces = insertions.map(({ at, text }, index) => source.slice(insertions[index - 1]?.at, at) + text);
  return pieces.join("") + source.slice(insertions.at(-1)?.at);
}

/** The quoted key that this filter takes from each item, unless the filter says what to do without it. */
function keyTaken(text: (at: number) => string, first: number): string | undefined {
  const call = [0, 1, 2, 3, 4, 5].map((offset) => text(first + offset)).join(" ");
  const mapped = /^map \( attribute = (["'].*["']) \)$/.exec(call);
  const tested = /^(?:select|reject)attr \( (["'][\w.-]+["']) (?!, ["'](?:defined|undefined)["'])/.exec(call);
  return (mapped ?? tested)?.[1];
}

/** Past `a.b["c"]`. It stops before a method, and before an index with a call in it, which must run only once. */
function endOfVariable(text: (at: number) => string, first: number): number {
  let end = first + 1;
  for (;;) {
    if (text(end) === "." && text(end + 2) !== "(") end += 2;
    else if (text(end) !== "[") return end;
    else {
      let close = end + 1;
      for (let depth = 1; depth > 0; depth += nesting(text(close++))) if (/^\(?$/.test(text(close))) return end;
      end = close;
    }
  }
}
