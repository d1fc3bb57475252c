import { HOLE } from "../hcl/value.ts";
import type { Checkout, Location } from "./checkout.ts";
import type { Findings } from "./findings.ts";
import { fixedPart, globEnters } from "./glob.ts";
import { childOf, fits, parentOf, REPOSITORY_FILE, resolve } from "./paths.ts";

const NOT_SETTINGS =
  /\.(?:md|rst|adoc|png|jpe?g|gif|svg|pdf)$|(?:^|\/)(?:\.git(?:hub|lab|ea|ignore|attributes|modules)\b|(?:README|LICENSE|CODEOWNERS)$)/;

/** Turns paths, directories and patterns into a layer's inputs. A link is an input along with what it leads to. */
export class Watcher {
  readonly checkout: Checkout;
  private readonly listings = new Map<string, readonly string[]>();
  private readonly onlyIfNamed: ReadonlySet<string> | undefined;

  constructor(checkout: Checkout, onlyIfNamed?: ReadonlySet<string>) {
    this.onlyIfNamed = onlyIfNamed;
    this.checkout = checkout;
  }

  /** For a directory, only the links that lead to it. */
  file(findings: Findings, path: string | undefined): Location {
    const location = this.watch(findings, path);
    if (location.kind === "submodule") findings.emptySubmodules.add(location.path);
    return location;
  }

  /** For a path that is no input, but decides the order. */
  ifInEmptySubmodule(findings: Findings, path: string | undefined): void {
    if (this.checkout.locate(path).kind === "submodule") this.file(findings, path);
  }

  /** Watches the missing submodules that may hold something that a path with holes names. */
  missingAt(findings: Findings, pattern: string): void {
    this.all(findings, this.missingFor(pattern));
  }

  /** Likewise for a glob, which starts at `directory`. */
  missingAtGlob(findings: Findings, directory: string, glob: string): void {
    if (this.checkout.missingSubmodules.length === 0) return;
    const mayEnter = globEnters(glob);
    const start = directory === "." ? 0 : directory.length + 1;
    this.all(
      findings,
      this.missingUnder(directory).filter((path) => mayEnter(path.slice(start))),
    );
    this.ifInEmptySubmodule(findings, resolve(directory, `./${fixedPart(glob)}`));
  }

  /** A directory's files at any depth, but for subdirectories that hold code: those count only when they are used. */
  ownFiles(findings: Findings, directory: string): void {
    const { kind, path } = this.file(findings, directory);
    if (kind === "directory") this.all(findings, this.list(path, true), true);
  }

  /** The same without documentation and the git host's files, which no configuration is likely to read. */
  sharedFiles(findings: Findings, directory: string): void {
    const files = this.remember(`shared ${directory}`, () =>
      this.list(directory, true).filter((file) => !NOT_SETTINGS.test(file)),
    );
    this.all(findings, files, true);
  }

  everythingAt(findings: Findings, path: string): void {
    const location = this.file(findings, path);
    if (location.kind === "directory") this.all(findings, this.list(location.path, false), false);
  }

  /** The files under a directory, named as seen through any link to it. */
  filesUnder(directory: string): readonly string[] {
    const { kind, path } = this.checkout.locate(directory);
    const files = kind === "directory" ? this.list(path, false) : [];
    return path === directory
      ? files
      : files.map((file) => childOf(directory, path === "." ? file : file.slice(path.length + 1)));
  }

  /** The files that a path with holes may name, or that lie in a directory that it may name. */
  matches(pattern: string): readonly string[] {
    return this.remember(`pattern ${pattern}`, () => {
      const directory = parentOf(pattern.slice(0, pattern.indexOf(HOLE)));
      const files = this.filesUnder(directory).filter(
        (file) => fits(pattern, file) || fits(`${pattern}/${HOLE}`, file),
      );
      return [...files, ...this.missingFor(pattern)];
    });
  }

  all(findings: Findings, files: readonly string[], ownOnly = false): void {
    const pending = [files];
    const seen = new Set<string>();
    for (const batch of pending) {
      for (const file of batch) {
        if (ownOnly && this.onlyIfNamed?.has(file)) continue;
        if (this.checkout.isFile(file)) {
          findings.inputs.add(file);
          continue;
        }
        const { kind, path, links } = this.watch(findings, file);
        if (kind === "directory" && !seen.has(path)) {
          seen.add(path);
          if (!ownOnly || !this.holdsCode(path)) pending.push(this.list(path, ownOnly));
        } else if ((kind === "outside" || kind === "missing") && links[0]) {
          const where = kind === "outside" ? "out of the repository" : "nowhere";
          findings.notes.push({
            file: links[0],
            line: 1,
            message: `this link leads ${where}, so only the link itself is watched`,
          });
        }
      }
    }
  }

  remember(key: string, find: () => readonly string[]): readonly string[] {
    let paths = this.listings.get(key);
    if (!paths) this.listings.set(key, (paths = find()));
    return paths;
  }

  private watch(findings: Findings, path: string | undefined): Location {
    const location = this.checkout.locate(path);
    for (const link of location.links) findings.inputs.add(link);
    if (location.kind === "file" || location.kind === "submodule") findings.inputs.add(location.path);
    return location;
  }

  private missingFor(pattern: string): string[] {
    if (this.checkout.missingSubmodules.length === 0) return [];
    const start = pattern.slice(0, pattern.indexOf(HOLE));
    const directory = parentOf(start);
    if (this.checkout.locate(directory).kind === "submodule") return [directory];
    return this.missingUnder(directory).filter((path) => path.startsWith(start));
  }

  /** The missing submodules under a directory, and the links there that lead into one. */
  private missingUnder(directory: string): readonly string[] {
    return this.remember(`missing ${directory}`, () =>
      this.filesUnder(directory).filter((file) => {
        const { kind, path } = this.checkout.locate(file);
        return kind === "submodule" && this.checkout.missing.has(path);
      }),
    );
  }

  private holdsCode(path: string): boolean {
    const directory = this.checkout.directories.get(path);
    return directory !== undefined && (directory.hasCode || directory.hasTerragrunt);
  }

  private list(start: string, ownOnly: boolean): readonly string[] {
    const leaf = this.checkout.directories.get(start);
    if (leaf?.directories.length === 0 && start !== ".") return leaf.files;
    return this.remember(`${ownOnly ? "own" : "all"} ${start}`, () => {
      const files: string[] = [];
      const pending = [start];
      for (const path of pending) {
        const directory = this.checkout.directories.get(path);
        // Its rules reach a layer through the layer's settings.
        for (const file of directory?.files ?? []) if (file !== REPOSITORY_FILE) files.push(file);
        for (const child of directory?.directories ?? []) if (!ownOnly || !this.holdsCode(child)) pending.push(child);
      }
      return files;
    });
  }
}
