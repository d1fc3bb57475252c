import { existsSync } from "node:fs";
import { appendFile, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { attributeOf, blocksOf } from "../../core/hcl/syntax.ts";
import type { RunContext } from "../context.ts";
import type { Engine } from "../engine/engine.ts";
import { printOutputs } from "../engine/outputs.ts";
import { hclString } from "../state/backend.ts";
import { installedModules, moduleCode } from "./code-files.ts";

/** Override files are merged in the order of their names, and the last one wins. */
const OVERRIDE_FILE = "zz_tostada_upstreams_override.tf";
const STAND_IN = /^# upstream (\d+): (.+)$/gm;

/** Points each `terraform_remote_state` that reads a known layer at a local state with just that layer's outputs. */
export async function redirectRemoteStateReads({ job, paths, log }: RunContext): Promise<void> {
  const reads = job.layer.reads.filter((read) => read.via === "remote-state");
  for (const read of reads) {
    const { directory, name, layer } = read;
    const sameBlock = reads.filter((other) => other.directory === directory && other.name === name);
    if (sameBlock[0] !== read) continue;
    const index = job.upstreams.findIndex(({ id }) => id === layer);
    const upstream = job.upstreams[index];
    if (!upstream || sameBlock.some((other) => other.layer !== layer) || !existsSync(join(paths.checkout, directory))) {
      log.note(`data.terraform_remote_state.${name} does not stand for one known layer, so it reads its own backend.`);
      continue;
    }
    const state = join(paths.kept, `upstream-${index}.tfstate`);
    const head = `"version":4,"terraform_version":"1.0.0","serial":1,"lineage":"tostada","resources":[]`;
    await writeFile(state, `{${head},"outputs":${printOutputs(upstream.outputs)}}`);
    const block = [
      `# upstream ${index}: ${name}`,
      `data "terraform_remote_state" ${hclString(name)} {`,
      `  backend   = "local"`,
      `  workspace = "default"`,
      `  config    = { path = ${hclString(state)} }`,
      "}\n",
    ];
    await appendFile(join(paths.checkout, directory, OVERRIDE_FILE), block.join("\n"));
  }
}

/** The upstream's id for each redirected block of a module, by name. Terragrunt and init copy modules with their overrides. */
export async function standInsIn({ job }: RunContext, directory: string): Promise<Map<string, string>> {
  const text = await readFile(join(directory, OVERRIDE_FILE), "utf8").catch(() => "");
  return new Map(
    [...text.matchAll(STAND_IN)].map(([, index, name = ""]) => [name, job.upstreams[Number(index)]?.id ?? ""]),
  );
}

/**
 * OpenTofu refuses a stand-in where the code expects an encrypted state. It can be told otherwise only for one instance
 * at a time, so a module with blocks whose instances are not known here reads the real states.
 */
export async function allowPlainStandIns(engine: Engine): Promise<void> {
  const { context, cwd, env } = engine;
  if (!context.job.layer.reads.some(({ via }) => via === "remote-state")) return;
  const code = (await moduleCode(cwd)).filter(({ file }) => file !== OVERRIDE_FILE);
  const texts = await Promise.all(code.map(({ file }) => readFile(join(cwd, file), "utf8").catch(() => "")));
  if (![env.TF_ENCRYPTION ?? "", ...texts].some((text) => text.includes("remote_state_data_sources"))) return;

  const names = [...(await standInsIn(context, cwd)).keys()];
  const isRepeated = code
    .flatMap(({ body }) => [
      ...blocksOf(body, "data"),
      ...blocksOf(body, "check").flatMap((one) => blocksOf(one, "data")),
    ])
    .some(
      (block) =>
        names.includes(block.labels[1] ?? "") && (attributeOf(block, "count") ?? attributeOf(block, "for_each")),
    );
  // The environment outranks any file.
  const canName = !isRepeated && !/remote_state_data_source\b/.test(env.TF_ENCRYPTION ?? "");
  for (const [key, directory] of await installedModules(engine))
    if (key !== "" || !canName) await rm(join(directory, OVERRIDE_FILE), { force: true });
  if (!canName || names.length === 0) return;

  const sources = names.map(
    (name) =>
      `      remote_state_data_source ${hclString(name)} {\n        method = method.unencrypted.tostada\n      }\n`,
  );
  const settings = `    method "unencrypted" "tostada" {}\n    remote_state_data_sources {\n${sources.join("")}    }\n`;
  await writeFile(join(cwd, ENCRYPTION_FILE), `terraform {\n  encryption {\n${settings}  }\n}\n`);
}

const ENCRYPTION_FILE = "zz_tostada_encryption_override.tf";

const Resource = z.object({ mode: z.string(), type: z.string(), values: z.unknown().optional() });
const Module = z.object({
  resources: z.array(Resource).default([]),
  get child_modules() {
    return z.array(Module).default([]);
  },
});
const Planned = z.object({
  prior_state: z.object({ values: z.object({ root_module: Module }).optional() }).optional(),
});

/** Whether the plan holds what a data source read from a real state. */
export function readsRealState({ paths }: RunContext, planJson: string): boolean {
  if (!/"type":"(terraform_remote_state|tfe_outputs)"/.test(planJson)) return false;
  const root = Planned.parse(JSON.parse(planJson)).prior_state?.values?.root_module;
  const modules = root ? [root] : [];
  for (const { child_modules } of modules) modules.push(...child_modules);
  const standIn = JSON.stringify(join(paths.kept, "upstream-")).slice(0, -1);
  return modules
    .flatMap(({ resources }) => resources)
    .filter(({ mode, type }) => mode === "data" && (type === "terraform_remote_state" || type === "tfe_outputs"))
    .some(
      ({ values }) => !JSON.stringify(z.object({ config: z.unknown() }).safeParse(values).data ?? "").includes(standIn),
    );
}
