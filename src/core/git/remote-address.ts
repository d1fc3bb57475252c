import type { AllowedRemote } from "../config/host.ts";
import { CloneRefusal } from "./clone-tree.ts";

/** Where a submodule or an LFS server is really asked, and by what right. */
export interface RemoteAddress {
  readonly url: string;
  /** On the server that has the repository itself. */
  readonly isOnHost: boolean;
  /** The entry of `allowedRemotes` that covers it. */
  readonly listed: AllowedRemote | undefined;
}

/** What stands in `insteadOf` for every address. */
export const EVERY_ADDRESS = "*";

/**
 * Maps an address that a commit gives to an https one on the repository's host or under `allowedRemotes`, and refuses
 * any other. The server in the result is always one that the operator wrote. `hostRoot` is the host's URL, with the
 * sub-path that its ssh addresses leave out.
 */
export function remoteAddress(written: string, hostRoot: string, allowed: readonly AllowedRemote[]): RemoteAddress {
  const host = new URL(hostRoot);
  const found = (url: string, listed?: AllowedRemote): RemoteAddress => ({
    url: url.replace(/\/+$/, ""),
    isOnHost: new URL(url).origin === host.origin,
    listed,
  });
  const [rewrite] = allowed
    .flatMap((listed) => (listed.insteadOf ?? []).map((start) => ({ listed, start })))
    .filter(({ start }) => start === EVERY_ADDRESS || written.startsWith(start))
    .toSorted((a, b) => b.start.length - a.start.length);
  if (rewrite?.start === EVERY_ADDRESS) return found(rewrite.listed.url, rewrite.listed);

  const rest = rewrite && written.slice(rewrite.start.length).replace(/^\//, "");
  const address = parse(rewrite ? [rewrite.listed.url.replace(/\/+$/, ""), rest].join("/") : written);
  const onHost = onServer(address, host, host.pathname.replace(/\/$/, ""));
  for (const listed of allowed.toSorted((a, b) => b.url.length - a.url.length)) {
    const entry = new URL(listed.url);
    const url = entry.origin === host.origin ? onHost : onServer(address, entry, "");
    if (url && `${repositoryKey(url)}/`.startsWith(`${repositoryKey(entry.href)}/`)) return found(url, listed);
  }
  if (onHost) return found(onHost);
  throw new CloneRefusal(
    `${written} is not on the repository's host. The operator can list it under \`allowedRemotes\` in deployment.yaml`,
  );
}

/** Equal for the spellings of one repository's URL. */
export function repositoryKey(url: string): string {
  return url
    .toLowerCase()
    .replace(/\/+$/, "")
    .replace(/\.git(?=\/|$)/, "");
}

function parse(written: string): URL {
  const [, server, path] = /^(?:[^@/]+@)?([^:/@]{2,}):(?!\/\/)\/?(.*)$/s.exec(written) ?? [];
  const text = server ? `ssh://${server}/${path}` : written.replace(/^(git\+ssh|ssh\+git):/i, "ssh:");
  const url = /^(https?|ssh|git):\/\/[^?#\\]*$/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  // A server may decode these and so leave the path that was allowed.
  if (url && !/%(2f|5c|2e|25)|;/i.test(url.pathname)) return url;
  throw new CloneRefusal(`${written} is not a plain https, ssh or relative URL. Give it one`);
}

function onServer(address: URL, server: URL, subPath: string): string | undefined {
  const { protocol, hostname, port, pathname } = address;
  if (protocol.startsWith("http")) {
    const isSame = address.origin === server.origin || (hostname === server.hostname && !port && !server.port);
    return isSame ? server.origin + pathname : undefined;
  }
  // GitHub and GitLab also serve ssh on port 443, under these names.
  const isSame = ["", "ssh.", "altssh."].some((start) => hostname.toLowerCase() === start + server.hostname);
  return isSame ? server.origin + subPath + pathname : undefined;
}
