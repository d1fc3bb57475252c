import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { digest } from "../../core/digest.ts";
import type { Engine } from "../engine/engine.ts";
import { jsonIn } from "../engine/outputs.ts";

const Instance = z.object({
  index_key: z.unknown().optional(),
  deposed: z.string().optional(),
  attributes: z.record(z.string(), z.unknown()).default({}),
});
const State = z.object({
  serial: z.number(),
  resources: z.array(
    z.object({
      mode: z.string(),
      module: z.string().optional(),
      type: z.string(),
      name: z.string(),
      instances: z.array(Instance),
    }),
  ),
});
type State = z.infer<typeof State>;

/** Whether the backend holds what an earlier apply could not save. Whatever cannot be read is no evidence. */
export async function holdsRescuedState(engine: Engine): Promise<true | undefined> {
  const { job, gateway, paths, log, supervisor } = engine.context;
  if (!job.checkRescuedState) return undefined;
  const file = join(paths.scratch, "rescued.tfstate");
  try {
    await gateway.download({ name: "rescued-state" }, file);
    const rescued = State.parse(JSON.parse(await readFile(file, "utf8")));
    const present = State.parse(JSON.parse(jsonIn(await engine.capture(engine.command("state pull")))));
    const isRestored = isRestoredIn(present, rescued);
    log.note(`The backend ${isRestored ? "holds" : "does not hold"} the rescued state.`);
    return isRestored || undefined;
  } catch {
    if (supervisor.stopReason) throw supervisor.stopReason;
    // The error could quote the state.
    log.note("Nothing shows that the backend holds what the last apply made.");
    return undefined;
  } finally {
    await rm(file, { force: true });
  }
}

/** The very same objects, or a later state that still has each of them. */
function isRestoredIn(present: State, rescued: State): boolean {
  const [now, then] = [objectsIn(present), objectsIn(rescued)];
  const isLater = present.serial > rescued.serial;
  if (!isLater && now.size !== then.size) return false;
  return [...then].every(([address, attributes]) => {
    const found = now.get(address);
    if (!found) return false;
    return digest(found) === digest(attributes) || (isLater && Boolean(attributes.id) && found.id === attributes.id);
  });
}

function objectsIn({ resources }: State): Map<string, Record<string, unknown>> {
  return new Map(
    resources
      .filter(({ mode }) => mode === "managed")
      .flatMap(({ module, type, name, instances }) =>
        instances.map(
          (one) => [JSON.stringify([module, type, name, one.index_key, one.deposed]), one.attributes] as const,
        ),
      ),
  );
}
