/** A star, or a test for one item: a character of a name, or a name of a path. */
type Part = "*" | ((item: string) => boolean);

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
  const parts = names.flatMap((name, at): Part[] => {
    if (!/^\*\*+$/.test(name)) return [nameMatcher(name)];
    return at === names.length - 1 ? [() => true, "*"] : ["*"];
  });
  const [only] = parts;
  if (parts.length === 1 && typeof only === "function") return (path) => !path.includes("/") && only(path);
  return (path) => matches(parts, path.split("/"));
}

function nameMatcher(pattern: string): (name: string) => boolean {
  if (!/[*?[\\]/.test(pattern)) return (name) => name === pattern;
  const ending = /^\*([^*?[\\]*)$/.exec(pattern)?.[1];
  if (ending !== undefined) return (name) => name.endsWith(ending);
  const parts = (asBytes(pattern).match(TOKEN) ?? []).map((token): Part => {
    if (token.startsWith("*")) return "*";
    if (token === "?") return () => true;
    if (token === "[" || token === "\\") return () => false;
    return token.startsWith("[") ? setMatcher(token) : (character) => character === token.at(-1);
  });
  return (name) => matches(parts, asBytes(name));
}

function setMatcher(token: string): Part {
  const isNegated = /^\[[!^]/.test(token);
  const members = [...token.slice(isNegated ? 2 : 1, -1).matchAll(MEMBER)];
  return (character) =>
    members.some(([, name, from = "", to = from]) =>
      name ? Object.hasOwn(CLASSES, name) && CLASSES[name]?.test(character) : from <= character && character <= to,
    ) !== isNegated;
}

/** To git, `?` is one byte. */
const asBytes = (text: string): string => (/^[ -~]*$/.test(text) ? text : Buffer.from(text).toString("latin1"));

/** Only the last star ever needs to take more. */
function matches(parts: readonly Part[], items: ArrayLike<string>): boolean {
  let [part, item, star, resume] = [0, 0, -1, 0];
  while (item < items.length) {
    const next = parts[part];
    if (next === "*") [star, resume] = [part++, item];
    else if (next?.(items[item] ?? "")) [part, item] = [part + 1, item + 1];
    else if (star < 0) return false;
    else [part, item] = [star + 1, ++resume];
  }
  return parts.slice(part).every((rest) => rest === "*");
}
