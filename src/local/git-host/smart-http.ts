import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import type { Reply, Request } from "../aws/loopback-server.ts";
import type { GitProgram } from "./git-program.ts";

export const isPush = ({ path, query }: Request): boolean => `${path}?${query}`.includes("git-receive-pack");

/** Answers one request of git's smart HTTP protocol: the list of refs on GET, a fetch or a push on POST. */
export async function answerSmartHttp(git: GitProgram, directory: string, request: Request): Promise<Reply> {
  const { method, headers, body } = request;
  const service = isPush(request) ? "receive-pack" : "upload-pack";
  const isListing = method === "GET";
  const protocol = String(headers["git-protocol"] ?? "");
  const input = headers["content-encoding"] === "gzip" ? gunzipSync(body) : body;

  // GitHub also serves a commit by its id after a force push has left it on no branch.
  const args = [
    "-c",
    "uploadpack.allowAnySHA1InWant=true",
    "-c",
    "uploadpack.allowFilter=true",
    // On loopback, a smaller pack is not worth the minutes that the search for deltas in binaries can take.
    "-c",
    "pack.window=0",
    "-c",
    "pack.compression=1",
    "-c",
    "receive.fsckObjects=true",
    service,
    "--stateless-rpc",
  ];
  const child = spawn("git", [...args, ...(isListing ? ["--advertise-refs"] : []), directory], {
    env: { ...git.env, GIT_PROTOCOL: protocol },
    stdio: ["pipe", "pipe", "ignore"],
  });
  // Git may exit before it has read the request; its output then tells the client why.
  child.stdin.on("error", () => undefined).end(input);
  const [output] = await Promise.all([buffer(child.stdout), once(child, "close")]);

  const name = `# service=git-${service}\n`;
  const greeting =
    protocol.includes("version=2") && !isPush(request) ? "" : `00${(name.length + 4).toString(16)}${name}0000`;
  return {
    status: 200,
    headers: { "content-type": `application/x-git-${service}-${isListing ? "advertisement" : "result"}` },
    // A shallow clone lists where its history ends among its refs, which hosts never do and isomorphic-git refuses.
    body: isListing ? greeting + output.toString().replace(/^0035shallow \w{40}\n|0034shallow \w{40}/gm, "") : output,
  };
}
