import type { Report } from "../../core/runs/protocol.ts";
import type { RunContext } from "../context.ts";
import { drive } from "../engine/drive.ts";
import { readOutputs } from "../engine/outputs.ts";
import type { Programs } from "../engine/programs.ts";
import { addressOf, initialise } from "../state/initialise.ts";
import { secretsRead } from "./dependency-reads.ts";

/** Reports what the layer's state holds, as `output` would print it. It plans nothing and takes no lock. */
export async function readState(context: RunContext, programs: Programs): Promise<Report> {
  let report: Report | undefined;
  let hasStarted = false;
  const read = (command: "output" | "plan"): Promise<Report> =>
    drive<Report>(context, programs, context.job.upstreams, {
      command,
      init(engine, args) {
        hasStarted = true;
        return initialise(engine, args);
      },
      async main(engine, _, home) {
        const stateAddress = await addressOf(engine, home);
        context.log.note(`Reading the outputs in ${stateAddress}`);
        const outputs = home.newWorkspace ? {} : await readOutputs(engine);
        return (report = { outcome: "read", stateAddress, outputs, readSecrets: secretsRead(context) });
      },
    });
  // What a unit's hooks do once the outputs are read does not matter here.
  const unlessRead = (error: unknown): Report => {
    if (!report) throw error;
    return report;
  };

  return read("output").catch((error: unknown) => {
    if (report || hasStarted || !programs.terragrunt || context.supervisor.stopReason) return unlessRead(error);
    // Its mocks, or an `exclude` block, may allow a plan and no `output`.
    context.log.note("Terragrunt does not get as far as `output`, so the outputs are read in place of a plan.");
    return read("plan").catch(unlessRead);
  });
}
