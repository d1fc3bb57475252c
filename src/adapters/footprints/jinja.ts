import { createContext, Script } from "node:vm";
import type { Source } from "../../core/footprints/files.ts";
import { type Callable, FILTERS } from "../../core/footprints/filters.ts";
import { type Place, BadInput, refuse } from "../../core/footprints/refusal.ts";
import { isTemplateText, type Renderer } from "../../core/footprints/render.ts";
import { EMPTY, HAS_KEY, UNDEFINED, withChecks } from "../../core/footprints/strict-template.ts";
import type { Values } from "../../core/footprints/values.ts";
import { didYouMean } from "../../core/suggestion.ts";
import { failedInclude, type Fault, faultOf, type Placed, withIncludeInlined } from "./jinja-faults.ts";
import { MEMORY_MIB, newEnvironment } from "./jinja-runtime.ts";

const FUEL = 2_000_000;
const SECONDS = 10;
const BROKEN = "__broken";
const timed = { context: createContext({}), script: new Script("work()") };

export interface Jinja {
  /** Templates see `variables` and `functions` during `work`, and nothing else of this process. */
  session<T>(variables: Values, functions: Record<string, Callable>, work: (renderer: Renderer) => T): T;
}

/** A limit that ends the whole run: the engine is spent, and each further project would only hit it again. */
export class Runaway extends Error {
  override readonly name = "Runaway";
  readonly refusal: BadInput;

  constructor(place: Place, why: string) {
    super(`the template was stopped: ${why}`);
    this.refusal = new BadInput([{ ...place, message: this.message }]);
  }
}

