import type { Report } from "../../core/runs/protocol.ts";
import type { RunContext } from "../context.ts";
import { drive } from "../engine/drive.ts";
import { readOutputs } from "../engine/outputs.ts";
import type { Programs } from "../engine/programs.ts";
import { addressOf, initialise } from "../state/initialise.ts";

/** Reports what the layer's state holds, as `output` would print it. It plans nothing and takes no lock. */
export function readState(context: RunContext, programs: Programs): Promise<Report> {
  return drive<Report>(context, programs, context.job.upstreams, {
    command: "output",
    init: initialise,
    async main(engine, _, home) {
      const stateAddress = await addressOf(engine, home);
      context.log.note(`Reading the outputs in ${stateAddress}`);
      return { outcome: "read", stateAddress, outputs: home.newWorkspace ? {} : await readOutputs(engine) };
    },
  });
}
