import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { z } from "zod";
import { type CodeFile, type Flow, outputFlow } from "../../core/plans/output-uses.ts";
import type { Outputs } from "../../core/plans/plan.ts";
import type { JobUpstream } from "../../core/runs/upstreams.ts";
import { isInside } from "../checkout.ts";
import type { RunContext } from "../context.ts";
import { Collector } from "../engine/engine.ts";
import type { Programs } from "../engine/programs.ts";
import { RunFailure } from "../failure.ts";
import { dependencyReads } from "../upstreams/dependency-reads.ts";
import { mockedDependencies } from "./mocked-dependencies.ts";
import { Dependency } from "./mocks.ts";
import { renderUnit } from "./render-unit.ts";
import { runTerragrunt } from "./terragrunt.ts";
import { unitFiles } from "./unit-files.ts";

const Hooks = z.record(z.string(), z.object({ commands: z.array(z.string()).nullish() })).nullish();
const Generated = z.object({
  path: z.string().nullish(),
  if_exists: z.string().nullish(),
  disable: z.boolean().nullish(),
});
const Rendered = z.object({
  generate: z.record(z.string(), Generated).nullish(),
  remote_state: z.object({ generate: Generated.nullish() }).nullish(),
  dependency: z.record(z.string(), Dependency).nullish(),
  terraform: z
    .object({ source: z.string().nullish(), before_hook: Hooks, after_hook: Hooks, error_hook: Hooks })
    .nullish(),
});

const MOCK_WARNING = /Config (.+) is a dependency of .+ that has no outputs, but mock outputs provided/g;

export interface UnitFacts {
  readonly mocked: string[];
  readonly applyHooks: boolean;
  readonly source?: string;
  /** From the engine's directory: the files that Terragrunt generates only where they do not exist yet. */
  readonly generatedOnce: string[];
  /** What Terragrunt was told of its dependencies for the plan. */
  readonly upstreams: JobUpstream[];
}

export interface PreparedUnit {
  /** Where its dependencies' outputs go. Undefined for a plain layer. */
  readonly flow?: Flow;
  /** For after the plan. */
  inspect(): Promise<UnitFacts>;
}

/** Readies the checkout for Terragrunt. */
export async function prepareUnit(context: RunContext, programs: Programs): Promise<PreparedUnit> {
  if (!programs.terragrunt)
    return { inspect: async () => ({ mocked: [], applyHooks: false, generatedOnce: [], upstreams: [] }) };
  const { job, paths, log } = context;
  if (job.layer.stack !== undefined) {
    const [stdout, stderr] = [log.stream(), log.stream()];
    await runTerragrunt(context, programs, {
      args: ["stack", "generate"],
      directory: job.layer.stack,
      upstreams: job.upstreams,
      stdout,
      stderr,
    });
  }
  if (!existsSync(join(paths.checkout, job.layer.path))) {
    throw new RunFailure("engine", `The stack in ${job.layer.stack} generates no unit at ${job.layer.path}.`);
  }
  const files = await unitFiles(paths.checkout, job.layer.path, job.configFiles);
  const flow = outputFlow(files, { isTerragrunt: true });
  await shadowUpstreams(context);
  return { flow, inspect: () => inspect(context, programs, files, flow) };
}

/**
 * To read an upstream's outputs, Terragrunt would fetch its source, assume its role, run its hooks and ask for the
 * outputs of its own upstreams. It prefers a JSON configuration to the real one, and this one needs none of that.
 */
async function shadowUpstreams({ job, paths }: RunContext): Promise<void> {
  for (const { id, path } of job.upstreams) {
    const directory = join(paths.checkout, path);
    const file = join(directory, "terragrunt.hcl.json");
    const isDependency = job.layer.reads.some((read) => read.via === "dependency" && read.layer === id);
    // The unit may include the configuration of a directory above it.
    if (!isDependency || existsSync(file) || isInside(directory, join(paths.checkout, job.layer.path))) continue;
    await mkdir(directory, { recursive: true });
    await writeFile(file, JSON.stringify({ remote_state: { backend: "local", config: {} } }));
  }
}

async function inspect(context: RunContext, programs: Programs, files: CodeFile[], flow: Flow): Promise<UnitFacts> {
  const { job, paths } = context;
  const stderr = new Collector();
  const { dependency, terraform, generate, remote_state } = Rendered.parse(
    await renderUnit(context, programs, { upstreams: job.upstreams, stderr }),
  );
  const unitAt = (configPath: string): string => {
    const directory = resolve(paths.checkout, job.layer.path, configPath).replace(/\/[^/]+\.hcl(\.json)?$/, "");
    return relative(paths.checkout, directory) || ".";
  };

  const rendered = new Map(Object.entries(dependency ?? {}));
  const upstreams = [...dependencyReads(context).answered.values()];
  const planned = upstreams.filter(({ onlyRendered }) => !onlyRendered);
  const given = (label: string, configPath: string | undefined): Outputs[] => {
    const ids = job.layer.reads
      .filter(({ via, name }) => via === "dependency" && name === label)
      .map(({ layer }) => layer);
    const isLayer = (id: string): boolean => job.upstreams.some((upstream) => upstream.id === id);
    const isMeant = ({ id, path }: JobUpstream): boolean =>
      configPath !== undefined ? path === unitAt(configPath) : ids.length > 0 ? ids.includes(id) : !isLayer(id);
    return planned.filter(isMeant).map(({ outputs }) => outputs);
  };
  const mocked = mockedDependencies({ files, flow, rendered, given });
  // The last net: Terragrunt's own warning, for a unit that it really asked about and no block here accounts for.
  const known = [...rendered.values()].map((block) => unitAt(block.config_path ?? ""));
  const isUnexplained = (unit: string): boolean => !known.includes(unit) && planned.some(({ path }) => path === unit);
  const warned = [...stderr.text.matchAll(MOCK_WARNING)].map(([, file]) => unitAt(file ?? ""));
  const names = mocked.length > 0 ? mocked : new Set(warned.filter(isUnexplained));

  const hooks = [terraform?.before_hook, terraform?.after_hook, terraform?.error_hook].flatMap((kind) =>
    Object.values(kind ?? {}),
  );
  return {
    mocked: [...names]
      .toSorted()
      .slice(0, 200)
      .map((name) => name.slice(0, 200)),
    applyHooks: hooks.some(
      ({ commands }) => commands?.includes("apply") || (job.destroy && commands?.includes("destroy")),
    ),
    upstreams,
    generatedOnce: [...Object.values(generate ?? {}), remote_state?.generate].flatMap((block) =>
      block?.path && block.if_exists === "error" && !block.disable ? [block.path] : [],
    ),
    source: terraform?.source ?? undefined,
  };
}
