import { posix } from "node:path";
import type { Catalogue } from "../../discovery/catalogue.ts";
import { globMatcher } from "../../discovery/glob.ts";
import { isWithin, nameOf, parentOf, upwardsFrom } from "../../discovery/paths.ts";
import type { Tree } from "../../git/tree.ts";
import { submodulePathsOf } from "../../git/working-tree.ts";
import { directoriesWithCode } from "../code-directories.ts";
import { fromDockerPattern } from "../globs.ts";
import type { Remarks } from "../remarks.ts";
import type { SourceValue } from "../source-value.ts";

const DEFAULT_WATCH = "**/{*.tf*,*.tofu,*.tofu.json,terragrunt.hcl,.terraform.lock.hcl}";

/** The repository's directories as Atlantis sees them. */
export class Directories {
  private readonly withCode: Set<string>;
  /** Those outside submodules, which Atlantis does not clone. */
  private readonly own: string[];
  private readonly units: string[];
  private readonly children = new Map<string, Set<string>>();

  constructor(tree: Tree, { layers }: Catalogue) {
    this.withCode = directoriesWithCode(tree);
    const submodules = submodulePathsOf(tree);
    this.own = [...this.withCode].filter((path) => !upwardsFrom(path).some((part) => submodules.has(part)));
    this.units = layers
      .filter(({ engine, stack }) => engine === "terragrunt" && stack === undefined)
      .map(({ path }) => path);
    for (const directory of this.withCode)
      for (let at = directory; at !== "."; at = parentOf(at))
        this.children.set(parentOf(at), (this.children.get(parentOf(at)) ?? new Set<string>()).add(nameOf(at)));
  }

  /** For each directory that a project's `dir` stands for, those of its layers: a project can be a tree of units. */
  of(written: SourceValue, remarks: Remarks): { directory: string; paths: string[] }[] {
    const text = written.text() ?? written.refuse("a project needs a dir");
    if (text.includes("..")) written.refuse("cannot hold ..");
    const directory = posix.join(".", text, ".");
    if (/[*?[]/.test(text)) {
      remarks.differ(
        written,
        "each directory that this glob matches now is named in tostada.yaml; name later ones there too",
      );
      return this.own
        .filter(globMatcher(directory))
        .toSorted()
        .map((path) => ({ directory: path, paths: [path] }));
    }
    if (this.withCode.has(directory)) return [{ directory, paths: [directory] }];
    const paths = this.units.filter((path) => isWithin(path, directory));
    if (paths.length > 0)
      remarks.differ(written, "this directory has no code of its own, so each Terragrunt unit under it is a layer");
    else remarks.drop(written, "this directory is missing or holds no code, so it is not a layer");
    return [{ directory, paths }];
  }

  /** Those that Atlantis plans unlisted. It takes a change under `modules` or in `env` for one of the directory above. */
  discovered(): string[] {
    return this.own.filter((path) => !/(^|\/)(modules(\/|$)|env$)/.test(path)).toSorted();
  }

  /** `own` are those that match only files in the directory itself, which a sole layer there follows anyway. */
  watchOf(directory: string, patterns: SourceValue, remarks: Remarks): { all: string[]; own: Set<string> } {
    const own = new Set<string>();
    const under = (pattern: string): string[] => fromDockerPattern(posix.join(directory, pattern, "."));
    if (!patterns.isSet) return { all: under(".").map((glob) => posix.join(glob, DEFAULT_WATCH)), own };
    const all = patterns.items().flatMap((item) => {
      const pattern = item.text()?.trim() ?? "";
      if (pattern.startsWith("!"))
        remarks.drop(item, "`watch` has no exclusions, so a change to these files may plan the layer");
      else if (/^\.\.(\/|$)/.test(posix.join(directory, pattern)))
        remarks.drop(item, "this pattern leaves the repository");
      else {
        const globs = under(pattern);
        const isLocal = /^[\w*.-]*\w[\w*.-]*$/.test(pattern) && pattern.includes(".") && !pattern.includes("**");
        if (isLocal && ![...(this.children.get(directory) ?? [])].some(globMatcher(pattern)))
          for (const glob of globs) own.add(glob);
        return globs;
      }
      return [];
    });
    return { all, own };
  }
}
