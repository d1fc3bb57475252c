import { TOOL_CONFIG } from "../checks/tool-config.ts";
import type { Hook } from "../config/hooks.ts";
import { attributeOf, type Block, blocksOf } from "../hcl/syntax.ts";
import { HOLE } from "../hcl/value.ts";
import type { Survey } from "./draft.ts";
import type { Layer } from "./layer.ts";
import { childOf, isWithin, resolve, ROOT, upwardsFrom } from "./paths.ts";

const TEST_FILE = /\.(tf|tofu)test\.hcl$/;
/** A word of a command, with any quoted parts. An `=` ends one, for the path in `--config=path`. */
const WORD = /(?:"[^"]*"|'[^']*'|[^\s"'`;|&()<>=])+/g;

/** Adds the files that the layer's hooks read to its inputs. */
export function watchHookInputs(survey: Survey, layer: Layer): void {
  const hooks = Object.values(layer.settings.hooks?.value ?? {}).flatMap((stage) => stage ?? []);
  for (const hook of hooks) {
    const words = wordsOf(hook);
    for (const word of words) watchNamed(survey, layer, word);
    for (const [tool, names] of Object.entries(TOOL_CONFIG)) {
      if (hook.preset !== tool && !words.includes(tool)) continue;
      const files = upwardsFrom(layer.path).flatMap((directory) => names.map((name) => childOf(directory, name)));
      const nearest = files.find((file) => survey.checkout.has(file));
      if (nearest) survey.watcher.file(layer.draft.findings, nearest);
    }
  }
}

function wordsOf({ run = "", args = [] }: Hook): string[] {
  const words = [...(run.match(WORD) ?? []).map((word) => word.replaceAll(/["']/g, "")), ...args];
  return words.map((word) => word.replace(/^-[\w-]+=/, ""));
}

function watchNamed(
  { watcher }: Survey,
  { path, workspace = "default", variant = "default", draft }: Layer,
  word: string,
): void {
  const known: Record<string, string> = {
    TOSTADA_ROOT: ROOT,
    TOSTADA_LAYER_PATH: path,
    TOSTADA_WORKSPACE: workspace,
    TOSTADA_VARIANT: variant,
  };
  const text = word
    .replaceAll(/\$(?:\{(\w+)\}|(\w+))/g, (_, braced?: string, bare?: string) => {
      const name = braced ?? bare ?? "";
      return Object.hasOwn(known, name) ? (known[name] ?? HOLE) : HOLE;
    })
    .replaceAll(/\*+/g, HOLE);
  // A bare name is a program, a plain word, or a file of the layer's own.
  const target = text.startsWith(HOLE) || !text.includes("/") ? undefined : resolve(path, text);
  // The layer's own directory, or one above it, is where a command works, not what it reads.
  if (target === undefined || isWithin(path, resolve(".", target.replaceAll(HOLE, "")) ?? ".")) return;
  if (target.includes(HOLE)) watcher.all(draft.findings, watcher.matches(target));
  else watcher.everythingAt(draft.findings, target);
}

/** Init loads the modules that test files name, whether or not the tests are run. */
export function watchTestModules({ checkout, watcher, modules }: Survey, { path, draft }: Layer): void {
  const files = [path, childOf(path, "tests")].flatMap((directory) => checkout.directoryAt(directory)?.files ?? []);
  const calls = files
    .filter((file) => TEST_FILE.test(file))
    .flatMap((file) => blocksOf(checkout.source(file).body, "run").flatMap((run) => blocksOf(run, "module")));
  const directories = new Set(calls.flatMap((call) => localSource(path, call)));
  for (const directory of directories) {
    if (directory === path) continue;
    watcher.ownFiles(draft.findings, directory);
    const real = checkout.locate(directory);
    if (real.kind !== "directory") continue;
    for (const { node } of modules.at(real.path).calls)
      for (const next of localSource(real.path, node)) directories.add(next);
  }
}

function localSource(directory: string, call: Block): string[] {
  const source = attributeOf(call, "source")?.value;
  const text = source?.kind === "literal" && typeof source.value === "string" ? source.value : "";
  const path = /^\.\.?\//.test(text) ? resolve(directory, text) : undefined;
  return path === undefined ? [] : [path];
}
