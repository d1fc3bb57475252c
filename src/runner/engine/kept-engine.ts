import { allows, exactVersion, needsList, withDefault } from "../../core/engines/choose-version.ts";
import type { PlainEngine } from "../../core/engines/products.ts";
import { describeEngine, type StateEngine } from "../../core/engines/state-engine.ts";
import { isAtLeast, isVersion } from "../../core/engines/version.ts";
import type { Job } from "../../core/runs/protocol.ts";
import type { RunContext } from "../context.ts";
import { asFailure } from "../failure.ts";
import { type Obtained, obtainExactly, obtainProgram } from "./obtain-program.ts";

/** The runner cannot drive older ones. */
const OLDEST = "1.0.0";

/** What the layer runs on in order to stay with its state. `version` is absent where a pin or a constraint says otherwise. */
export function engineToKeep(
  { layer, engineDefaults = {} }: Job,
  chosen: PlainEngine,
  writer: StateEngine | undefined,
): { engine: PlainEngine; version: string | undefined } | undefined {
  if (!writer?.engine || !isVersion(writer.version)) return undefined;
  const { engine, version } = writer;
  const isNamed =
    layer.engine === "terragrunt"
      ? [layer.versions?.over, engineDefaults.opentofu, engineDefaults.terraform].some(Boolean)
      : layer.engine === "terraform" || layer.namesEngine === true || layer.versions?.engine?.pin !== undefined;
  if (engine !== chosen && isNamed) return undefined;
  const wanted = withDefault(layer.versions?.engine ?? {}, engineDefaults[engine]);
  const isOpen = exactVersion(wanted) === undefined && !needsList(wanted);
  return { engine, version: isOpen && allows(wanted, version) && isAtLeast(version, OLDEST) ? version : undefined };
}

/** The engine and version of the layer's state as far as the layer leaves them open and they can be had, or else its own. */
export async function obtainEngine(
  context: RunContext,
  chosen: PlainEngine,
  planned: string | undefined,
): Promise<Obtained & { kind: PlainEngine }> {
  if (planned !== undefined) return { ...(await obtainExactly(context, chosen, planned)), kind: chosen };
  const { job, log, supervisor } = context;
  const obtain = async (kind: PlainEngine, version?: string) => {
    const wanted =
      version === undefined
        ? withDefault(job.layer.versions?.engine ?? {}, job.engineDefaults?.[kind])
        : { pin: { text: version, file: "its state" } };
    return { ...(await obtainProgram(context, kind, wanted)), kind };
  };
  const { engine = chosen, version } = engineToKeep(job, chosen, job.stateEngine) ?? {};
  const lacking = (what: string) => (error: unknown) => {
    if (supervisor.stopReason) throw error;
    log.note(`The layer cannot stay on ${what}, which wrote its state. ${asFailure(error).message}`);
    return undefined;
  };
  return (
    (version && (await obtain(engine, version).catch(lacking(describeEngine({ engine, version }))))) ||
    (engine !== chosen && (await obtain(engine).catch(lacking("the engine")))) ||
    obtain(chosen)
  );
}
