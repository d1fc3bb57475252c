import { readingWithPlainGaps, unescapedReadings, withPlainGaps } from "./readings.ts";
import { formsOf, numberForms, shortLinesOf, valuesInJson } from "./secret-forms.ts";
import { isDistinct, isEngineWord, LEAST_SENSITIVE_LENGTH, standsAlone, wholeValuesIn } from "./short-values.ts";
import { PIECE_LENGTH, type Span, TextIndex } from "./text-index.ts";

const MASK = "***";

const LEAST_SECRET_LENGTH = 3;
/** A stream holds back no more of a long secret than this. Its lines are masked one by one as well. */
const MOST_HELD_LENGTH = 64 * PIECE_LENGTH;

const CREDENTIALS_IN_URLS = [
  /(?<=:\/\/)[^\s/"]+(?=@)/g,
  // A password with a slash in it, but not a port followed by a path.
  /(?<=:\/\/)[^\s/:@"]*:(?!\d+\/)[^\s@"]{1,512}(?=@)/g,
  /(?<=[?&](?:x-amz-(?:signature|credential|security-token)|sshkey|sig|proof|(?:\w{1,20}_)?token|aws_access_key_secret)=)[^\s&"']+/gi,
];

/** Learning values and masking a text both take time in proportion to their own length. */
export class Masker {
  readonly #secrets = new Set<string>();
  readonly #sensitive = new Set<string>();
  readonly #anywhere = new TextIndex();
  /** Masked only as words. */
  readonly #words = new TextIndex();
  /** Masked only where one is a whole value or line. */
  readonly #wholeValues = new Set<string>();

  /** Credentials. They are masked wherever they occur. */
  addSecrets(values: Iterable<string>): void {
    for (const value of values) {
      if (value.trim().length < LEAST_SECRET_LENGTH || this.#secrets.has(value)) continue;
      this.#secrets.add(value);
      for (const form of new Set(formsOf(value))) this.#addForm(form);
    }
  }

  /** Values of any length that the engine marks. A short one is masked only where it stands by itself. */
  addSensitive(values: Iterable<string>): void {
    const pending = [...values];
    for (const value of pending) {
      if (this.#sensitive.has(value)) continue;
      this.#sensitive.add(value);
      for (const inner of valuesInJson(value)) pending.push(inner);
      for (const line of shortLinesOf(value)) this.#wholeValues.add(line);
      const trimmed = value.trim();
      if (trimmed.length >= LEAST_SENSITIVE_LENGTH && !isEngineWord(trimmed)) {
        this.addSecrets([value]);
        const inOtherCase = value.length <= PIECE_LENGTH ? [value.toUpperCase(), value.toLowerCase()] : [];
        for (const form of [...inOtherCase, ...numberForms(value)]) this.#addForm(form);
      } else if (isDistinct(trimmed)) {
        for (const form of [trimmed, trimmed.normalize()]) this.#addForm(form, this.#words);
      } else if (/[^{}[\]()]/.test(trimmed)) this.#wholeValues.add(trimmed);
    }
  }

  /** Masks the known values, and credentials in any URL. */
  mask(text: string): string {
    const inUrls = CREDENTIALS_IN_URLS.flatMap((pattern) =>
      [...text.matchAll(pattern)].map((match): Span => [match.index, match.index + match[0].length]),
    );
    return cover(text, [...this.#knownSpans(text), ...inUrls]);
  }

  maskKnown(text: string): string {
    return cover(text, this.#knownSpans(text));
  }

  /** How much of these whole lines can be masked now, whatever lines follow. */
  settledLength(lines: string): number {
    const lineStart = (at: number): number => lines.lastIndexOf("\n", at) + 1;
    let open = lines.length;
    for (const { text, printedAt } of unescapedReadings(lines).map(readingWithPlainGaps)) {
      for (const index of [this.#anywhere, this.#words]) {
        const from = index.openFrom(text);
        if (from !== undefined) open = Math.min(open, lineStart(printedAt(from)));
      }
    }
    if (open === lines.length) return open;
    let length = open;
    for (const [start, end] of this.#knownSpans(lines).toSorted((a, b) => b[0] - a[0])) {
      if (start < length && end > length) length = lineStart(start);
    }
    return open - length > MOST_HELD_LENGTH ? open : length;
  }

  #addForm(form: string, index = this.#anywhere): void {
    index.add(withPlainGaps(form).trim());
  }

  #knownSpans(printed: string): Span[] {
    const spans: Span[] = [];
    if (this.#secrets.size + this.#sensitive.size === 0) return spans;
    for (const reading of unescapedReadings(printed)) {
      const { text, printedAt } = readingWithPlainGaps(reading);
      const add = ([start, end]: Span): void => void spans.push([printedAt(start), printedAt(end)]);
      for (const span of joined(this.#anywhere.spansIn(text))) add(span);
      for (const span of this.#words.spansIn(text)) if (standsAlone(text, span)) add(span);
      for (const [start, end] of this.#wholeValues.size > 0 ? wholeValuesIn(reading.text) : []) {
        if (this.#wholeValues.has(reading.text.slice(start, end)))
          spans.push([reading.printedAt(start), reading.printedAt(end)]);
      }
    }
    return spans;
  }
}

/** Overlapping spans become one, so that masking one secret cannot uncover the rest of another. */
function* joined(spans: readonly Span[]): Generator<Span> {
  let last: Span | undefined;
  for (const span of spans.toSorted((a, b) => a[0] - b[0])) {
    if (last && span[0] >= last[1]) yield last;
    last = last && span[0] < last[1] ? [last[0], Math.max(last[1], span[1])] : span;
  }
  if (last) yield last;
}

function cover(text: string, spans: readonly Span[]): string {
  let result = "";
  let done = 0;
  for (const [start, end] of joined(spans)) {
    result += text.slice(done, start) + MASK;
    done = end;
  }
  return result + text.slice(done);
}
