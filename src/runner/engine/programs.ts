import { mkdir, symlink } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { z } from "zod";
import { isOnPath } from "../../adapters/installed-programs.ts";
import { engineUnder, withDefault } from "../../core/engines/choose-version.ts";
import { PRODUCTS } from "../../core/engines/products.ts";
import { writeAwsConfig } from "../aws-config.ts";
import { writeCliConfig } from "../cli-config.ts";
import type { RunContext } from "../context.ts";
import { MODULE_VARIABLES, writeModuleAccess } from "../module-access.ts";
import { obtainEngine } from "./kept-engine.ts";
import { layerEnvironment, writeVariables } from "./layer-options.ts";
import { obtainExactly, obtainProgram, type Obtained } from "./obtain-program.ts";

export const EngineName = z.enum(["tofu", "terraform"]);
export type EngineName = z.infer<typeof EngineName>;

/** What an apply must know of its plan's programs to run the very same ones. */
export const PinnedPrograms = z.object({ name: EngineName, version: z.string(), terragrunt: z.string().optional() });
export type PinnedPrograms = z.infer<typeof PinnedPrograms>;

export interface Programs {
  readonly pinned: PinnedPrograms;
  readonly name: EngineName;
  readonly engine: string;
  readonly terragrunt: string | undefined;
  readonly env: NodeJS.ProcessEnv;
  /** `env` without what `tostada.yaml` adds, for commands that a repository must not steer. */
  readonly operatorEnv: NodeJS.ProcessEnv;
}

const KINDS = { tofu: "opentofu", terraform: "terraform" } as const;

const AUTOMATION = {
  TF_IN_AUTOMATION: "1",
  TF_INPUT: "0",
  CHECKPOINT_DISABLE: "1",
  GIT_TERMINAL_PROMPT: "0",
};

/** Ours, and those that would turn git away from the checkout. */
const WITHHELD = /^(TOSTADA_|GIT_(DIR|WORK_TREE|INDEX_FILE)$)/;

/** `planned` are the programs that made the saved plan. */
export async function findPrograms(context: RunContext, planned?: PinnedPrograms): Promise<Programs> {
  const { job, paths } = context;
  const { layer, engineDefaults = {} } = job;
  const own = layerEnvironment(context);
  const access = await writeModuleAccess(context);
  // An apply finds the file in the saved plan.
  if (!planned) await writeVariables(context);

  const chosen = layer.engine === "terragrunt" ? engineUnder(layer.versions, engineDefaults, isOnPath) : layer.engine;
  const kind = planned ? KINDS[planned.name] : chosen;
  const obtainTerragrunt = (): Promise<Obtained> =>
    planned?.terragrunt === undefined
      ? obtainProgram(context, "terragrunt", withDefault(layer.versions?.terragrunt ?? {}, engineDefaults.terragrunt))
      : obtainExactly(context, "terragrunt", planned.terragrunt);
  const [engine, terragrunt] = await Promise.all([
    obtainEngine(context, kind, planned?.version),
    layer.engine === "terragrunt" ? obtainTerragrunt() : undefined,
  ]);
  const name = PRODUCTS[engine.kind].program;

  // Hooks and provisioners that call a program by name get the version that the layer runs on.
  const bin = join(paths.scratch, "bin");
  await mkdir(bin);
  await symlink(engine.file, join(bin, name));
  if (terragrunt) await symlink(terragrunt.file, join(bin, "terragrunt"));

  const inherited = Object.entries(process.env).filter(([key]) => !WITHHELD.test(key) && !MODULE_VARIABLES.has(key));
  const operatorEnv = {
    ...Object.fromEntries(inherited),
    ...access,
    ...(await writeAwsConfig(context)),
    ...(await writeCliConfig(context)),
    ...AUTOMATION,
    PATH: [bin, process.env.PATH ?? ""].join(delimiter),
    ...(layer.workspace && { TF_WORKSPACE: layer.workspace }),
  };
  return {
    pinned: { name, version: engine.version, terragrunt: terragrunt?.version },
    name,
    engine: engine.file,
    terragrunt: terragrunt?.file,
    env: { ...own, ...operatorEnv },
    operatorEnv,
  };
}
