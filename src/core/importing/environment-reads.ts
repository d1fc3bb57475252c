import type { DiscoveredLayer } from "../discovery/catalogue.ts";
import type { Tree } from "../git/tree.ts";
import type { Place } from "./remarks.ts";

/** One place where code or a script may read an environment variable. */
export interface EnvironmentRead extends Place {
  /** Undefined when the code works the name out. */
  readonly name: string | undefined;
  /**
   * `optional` and `required` are Terragrunt's `get_env`, with and without a way to go on when it is not set. `program`
   * is code that starts one, without which no `script` runs beside the engine.
   */
  readonly kind: "optional" | "required" | "script" | "program";
}

const READABLE = /\.(hcl|tf|tofu|sh|bash|py|rb|js|mjs|ps1)(\.json)?$|(^|\/)[\w-]+$/;
const MAX_BYTES = 1024 * 1024;
const GET_ENV = /\bget_env\(\s*(?:\\?"(\w+)\\?"\s*([,)]))?/g;
const STARTS_PROGRAM = /\bdata\s+"?external\b|"external"\s*:|local-exec|\brun_cmd\(|\b(before|after|error)_hook\b/;
const IN_SCRIPT = /(?:\$\{?|\benv[.:]|\b(?:environ|getenv|ENV|env)(?:\.get|\.fetch)?[[(]\s*["'])([A-Z][A-Z_]+)\b/g;

/** What a repository's files read from the environment. It goes by their text, so it errs towards a read. */
export class EnvironmentReads {
  /** Of all files. */
  readonly names: ReadonlySet<string | undefined>;
  private readonly byFile: ReadonlyMap<string, readonly EnvironmentRead[]>;

  private constructor(byFile: ReadonlyMap<string, readonly EnvironmentRead[]>) {
    this.byFile = byFile;
    this.names = new Set([...byFile.values()].flat().map(({ name }) => name));
  }

  static async of(tree: Tree): Promise<EnvironmentReads> {
    const found = new Map<string, EnvironmentRead[]>();
    for (const [file, kind] of tree.files) {
      if (kind === "link" || kind === "submodule" || !READABLE.test(file)) continue;
      if ((tree.size?.(file) ?? 0) > MAX_BYTES) continue;
      const text = new TextDecoder().decode(await tree.read(file)).replaceAll(/^[ \t]*(#|\/\/).*/gm, "");
      const reads = readsIn(file, text);
      if (/\.(hcl|tf|tofu)(\.json)?$/.test(file) && STARTS_PROGRAM.test(text))
        reads.push({ file, line: 1, name: undefined, kind: "program" });
      if (reads.length > 0) found.set(file, reads);
    }
    return new EnvironmentReads(found);
  }

  startsProgram(files: readonly string[]): boolean {
    return files.some((file) => this.byFile.get(file)?.some(({ kind }) => kind === "program"));
  }

  /** Those of a layer with these inputs. A plain engine reads no `.hcl` file's `get_env`. */
  by({ inputs, engine }: Pick<DiscoveredLayer, "inputs" | "engine">): EnvironmentRead[] {
    const runsScripts = this.startsProgram(inputs);
    return inputs
      .flatMap((file) => this.byFile.get(file) ?? [])
      .filter(({ kind }) => (kind === "script" ? runsScripts : kind !== "program" && engine === "terragrunt"));
  }
}

function readsIn(file: string, text: string): EnvironmentRead[] {
  const assigned = new Set(text.match(/(?<![\w$])\w+(?==)/g));
  const ofScripts = [...text.matchAll(IN_SCRIPT)].filter(
    ([whole, name = ""]) => !assigned.has(name) || text.includes(`${whole}:-`),
  );
  const ofTerragrunt = /\.hcl(\.json)?$/.test(file) ? [...text.matchAll(GET_ENV)] : [];
  const isCaught = /\b(try|can)\(/.test(text);
  let [line, at] = [1, 0];
  return [...ofTerragrunt, ...ofScripts]
    .toSorted((a, b) => a.index - b.index)
    .map(({ 0: whole, 1: name, 2: next, index }) => {
      line += text.slice(at, index).split("\n").length - 1;
      at = index;
      const ofGetEnv = next === ")" && !isCaught ? "required" : "optional";
      return { file, line, name, kind: whole.startsWith("get_env") ? ofGetEnv : "script" };
    });
}
