import { execFile, spawn } from "node:child_process";
import { promisify } from "node:util";
import type { FileKind, Tree } from "../core/git/tree.ts";

const KINDS: Readonly<Record<string, FileKind>> = { "100755": "executable", "120000": "link", "160000": "submodule" };

/** Runs the `git` program, which only the CLI has. Undefined when git answers no. */
export async function askGit(directory: string, ...args: string[]): Promise<string | undefined> {
  try {
    return (await promisify(execFile)("git", ["-C", directory, ...args], { maxBuffer: 1024 ** 3 })).stdout;
  } catch (error) {
    const { code } = error as { code?: unknown };
    if (typeof code === "number") return undefined;
    throw code === "ENOENT" ? new Error("this command needs git on PATH") : error;
  }
}

/** One commit's files under `directory`, read from the repository on this machine. Close it when done. `options` are git's own. */
export async function revisionTree(
  directory: string,
  commit: string,
  options: readonly string[] = [],
): Promise<Tree & { close(): void }> {
  const listing = await askGit(directory, ...options, "ls-tree", "-r", "-z", "--long", commit);
  if (listing === undefined) throw new Error(`git cannot list the files of ${commit}`);
  const files = new Map<string, FileKind>();
  const objects = new Map<string, { id: string; size: number }>();
  for (const entry of listing.split("\0").slice(0, -1)) {
    const tab = entry.indexOf("\t");
    const [mode = "", , id = "", size] = entry.slice(0, tab).split(/ +/);
    files.set(entry.slice(tab + 1), KINDS[mode] ?? "file");
    objects.set(entry.slice(tab + 1), { id, size: Number(size) || 0 });
  }
  const objectAt = (path: string): { id: string; size: number } => {
    const object = objects.get(path);
    if (!object) throw new Error(`${path} is not in commit ${commit}`);
    return object;
  };
  const blobs = blobReader(["-C", directory, ...options]);
  return {
    files,
    blobId: (path) => objectAt(path).id,
    size: (path) => objectAt(path).size,
    read: (path) => blobs.read(objectAt(path).id, path),
    close: blobs.close,
  };
}

/** `git cat-file --batch` answers in order, each time with a header line, the bytes and a line break. */
function blobReader(options: string[]): { read(id: string, path: string): Promise<Uint8Array>; close(): void } {
  const git = spawn("git", [...options, "cat-file", "--batch"], { stdio: ["pipe", "pipe", "ignore"] });
  const waiting: { resolve(bytes: Uint8Array): void; fail(): void }[] = [];
  let unread = Buffer.alloc(0);
  let hasEnded = false;
  const end = (): void => {
    hasEnded = true;
    for (const request of waiting.splice(0)) request.fail();
  };
  git.on("error", end).on("close", end).stdin.on("error", end);
  git.stdout.on("data", (chunk: Buffer) => {
    unread = Buffer.concat([unread, chunk]);
    for (let start = unread.indexOf("\n") + 1; start > 0; start = unread.indexOf("\n") + 1) {
      const size = Number(unread.toString("latin1", 0, start).split(" ")[2]);
      const isMissing = Number.isNaN(size);
      if (!isMissing && unread.length <= start + size) return;
      if (isMissing) waiting.shift()?.fail();
      else waiting.shift()?.resolve(unread.subarray(start, start + size));
      unread = unread.subarray(isMissing ? start : start + size + 1);
    }
  });
  return {
    read: (id, path) =>
      new Promise((resolve, reject) => {
        const fail = (): void =>
          reject(new Error(`git cannot read ${path}; if this is a partial clone, fetch its blobs`));
        if (hasEnded) return fail();
        waiting.push({ resolve, fail });
        git.stdin.write(`${id}\n`);
      }),
    close: () => void git.stdin.end(),
  };
}
