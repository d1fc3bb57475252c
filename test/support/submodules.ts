import { onTestFinished } from "vitest";
import { type GitRepository, gitRepository } from "./git-repository.ts";

export const LFS = "filter=lfs diff=lfs merge=lfs -text";

/** A repository with one commit, and Git LFS set up if its attributes ask for it. It goes when the test ends. */
export function repositoryWith(files: Record<string, string>): GitRepository {
  const repo = gitRepository();
  onTestFinished(repo.remove);
  if (Object.values(files).some((text) => text.includes(LFS))) {
    repo.git("lfs", "install", "--local");
    repo.git("config", "lfs.locksverify", "false");
  }
  repo.commit("main", files);
  return repo;
}

/** Commits a submodule without cloning it. With no `url`, it gets no entry in `.gitmodules`. */
export function pin(repo: GitRepository, path: string, commit: string, url?: string, branch = "main"): string {
  if (url) {
    repo.commit(branch, {});
    repo.git("config", "--file", ".gitmodules", `submodule.${path}.path`, path);
    repo.git("config", "--file", ".gitmodules", `submodule.${path}.url`, url);
  }
  repo.commit(branch, {});
  repo.git("update-index", "--add", "--cacheinfo", `160000,${commit},${path}`);
  // Makes the empty directory, without which the next commit would delete it.
  repo.git("checkout-index", "--force", path);
  return repo.commit(branch, {});
}

export const headOf = (repo: GitRepository): string => repo.git("rev-parse", "HEAD");
