import { matchesInOrder, type Step } from "../match-in-order.ts";

const CLASSES: Readonly<Record<string, RegExp>> = {
  alnum: /[a-z0-9]/i,
  alpha: /[a-z]/i,
  blank: /[ \t]/,
  cntrl: /[^ -~\x80-\xff]/,
  digit: /\d/,
  graph: /[!-~]/,
  lower: /[a-z]/,
  print: /[ -~]/,
  punct: /[!-/:-@[-`{-~]/,
  space: /[ \t\n\r]/,
  upper: /[A-Z]/,
  xdigit: /[0-9a-f]/i,
};
const TOKEN = /\*+|\\.?|\[(?:[!^]|(?![!^]))(?:\]|(?!\]))(?:\[:[a-z]+:\]|\\.|(?!\[:[a-z]+:\])[^\]\\])*\]|./gs;
const MEMBER = /\[:([a-z]+):\]|\\?(.)(?:-\\?(.))?/gs;

/**
 * Git's glob, for a whole path: braces are plain text, and `**` crosses directories only as a name of its own. It is no
 * regular expression, so a pattern with many stars cannot take exponential time.
 */
export function wildmatch(pattern: string): (path: string) => boolean {
  // A slash inside brackets parts no names.
  const names = [""];
  for (const token of pattern.match(TOKEN) ?? []) names.push(/^\\?\/$/.test(token) ? "" : names.pop() + token);
  const parts = names.flatMap((name, at): Step[] => {
    if (!/^\*\*+$/.test(name)) return [nameMatcher(name)];
    return at === names.length - 1 ? [() => true, "any"] : ["any"];
  });
  const [only] = parts;
  if (parts.length === 1 && typeof only === "function") return (path) => !path.includes("/") && only(path);
  return (path) => matchesInOrder(parts, path.split("/"));
}

function nameMatcher(pattern: string): (name: string) => boolean {
  if (!/[*?[\\]/.test(pattern)) return (name) => name === pattern;
  const ending = /^\*([^*?[\\]*)$/.exec(pattern)?.[1];
  if (ending !== undefined) return (name) => name.endsWith(ending);
  const parts = (asBytes(pattern).match(TOKEN) ?? []).map((token): Step => {
    if (token.startsWith("*")) return "any";
    if (token === "?") return () => true;
    if (token === "[" || token === "\\") return () => false;
    return token.startsWith("[") ? setMatcher(token) : (character) => character === token.at(-1);
  });
  return (name) => matchesInOrder(parts, asBytes(name));
}

function setMatcher(token: string): Step {
  const isNegated = /^\[[!^]/.test(token);
  const members = [...token.slice(isNegated ? 2 : 1, -1).matchAll(MEMBER)];
  return (character) =>
    members.some(([, name, from = "", to = from]) =>
      name ? Object.hasOwn(CLASSES, name) && CLASSES[name]?.test(character) : from <= character && character <= to,
    ) !== isNegated;
}

/** To git, `?` is one byte. */
const asBytes = (text: string): string => (/^[ -~]*$/.test(text) ? text : Buffer.from(text).toString("latin1"));
