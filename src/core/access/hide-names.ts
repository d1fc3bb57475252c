import { HIDDEN_LAYER } from "./hidden-layer.ts";

/** `paths`: only names with a slash or a colon, for text in which a plain word is seldom a layer. */
export type Strictness = "all" | "paths";

export interface NameHider {
  isHidden(name: string): boolean;
  hideIn(text: string, strictness: Strictness): string;
}

const WORD = /\.?[\p{L}\p{N}_-]+|\S/gu;
const GOES_ON = /^(?:[\p{L}\p{N}_-]|[.@][\p{L}\p{N}_])/u;
const REST_OF_PATH = /(?:\/[\p{L}\p{N}_.@*-]*[\p{L}\p{N}_*-])+(?::\d+)?/uy;
/** A layer can be called `state` or `plan`, but no message puts an article before a layer's name. */
const BEFORE_A_NOUN = /(?:\b(?:the|an?|its|tostada) |(?<!\.\.)\/)$/i;
const IN_A_COMMAND = /`tostada [^`\n]*$/;
const LEAST_CUT_NAME = 4;

/** Where a message goes on to quote the failure of the layer that it has named. The first group stays. */
const QUOTED_FAILURES = [
  new RegExp(`(outputs of ${HIDDEN_LAYER} cannot be read\\.[^\\n]{0,400})\\n\\n[^]*`, "g"),
  new RegExp(`(${HIDDEN_LAYER}[^\\n.]{0,80} failed a check[^\\n:.]{0,40}):(?:\\n- .*)+`, "gi"),
];

/** `names` says of each whether it is hidden. The others are needed too: `staging/app` does not name the layer `app`. */
export function nameHider(names: ReadonlyMap<string, boolean>): NameHider {
  const byFirstWord = new Map<string, { lengths: Set<number>; hidden: string[] }>();
  for (const [name, isHidden] of names) {
    if (!/[\p{L}\p{N}]/u.test(name)) continue;
    const [first = ""] = name.match(WORD) ?? [];
    const alike = byFirstWord.get(first) ?? { lengths: new Set<number>(), hidden: [] };
    byFirstWord.set(first, alike);
    alike.lengths.add(name.length);
    if (isHidden) alike.hidden.push(name);
  }

  /** The longest name that starts here, or what is left of a hidden one where the text was cut short. */
  function nameAt(text: string, at: number, word: string): { name: string; isHidden: boolean } | undefined {
    const alike = byFirstWord.get(word);
    if (!alike) return undefined;
    let name = "";
    for (const length of alike.lengths) {
      const candidate = text.slice(at, at + length);
      if (length > name.length && names.has(candidate) && !GOES_ON.test(text.slice(at + length, at + length + 3)))
        name = candidate;
    }
    if (name) return { name, isHidden: names.get(name) === true };
    const cut = text.endsWith("…") && text.length - at > LEAST_CUT_NAME ? text.slice(at, -1) : undefined;
    return cut && alike.hidden.some((one) => one.startsWith(cut)) ? { name: cut, isHidden: true } : undefined;
  }

  function hideIn(text: string, strictness: Strictness): string {
    let [shown, copied, passed] = ["", 0, 0];
    for (const { 0: word, index: at } of text.matchAll(WORD)) {
      const found = at < passed ? undefined : nameAt(text, at, word);
      if (!found) continue;
      passed = at + found.name.length;
      const before = text.slice(Math.max(0, at - 200), at);
      const isPlainWord = !/[/:@]/.test(found.name) && !before.endsWith("../");
      if (!found.isHidden || (isPlainWord && (strictness === "paths" || BEFORE_A_NOUN.test(before)))) continue;
      REST_OF_PATH.lastIndex = passed;
      const rest = REST_OF_PATH.exec(text)?.[0] ?? "";
      const start = Math.max(copied, at - (/(?:\.\.\/)+$/.exec(before)?.[0].length ?? 0));
      const words = rest ? `a path in ${HIDDEN_LAYER}` : HIDDEN_LAYER;
      const opensSentence = /(?:^|[.!?]\s+)$/.test(before) && /\s/.test(text);
      shown += text.slice(copied, start);
      shown += IN_A_COMMAND.test(before) ? "<layer>" : opensSentence ? `A${words.slice(1)}` : words;
      copied = passed += rest.length;
    }
    if (copied === 0) return text;
    const withoutQuote = (_: string, kept: string): string => (kept.endsWith(".") ? kept : `${kept}.`);
    return QUOTED_FAILURES.reduce((left, quote) => left.replace(quote, withoutQuote), shown + text.slice(copied));
  }

  return { isHidden: (name) => names.get(name) === true, hideIn };
}
