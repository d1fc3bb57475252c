import { dirname, join } from "node:path";
import type { Job } from "../../core/runs/protocol.ts";
import type { RunContext } from "../context.ts";
import { diagnose } from "../engine/diagnosis.ts";
import { Collector, Engine } from "../engine/engine.ts";
import type { Programs } from "../engine/programs.ts";
import { RunFailure } from "../failure.ts";
import { credentialsIn } from "../masking/task-secrets.ts";
import type { TextSink } from "../task/run-log.ts";
import type { Exit } from "../task/supervisor.ts";
import { answerForDependency, unitAt } from "../upstreams/dependency-reads.ts";
import { dialectOf } from "./dialect.ts";
import { type EngineAnswer, type EngineCall, openRelay } from "./relay.ts";

export type Upstream = Job["upstreams"][number];

/** Settings that would go round the relay, move the engine out of the checkout, run other units or hide warnings. */
const WITHHELD =
  /^(TG|TERRAGRUNT)_(.*FETCH.*_FROM_STATE|TFPATH|DOWNLOAD(_DIR)?|WORKING_DIR|ALL|GRAPH|SOURCE_UPDATE|(NO_)?AUTO_INIT|LOG_(DISABLE|FORMAT|LEVEL))$/;

const NO_OUTPUTS = /([^:\s*][^:\n]*) is a dependency of .+ but detected no outputs/g;

/** Each start of Terragrunt asks again. */
const versionAnswers = new Map<string, EngineAnswer>();

export interface Invocation {
  readonly args: readonly string[];
  /** From the repository root. The unit's directory by default. */
  readonly directory?: string;
  readonly upstreams: readonly Upstream[];
  readonly stdout?: TextSink;
  readonly stderr?: TextSink;
  /** May take over a call that Terragrunt makes for the unit itself. */
  readonly intercept?: (engine: Engine, args: readonly string[]) => Promise<EngineAnswer> | undefined;
}

/** Runs Terragrunt with every call to the engine passing through the runner. */
export async function runTerragrunt(context: RunContext, programs: Programs, invocation: Invocation): Promise<void> {
  const { job, paths, supervisor } = context;
  const { args, directory = job.layer.path, stdout, stderr } = invocation;
  const standIn = join(paths.scratch, programs.name);
  const settings = dialectOf(programs).env(standIn);
  const close = openRelay(standIn, (call) => answer(context, programs, invocation, call));
  const inherited = Object.fromEntries(Object.entries(programs.env).filter(([name]) => !WITHHELD.test(name)));
  const env = { ...inherited, ...settings };
  const cwd = join(paths.checkout, directory);
  const program = programs.terragrunt ?? "terragrunt";
  const exit = await supervisor.run({ program, args, cwd, env, stdout, stderr, role: "driver" }).finally(close);
  if (exit.code === 0) return;
  throw supervisor.stopReason ?? explain(exit, paths.checkout);
}

function explain(exit: Exit, checkout: string): RunFailure {
  const stderr = exit.stderr
    .replaceAll(/^\d\d:[\d:.]+ (?=[A-Z]+ )/gm, "")
    .replaceAll(/^(INFO|WARN|DEBUG) .*\n/gm, "")
    .replaceAll(/^ERROR +/gm, "")
    .replaceAll(`${checkout}/`, "");
  // Terragrunt buries this under errors about an unknown variable.
  const empty = new Set([...stderr.matchAll(NO_OUTPUTS)].map(([, file = ""]) => dirname(file)));
  if (empty.size === 0) return diagnose("terragrunt", { ...exit, stderr });
  const advice = "Apply it first, or give the dependency mock_outputs.";
  return new RunFailure(
    "engine",
    `Terragrunt detected no outputs in ${[...empty].join(", ")}, which this unit reads. ${advice}`,
  );
}

async function answer(
  context: RunContext,
  programs: Programs,
  invocation: Invocation,
  call: EngineCall,
): Promise<EngineAnswer> {
  const { job, masker } = context;
  const [command] = call.args;
  // Terragrunt may have assumed a role.
  masker.addSecrets(credentialsIn(call.env));

  const asksVersion = /^-*version$/.test(command ?? "");
  const engine = new Engine(context, programs, call.cwd, call.env);
  const unit = unitAt(context, call.cwd);
  if (unit !== job.layer.path && !asksVersion)
    return answerForDependency(engine, call.args, unit, {
      known: invocation.upstreams,
      isRendering: !invocation.intercept,
    });

  const intercepted = invocation.intercept?.(engine, call.args);
  if (intercepted) return intercepted;
  const known = versionAnswers.get(call.args.join(" "));
  if (known) return known;
  const stdout = new Collector();
  const { code } = await engine.attempt(call.args, { stdout });
  const answered = { code: code ?? 1, stdout: stdout.text };
  if (code === 0 && asksVersion) versionAnswers.set(call.args.join(" "), answered);
  return answered;
}
