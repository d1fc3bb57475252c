import { parseConfigFile } from "./config-file.ts";
import { wildmatch } from "./wildmatch.ts";

export interface LfsConfig {
  /** Undefined for the server beside the repository. */
  readonly url: string | undefined;
  /** Whether a clone downloads this file, by `fetchinclude` and `fetchexclude`. */
  isFetched(path: string): boolean;
}

export function parseLfsConfig(file: string, bytes: Uint8Array): LfsConfig {
  const values = new Map(
    parseConfigFile(file, bytes).map(({ section, subsection, key, value }) => [
      [section, subsection, key].filter(Boolean).join("."),
      value,
    ]),
  );
  const [included, excluded] = [filterOf(values.get("lfs.fetchinclude")), filterOf(values.get("lfs.fetchexclude"))];
  return {
    url: values.get("lfs.url") || values.get("remote.origin.lfsurl") || undefined,
    isFetched: (path) => (included?.(path) ?? true) && !excluded?.(path),
  };
}

/** Patterns with commas between them. As in `.gitignore`, one that matches a directory matches all in it. */
function filterOf(list = ""): ((path: string) => boolean) | undefined {
  const matchers = list.split(",").flatMap((written) => {
    const pattern = written.trim().replace(/\/$/, "");
    const glob = pattern.includes("/") ? pattern.replace(/^\//, "") : `**/${pattern}`;
    return pattern ? [wildmatch(glob), wildmatch(`${glob}/**`)] : [];
  });
  return matchers.length > 0 ? (path) => matchers.some((matches) => matches(path)) : undefined;
}
