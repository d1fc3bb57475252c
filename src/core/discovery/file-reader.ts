import { posix } from "node:path";
import { evaluate, type Scope } from "../hcl/evaluate.ts";
import { callFunction } from "../hcl/functions.ts";
import { asSet } from "../hcl/operators.ts";
import { parseTemplate } from "../hcl/parse.ts";
import { type Expression, HclSyntaxError } from "../hcl/syntax.ts";
import { ANY, FAILED, Failure, HOLE, isDict, oneOf, stringsIn, Unknown, type Value } from "../hcl/value.ts";
import type { Findings } from "./findings.ts";
import { fixedPart, globMatcher } from "./glob.ts";
import { LIMITS } from "./limits.ts";
import { isWithin, parentOf, resolve, ROOT, shown, upwardsFrom } from "./paths.ts";
import { type Place, problemAt } from "./source.ts";
import type { Watcher } from "./watcher.ts";

export const FILE_FUNCTIONS: ReadonlySet<string> = new Set(
  "file templatefile fileexists fileset filebase64 filebase64sha256 filebase64sha512 filemd5 filesha1 filesha256 filesha512".split(
    " ",
  ),
);

const MENTION = new RegExp(String.raw`(?<![\w./\0-])(?:${ROOT}|\.\.?(?=/))[^\s"'\`;|&(),<>]*`, "g");
const MAX_MENTION_TEXT = 8192;
export const IN_EMPTY_SUBMODULE = "is in a git submodule that was not fetched";

/** The directory that relative paths start from. It is a function so that its owner learns when it was needed. */
export type Base = () => string;

/** Follows the paths that one module or unit names, and records what they lead to. */
export class FileReader {
  /** The files whose text was asked for. */
  readonly texts = new Set<string>();
  private readonly watcher: Watcher;
  private readonly findings: Findings;
  private readonly home: string;
  private readonly isUnit: boolean;
  private templateDepth = 0;

  /** `isUnit` is for a Terragrunt configuration, whose included files above `home` serve many units. */
  constructor(watcher: Watcher, findings: Findings, home: string, isUnit = false) {
    this.isUnit = isUnit;
    this.watcher = watcher;
    this.findings = findings;
    this.home = home;
  }

  /** Calls one of `FILE_FUNCTIONS`. */
  call(
    name: string,
    [path = FAILED, second = FAILED]: readonly Value[],
    base: Base,
    place: Place,
    scope: Scope,
  ): Value {
    if (name === "fileset") return this.fileset(path, second, base, place);
    const found = this.read(path, base, place, (file) => {
      if (name !== "file" && name !== "templatefile") return name === "fileexists" ? true : ANY;
      this.texts.add(file);
      const text = this.watcher.checkout.contents.text(file);
      if (text === undefined || text.includes(HOLE)) return ANY;
      return name === "file" ? text : this.render(text, second, base, place, scope);
    });
    return name === "fileexists" && typeof path === "string" && found instanceof Failure ? false : found;
  }

  /** Watches each file that `path` may name, and gives what `use` makes of it. */
  read(path: Value, base: Base, place: Place, use: (file: string, named: string) => Value): Value {
    const one = (text: string): Value => {
      if (text.includes(HOLE)) return this.watchPattern(text, base, place, path instanceof Failure);
      const named = resolve(text.startsWith("/") ? "." : base(), text);
      const { kind, path: file } = this.watcher.file(this.findings, named);
      if (kind === "file") return use(file, named ?? file);
      if (kind === "outside" && /^[/~]/.test(text) && !text.startsWith(ROOT)) return ANY;
      return new Failure(problemAt(place, `${shown(text)} ${whyNot(kind, "file")}`));
    };
    if (typeof path === "string") return one(path);
    if (!(path instanceof Unknown)) return FAILED;
    const results = path.options.filter((option) => typeof option === "string").map(one);
    return path instanceof Failure ? path : oneOf(results);
  }

