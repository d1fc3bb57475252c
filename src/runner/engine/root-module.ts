import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseHclJson } from "../../core/hcl/parse-json.ts";
import { parseHcl } from "../../core/hcl/parse.ts";
import { attributeOf, type Block, blocksOf } from "../../core/hcl/syntax.ts";
import type { Engine } from "./engine.ts";

const SHAPES = {
  variable: { labels: 1 },
  dependency: { labels: 1 },
  terraform: {
    labels: 0,
    nested: { encryption: { labels: 0 }, backend: { labels: 1 }, cloud: { labels: 0 }, extra_arguments: { labels: 1 } },
  },
};

/** A file that cannot be read has no blocks here: saying what is wrong with it is the engine's job. */
export async function blocksIn(file: string, type: keyof typeof SHAPES): Promise<Block[]> {
  try {
    const text = (await readFile(file, "utf8")).replace(/^\uFEFF/, "");
    return blocksOf(file.endsWith(".json") ? parseHclJson(text, SHAPES) : parseHcl(text), type);
  } catch {
    return [];
  }
}

async function rootBlocks({ cwd }: Engine, type: keyof typeof SHAPES): Promise<Block[]> {
  const files = (await readdir(cwd)).filter((name) => /\.(tf|tofu)(\.json)?$/.test(name));
  return (await Promise.all(files.map((name) => blocksIn(join(cwd, name), type)))).flat();
}

export async function ephemeralVariables(engine: Engine): Promise<string[]> {
  return (await rootBlocks(engine, "variable")).flatMap((block) => {
    const value = attributeOf(block, "ephemeral")?.value;
    return !value || (value.kind === "literal" && value.value === false) ? [] : block.labels;
  });
}

export async function encryptsState(engine: Engine): Promise<boolean> {
  if (engine.env.TF_ENCRYPTION) return true;
  return (await rootBlocks(engine, "terraform")).some((block) => blocksOf(block, "encryption").length > 0);
}

/** The type of each `backend` and `cloud` block, overridden or not. */
export async function declaredBackends(engine: Engine): Promise<string[]> {
  const inner = (await rootBlocks(engine, "terraform")).flatMap(({ blocks }) => blocks);
  return inner
    .filter(({ type }) => type === "backend" || type === "cloud")
    .map(({ type, labels }) => labels[0] ?? type);
}

/** Goes by the bare words, so that no way to write the block, and no fault in a parser, can hide one. */
export async function mayDeclareBackend({ cwd }: Engine): Promise<boolean> {
  for (const name of (await readdir(cwd)).filter((each) => /\.(tf|tofu)(\.json)?$/.test(each))) {
    const text = name.endsWith(".json") ? undefined : await readFile(join(cwd, name), "utf8").catch(() => undefined);
    if (text === undefined || /\b(backend|cloud|state_store)\b(?![ \t]*=)/.test(text)) return true;
  }
  return false;
}
