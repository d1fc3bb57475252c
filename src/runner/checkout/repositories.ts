import { existsSync, realpathSync } from "node:fs";
import { appendFile, mkdir, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import type { Layout } from "../../core/git/snapshot-format.ts";
import type { Job } from "../../core/runs/protocol.ts";
import { RunFailure } from "../failure.ts";
import type { Git } from "./git.ts";

/** The runner writes these into the checkout, and a clone's `git status` would not list them. */
const OWN_FILES = ["zz_tostada_*", "terragrunt.hcl.json"];

/** Makes the repository and each submodule what a clone has, and lets git write their files. */
export async function writeRepositories(
  git: Git,
  checkout: string,
  { repositories }: Layout,
  { origin, branch }: NonNullable<Job["clone"]>,
): Promise<void> {
  const gitDirectories = new Map([["", join(checkout, ".git")]]);
  for (const { path, commit, url = origin, tags } of repositories) {
    const directory = ownPath(checkout, path);
    const outer = [...gitDirectories.keys()].findLast((one) => one === "" || path.startsWith(`${one}/`)) ?? "";
    let gitDirectory = gitDirectories.get(outer) ?? "";
    if (path) gitDirectory = await addSubmodule(git, join(checkout, outer), gitDirectory, directory, url);
    gitDirectories.set(path, gitDirectory);

    const [local, remote] = [`refs/heads/${branch}`, `refs/remotes/origin/${branch}`];
    await write(gitDirectory, {
      HEAD: path ? `${commit}\n` : `ref: ${local}\n`,
      "info/exclude": `${OWN_FILES.join("\n")}\n`,
      "packed-refs": tags ? await git(checkout, "cat-file", "blob", tags) : "",
      ...(path
        ? { "objects/info/alternates": `${relative(join(gitDirectory, "objects"), join(checkout, ".git/objects"))}\n` }
        : { [local]: `${commit}\n`, [remote]: `${commit}\n`, "refs/remotes/origin/HEAD": `ref: ${remote}\n` }),
    });
    await configure(gitDirectory, "remote", "origin", { url, fetch: "+refs/heads/*:refs/remotes/origin/*" });
    if (!path) await configure(gitDirectory, "branch", branch, { remote: "origin", merge: local });
    await git(directory, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit);
  }
}

/** On a disk that ignores case, a committed link can stand where a directory is expected. Nothing is written through one. */
export function ownPath(checkout: string, path: string): string {
  const file = join(checkout, path);
  if (realpathSync(file) === file) return file;
  throw new RunFailure("refused", `${path} is reached through a link on this disk. Rename one of the two.`);
}

/** Returns the submodule's git directory. */
async function addSubmodule(git: Git, outer: string, outerGit: string, directory: string, url: string) {
  const path = relative(outer, directory);
  const listed = await git(outer, "config", "-z", "--blob", "HEAD:.gitmodules", "--list").catch(() => "");
  const named = listed
    .split("\0")
    .map((entry) => /^submodule\.(.+)\.path\n(.+)$/.exec(entry) ?? [])
    .findLast(([, , value]) => value === path)?.[1];
  const name = named && /^[\w@+-][\w@+.-]*(\/[\w@+-][\w@+.-]*)*$/.test(named) ? named : path;
  const gitDirectory = join(outerGit, "modules", name);
  for (let at = gitDirectory; at !== outerGit; at = dirname(at)) {
    if (existsSync(at === gitDirectory ? at : join(at, "HEAD")))
      throw new RunFailure("refused", `The submodule ${name} is named inside another. Rename it in .gitmodules.`);
  }
  await mkdir(dirname(gitDirectory), { recursive: true });
  await git(directory, "init", "--quiet", "--template=", `--separate-git-dir=${gitDirectory}`);
  await writeFile(join(directory, ".git"), `gitdir: ${relative(directory, gitDirectory)}\n`);
  await configure(outerGit, "submodule", named ?? path, { active: "true", url });
  return gitDirectory;
}

async function write(directory: string, files: Record<string, string>): Promise<void> {
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(directory, name)), { recursive: true });
    await writeFile(join(directory, name), text);
  }
}

function configure(gitDirectory: string, section: string, name: string, values: Record<string, string>) {
  const lines = Object.entries(values).map(([key, value]) => `\t${key} = ${quoted(value)}\n`);
  return appendFile(join(gitDirectory, "config"), `[${section} ${quoted(name)}]\n${lines.join("")}`);
}

const quoted = (text: string): string => `"${text.replaceAll(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
