import { existsSync, readFileSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import { pathsUnder } from "../checkout/walk.ts";
import type { RunContext } from "../context.ts";
import type { Programs } from "../engine/programs.ts";
import { dialectOf } from "./dialect.ts";
import { runTerragrunt, type Upstream } from "./terragrunt.ts";

const Words = z.array(z.string()).nullish();
const Rendered = z.object({
  download_dir: z.string().nullish(),
  terraform_binary: z.string().nullish(),
  terraform: z
    .object({
      extra_arguments: z
        .record(
          z.string(),
          z.object({
            commands: Words,
            arguments: Words,
            required_var_files: Words,
            optional_var_files: Words,
            env_vars: z.record(z.string(), z.string()).nullish(),
          }),
        )
        .nullish(),
    })
    .nullish(),
});

/** An `extra_arguments` block, with its variable files among its words. */
export interface ArgumentsBlock {
  readonly name: string;
  readonly commands: readonly string[];
  readonly words: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

/** How a unit has the engine called. */
export interface UnitSettings {
  /** By name: Terragrunt does not tell their order. */
  readonly blocks: readonly ArgumentsBlock[];
  readonly binary?: string;
  readonly downloadDirectory?: string;
}

/**
 * Terragrunt shows a command's arguments only when it runs that command, which for an apply is too late. Rendering runs
 * the unit's `run_cmd` calls once more, so a repository without these settings is spared it.
 */
export async function unitSettings(
  context: RunContext,
  programs: Programs,
  upstreams: readonly Upstream[],
): Promise<UnitSettings> {
  const { paths, job } = context;
  if (!mentions(paths.checkout, /extra_arguments|terraform_binary|download_dir/)) return { blocks: [] };
  const [file, unit] = [join(paths.scratch, "settings.json"), join(paths.checkout, job.layer.path)];
  await runTerragrunt(context, programs, { args: dialectOf(programs).render(file), upstreams });
  const rendered = Rendered.parse(JSON.parse(await readFile(file, "utf8")));
  const blocks = Object.entries(rendered.terraform?.extra_arguments ?? {}).map(([name, block]) => {
    const optional = (block.optional_var_files ?? []).filter((path) => existsSync(resolve(unit, path)));
    const files = [...(block.required_var_files ?? []), ...optional].map((path) => `-var-file=${path}`);
    const words = [...(block.arguments ?? []), ...files];
    return { name, commands: block.commands ?? [], words, env: block.env_vars ?? {} };
  });
  return {
    blocks,
    binary: rendered.terraform_binary || undefined,
    downloadDirectory: rendered.download_dir ? resolve(unit, rendered.download_dir) : undefined,
  };
}

function mentions(checkout: string, pattern: RegExp): boolean {
  return pathsUnder(checkout)
    .filter((path) => /\.hcl(\.json)?$/.test(path))
    .some((path) => {
      try {
        return statSync(join(checkout, path)).isFile() && pattern.test(readFileSync(join(checkout, path), "utf8"));
      } catch {
        // A link that leads nowhere.
        return false;
      }
    });
}