  /**
   * Providers and scripts read paths too, and nothing marks those. So any text that names something in the repository
   * is taken to read it. A directory that holds the code itself counts only where `isPath` says that it is a path.
   */
  mention(value: Value, bases: readonly Base[], isPath: boolean): void {
    for (const text of stringsIn(value)) {
      if (text.length > MAX_MENTION_TEXT || !(isPath || text.includes("./") || text.includes(ROOT))) continue;
      const paths = new Set(text.match(MENTION));
      if (/^\.\.?\//.test(text) || text.startsWith(ROOT) || (isPath && /^[\w.]/.test(text))) paths.add(text);
      for (const path of paths) {
        for (const base of path.startsWith("/") ? [() => "."] : bases) {
          const target = resolve(base(), path.replaceAll("*", HOLE));
          if (target === undefined) continue;
          const known = resolve(".", target.replaceAll(HOLE, "")) ?? ".";
          if (isWithin(this.home, known) && !(isPath && known === target)) continue;
          if (target.includes(HOLE)) this.watcher.all(this.findings, this.watcher.matches(target));
          else this.watcher.everythingAt(this.findings, target);
        }
      }
    }
  }

  /** A path that failed to evaluate gets no note. */
  private watchPattern(text: string, base: Base, where: Place, hasFailed = false): Value {
    const place = hasFailed ? undefined : where;
    const startsUnknown = text.startsWith(HOLE);
    // With an unknown start, a known file name is looked for everywhere; anything vaguer, under the base.
    const ending = startsUnknown ? /\/[^\0/]+$/.exec(text)?.[0] : undefined;
    if (startsUnknown && !ending && !place) return ANY;
    const pattern = ending ? HOLE + ending.slice(1) : resolve(text.startsWith("/") ? "." : base(), text);
    if (pattern === undefined) return ANY;
    const known = resolve(".", pattern.replace(/(?:^|\/)\0[\0/]*$/, "")) ?? pattern;
    const isShared = this.isUnit && parentOf(where.source.path) !== this.home;
    if (isShared && pattern.includes(HOLE) && known !== this.home && isWithin(this.home, known))
      return this.watchShared(known, place);
    const files = pattern.includes(HOLE) ? this.watcher.matches(pattern) : [pattern];
    this.watcher.all(this.findings, files);
    if (place && (startsUnknown || !isWithin(pattern, this.home))) {
      const watched =
        startsUnknown && !ending
          ? "the layer's directory is watched; name any file outside it under `watch` in tostada.yaml"
          : `all of ${shown(ending ? pattern : text)} is watched`;
      this.findings.notes.push(problemAt(place, `the path read here is known only in a run, so ${watched}`));
    }
    return ANY;
  }

  /** Nothing is known of a path but a directory above the unit, under which other units and modules lie too. */
  private watchShared(directory: string, place: Place | undefined): Value {
    this.watcher.everythingAt(this.findings, this.home);
    for (const above of upwardsFrom(parentOf(this.home)).filter((path) => isWithin(path, directory)))
      this.watcher.sharedFiles(this.findings, above);
    const message = `the path read here is known only in a run, so the files under ${shown(directory)} are watched, but for documentation and other units and modules; name any of those under \`watch\` in tostada.yaml`;
    if (place) this.findings.notes.push(problemAt(place, message));
    return ANY;
  }

  private fileset(directory: Value, glob: Value, base: Base, place: Place): Value {
    if (typeof directory !== "string" || typeof glob !== "string") {
      for (const text of stringsIn(directory)) {
        for (const rest of stringsIn(glob))
          this.watchPattern(`${text}/${rest.replace(/[*?[{].*/s, "")}${HOLE}`, base, place);
      }
      return ANY;
    }
    const start = resolve(directory.startsWith("/") ? "." : base(), directory);
    const fixed = fixedPart(glob);
    const folder = start === undefined ? undefined : resolve(start, `./${fixed}`);
    if (start === undefined || folder === undefined || glob.length > LIMITS.pathLength) return ANY;
    const files = this.watcher.remember(`fileset ${folder}\0${glob.slice(fixed.length)}`, () => {
      const matches = globMatcher(glob.slice(fixed.length));
      return this.watcher
        .filesUnder(folder)
        .filter((file) => matches(folder === "." ? file : file.slice(folder.length + 1)));
    });
    this.watcher.file(this.findings, folder);
    this.watcher.all(this.findings, files);
    this.watcher.missingAtGlob(this.findings, folder, glob.slice(fixed.length));
    return asSet(files.map((file) => posix.relative(`/${start}`, `/${file}`)).toSorted());
  }

  /** A template can read more files. */
  private render(text: string, variables: Value, base: Base, place: Place, outer: Scope): Value {
    if (this.templateDepth >= LIMITS.nesting) return FAILED;
    let template: Expression;
    try {
      template = parseTemplate(text);
    } catch (error) {
      if (error instanceof HclSyntaxError) return ANY;
      throw error;
    }
    outer.fuel.steps -= text.length >> 4;
    this.templateDepth++;
    try {
      return evaluate(template, {
        fuel: outer.fuel,
        variable: (name) => (isDict(variables) ? (variables.get(name) ?? ANY) : ANY),
        call: ({ name }, args, scope) =>
          FILE_FUNCTIONS.has(name) ? this.call(name, args, base, place, scope) : callFunction(name, args),
      });
    } finally {
      this.templateDepth--;
    }
  }
}

/** Ends a sentence that starts with a path. */
export function whyNot(
  kind: "file" | "directory" | "submodule" | "missing" | "outside",
  wanted: "file" | "directory",
): string {
  if (kind === "submodule") return IN_EMPTY_SUBMODULE;
  if (kind === "outside") return "leads out of the repository; a runner has only the repository's files";
  return kind === "missing" ? "does not exist; correct the path, or commit what it names" : `is not a ${wanted}`;
}
