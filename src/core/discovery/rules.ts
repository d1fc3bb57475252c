import type { RepositoryRules, Rule } from "../config/repository-file.ts";
import type { Problem } from "../problem.ts";
import type { Checkout } from "./checkout.ts";
import type { Findings } from "./findings.ts";
import { fixedPart, globMatcher } from "./glob.ts";
import { REPOSITORY_FILE, resolve } from "./paths.ts";
import type { Watcher } from "./watcher.ts";

export interface LayerName {
  readonly id: string;
  readonly path: string;
  readonly workspace?: string;
  readonly variant?: string;
}

/** What the matching rules give to a key, and a way to report on it or on one of its items. */
export interface Setting<T> {
  readonly value: T;
  problem(message: string, item?: number | string): Problem;
}
export type Settings = { readonly [Key in keyof Rule]?: Setting<NonNullable<Rule[Key]>> };

/** Maps that rules add to, name by name. Of any other key, the last value wins. */
const JOINED: ReadonlySet<string> = new Set([
  "versions",
  "args",
  "variables",
  "backend",
  "environment",
  "provides",
  "consumes",
]);

export const hasWildcard = (glob: string): boolean => /[*?[{]/.test(glob);

/** Applies the rules of `tostada.yaml`. It is loaded only for a repository that has one. */
export class Rules {
  readonly declared = new Map<string, { rule: Rule; suffixes: string[] }>();
  private readonly file: RepositoryRules;
  private readonly globs: number[] = [];
  /** Rules by the one id or path that they name, so that a rule for each of many layers costs little. */
  private readonly exact = new Map<string, number[]>();
  private readonly matchers = new Map<string, (path: string) => boolean>();
  private readonly keys = new Set<string>();
  private readonly used = new Set<Rule>();

  constructor(file: RepositoryRules, checkout: Checkout) {
    this.file = file;
    for (const [index, rule] of file.rules.entries()) {
      for (const key of Object.keys(rule)) this.keys.add(key);
      const isDirectory = checkout.directories.has(rule.match);
      if (hasWildcard(rule.match) && !isDirectory) {
        this.globs.push(index);
        continue;
      }
      this.exact.set(rule.match, [...(this.exact.get(rule.match) ?? []), index]);
      const [, path = rule.match, suffix] = (!isDirectory && /^(.+)@(\w[\w.-]{0,89})$/.exec(rule.match)) || [];
      const earlier = this.declared.get(path)?.suffixes ?? [];
      if (!rule.ignore) this.declared.set(path, { rule, suffixes: suffix ? [...earlier, suffix] : earlier });
    }
  }

  /** One layer for the directory, or one for each of its workspaces or variants. */
  layersAt(path: string): LayerName[] {
    const { workspaces, variants } = this.settingsFor({ id: path, path });
    const names = new Set([...((variants ?? workspaces)?.value ?? []), ...(this.declared.get(path)?.suffixes ?? [])]);
    if (names.size === 0) return [{ id: path, path }];
    return [...names].map((name) =>
      name === "default"
        ? { id: path, path }
        : { id: `${path}@${name}`, path, ...(variants ? { variant: name } : { workspace: name }) },
    );
  }

  setsAny(keys: readonly (keyof Rule)[]): boolean {
    return keys.some((key) => this.keys.has(key));
  }

  settingsFor(layer: LayerName): Settings {
    const { rules } = this.file;
    const byGlob = this.globs.filter((index) => this.matches(rules[index]?.match ?? "", layer));
    const indexes = new Set([...byGlob, ...(this.exact.get(layer.path) ?? []), ...(this.exact.get(layer.id) ?? [])]);
    const matching = [...indexes].toSorted((a, b) => a - b).flatMap((index) => rules[index] ?? []);
    // Naming a directory declares it, and so undoes an earlier glob that ignores it.
    const isIgnoredByName = matching.some((rule) => rule.ignore && !hasWildcard(rule.match));
    const settings = new Map<string, Setting<unknown>>();
    for (const rule of matching) {
      this.used.add(rule);
      if (rule.workspaces) settings.delete("variants");
      if (rule.variants) settings.delete("workspaces");
      const given = hasWildcard(rule.match) || isIgnoredByName ? rule : { ignore: false, ...rule };
      for (const [key, value] of Object.entries(given)) {
        const earlier = JOINED.has(key) ? settings.get(key) : undefined;
        const problem = (message: string, item?: number | string): Problem =>
          earlier && item !== undefined && !Object.hasOwn(Object(value), item)
            ? earlier.problem(message, item)
            : this.problemAt(rule, message, key, item ?? "");
        settings.set(key, { value: earlier ? Object.assign({}, earlier.value, value) : value, problem });
      }
    }
    return Object.fromEntries(settings);
  }

  problemAt(rule: Rule, message: string, ...path: (string | number)[]): Problem {
    return { file: REPOSITORY_FILE, line: this.file.lineOf(rule, ...path), message };
  }

  unusedRules(): Problem[] {
    const unused = this.file.rules.filter((rule) => !this.used.has(rule) && (rule.ignore || hasWildcard(rule.match)));
    return unused.map((rule) => this.problemAt(rule, `"${rule.match}" matches no layer`, "match"));
  }

  /** Fills in `$path`, `$workspace` and `$variant`. In a file without `variants`, the last is the user's own text. */
  fill(text: string, { path, workspace = "default", variant = "default" }: LayerName): string {
    const values: Record<string, string> = { path, workspace, ...(this.keys.has("variants") && { variant }) };
    return text.replaceAll(/\$(path|workspace|variant)\b/g, (written, name: string) => values[name] ?? written);
  }

  /** Likewise, for a path. */
  expand(text: string, layer: LayerName): string {
    const filled = this.fill(text, layer);
    return resolve(".", `./${filled}`) ?? filled;
  }

  matches(glob: string, layer: LayerName): boolean {
    let isMatch = this.matchers.get(glob);
    if (!isMatch) this.matchers.set(glob, (isMatch = globMatcher(glob)));
    return isMatch(layer.path) || (layer.id !== layer.path && isMatch(layer.id));
  }

  /** A pattern that matches a directory takes all that is in it. */
  watch(watcher: Watcher, findings: Findings, layer: LayerName, watch: Setting<readonly string[]>): void {
    for (const [index, written] of watch.value.entries()) {
      const glob = this.expand(written, layer);
      const { kind } = watcher.checkout.locate(glob);
      if (kind !== "missing") {
        watcher.everythingAt(findings, glob);
        continue;
      }
      const files = watcher.remember(`watch ${glob}`, () => {
        return watcher.filesUnder(fixedPart(glob).slice(0, -1) || ".").filter(globMatcher(`${glob}/**`));
      });
      watcher.all(findings, files);
      watcher.missingAtGlob(findings, ".", `${glob}/**`);
      if (files.length === 0)
        findings.notes.push(watch.problem(`"${written}" matches no file; it starts at the repository root`, index));
    }
  }
}
