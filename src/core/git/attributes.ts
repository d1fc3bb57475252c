import { wildmatch } from "./wildmatch.ts";

/** Set, unset, a value, or made unspecified again. */
type State = boolean | string | undefined;
type Setting = readonly [name: string, state: State];

interface Rule {
  readonly line: number;
  readonly settings: readonly Setting[];
}

/** One file's rules. Git LFS users list thousands of plain paths, so those are looked up and not tried in turn. */
interface Rules {
  readonly byName: Map<string, Rule[]>;
  readonly byPath: Map<string, Rule[]>;
  readonly globs: (Rule & { readonly isForName: boolean; matches(path: string): boolean })[];
  /** Of trying all its globs on one path, in steps. */
  cost: number;
}

/** What the attributes of one repository make of its files at checkout, on Linux with git's default settings. */
export interface Attributes {
  /** False when no file can have `filter=lfs`. */
  readonly usesLfs: boolean;
  isLfs(path: string): boolean;
  /** The attributes other than LFS that change the file's bytes. Other filters need settings that a clone lacks. */
  conversions(path: string): string[];
}

export const ATTRIBUTES_FILE = /(?:^|\/)\.gitattributes$/;

const OF_CHECKOUT = ["text", "crlf", "eol", "ident", "working-tree-encoding", "filter"];
/** Git ignores a longer line. */
const MAX_LINE = 2047;
const MAX_STEPS = 500_000_000;
const MACRO = "[attr]";
const C_ESCAPES: Readonly<Record<string, string>> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** `files` holds each `.gitattributes` by its path. */
export function attributesOf(files: ReadonlyMap<string, Uint8Array>): Attributes {
  const lines = new Map([...files].map(([path, bytes]) => [path.replace(/\.gitattributes$/, ""), parseLines(bytes)]));
  const macros = new Map<string, readonly Setting[]>([["binary", [["text", false]]]]);
  for (const { pattern, settings } of lines.get("") ?? [])
    if (pattern.startsWith(MACRO)) macros.set(pattern.slice(MACRO.length), settings);
  const matters = ([name]: Setting): boolean => OF_CHECKOUT.includes(name) || macros.has(name);
  const rules = new Map([...lines].map(([prefix, own]) => [prefix, index(own, matters)]));
  let steps = 0;

  /** The nearest file's last line comes first, and the first word on an attribute stands. */
  function statesOf(path: string): Map<string, State> {
    const states = new Map<string, State>();
    const name = path.slice(path.lastIndexOf("/") + 1);
    for (let end = path.length; end > 0;) {
      end = end === 1 ? 0 : path.lastIndexOf("/", end - 2) + 1;
      const own = rules.get(path.slice(0, end));
      if (!own) continue;
      if ((steps += own.cost) > MAX_STEPS)
        throw new Error(`${path.slice(0, end)}.gitattributes has too many patterns for so many files; merge some`);
      const below = path.slice(end);
      const matching = [
        ...(own.byName.get(name) ?? []),
        ...(own.byPath.get(below) ?? []),
        ...own.globs.filter((rule) => rule.matches(rule.isForName ? name : below)),
      ];
      const pending = matching.toSorted((a, b) => a.line - b.line).flatMap(({ settings }) => settings);
      for (let setting = pending.pop(); setting; setting = pending.pop()) {
        const [attribute, state] = setting;
        if (states.has(attribute)) continue;
        states.set(attribute, state);
        if (state === true) pending.push(...(macros.get(attribute) ?? []));
      }
    }
    return states;
  }

  const all = [...lines.values()].flat().flatMap(({ settings }) => settings);
  const usesLfs = all.some(([name, state]) => name === "filter" && state === "lfs");
  const converts = all.some(([name, state]) => state === "crlf" || name === "ident" || name.endsWith("-encoding"));
  return {
    usesLfs,
    isLfs: (path) => usesLfs && statesOf(path).get("filter") === "lfs",
    conversions: (path) => (converts ? conversionsBy(statesOf(path)) : []),
  };
}

function conversionsBy(states: ReadonlyMap<string, State>): string[] {
  const text = [states.get("text"), states.get("crlf")].find(
    (state) => typeof state === "boolean" || state === "auto" || state === "input",
  );
  const encoding = states.get("working-tree-encoding");
  return [
    states.get("eol") === "crlf" && text !== false && (text === "auto" ? "text=auto eol=crlf" : "eol=crlf"),
    states.get("ident") === true && "ident",
    typeof encoding === "string" && !/^(utf-?8)?$/i.test(encoding) && `working-tree-encoding=${encoding.toUpperCase()}`,
  ].filter((conversion) => conversion !== false);
}

function parseLines(bytes: Uint8Array): { pattern: string; settings: Setting[] }[] {
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  return text.split("\n").flatMap((written, at) => {
    // Git skips a BOM on disk, but not in the blob that a clone's checkout reads. So the first line converts nothing,
    // while `git lfs pull` still finds its files.
    const hasBom = at === 0 && written.startsWith("\uFEFF");
    const line = hasBom ? written.slice(1) : written;
    if (line.length > MAX_LINE) return [];
    const [, quoted, plain, rest = ""] = /^[ \t\r]*(?:"((?:[^"\\]|\\.)*)"|([^# \t\r][^ \t\r]*))(.*)$/s.exec(line) ?? [];
    const pattern = quoted === undefined ? plain : unquote(quoted);
    const settings = (rest.match(/[^ \t\r]+/g) ?? []).map(parseSetting);
    const isValid = pattern && !pattern.startsWith("!") && settings.every(([name]) => /^[\w.][\w.-]*$/.test(name));
    return isValid ? [{ pattern, settings: settings.filter(([name]) => !hasBom || name === "filter") }] : [];
  });
}

function parseSetting(word: string): Setting {
  const [, sign, name = "", value] = /^([-!]?)([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
  return [name, sign === "!" ? undefined : sign === "-" ? false : (value ?? true)];
}

function unquote(text: string): string {
  const bytes = Buffer.from(text)
    .toString("latin1")
    .replace(/\\(?:([0-3][0-7]{2})|(.))/g, (_, octal: string | undefined, letter: string) =>
      octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (C_ESCAPES[letter] ?? letter),
    );
  return Buffer.from(bytes, "latin1").toString();
}

function index(lines: ReturnType<typeof parseLines>, matters: (setting: Setting) => boolean): Rules {
  const rules: Rules = { byName: new Map(), byPath: new Map(), globs: [], cost: 0 };
  for (const [line, { pattern, settings: all }] of lines.entries()) {
    const settings = all.filter(matters);
    // A pattern for a directory says nothing about the files in it.
    if (settings.length === 0 || pattern.startsWith(MACRO) || pattern.endsWith("/")) continue;
    const [isForName, glob] = [!pattern.includes("/"), pattern.replace(/^\//, "")];
    const plain = isForName ? rules.byName : rules.byPath;
    if (/[*?[\\]/.test(glob)) {
      rules.globs.push({ line, settings, isForName, matches: wildmatch(glob) });
      rules.cost += /^\*[^*?[\\/]*$/.test(glob) ? 1 : glob.length * glob.split("*").length;
    } else if (!plain.get(glob)?.push({ line, settings })) plain.set(glob, [{ line, settings }]);
  }
  return rules;
}
