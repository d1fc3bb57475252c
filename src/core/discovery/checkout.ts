import type { FileKind, Tree } from "../git/tree.ts";
import { submodulePathsOf } from "../git/working-tree.ts";
import { Contents } from "./contents.ts";
import { checkLimit, LIMITS } from "./limits.ts";
import type { ParseCache } from "./parse-cache.ts";
import { parentOf, resolve, STRAY_DIRECTORIES, upwardsFrom } from "./paths.ts";
import { type Source, syntaxOf, unreadable } from "./source.ts";

export interface Directory {
  /** Paths from the root, sorted. Links, and submodules that were not fetched, are among the files. */
  readonly files: string[];
  readonly directories: string[];
  /** Whether it holds OpenTofu or Terraform code. */
  hasCode: boolean;
  /** Whether it holds a Terragrunt unit or stack. */
  hasTerragrunt: boolean;
}

/** What a path leads to. For a path into a submodule that was not fetched, `path` is the submodule's. */
export interface Location {
  readonly kind: "file" | "directory" | "submodule" | "missing" | "outside";
  readonly path: string;
  /** The links on the way. */
  readonly links: readonly string[];
}

/** The engines skip the files that editors leave: those whose names start with a dot or a hash. */
export const CODE_FILE = /(?:^|\/)[^./#][^/]*\.(?:tf|tofu)(?:\.json)?$/;
const TERRAGRUNT_FILE = /(?:^|\/)terragrunt\.(?:hcl|hcl\.json|stack\.hcl)$/;
const NO_LINKS: readonly string[] = [];
const MAX_NEIGHBOURS = 500;

/** A tree as the engines would see it on a disk: with directories, with links followed, and with stacks generated. */
export class Checkout {
  readonly directories = new Map<string, Directory>();
  readonly contents: Contents;
  /** What a clone would have and this tree lacks, each with the cause. */
  readonly missing: ReadonlyMap<string, string>;
  /** Those of `missing` that are submodules, whose files are unknown. */
  readonly missingSubmodules: readonly string[];
  private readonly submodules: ReadonlySet<string>;
  private readonly files: ReadonlyMap<string, FileKind>;
  /** Links and submodules. */
  private readonly specials: string[] = [];
  private readonly nearest = new Map<string, Map<string, string | undefined>>();
  private readonly copies = new Map<string, string>();

  constructor(tree: Tree, cache: ParseCache | undefined) {
    checkLimit(tree.files.size, LIMITS.files, "files");
    this.files = tree.files;
    this.submodules = submodulePathsOf(tree);
    this.missing = tree.missing ?? new Map();
    this.missingSubmodules = [...this.missing.keys()].filter((path) => tree.files.get(path) === "submodule");
    this.contents = new Contents(tree, cache, (path) => this.neighboursOf(path));
    this.add(".");
    for (const path of [...tree.files.keys()].toSorted()) {
      const directory = this.directories.get(parentOf(path)) ?? this.addUnlessStray(parentOf(path));
      if (!directory) continue;
      directory.files.push(path);
      directory.hasCode ||= CODE_FILE.test(path);
      directory.hasTerragrunt ||= TERRAGRUNT_FILE.test(path);
      if (!this.isFile(path)) this.specials.push(path);
    }
  }

  /** Must come before anything is located. */
  async loadLinks(): Promise<void> {
    await this.contents.load(this.specials.filter((path) => this.isLink(path)));
  }

  isFile(path: string): boolean {
    const kind = this.files.get(path);
    return kind === "file" || kind === "executable";
  }

  isLink(path: string): boolean {
    return this.files.get(path) === "link";
  }

  /** The innermost fetched submodule that holds the path, or else the root. */
  repositoryOf(path: string): string {
    return (this.submodules.size > 0 && upwardsFrom(path).find((part) => this.submodules.has(part))) || ".";
  }

  /** From now on `path` holds what `original` holds, as it will once a stack is generated. */
  copy(original: string, path: string): void {
    this.copies.set(path, original);
    this.nearest.clear();
  }

  locate(wanted: string | undefined): Location {
    if (wanted === undefined) return { kind: "outside", path: ".", links: NO_LINKS };
    let path: string | undefined = this.originalOf(wanted);
    let links = NO_LINKS;
    while (path !== undefined && links.length <= LIMITS.nesting) {
      if (this.isFile(path)) return { kind: "file", path, links };
      if (this.directories.has(path)) return { kind: "directory", path, links };
      const special: string | undefined =
        this.specials.length === 0 ? undefined : upwardsFrom(path).find((part) => this.files.has(part));
      if (special === undefined || this.isFile(special)) return { kind: "missing", path, links };
      if (!this.isLink(special)) return { kind: "submodule", path: special, links };
      links = [...links, special];
      path = resolve(parentOf(special), (this.contents.text(special) ?? "/") + path.slice(special.length));
    }
    return { kind: path === undefined ? "outside" : "missing", path: wanted, links };
  }

  has(path: string): boolean {
    return this.locate(path).kind === "file";
  }

  directoryAt(path: string): Directory | undefined {
    const { kind, path: real } = this.locate(path);
    return kind === "directory" ? this.directories.get(real) : undefined;
  }

  /** A link that leads to no file gives a source with a fault. */
  source(path: string): Source {
    const location = this.locate(path);
    if (location.kind === "file") return this.contents.source(location.path, syntaxOf(path));
    const where = {
      outside: "out of the repository",
      submodule: "into a submodule that was not fetched",
      directory: "to a directory",
      missing: "nowhere",
    }[location.kind];
    return {
      path: location.links[0] ?? path,
      ...unreadable(`this link leads ${where}; point it at a file in the repository`),
    };
  }

  /** The nearest file or directory of this name, from `directory` upwards. */
  findUpwards(directory: string, name: string): string | undefined {
    let found = this.nearest.get(name);
    if (!found) this.nearest.set(name, (found = new Map()));
    if (!found.has(directory)) {
      const path = resolve(directory, `./${name}`);
      const { kind } = this.locate(path);
      const isHere = kind !== "missing" && kind !== "outside";
      found.set(directory, isHere ? path : directory === "." ? undefined : this.findUpwards(parentOf(directory), name));
    }
    return found.get(directory);
  }

  private originalOf(path: string): string {
    const copy = this.copies.size === 0 ? undefined : upwardsFrom(path).find((part) => this.copies.has(part));
    return (copy && resolve(this.copies.get(copy) ?? ".", `.${path.slice(copy.length)}`)) ?? path;
  }

  private addUnlessStray(path: string): Directory | undefined {
    const parts = path.split("/");
    checkLimit(parts.length, LIMITS.directoryDepth, "levels of directories");
    return parts.some((part) => STRAY_DIRECTORIES.has(part) || part === ".." || part === "")
      ? undefined
      : this.add(path);
  }

  private add(path: string): Directory {
    const directory: Directory = { files: [], directories: [], hasCode: false, hasTerragrunt: false };
    if (path !== ".") (this.directories.get(parentOf(path)) ?? this.add(parentOf(path))).directories.push(path);
    this.directories.set(path, directory);
    return directory;
  }

  private neighboursOf(path: string): string[] {
    const extension = /\.[^./]+$/.exec(path)?.[0];
    const files = this.directories.get(parentOf(path))?.files ?? [];
    const later = files.filter((file) => extension && file > path && file.endsWith(extension) && this.isFile(file));
    return later.slice(0, MAX_NEIGHBOURS);
  }
}
