import { matchesInOrder, type Step } from "../match-in-order.ts";

const MAX_ALTERNATIVES = 256;

/**
 * Globs as `fileset` and `tostada.yaml` write them: `*`, `?`, `[a-z]`, `{a,b}`, and `**` for any number of directories.
 * They come from the repository, and glob libraries build patterns that a few wildcards can keep busy for hours.
 * With more alternatives than the limit, a glob matches everything.
 */
export function globMatcher(glob: string): (path: string) => boolean {
  const patterns = alternativesOf(glob)?.map((alternative) => alternative.split("/").map(nameMatcher));
  if (!patterns) return () => true;
  return (path) => {
    const names = path === "." ? [] : path.split("/");
    return patterns.some((pattern) => matchesInOrder(pattern, names));
  };
}

/** Whether the glob could match something inside a directory, whatever that holds. */
export function globEnters(glob: string): (directory: string) => boolean {
  const patterns = alternativesOf(glob)?.map((alternative) => alternative.split("/").map(nameMatcher));
  return (directory) => {
    const names = directory.split("/");
    const enters = (steps: readonly Step[]): boolean => {
      const mismatch = steps.findIndex((step, at) => step === "any" || at === names.length || !step(names[at] ?? ""));
      return mismatch === names.length || steps[mismatch] === "any";
    };
    return patterns?.some(enters) ?? true;
  };
}

/** The directories at the start of a glob that hold no wildcard, with their last slash. */
export function fixedPart(glob: string): string {
  const wildcard = glob.search(/[*?[{\\]/);
  return glob.slice(0, glob.lastIndexOf("/", wildcard < 0 ? glob.length : wildcard) + 1);
}

/** Undefined past the limit. */
export function alternativesOf(glob: string): string[] | undefined {
  const [done, pending]: [string[], string[]] = [[], [glob]];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const group = /(?<!\\)\{([^{}]*)\}/.exec(next);
    if (!group) done.push(next);
    else
      for (const option of group[1]?.split(",") ?? [])
        pending.push(next.slice(0, group.index) + option + next.slice(group.index + group[0].length));
    if (done.length + pending.length > MAX_ALTERNATIVES) return undefined;
  }
  return done;
}

function nameMatcher(pattern: string): Step {
  if (pattern === "**") return "any";
  if (!/[*?[\\]/.test(pattern)) return (name) => name === pattern;
  const steps = (pattern.match(/\*+|\[[^\]]{1,100}\]|\\?[^]/gu) ?? []).map(characterMatcher);
  return (name) => matchesInOrder(steps, [...name]);
}

function characterMatcher(piece: string): Step {
  if (piece.startsWith("*")) return "any";
  if (piece === "?") return () => true;
  const [, negation, members] = /^\[([!^]?)(.+)\]$/su.exec(piece) ?? [];
  if (members === undefined) return (character) => character === piece.replace(/^\\(?=.)/s, "");
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gsu)];
  return (character) => ranges.some(([, low = "", high = low]) => character >= low && character <= high) === !negation;
}
