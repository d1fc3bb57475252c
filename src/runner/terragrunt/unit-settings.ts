import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, posix, resolve } from "node:path";
import { z } from "zod";
import { blocksOf } from "../../core/hcl/syntax.ts";
import type { RunContext } from "../context.ts";
import type { Programs } from "../engine/programs.ts";
import { blocksIn } from "../engine/root-module.ts";
import { renderUnit } from "./render-unit.ts";
import type { Upstream } from "./terragrunt.ts";
import { unitFiles } from "./unit-files.ts";

/** A stack writes this beside a unit, and Terragrunt merges it in unasked. */
const AUTO_INCLUDE = "terragrunt.autoinclude.hcl";

const Words = z.array(z.string()).nullish();
const Hooks = z.record(z.string(), z.object({ commands: Words })).nullish();
const Rendered = z.object({
  download_dir: z.string().nullish(),
  terraform_binary: z.string().nullish(),
  terraform: z
    .object({
      before_hook: Hooks,
      after_hook: Hooks,
      error_hook: Hooks,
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
  /** In the order that Terragrunt takes them, so the last one wins. */
  readonly blocks: readonly ArgumentsBlock[];
  readonly binary?: string;
  readonly downloadDirectory?: string;
  /** It has a hook that runs for `destroy` and not for `apply`. */
  readonly hasDestroyHooks?: boolean;
}

/**
 * Terragrunt shows a command's arguments only when it runs that command, which for an apply is too late. Rendering runs
 * the unit's `run_cmd` calls once more, so a unit without these settings is spared it.
 */
export async function unitSettings(
  context: RunContext,
  programs: Programs,
  upstreams: readonly Upstream[],
): Promise<UnitSettings> {
  const { paths, job } = context;
  if (!(await mayHaveSettings(paths.checkout, job.layer.path, job.destroy === true))) return { blocks: [] };
  const unit = join(paths.checkout, job.layer.path);
  const rendered = Rendered.parse(await renderUnit(context, programs, { upstreams }));
  const blocks = Object.entries(rendered.terraform?.extra_arguments ?? {}).map(([name, block]) => {
    const optional = (block.optional_var_files ?? []).filter((path) => existsSync(resolve(unit, path)));
    const files = [...(block.required_var_files ?? []), ...optional].map((path) => `-var-file=${path}`);
    const words = [...(block.arguments ?? []), ...files];
    return { name, commands: block.commands ?? [], words, env: block.env_vars ?? {} };
  });
  const order = await writtenOrder(paths.checkout, job.layer.path, job.configFiles);
  const { before_hook, after_hook, error_hook } = rendered.terraform ?? {};
  const hooks = [before_hook, after_hook, error_hook].flatMap((kind) => Object.values(kind ?? {}));
  return {
    blocks: blocks.toSorted((a, b) => order.indexOf(a.name) - order.indexOf(b.name)),
    hasDestroyHooks: hooks.some(({ commands }) => commands?.includes("destroy") && !commands.includes("apply")),
    binary: rendered.terraform_binary || undefined,
    downloadDirectory: rendered.download_dir ? resolve(unit, rendered.download_dir) : undefined,
  };
}

/** Looks in every file that the unit may include, whatever discovery found: to miss a setting would drop it in silence. */
export async function mayHaveSettings(checkout: string, unit: string, destroys: boolean): Promise<boolean> {
  for (const file of await inMergeOrder(checkout, unit)) {
    const text = await readFile(join(checkout, file), "utf8").catch(() => "");
    if (/extra_arguments|terraform_binary|download_dir/.test(text) || (destroys && text.includes("_hook"))) return true;
  }
  return false;
}

/** Terragrunt renders the blocks by name. One that replaces an included block of its name takes that block's place. */
export async function writtenOrder(checkout: string, unit: string, discovered?: readonly string[]): Promise<string[]> {
  const files = await inMergeOrder(checkout, unit, discovered);
  const settings = await Promise.all(files.map((file) => blocksIn(join(checkout, file), "terraform")));
  const blocks = settings.flat().flatMap((block) => blocksOf(block, "extra_arguments"));
  return [...new Set(blocks.flatMap(({ labels }) => labels))];
}

async function inMergeOrder(checkout: string, unit: string, discovered?: readonly string[]): Promise<string[]> {
  const files = (await unitFiles(checkout, unit, discovered)).map(({ file }) => file);
  const own = ["terragrunt.hcl", "terragrunt.hcl.json", AUTO_INCLUDE].map((name) => posix.join(unit, name));
  return [...files.filter((file) => !own.includes(file)), ...own];
}
