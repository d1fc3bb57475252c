import type { TextSink } from "../task/run-log.ts";

/** More than the log takes, and than any state that the runner can read. */
const MOST_HELD_LENGTH = 256 * 2 ** 20;

/** Keeps a program's lines from the log until the masker knows what they may show. Those that `passes` go at once. */
export class HeldOutput implements TextSink {
  readonly #sink: TextSink;
  readonly #passes: (line: string) => boolean;
  #held = "";
  #unfinished = "";

  constructor(sink: TextSink, passes: (line: string) => boolean = () => false) {
    this.#sink = sink;
    this.#passes = passes;
  }

  get text(): string {
    return this.#held + this.#unfinished;
  }

  write(text: string): void {
    if (this.#held.length + this.#unfinished.length > MOST_HELD_LENGTH) return;
    const [first = "", ...more] = text.split("\n");
    const lines = [this.#unfinished + first, ...more];
    this.#unfinished = lines.pop() ?? "";
    let passed = "";
    for (const line of lines) {
      if (this.#passes(line)) passed += `${line}\n`;
      else this.#held += `${line}\n`;
    }
    if (passed) this.#sink.write(passed);
  }

  end(): void {
    this.#sink.end();
  }

  /** Logs what was held, or `text` in its place. */
  release(text = this.text): void {
    this.#sink.write(text);
    this.#sink.end();
  }
}
