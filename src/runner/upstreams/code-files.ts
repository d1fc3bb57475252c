import { readdir, readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import { CODE_FILE } from "../../core/discovery/checkout.ts";
import { parseHclJson } from "../../core/hcl/parse-json.ts";
import { parseHcl } from "../../core/hcl/parse.ts";
import type { Body } from "../../core/hcl/syntax.ts";
import type { CodeFile } from "../../core/plans/output-uses.ts";
import type { Engine } from "../engine/engine.ts";

const SHAPES = {
  data: { labels: 2 },
  dependency: { labels: 1 },
  locals: { labels: 0 },
  module: { labels: 1 },
  variable: { labels: 1 },
};

const Installed = z.object({ Modules: z.array(z.object({ Key: z.string(), Dir: z.string() })) });

/** A file that cannot be read is empty here: saying what is wrong with it is the engine's job. */
export async function readCode(file: string): Promise<Body> {
  try {
    const text = new TextDecoder().decode(await readFile(file));
    return file.endsWith(".json") ? parseHclJson(text, SHAPES) : parseHcl(text);
  } catch {
    return { attributes: [], blocks: [] };
  }
}

export async function moduleCode(directory: string): Promise<CodeFile[]> {
  const names = (await readdir(directory).catch(() => [])).filter((name) => CODE_FILE.test(name));
  return Promise.all(names.map(async (file) => ({ file, body: await readCode(join(directory, file)) })));
}

/** The directory of each module that init has installed, callers first. The key is as in `a.b`, and empty for the root. */
export async function installedModules({ cwd, dataDirectory }: Engine): Promise<Map<string, string>> {
  const text = await readFile(join(dataDirectory, "modules", "modules.json"), "utf8").catch(() => `{"Modules":[]}`);
  const modules = Installed.parse(JSON.parse(text)).Modules.toSorted((a, b) => a.Key.length - b.Key.length);
  return new Map([["", cwd], ...modules.map(({ Key, Dir }) => [Key, resolve(cwd, Dir)] as const)]);
}
