import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import type { Outputs } from "../../core/plans/plan.ts";
import type { JobUpstream } from "../../core/runs/upstreams.ts";
import { isInside } from "../checkout.ts";
import type { RunContext } from "../context.ts";
import { Collector, type Engine } from "../engine/engine.ts";
import { parseOutputs, printOutputs } from "../engine/outputs.ts";
import { resolvedBackend } from "../state/backend.ts";
import { surroundings, switchBackend } from "../state/initialise.ts";
import { managedBackend } from "../state/managed-state.ts";
import { localStateFile } from "../state/state-address.ts";
import type { EngineAnswer } from "../terragrunt/relay.ts";

/** What Terragrunt has asked of other units in one run. */
export interface DependencyReads {
  /** By path: the units whose outputs it was given. */
  readonly answered: Map<string, JobUpstream>;
  /** The outputs that came from a real state. */
  readonly fromStates: Outputs[];
}

const readsByRun = new WeakMap<RunContext, DependencyReads>();

export function dependencyReads(context: RunContext): DependencyReads {
  const reads = readsByRun.get(context) ?? { answered: new Map(), fromStates: [] };
  readsByRun.set(context, reads);
  return reads;
}

/** The sensitive outputs that came from real states, under made-up names. Undefined when there are none. */
export function secretsRead(context: RunContext): Outputs | undefined {
  const marked = dependencyReads(context)
    .fromStates.flatMap(Object.values<Outputs[string]>)
    .filter(({ sensitive }) => sensitive);
  return marked.length > 0 ? Object.fromEntries(marked.entries()) : undefined;
}

/**
 * The unit that Terragrunt runs the engine for in this directory: its path, or undefined for another unit than the
 * layer's own whose `download_dir` hides which one it is.
 */
export function unitAt({ job, paths }: RunContext, cwd: string): string | undefined {
  const parts = relative(paths.checkout, cwd).split("/");
  // Terragrunt names the first directory in any download directory after the unit's.
  const own = createHash("sha1").update(join(paths.checkout, job.layer.path)).digest("base64url");
  if (cwd.split("/").includes(own)) return job.layer.path;
  const cache = parts.indexOf(".terragrunt-cache");
  const directory = (cache === -1 ? parts : parts.slice(0, cache)).join("/") || ".";
  const isUnit = ["terragrunt.hcl", "terragrunt.hcl.json"].some((name) =>
    existsSync(join(paths.checkout, directory, name)),
  );
  return isUnit && !cwd.split("/").some((part) => cache === -1 && /^[\w-]{27}$/.test(part)) ? directory : undefined;
}

/** Answers a call for another unit: from `known` if it is there, and else from that unit's own state. */
export async function answerForDependency(
  engine: Engine,
  args: readonly string[],
  path: string | undefined,
  { known, isRendering }: { known: readonly JobUpstream[]; isRendering: boolean },
): Promise<EngineAnswer> {
  const { context } = engine;
  const reads = dependencyReads(context);
  const upstream = known.find((one) => one.path === path) ?? reads.answered.get(path ?? "");
  const isApply = context.job.phase === "apply";
  const note = (answer: JobUpstream): void => {
    const onlyRendered = isRendering && (reads.answered.get(answer.path)?.onlyRendered ?? true);
    reads.answered.set(answer.path, { ...answer, onlyRendered });
  };
  if (upstream && !(isApply && upstream.onlyRendered && !isRendering)) {
    if (args[0] !== "output") return { code: 0 };
    note(upstream);
    return { code: 0, stdout: printOutputs(upstream.outputs) };
  }
  if (isApply && path !== undefined) {
    const why = "which it did not read for the plan. A dependency must not be skipped or mocked for plans alone";
    return { code: 1, stderr: `For the apply, Terragrunt wants the outputs of ${path}, ${why}.\n` };
  }

  if (args[0] === "output" && path !== undefined) await useManagedStateOf(engine, path);
  const [stdout, stderr] = [new Collector(), new Collector()];
  const { code } = await engine.attempt(args, { stdout, stderr });
  if (code !== 0 || args[0] !== "output") return { code: code ?? 1, stdout: stdout.text, stderr: stderr.text };

  context.log.note(`The outputs of ${path ?? "a dependency"} were read from its state.`);
  const outputs = parseOutputs(context, stdout.text);
  reads.fromStates.push(outputs);
  if (path !== undefined) note({ id: path, path, outputs });
  return { code: 0, stdout: printOutputs(outputs) };
}

/** A unit with no backend of its own may once have been a layer, and then its state is where Tostada kept it. */
async function useManagedStateOf(engine: Engine, path: string): Promise<void> {
  const { job, paths } = engine.context;
  const backend = await resolvedBackend(engine);
  if (!job.managedState || backend.type !== "local") return;
  const around = await surroundings(engine);
  const file = localStateFile(backend, around);
  if (!isInside(paths.base, file) || (await readFile(file, "utf8").catch(() => "")).trim() !== "") return;

  const keyOf = (name: string): string => `${name === "." ? "" : `${name}/`}terraform.tfstate`;
  const folder = job.managedState.key.slice(0, -keyOf(job.layer.stateName ?? job.layer.id).length);
  const id = around.workspace === "default" ? path : `${path}@${around.workspace}`;
  const managed = await managedBackend(engine, { ...job.managedState, key: folder + keyOf(id) });
  await switchBackend(engine.withEnv({ TF_WORKSPACE: undefined }), managed);
}
