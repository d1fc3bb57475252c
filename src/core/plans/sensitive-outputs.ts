import { LEAST_SENSITIVE_LENGTH } from "../masking/masker.ts";
import type { Outputs } from "./plan.ts";

/** The strings and numbers inside the outputs that are marked sensitive. */
export function sensitiveValues(outputs: Outputs): string[] {
  const marked = Object.values(outputs).filter(({ sensitive }) => sensitive);
  return marked.flatMap(({ json }) => leaves(json)).filter((value) => value.length >= LEAST_SENSITIVE_LENGTH);
}

/** An upstream's value reaches a layer without its mark, and would be passed on as if it were no secret. */
export function inheritMarks(outputs: Outputs, inherited: readonly string[]): Outputs {
  const holdsOne = (json: string): boolean =>
    leaves(json, "with keys").some((leaf) => inherited.some((value) => leaf.includes(value)));
  const entries = Object.entries(outputs).map(([name, output]) => [
    name,
    { ...output, sensitive: output.sensitive || holdsOne(output.json) },
  ]);
  return Object.fromEntries(entries);
}

/** An output that passed a secret on still does after someone has changed that secret outside Tostada. */
export function keepMarks(outputs: Outputs, earlier: Outputs): Outputs {
  const wasMarked = (name: string): boolean => Object.hasOwn(earlier, name) && earlier[name]?.sensitive === true;
  return Object.fromEntries(
    Object.entries(outputs).map(([name, output]) => [
      name,
      { ...output, sensitive: output.sensitive || wasMarked(name) },
    ]),
  );
}

/** Read from the text, which keeps large integers exact and copes with any depth. Keys are not values, but can hold one. */
function leaves(json: string, keys?: "with keys"): string[] {
  const found: string[] = [];
  for (let at = 0; at < json.length; at++) {
    const start = at;
    if (json[at] === '"') {
      for (at++; at < json.length && json[at] !== '"'; at++) if (json[at] === "\\") at++;
      if (keys || !/^\s*:/.test(json.slice(at + 1, at + 9))) found.push(unquote(json.slice(start, at + 1)));
    } else if (/[-\d]/.test(json[at] ?? "")) {
      while (/[-+.\deE]/.test(json[at + 1] ?? "")) at++;
      found.push(json.slice(start, at + 1));
    }
  }
  return found;
}

/** Outputs come from a runner, so they may not be JSON at all. */
function unquote(literal: string): string {
  try {
    return String(JSON.parse(literal));
  } catch {
    return literal;
  }
}
