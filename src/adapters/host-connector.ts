import type { Repository } from "../core/config/deployment.ts";
import { secretNames } from "../core/config/secret-names.ts";
import { connectHost } from "./connect-host.ts";
import { appTokens } from "./hosts/github-app.ts";
import { secretReader } from "./secrets.ts";

/** Connects to a repository's host with what its secret holds: a token, or a GitHub App's private key. */
export function hostConnector(
  secretPrefix: string,
  readSecret = secretReader(),
): (repository: Repository) => Promise<ReturnType<typeof connectHost>> {
  const appToken = appTokens();
  return async (repository) => {
    const { name, host, app } = repository;
    const secret = await readSecret(secretNames.hostToken(secretPrefix, name)).catch((error: unknown) => {
      // A public repository needs no token, and Secrets Manager takes a secret that has no value for a missing one.
      if (host === "git" && error instanceof Error && error.name === "ResourceNotFoundException") return "";
      throw error;
    });
    const listed = (remote: string): Promise<string> => readSecret(secretNames.remoteToken(secretPrefix, name, remote));
    if (!app) return connectHost(repository, secret, undefined, { listed });
    const { token, self } = await appToken(repository, app.id, secret);
    const sibling = async (url: string): Promise<string> =>
      (await appToken({ ...repository, url }, app.id, secret)).token;
    return connectHost(repository, token, self, { listed, sibling });
  };
}
