import type { Repository } from "../../core/config/deployment.ts";
import { messageOf } from "../../core/error-message.ts";
import { EVERY_ADDRESS, remoteAddress, repositoryKey } from "../../core/git/remote-address.ts";
import type { Host } from "../host.ts";
import { hostRoot, mayRead } from "../hosts/readers.ts";

export interface RemoteTokens {
  /** The value of a secret that `allowedRemotes` names. */
  listed(name: string): Promise<string>;
  /** For a GitHub App, whose tokens are each good for one repository. */
  sibling?(url: string): Promise<string>;
}

export interface Grant {
  readonly url: string;
  /** Empty when it is asked as anyone could ask it. */
  readonly token: string;
  /** Why there is no token, and the way on. */
  readonly withheld?: string;
}

/** A pull request, and the keys of the repositories that its base already uses. */
export interface Proposal {
  readonly headRef: string;
  readonly inUse: ReadonlySet<string>;
}

/**
 * Decides where an address from a commit is asked, and with which token. It throws where it may not be asked. `lfs` is
 * for the LFS server beside a repository, and `lfs-server` for one that `.lfsconfig` names.
 */
export type RemoteAccess = (
  written: string,
  wanted: "git" | "lfs" | "lfs-server",
  proposal?: Proposal,
) => Promise<Grant>;

const LFS_PATH = /\/info\/lfs$/;

/** The same for a repository and the LFS server beside it. */
export const keyOf = (url: string): string => repositoryKey(url.replace(LFS_PATH, ""));

/**
 * The tracked branch may use the host's token for any repository on the host. A pull request could so copy out one that
 * its author may not read, so for a repository that is new in it, the host is first asked about the author.
 */
export function remoteAccess(repository: Repository, host: Host, token: string, tokens?: RemoteTokens): RemoteAccess {
  const root = hostRoot(repository);

  /** So that the repository that the API is asked about is the one that git is asked for. */
  function isRepositoryUrl(url: string): boolean {
    const path = url.startsWith(`${root}/`) ? url.slice(root.length).replace(/\.git$/, "") : "";
    const shape = repository.host === "gitlab" ? /^(\/\w[\w.-]*){2,}$/ : /^(\/[\w.-]+){2}$/;
    return shape.test(path) && !path.includes(".git/");
  }

  /** A stranger's pull request gets no further questions, with which it could use up the API's rate limit. */
  async function authorOf({ headRef }: Proposal): Promise<string | undefined> {
    const { author, fromFork } = (await host.pullRequest(Number(/\/(\d+)\/head$/.exec(headRef)?.[1]))) ?? {};
    return author && (!fromFork || (await host.permission(author.login)) !== "none") ? author.login : undefined;
  }
  const authors = new WeakMap<Proposal, Promise<string | undefined>>();
  const tokenFor = async (url: string): Promise<string> => (await tokens?.sibling?.(url)) ?? token;

  async function authorMayRead(url: string, proposal: Proposal): Promise<boolean> {
    if (!authors.has(proposal)) authors.set(proposal, authorOf(proposal));
    const login = await authors.get(proposal);
    return login !== undefined && isRepositoryUrl(url) && mayRead({ ...repository, url }, await tokenFor(url), login);
  }

  return async (written, wanted, proposal) => {
    const { url: found, isOnHost, listed } = remoteAddress(written, root, repository.allowedRemotes ?? []);
    const gitUrl = isOnHost && repository.host !== "git" ? found.replace(/(\.git)?$/, ".git") : found;
    const namesLfs =
      wanted === "lfs-server" && /^https?:/i.test(written) && !listed?.insteadOf?.includes(EVERY_ADDRESS);
    const lfsUrl = namesLfs ? found : found.replace(/(\.git)?(\/info\/lfs)?$/, ".git/info/lfs");
    const url = wanted === "git" ? gitUrl : lfsUrl;
    if (listed?.secret && tokens) return { url, token: await tokens.listed(listed.secret) };
    if (!isOnHost) return { url, token: "", withheld: "if it is private, give its `allowedRemotes` entry a `secret`" };
    if (keyOf(url) === keyOf(repository.url)) return { url, token };

    const sibling = url.replace(LFS_PATH, "");
    try {
      if (listed || !proposal || proposal.inUse.has(keyOf(url)) || (await authorMayRead(sibling, proposal)))
        return { url, token: await tokenFor(sibling) };
      const why = "it is new in this pull request, and the host does not confirm that the author may read it";
      return {
        url,
        token: "",
        withheld: `${why}. The operator can list it under \`allowedRemotes\` in deployment.yaml`,
      };
    } catch (error) {
      return { url, token: "", withheld: messageOf(error) };
    }
  };
}
