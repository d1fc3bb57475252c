import type { Repository } from "../../core/config/deployment.ts";
import type { Tree } from "../../core/git/tree.ts";
import { connectHost } from "../connect-host.ts";
import { giteaDesk, githubDesk } from "../proposals/github-style-desk.ts";
import { gitlabDesk } from "../proposals/gitlab-desk.ts";
import type { ProposalLink, Propose } from "../proposals/proposal.ts";

/** A repository that holds projects. No error that it throws holds the token. */
export interface HostedRepository {
  /** The tree can be read only during `work`. */
  withTrackedBranch<T>(work: (commit: string, tree: Tree) => Promise<T>): Promise<T>;
  openFor(branch: string): Promise<ProposalLink | undefined>;
  readonly propose: Propose;
}

export function hostedRepository(repository: Repository, token: string): HostedRepository {
  const { ownFiles: git, propose } = connectHost(repository, token);
  const deskOf = repository.host === "gitlab" ? gitlabDesk : repository.host === "gitea" ? giteaDesk : githubDesk;
  const desk = deskOf(repository, token);
  return {
    propose,
    async withTrackedBranch(work) {
      try {
        const { commit, tree } = await git.fetch(`refs/heads/${repository.branch}`);
        return await work(commit, tree);
      } finally {
        await git.close();
      }
    },
    async openFor(branch) {
      const found = await desk.findOpen(branch);
      return found && { number: found.number, url: found.url };
    },
  };
}
