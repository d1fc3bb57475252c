/** A text with something of its printing undone. */
export interface Reading {
  readonly text: string;
  /** Where a place in it is in the printed text. */
  printedAt(at: number): number;
}

/** What may stand between two words of a secret once an engine has wrapped, indented or boxed it. */
const GAP = /[\s\u0085│]{2,}|[^\S ]|[\u0085│]/g;

/** Those of JSON, HCL and Go's `%q`. */
const ESCAPE = /\\(?:[abfnrtv"'\\/]|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|\$\$\{|%%\{/g;
const CONTROLS: Readonly<Record<string, string>> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
/** As in JSON inside JSON, inside a quoted string. */
const MOST_ESCAPINGS = 3;

export function withPlainGaps(text: string): string {
  return text.replaceAll(GAP, " ");
}

/** The text as it is, and after each round of undoing its escapes. */
export function unescapedReadings(text: string): Reading[] {
  let reading: Reading = { text, printedAt: (at) => at };
  const readings = [reading];
  while (readings.length <= MOST_ESCAPINGS && reading.text.search(ESCAPE) !== -1)
    readings.push((reading = rewritten(reading, ESCAPE, unescaped)));
  return readings;
}

export function readingWithPlainGaps(reading: Reading): Reading {
  return rewritten(reading, GAP, () => " ");
}

function unescaped(escape: string): string {
  if (!escape.startsWith("\\")) return escape.slice(1);
  if (escape.length > 2) return String.fromCodePoint(Number.parseInt(escape.slice(2), 16));
  return CONTROLS[escape.slice(1)] ?? escape.slice(1);
}

function rewritten(source: Reading, pattern: RegExp, replace: (found: string) => string): Reading {
  // Where each replacement ends, here and in the source.
  const [ends, sourceEnds] = [[0], [0]];
  let removed = 0;
  const text = source.text.replaceAll(pattern, (found: string, at: number) => {
    const replacement = replace(found);
    if (replacement.length === found.length) return replacement;
    removed += found.length - replacement.length;
    sourceEnds.push(at + found.length);
    ends.push(at + found.length - removed);
    return replacement;
  });
  return {
    text,
    printedAt(at) {
      let [low, high] = [0, ends.length - 1];
      while (low < high) {
        const middle = (low + high + 1) >>> 1;
        if ((ends[middle] ?? 0) <= at) low = middle;
        else high = middle - 1;
      }
      return source.printedAt((sourceEnds[low] ?? 0) + at - (ends[low] ?? 0));
    },
  };
}
