import { buffer } from "node:stream/consumers";
import git, { type HttpClient } from "isomorphic-git";

/** Indexing takes up to a millisecond for each, in every sync. */
export const MAX_HISTORY_OBJECTS = 60_000;
export const WHOLE_HISTORY = 2 ** 31 - 1;

export interface Advertised {
  readonly capabilities: ReadonlySet<string>;
  /** By full name, the object that each tag points at. */
  readonly tags: ReadonlyMap<string, string>;
}

export async function readAdvertised(http: HttpClient, url: string): Promise<Advertised> {
  const { capabilities, refs = [] } = await git.getRemoteInfo2({ http, url, protocolVersion: 1 });
  const tags = refs.filter(({ ref }) => /^refs\/tags\/[^\s^]+$/.test(ref));
  return { capabilities: new Set(Object.keys(capabilities)), tags: new Map(tags.map(({ ref, oid }) => [ref, oid])) };
}

export interface HistoryRequest {
  readonly wants: readonly string[];
  /** Commits that are here already, with their files and without their parents. */
  readonly have: readonly string[];
  readonly depth: number;
  /** A host that cannot leave old files out sends them either way. */
  readonly withFiles: boolean;
}

/** Returns a pack. Asked for by hand, because isomorphic-git can neither want several objects nor leave out files. */
export async function downloadHistory(
  http: HttpClient,
  url: string,
  { capabilities }: Advertised,
  { wants, have, depth, withFiles }: HistoryRequest,
): Promise<Buffer> {
  const used = ["side-band-64k", "ofs-delta", "no-progress", "filter"].filter((name) => capabilities.has(name));
  const request = [
    ...[...new Set(wants)].map((id, at) => line(at === 0 ? `want ${id} ${used.join(" ")}` : `want ${id}`)),
    ...have.map((id) => line(`shallow ${id}`)),
    line(`deepen ${depth}`),
    ...(capabilities.has("filter") && !withFiles ? [line("filter blob:none")] : []),
    "0000",
    ...have.map((id) => line(`have ${id}`)),
    line("done"),
  ];
  const { body } = await http.request({
    url: `${url}/git-upload-pack`,
    method: "POST",
    headers: {
      "content-type": "application/x-git-upload-pack-request",
      accept: "application/x-git-upload-pack-result",
    },
    body: (async function* () {
      yield Buffer.from(request.join(""));
    })(),
  });
  const pack = packIn(body ? await buffer(body) : Buffer.alloc(0));
  if (pack.toString("latin1", 0, 4) !== "PACK") throw new Error("the host sent no history");
  if (pack.readUInt32BE(8) > MAX_HISTORY_OBJECTS)
    throw new Error(`the history has more than ${MAX_HISTORY_OBJECTS} objects`);
  return pack;
}

const line = (text: string): string => `${(text.length + 5).toString(16).padStart(4, "0")}${text}\n`;

function packIn(answer: Buffer): Buffer {
  const parts: Buffer[] = [];
  for (let at = 0; at < answer.length;) {
    const start = answer.toString("latin1", at, at + 4);
    if (start === "PACK") return answer.subarray(at);
    const end = at + Math.max(4, Number.parseInt(start, 16) || 0);
    const payload = answer.subarray(at + 4, end);
    if (payload[0] === 1) parts.push(payload.subarray(1));
    else if (payload[0] === 3 || payload.toString("latin1", 0, 4) === "ERR ")
      throw new Error("the host refused to send the history");
    at = end;
  }
  return Buffer.concat(parts);
}
