import { z } from "zod";
import type { Repository } from "../../core/config/deployment.ts";
import { readsByTeam } from "./gitea-people.ts";
import { giteaApi } from "./gitea.ts";
import { hostApi } from "./github-style-api.ts";
import { splitRepositoryUrl } from "./github-style-host.ts";
import { githubApiUrl } from "./github.ts";
import { gitlabApi, splitProjectUrl } from "./gitlab-api.ts";
import { mayReadCode } from "./gitlab-people.ts";
import { unless } from "./retries.ts";

type Address = Pick<Repository, "host" | "url" | "apiUrl">;

const Permission = z.object({ permission: z.string() }).optional();

/** The host's URL without the repository's path. Of a plain git server, only the origin is known. */
export function hostRoot({ host, url, apiUrl }: Address): string {
  if (host === "git") return new URL(url).origin;
  if (host !== "gitlab") return splitRepositoryUrl(url).root;
  return url.slice(0, url.lastIndexOf(`/${splitProjectUrl({ url, apiUrl }).project}`));
}

/** Whether the host says that this person may read the repository at `address.url`. False too when it will not say. */
export async function mayRead(address: Address, token: string, login: string): Promise<boolean> {
  if (address.host === "git") return false;
  if (address.host === "gitlab") {
    const { root, project } = splitProjectUrl(address);
    return (await unless([403], mayReadCode(gitlabApi(root, token), project, login))) ?? false;
  }
  const api = address.host === "gitea" ? giteaApi(address, token) : hostApi(githubApiUrl(address), token, "linked");
  const route = `GET ${splitRepositoryUrl(address.url).repository}/collaborators/{login}/permission`;
  const answer = Permission.parse(await unless([403, 404], api.send(route, { login })));
  if (answer === undefined) return false;
  if (answer.permission !== "none") return true;
  return address.host === "gitea" && readsByTeam(api, splitRepositoryUrl(address.url).repository, login);
}