/** Compiles each text file of the templates once, under its path, which is the name that includes use. */
export function jinjaFor(templates: Source, trimBlocks: boolean, seconds = SECONDS): Jinja {
  const engine = newEnvironment();
  Object.assign(engine, { undefinedBehavior: "strict", keepTrailingNewline: true, debug: false, fuel: FUEL });
  Object.assign(engine, { trimBlocks, lstripBlocks: trimBlocks });
  engine.enablePyCompat();

  const known = new Map<string, Placed>();
  const syntaxFaults = new Map<string, Fault>();
  let names: readonly string[] = [];
  let current: Place = { file: templates.label(""), line: 1 };
  let thrown: unknown;

  /** An exception must not cross the engine. A value that it cannot take makes it fail at the template's line. */
  const guarded =
    (callable: Callable): Callable =>
    (...values) => {
      try {
        return callable(...values.map(plainValue));
      } catch (error) {
        thrown = error;
        return Symbol("fault");
      }
    };
  const failing = (message: (value: string) => string): Callable =>
    guarded((value) => {
      throw new Error(message(String(value)));
    });
  const builtIn: Record<string, Callable> = {
    fail: failing((message) => message),
    [UNDEFINED]: failing((name) => `${name} is undefined${(/^\w+$/.test(name) && didYouMean(name, names)) || ""}`),
    [EMPTY]: failing((name) => `${name} has no value; give it one, or write it with a filter such as hcl`),
    [BROKEN]: guarded((name) => {
      const { line = 1, cause = "" } = syntaxFaults.get(String(name)) ?? {};
      refuse(known.get(String(name))?.placeOf(line) ?? current, cause);
    }),
  };
  engine.addTest(
    HAS_KEY,
    guarded((item, key) => {
      const found = String(key)
        .split(".")
        .reduce<unknown>((node, name) => Object(node)[name], item);
      if (found !== undefined) return true;
      throw new Error(`an item has no key ${String(key)}; allow for that with default= or the test "defined"`);
    }),
  );
  for (const [name, filter] of Object.entries(FILTERS)) engine.addFilter(name, guarded(filter));

  /** A syntax error counts only once the template is used: a README beside the footprints need not be Jinja. */
  function compile(name: string, template: Placed): void {
    known.set(name, template);
    const text = trimBlocks ? template.text.replace(/^[ \t]+(?=\{[%#][^+])/, "") : template.text;
    try {
      // As written first, so that a syntax error is about the author's own text.
      engine.addTemplate(name, text);
      // The engine would escape what it prints in files named *.yaml, *.json and *.html.
      const checked = withChecks(text).replace(/\{$/, '{{ "{" }}');
      engine.addTemplate(name, `{% autoescape false +%}${checked}{%+ endautoescape %}`);
    } catch (error) {
      if (isTrap(error)) throw new Runaway(template.placeOf(1), "it is too large or nests too deep");
      syntaxFaults.set(name, faultOf(error, name));
      engine.addTemplate(name, `{{ ${BROKEN}(${JSON.stringify(name)}) }}`);
    }
  }

  function attempt(name: string, more: Values): string | Fault {
    thrown = undefined;
    try {
      return engine.renderTemplate(name, more);
    } catch (error) {
      if (isTrap(error)) throw new Runaway(current, `it needs over ${MEMORY_MIB} MiB of memory, or nests too deep`);
      if (thrown instanceof BadInput) throw thrown;
      return faultOf(error, name);
    }
  }

  function render(name: string, more: Values, place?: Place): string {
    current = place ?? { file: templates.label(name), line: 1 };
    const result = attempt(name, more);
    if (typeof result === "string") return result;

    let fault = result;
    const originals = new Map(known);
    for (let depth = 0; depth < 12; depth++) {
      const included = failedInclude(fault) ?? "";
      const [outer, inner] = [known.get(fault.template), originals.get(included)];
      const inlined = outer && inner && withIncludeInlined(outer, fault.line, included, inner);
      if (!inlined) break;
      compile(fault.template, inlined);
      const deeper = syntaxFaults.delete(fault.template) ? "" : attempt(name, more);
      if (typeof deeper === "string") known.set(fault.template, { ...outer });
      if (typeof deeper === "string") break;
      fault = deeper;
    }
    const at = (fault.template === name && place) || (known.get(fault.template)?.placeOf(fault.line) ?? current);
    for (const [path, original] of originals) if (known.get(path) !== original) compile(path, original);
    if (fault.cause.includes("out of fuel")) throw new Runaway(at, "it took over 2,000,000 steps");
    if (failedInclude(fault) && !thrown) refuse(at, `${fault.cause}, or it includes itself`);
    const hint = fault.cause.startsWith("template not found") ? `; name a text file from ${templates.label("")}` : "";
    return refuse(at, thrown instanceof Error ? thrown.message : fault.cause + hint);
  }

  const inline = new Map<string, string>();
  const renderer: Renderer = {
    file: (path, more) => render(path, more),
    text(text, place, more) {
      const key = `${place.file}:${place.line}:${text}`;
      const name = inline.get(key) ?? `/${inline.size}`;
      if (!inline.has(key)) compile(name, { text, placeOf: () => place });
      inline.set(key, name);
      return render(name, more, place);
    },
  };

  let isCompiled = false;
  function compileAll(): void {
    for (const [path, { bytes, kind }] of templates.files) {
      if (kind === "link" || !isTemplateText(bytes)) continue;
      const text = new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
      current = { file: templates.label(path), line: 1 };
      compile(path, { text, placeOf: (line) => ({ file: templates.label(path), line }) });
    }
    isCompiled = true;
  }

  /** Fuel does not bound time either: one step can work through a very long string. */
  function inTime<T>(work: () => T): T {
    timed.context["work"] = work;
    try {
      return timed.script.runInContext(timed.context, { timeout: seconds * 1000, displayErrors: false });
    } catch (error) {
      if ((error as { code?: unknown }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      throw new Runaway(current, `one project took over ${seconds} seconds`);
    }
  }

  return {
    session(variables, given, work) {
      for (const name of names) engine.removeGlobal(name);
      const functions = Object.entries(given).map(([name, callable]) => [name, guarded(callable)]);
      const globals = { ...builtIn, ...Object.fromEntries(functions), ...variables };
      names = Object.keys(globals);
      for (const [name, value] of Object.entries(globals)) engine.addGlobal(name, value);
      if (!isCompiled) inTime(compileAll);
      return inTime(() => work(renderer));
    },
  };
}

const isTrap = (error: unknown): boolean => /^(RuntimeError|RangeError)$/.test((error as Error).name);

/** The engine hands over a map as a `Map`, and none as undefined. */
function plainValue(value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [key, plainValue(item)]));
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error(`${value} is not a number`);
  return Array.isArray(value) ? value.map(plainValue) : (value ?? null);
}
