export type Span = readonly [start: number, end: number];

/** A longer text is kept in pieces, so that the work at one place of a search is bounded. */
export const PIECE_LENGTH = 256;

/** Pieces are looked up by their first characters: as many as the largest of these that they have. */
const KEY_LENGTHS = [PIECE_LENGTH, 64, 24, 12, 6, 3, 1];
const BASE = 0x9e3779b1;
const FILTER_BITS = 23;

/** Finds any of many texts by rolling hashes. The time grows with the text that is searched, not with what is sought. */
export class TextIndex {
  readonly #pieces = new Set<string>();
  /** By the length of a key and then by its hash, the lengths of the pieces that start with it. */
  readonly #lengths = new Map<number, Map<number, number[]>>();
  /** A bit for each key's hash, which spares most places a look-up. */
  #filter = new Uint8Array();
  /** The pieces that have a space in them, sorted when they are needed. */
  readonly #phrases: string[] = [];
  #isSorted = true;

  add(text: string): void {
    // Pieces overlap, so that a whole text is found as one span.
    for (let start = 0; start === 0 || start + 1 < text.length; start += PIECE_LENGTH - 1) {
      const from = Math.max(0, Math.min(start, text.length - PIECE_LENGTH));
      this.#addPiece(text.slice(from, from + PIECE_LENGTH));
    }
  }

  /** They may overlap, and come in several ascending runs. */
  spansIn(text: string): Span[] {
    const spans: Span[] = [];
    const filter = this.#filter;
    for (const [keyLength, byHash] of this.#lengths) {
      if (keyLength > text.length) continue;
      let [hash, weight] = [hashOf(text, keyLength), 1];
      for (let count = 0; count < keyLength; count++) weight = Math.imul(weight, BASE);
      for (let at = 0; ; at++) {
        const bit = hash >>> (32 - FILTER_BITS);
        const lengths = (filter[bit >>> 3] ?? 0) & (1 << (bit & 7)) ? byHash.get(hash >> 2) : undefined;
        if (lengths) this.#collect(text, at, lengths, spans);
        if (at + keyLength === text.length) break;
        hash = Math.imul(hash + text.charCodeAt(at + keyLength) - Math.imul(text.charCodeAt(at), weight), BASE);
      }
    }
    return spans;
  }

  /** For a text that ends with a space: the first place from which more words could complete a piece. */
  openFrom(text: string): number | undefined {
    if (this.#phrases.length === 0) return undefined;
    if (!this.#isSorted) this.#phrases.sort();
    this.#isSorted = true;
    for (let at = Math.max(0, text.length - PIECE_LENGTH + 1); at < text.length - 1; at++) {
      const ending = text.slice(at);
      if (firstAfter(this.#phrases, ending)?.startsWith(ending)) return at;
    }
    return undefined;
  }

  #collect(text: string, at: number, lengths: readonly number[], spans: Span[]): void {
    for (const length of lengths) {
      if (at + length <= text.length && this.#pieces.has(text.slice(at, at + length))) spans.push([at, at + length]);
    }
  }

  #addPiece(piece: string): void {
    const keyLength = KEY_LENGTHS.find((length) => length <= piece.length);
    if (keyLength === undefined || this.#pieces.has(piece)) return;
    if (this.#pieces.size === 0) this.#filter = new Uint8Array(2 ** FILTER_BITS / 8);
    this.#pieces.add(piece);
    const hash = hashOf(piece, keyLength);
    const bit = hash >>> (32 - FILTER_BITS);
    this.#filter[bit >>> 3] = (this.#filter[bit >>> 3] ?? 0) | (1 << (bit & 7));
    const byHash = this.#lengths.get(keyLength) ?? new Map<number, number[]>();
    this.#lengths.set(keyLength, byHash);
    const lengths = byHash.get(hash >> 2);
    if (!lengths) byHash.set(hash >> 2, [piece.length]);
    else if (!lengths.includes(piece.length)) lengths.push(piece.length);
    if (!piece.includes(" ")) return;
    this.#phrases.push(piece);
    this.#isSorted = false;
  }
}

function hashOf(text: string, length: number): number {
  let hash = 0;
  for (let at = 0; at < length; at++) hash = Math.imul(hash + text.charCodeAt(at), BASE);
  return hash;
}

function firstAfter(sorted: readonly string[], text: string): string | undefined {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? "") <= text) low = middle + 1;
    else high = middle;
  }
  return sorted[low];
}
