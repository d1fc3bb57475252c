import type { Repository } from "../core/config/deployment.ts";
import { cloningRemote } from "./git/cloning-remote.ts";
import { remoteAccess, type RemoteTokens } from "./git/remote-access.ts";
import { type GitRemote, gitRemote } from "./git/remote.ts";
import type { Host } from "./host.ts";
import { giteaHost } from "./hosts/gitea.ts";
import { githubHost } from "./hosts/github.ts";
import { gitlabHost } from "./hosts/gitlab.ts";
import { PLAIN_GIT } from "./hosts/plain-git.ts";
import { lackingRights } from "./hosts/token-rights.ts";
import type { Propose } from "./proposals/proposal.ts";
import { proposer } from "./proposals/proposer.ts";

const HOSTS = { github: githubHost, gitlab: gitlabHost, gitea: giteaHost };

export interface Connection {
  readonly host: Host;
  /** Its trees are what a clone has, with submodules and LFS files. */
  readonly git: GitRemote;
  /** Its trees hold only the repository's own files, which are those that a commit to it can change. */
  readonly ownFiles: GitRemote;
  readonly propose: Propose;
  lacks(commit: string): Promise<string[]>;
}

/** Sends nothing yet. Whoever fetches or merges must call `close()` afterwards. `self` is a GitHub App's login. */
export function connectHost(repository: Repository, token: string, self?: string, tokens?: RemoteTokens): Connection {
  const { host: kind, url } = repository;
  const gitUrl = kind === "git" ? url.replace(/\/+$/, "") : url.replace(/(\.git)?\/*$/, ".git");
  const host = kind === "git" ? PLAIN_GIT : HOSTS[kind](repository, token, self);
  const ownFiles = gitRemote(gitUrl, token);
  return {
    host,
    git: cloningRemote(ownFiles, gitUrl, remoteAccess(repository, host, token, tokens)),
    ownFiles,
    lacks: (commit) => lackingRights(repository, gitUrl, token, commit),
    propose: proposer(repository, gitUrl, token),
  };
}
