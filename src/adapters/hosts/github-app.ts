import { createPrivateKey } from "node:crypto";
import { createAppAuth } from "@octokit/auth-app";
import { z } from "zod";
import type { Repository } from "../../core/config/deployment.ts";
import { hostApi } from "./github-style-api.ts";
import { splitRepositoryUrl } from "./github-style-host.ts";
import { githubApiUrl } from "./github.ts";
import { unless } from "./retries.ts";

export interface AppToken {
  readonly token: string;
  /** The App's login, as its comments show it. */
  readonly self: string;
}

/** A token lasts an hour. This leaves it more than any function can run, and lets new rights soon take effect. */
const REUSE_MS = 20 * 60_000;

const Installation = z.object({ id: z.number(), app_slug: z.string() }).optional();
const Minted = z.object({ token: z.string() });

type AppRepository = Pick<Repository, "name" | "url" | "apiUrl">;

/** Trades an App's private key for a token that is good for the one repository, in the API and for git. */
export function appTokens(): (repository: AppRepository, appId: number, key: string) => Promise<AppToken> {
  const held = new Map<string, { key: string; until: number; minted: AppToken }>();
  return async (repository, appId, key) => {
    const id = `${repository.name} ${repository.url}`;
    const known = held.get(id);
    if (known?.key === key && known.until > Date.now()) return known.minted;
    const until = Date.now() + REUSE_MS;
    const minted = await mint(repository, appId, key);
    held.set(id, { key, until, minted });
    return minted;
  };
}

async function mint(address: AppRepository, appId: number, key: string): Promise<AppToken> {
  const { repository } = splitRepositoryUrl(address.url);
  const { token: jwt } = await createAppAuth({ appId, privateKey: readKey(address.name, key) })({ type: "app" });
  const api = hostApi(githubApiUrl(address), jwt, "linked");
  const installation = Installation.parse(await unless([404], api.send(`GET ${repository}/installation`)));
  if (!installation) throw new Error(`The GitHub App ${appId} is not installed on ${address.url}.`);
  const route = `POST /app/installations/${installation.id}/access_tokens`;
  const { token } = Minted.parse(await api.send(route, { repositories: repository.split("/").slice(-1) }));
  return { token, self: `${installation.app_slug}[bot]` };
}

/** A key that is pasted into a form often has spaces or `\n` in place of its line ends. */
function readKey(name: string, text: string): string {
  const [, begin, body = "", end] = /(-----BEGIN [A-Z ]+-----)([^-]+)(-----END [A-Z ]+-----)/.exec(text) ?? [];
  try {
    const pem = [begin, body.replace(/\\[rn]|\s/g, ""), end].join("\n");
    return createPrivateKey(pem).export({ type: "pkcs8", format: "pem" }).toString();
  } catch {
    throw new Error(`${name} has \`app\`, so its host_token secret must hold the App's private key, in PEM form.`);
  }
}
