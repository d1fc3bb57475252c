import type { Span } from "./text-index.ts";

/*
 * A sensitive mark often covers a whole object, with values such as `1`, `true` or `app`. Masked wherever their
 * characters occur, those would riddle a plan and give themselves away. So they are masked by where they stand.
 */

/** From this length on, a value is masked wherever it occurs. */
export const LEAST_SENSITIVE_LENGTH = 6;
const LEAST_WORD_LENGTH = 3;

/** The words of the engines' own sentences. */
const ENGINE_WORDS = new Set(
  (
    "add added after and apply are been data Error false for from has have known line moved must not null Plan plan " +
    "read state the This this true value will with change changed changes create created destroy destroyed module " +
    "output provider replace replaced resource sensitive terraform update updated ID If It No To"
  ).split(" "),
);

export const isEngineWord = (value: string): boolean => ENGINE_WORDS.has(value);

/** Whether a short value is rare enough to be masked as a word, and not only as a whole value. */
export function isDistinct(value: string): boolean {
  if (/[^\0-\x7f]/.test(value)) return true;
  if (value.length === 2) return /^(?![a-z]+$|\d+$)[a-zA-Z\d]+$/.test(value) && !ENGINE_WORDS.has(value);
  return value.length >= LEAST_WORD_LENGTH && !ENGINE_WORDS.has(value) && /[^\s.,:=(){}[\]<>+~#"/-]/.test(value);
}

/** False inside a longer word or number, in a resource's address, as an attribute's name, and in a plan's totals. */
export function standsAlone(text: string, [start, end]: Span): boolean {
  const [value, before, after] = [
    text.slice(start, end),
    text.slice(Math.max(0, start - 2), start),
    text.slice(end, end + 12),
  ];
  if (/^([a-z]+|[a-z]\d|\d[a-z])$/i.test(value)) return !/(\w|\w\.)$/.test(before) && !/^(\w| = )/.test(after);
  if (!/^-?[\d.]+$/.test(value)) return true;
  if (/^( to (add|change|destroy|import|forget)| (added|changed|destroyed|imported))/.test(after)) return false;
  const neighbour = value.length > LEAST_WORD_LENGTH ? /\d/ : /[\da-z]/i;
  return !neighbour.test(before.slice(-1)) && !neighbour.test(after.slice(0, 1));
}

const WHOLE_VALUES = [
  // In quotes, but not as a key or a block's label.
  /(?<=(?:^|[\s=:(,])"|(?<![\w-])\[")[^"\n]{1,9}(?="(?! +[={"]|:))/dgm,
  // After `=` or `->`, or as an error shows a number.
  /(?<=(?:=|->|[\w\]] is|":) ?)(?!(?:true|false|null)\b)[^\s",]{1,9}(?= ->| #|[,.]?\r?$|[,}])/dgm,
  // A line of its own, as in a list, a heredoc or a provisioner's output.
  /(?:^[ │]*(?:[-+~] +)?|-exec\): +|Output: )(?<value>\S(?:[^\n]{0,7}?\S)??),?(?=\r?\n)/dgm,
];

/** The places where a text shows a value of up to 9 characters by itself. */
export function* wholeValuesIn(text: string): Generator<Span> {
  for (const pattern of WHOLE_VALUES) {
    for (const { indices } of text.matchAll(pattern)) {
      const span = indices?.groups?.value ?? indices?.[0];
      if (span) yield span;
    }
  }
}
