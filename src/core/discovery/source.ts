import { type BlockShapes, parseHclJson } from "../hcl/parse-json.ts";
import { parseHcl } from "../hcl/parse.ts";
import { salvage } from "../hcl/salvage.ts";
import { type Body, HclSyntaxError } from "../hcl/syntax.ts";
import type { Problem } from "../problem.ts";
import type { ParsedFile } from "./parse-cache.ts";

/** A parsed file of code, at its place in the repository. */
export interface Source extends ParsedFile {
  readonly path: string;
}

/** Where something is written. Its line is worked out only when it is reported. */
export interface Place {
  readonly source: Source;
  readonly at: number;
}

export type Syntax = "native" | "terraform-json" | "terragrunt-json" | "values-json";

const EMPTY_BODY: Body = { attributes: [], blocks: [] };

const [plain, named, typed] = [{ labels: 0 }, { labels: 1 }, { labels: 2 }];
const SHAPES: Readonly<Partial<Record<Syntax, BlockShapes>>> = {
  "terraform-json": {
    terraform: {
      labels: 0,
      nested: {
        backend: { labels: 1, nested: { workspaces: plain } },
        cloud: { labels: 0, nested: { workspaces: plain } },
      },
    },
    language: { labels: 0, nested: { compatible_with: plain } },
    locals: plain,
    provider: named,
    variable: named,
    output: named,
    module: named,
    resource: typed,
    data: typed,
    check: { labels: 1, nested: { data: typed } },
  },
  "terragrunt-json": {
    terraform: { labels: 0, nested: { extra_arguments: named, before_hook: named, after_hook: named } },
    locals: plain,
    // With or without a label; the unit's reader tells which.
    include: plain,
    remote_state: plain,
    dependencies: plain,
    exclude: plain,
    dependency: named,
    generate: named,
    feature: named,
  },
};

export function syntaxOf(path: string): Syntax {
  if (!path.endsWith(".json")) return "native";
  if (path.endsWith(".hcl.json")) return "terragrunt-json";
  return /\.(tf|tofu)\.json$/.test(path) ? "terraform-json" : "values-json";
}

export function unreadable(message: string): ParsedFile {
  return { body: EMPTY_BODY, text: "", fault: { at: 0, message } };
}

export function parseFile(text: string, syntax: Syntax): ParsedFile {
  try {
    return { text, body: syntax === "native" ? parseHcl(text) : parseHclJson(text, SHAPES[syntax]) };
  } catch (error) {
    if (!(error instanceof HclSyntaxError)) throw error;
    const isUtf16 = text.includes("\0");
    const fault = isUtf16
      ? { at: 0, message: "the file is not UTF-8 text; save it as UTF-8" }
      : { at: error.at, message: error.message };
    const readable = isUtf16 ? text.replaceAll(/[\0\uFFFD]/g, "") : text;
    return { text, fault, body: syntax === "native" ? salvage(readable) : salvageJson(readable) };
  }
}

/** Only the module calls: they decide that other directories are not layers. */
function salvageJson(text: string): Body {
  const calls = [...text.matchAll(/"source"\s*:\s*("\.[^"\\$%\n]*")/g)];
  return parseHcl(calls.map(([, source = ""]) => `module "m" { source = ${source.replaceAll("\r", "")} }\n`).join(""));
}

const lineStarts = new WeakMap<Source, number[]>();

export function problemAt({ source, at }: Place, message: string): Problem {
  let starts = lineStarts.get(source);
  if (!starts) {
    starts = [0];
    for (let end = source.text.indexOf("\n"); end >= 0; end = source.text.indexOf("\n", end + 1)) starts.push(end + 1);
    lineStarts.set(source, starts);
  }
  let [low, high] = [0, starts.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((starts[middle] ?? 0) <= at) low = middle;
    else high = middle;
  }
  return { file: source.path, line: low + 1, message };
}

export function faultOf(source: Source): Problem | undefined {
  return source.fault && problemAt({ source, at: source.fault.at }, source.fault.message);
}
