const MOST_SCANNED_BYTES = 2 ** 20;
const QUESTION =
  /(?<![\w.])git["',\s][^]{0,120}?(\b(log|rev-list|describe|tag|shortlog|merge-base|show|name-rev|for-each-ref|submodule)\b|HEAD[~^])/;

/** Whether this code or script seems to ask git about history or tags. The runner notices a question that this misses. */
export function asksHistory(content: Uint8Array): boolean {
  const bytes = Buffer.from(content.buffer, content.byteOffset, content.length);
  return bytes.length <= MOST_SCANNED_BYTES && bytes.includes("git") && QUESTION.test(bytes.toString("latin1"));
}
