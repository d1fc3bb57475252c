import { posix } from "node:path";
import { parseConfigFile } from "./config-file.ts";

export interface DeclaredSubmodule {
  readonly url: string | undefined;
  /** It has `update = none`, so a clone leaves its directory empty. */
  readonly isSkipped: boolean;
}

/** The submodules by path. As when git clones, the last value of a key counts. */
export function parseGitmodules(file: string, bytes: Uint8Array): Map<string, DeclaredSubmodule> {
  const byName = new Map<string, Map<string, string>>();
  for (const { section, subsection, key, value } of parseConfigFile(file, bytes)) {
    if (section !== "submodule" || subsection === undefined) continue;
    byName.set(subsection, (byName.get(subsection) ?? new Map<string, string>()).set(key, value));
  }
  const declared = new Map<string, DeclaredSubmodule>();
  for (const keys of byName.values()) {
    const path = keys.get("path");
    if (path) declared.set(path, { url: keys.get("url") || undefined, isSkipped: keys.get("update") === "none" });
  }
  return declared;
}

/** A submodule's URL made absolute, and without a password. A relative one starts from its parent's own URL. */
export function submoduleUrl(written: string, parent: string): string {
  if (!/^\.\.?\//.test(written)) return withoutCredentials(written);
  const [, server = "", path = ""] = /^([\w+]+:\/\/[^/]*|[^/]*:)?(.*)$/s.exec(parent) ?? [];
  return server + posix.join(server.endsWith(":") ? path : path || "/", written).replace(/\/$/, "");
}

/** An ssh URL keeps its user, which is no secret. An https one often has a token there. */
export function withoutCredentials(url: string): string {
  return url.replace(/^(https?:\/\/)[^/]*@/i, "$1").replace(/^([\w+]+:\/\/[^/:@]*):[^/]*@/, "$1@");
}
