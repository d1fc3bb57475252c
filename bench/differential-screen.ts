import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";

const CONFIGURATION = /\.(tf|tofu|hcl)(\.json)?$/;
const SCRIPT = /\.(sh|bash|py)$/;
const PROVIDERS = "null|local|random|time|terraform";

/** Code that matches one of these is never run. The group, if there is one, says what was found. */
const UNSAFE: readonly (readonly [string, RegExp])[] = [
  ["a remote backend", /\bbackend"?\s*[=:]?\s*\{?\s*"(?!local")([a-z0-9]+)"/],
  ["a remote backend", /^\s*(cloud)\s*\{/m],
  ["a state file outside the clone", /\bpath"?\s*[=:]\s*"([/~][^"]*\.tfstate)"/],
  [
    "another provider",
    new RegExp(`^\\s*(?:resource|data|ephemeral|provider)\\s+"(?!(?:${PROVIDERS})["_])([a-z0-9]+)`, "m"),
  ],
  ["a cloud call", /\b(get_aws_\w+|iam_role|iam_web_identity_token|sops_decrypt_file|(?:aws|gcp)_kms|openbao)\b/],
  [
    "a remote source",
    /\bsource"?\s*[=:].*?"((?:\w+::(?!file:|\/|\.|\$)|(?!file:)\w+:\/\/|git@|github\.com\/|bitbucket\.org\/)[^"]*)"/,
  ],
  ["a remote source", /\bmodule\s+"[^"]+"\s*\{[^}]*?\bsource\s*=\s*"(\w[\w.-]*(?:\/[\w.-]+){2,}[^"]*)"/],
  [
    "a command that reaches other machines",
    /(?:^|[\s"';|&(])(curl|wget|ssh|scp|nc|ping|aws|gcloud|az|kubectl|helm|docker|ansible-playbook)(?: +[\w$"'-]|"[,)\]]|"$)/m,
  ],
  ["a connection to another machine", /\bprovisioner\s+"(remote-exec|file)"/],
  [
    "a command that changes the machine",
    /(?:^|[\s"';|&(])(sudo|apt-get|apt|yum|brew|pip3?|systemctl|kill|pkill|killall) /m,
  ],
  ["a file outside the clone", /\bfilename\s*=\s*"([/~][^"]*)"/],
];

/** What a root's code names, as far as its text shows. Nothing is run. */
export interface Reach {
  readonly files: readonly string[];
  /** Directories that it names as modules or as its source. */
  readonly sources: readonly string[];
  /** Directories that it names as dependencies, or whose state it reads. */
  readonly upstreams: readonly string[];
}

export function reachOf(repository: string, root: string): Reach {
  const [files, sources, upstreams] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const stat = (path: string) => (/^\.\.(\/|$)/.test(path) ? undefined : statOf(join(repository, path)));
  const addDirectory = (directory: string): void => {
    for (const name of readdirSync(join(repository, directory))) {
      const path = posix.join(directory, name);
      const isOwn = !name.endsWith(".hcl") || /^terragrunt(\.stack)?\.hcl$/.test(name);
      if (CONFIGURATION.test(name) && isOwn && stat(path)?.isFile()) files.add(path);
    }
  };
  addDirectory(root);

  for (const file of files) {
    const text = codeOf(repository, file);
    const named = [
      ...[...text.matchAll(/find_in_parent_folders\(\s*(?:"([^"]+)")?/g)].map(({ 1: name, index }) => ({
        index,
        paths: ancestorsOf(root)
          .map((directory) => posix.join(directory, name ?? "terragrunt.hcl"))
          .filter(stat)
          .slice(0, 1),
      })),
      ...[...text.matchAll(/["}]\/?([\w./-]+)(?=["\s?])/g)].map(({ 1: path = "", index }) => ({
        index,
        paths: [posix.dirname(file), root].map((from) => posix.join(from, path).replace(/\/$/, "")),
      })),
    ];
    for (const { index, paths } of named) {
      const key = /(\w+)"?\s*[=:][^=:]*$/.exec(text.slice(Math.max(0, index - 400), index))?.[1];
      for (const path of paths) {
        if (path.endsWith(".tfstate")) upstreams.add(posix.dirname(path));
        else if (stat(path)?.isFile() && (CONFIGURATION.test(path) || SCRIPT.test(path))) files.add(path);
        if (!stat(path)?.isDirectory()) continue;
        if (key === "config_path" || key === "paths") upstreams.add(path);
        if (key === "source") addDirectory(path);
        if (key === "source" && path !== root) sources.add(path);
      }
    }
  }
  upstreams.delete(root);
  return { files: [...files], sources: [...sources], upstreams: [...upstreams] };
}

/** Why these files must not be run, if they must not. It errs on the side of leaving code out. */
export function whyUnsafe(repository: string, files: readonly string[]): string | undefined {
  for (const file of files) {
    if (!(CONFIGURATION.test(file) || SCRIPT.test(file)) || file.endsWith(".lock.hcl")) continue;
    const text = codeOf(repository, file);
    for (const [what, pattern] of UNSAFE) {
      const found = pattern.exec(text)?.[1];
      if (found) return `${what}: ${found} in ${file}`;
    }
  }
  return undefined;
}

function statOf(path: string) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function codeOf(repository: string, file: string): string {
  const path = join(repository, file);
  return statOf(path)?.isFile() ? readFileSync(path, "utf8").replaceAll(/^[ \t]*(#|\/\/).*$/gm, "") : "";
}

function ancestorsOf(path: string): string[] {
  return path === "." ? [] : [posix.dirname(path), ...ancestorsOf(posix.dirname(path))];
}
