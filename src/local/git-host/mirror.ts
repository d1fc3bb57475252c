import { existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { gitDirectoriesOf } from "../../adapters/local-clone.ts";
import type { GitProgram } from "./git-program.ts";

export type Refs = ReadonlyMap<string, string>;

/** A scratch repository that borrows the source's objects, so that refs can be served without writing to the source. */
export interface Mirror {
  readonly directory: string;
  /** The source's branches as they are now: name to commit. */
  branches(): Promise<Refs>;
  /** Its tags, by full ref. */
  tags(): Promise<Refs>;
  /** Makes these full refs the only ones. */
  publish(refs: Refs): Promise<void>;
  /** From now on it also has the commits of the submodules that the source has at present. */
  borrowSubmodules(): Promise<void>;
  remove(): Promise<void>;
}

export async function openMirror(git: GitProgram, source: string, headAs: string | undefined): Promise<Mirror> {
  const facts = await git.run(source, ["rev-parse", "--show-object-format", "--git-common-dir"]);
  const [format, commonDirectory = ""] = facts.split("\n");
  if (format !== "sha1") throw new Error(`${source} names its objects by ${format}; only sha1 repositories work.`);
  const inSource = (path: string): string => resolve(source, commonDirectory, path);

  async function branches(): Promise<Refs> {
    if (headAs !== undefined) {
      const head = await git.run(source, ["rev-parse", "--verify", "HEAD^{commit}"]).catch(() => {
        throw new Error(`${source} has no commit yet. Commit your files first: only what is committed is planned.`);
      });
      return new Map([[headAs, head]]);
    }
    return listRefs("refs/heads", "refname:strip=2");
  }

  async function listRefs(under: string, name: string): Promise<Refs> {
    const listed = await git.run(source, ["for-each-ref", `--format=%(${name}) %(objectname)`, under]);
    return new Map(listed.split("\n").flatMap((line) => (line ? [line.split(" ") as [string, string]] : [])));
  }

  await branches();
  const directory = await mkdtemp(join(tmpdir(), "tostada-host-"));
  await git.run(directory, ["init", "--quiet", "--bare", "--template=", "--object-format=sha1"]);
  await mkdir(join(directory, "objects", "info"), { recursive: true });
  const alternates = join(directory, "objects", "info", "alternates");
  await writeFile(alternates, `${inSource("objects")}\n`);
  let published: Refs = new Map();

  return {
    directory,
    branches,
    tags: () => listRefs("refs/tags", "refname"),
    async publish(refs) {
      const deletions = [...published.keys()].filter((ref) => !refs.has(ref)).map((ref) => `delete ${ref}\n`);
      const updates = [...refs].filter(([ref, id]) => published.get(ref) !== id).map((r) => `update ${r.join(" ")}\n`);
      if (deletions.length + updates.length === 0) return;
      if (existsSync(inSource("shallow"))) await copyFile(inSource("shallow"), join(directory, "shallow"));
      for (const commands of [deletions, updates].filter(({ length }) => length > 0)) {
        await git.run(directory, ["--git-dir=.", "update-ref", "--stdin"], commands.join(""));
      }
      const defaultBranch = refs.has("refs/heads/main")
        ? "refs/heads/main"
        : [...refs.keys()].find((ref) => ref.startsWith("refs/heads/"));
      if (defaultBranch) await writeFile(join(directory, "HEAD"), `ref: ${defaultBranch}\n`);
      published = refs;
    },
    async borrowSubmodules() {
      const lines = (await gitDirectoriesOf(source)).map((one) => `${join(one, "objects")}\n`);
      // Other requests are reading it.
      await writeFile(`${alternates}.new`, [...new Set([`${inSource("objects")}\n`, ...lines])].join(""));
      await rename(`${alternates}.new`, alternates);
    },
    remove: () => rm(directory, { recursive: true, force: true }),
  };
}
