import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { firstInstalled } from "../../adapters/installed-programs.ts";
import type { PlainEngine } from "../../core/engines/products.ts";
import { describeEngine, type StateEngine } from "../../core/engines/state-engine.ts";
import { isAtLeast, isVersion } from "../../core/engines/version.ts";
import { RunFailure } from "../failure.ts";
import { Collector, type Engine } from "../engine/engine.ts";
import { engineToKeep } from "../engine/kept-engine.ts";
import { offeredVersions } from "../engine/mirrored-release.ts";

const FIRST_OPENTOFU = "1.6.0";

/** The plan was made by another engine or version than the layer stays on, so it is made again. */
export class OtherEngineError extends RunFailure {
  readonly writer: StateEngine;

  constructor(writer: StateEngine) {
    super("transient", `The state was written by ${describeEngine(writer)}, so the layer is planned again with that.`);
    this.writer = writer;
  }
}

/** What last wrote the state. It takes calls of the engine, so what is on record stands for a plan that writes nothing. */
export async function stateWriter(engine: Engine, planJson: string): Promise<StateEngine | undefined> {
  const { job } = engine.context;
  const { stateEngine: recorded } = job;
  if (!planJson.includes('"prior_state":')) return undefined;
  const mayWrite =
    job.keepPlan && /"actions":\["(create|update|delete|forget)"|"importing":|"previous_address":/.test(planJson);
  if (recorded && !mayWrite) return recorded;

  // `state pull` and a plan's JSON give the version of the program that prints them. Only `show` gives the writer's.
  const version = /"terraform_version":"([^"]+)"/.exec(await printed(engine, "show", "-json"))?.[1];
  if (version === undefined || !isVersion(version) || version === recorded?.version) return recorded;
  const own = engine.programs.name === "tofu" ? "opentofu" : "terraform";
  const writer: StateEngine = { engine: await engineWith(engine, own, version), version };

  const kept = engineToKeep(job, own, writer);
  const isOnOther =
    kept &&
    (kept.engine !== own || (kept.version ?? engine.programs.pinned.version) !== engine.programs.pinned.version);
  if (isOnOther) throw new OtherEngineError(writer);
  return writer;
}

/** By the registry of the state's providers, or else by which engine has a release with that number. */
async function engineWith(engine: Engine, own: PlainEngine, version: string): Promise<PlainEngine | undefined> {
  if (!isAtLeast(version, FIRST_OPENTOFU)) return "terraform";
  const state = await printed(engine, "state pull");
  const sources = new Set(
    [...state.matchAll(/"provider": ?"[^"]*provider\[\\"([^\\]+)/g)].map(([, source = ""]) => source),
  );
  if ([...sources].some((source) => source.startsWith("registry.opentofu.org/"))) return "opentofu";
  // OpenTofu keeps Terraform's registry only for a provider whose source spells it out, and so does its lock file.
  const lock = await readFile(join(engine.cwd, ".terraform.lock.hcl"), "utf8").catch(() => "");
  const isTerraforms = (source: string): boolean =>
    source.startsWith("registry.terraform.io/") && (own === "terraform" || !lock.includes(`"${source}"`));
  if ([...sources].some(isTerraforms)) return "terraform";

  if (version === engine.programs.pinned.version) return own;
  const engines = [own, own === "opentofu" ? "terraform" : "opentofu"] as const;
  for (const one of engines) if (await firstInstalled(one, (found) => found.version === version)) return one;
  for (const one of engines)
    if ((await offeredVersions(engine.context, one).catch((): string[] => [])).includes(version)) return one;
  return undefined;
}

/** Empty if the command fails, as `show` does on a state that an older provider wrote. */
async function printed(engine: Engine, command: string, ...args: string[]): Promise<string> {
  const stdout = new Collector();
  const { code } = await engine.attempt(engine.command(command, ...args), { stdout, stderr: new Collector() });
  const { stopReason } = engine.context.supervisor;
  if (stopReason) throw stopReason;
  return code === 0 ? stdout.text : "";
}
