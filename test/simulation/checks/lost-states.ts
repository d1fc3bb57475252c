import type { Task } from "../services/run-machine.ts";
import type { System } from "../system.ts";

/** Invariant 3: after an apply that ended with no word of its state, new code is not enough. A person must approve. */
export function checkLostStates({ scheduler, observers }: System): void {
  const unreported = new Map<Task, string>();
  /** By layer: the run that lost its state. */
  const lost = new Map<string, string>();
  observers.push({
    applying(task, { layerId, destroys }) {
      if (destroys) return void lost.delete(layerId);
      const runId = lost.get(layerId);
      if (runId)
        scheduler.fail(`Invariant 3: ${runId} lost the state of ${layerId}, and nobody approved ${task.runId}.`);
      unreported.set(task, layerId);
    },
    reporting: (task) => unreported.delete(task),
    stopped(task) {
      const layerId = unreported.get(task);
      if (layerId) lost.set(layerId, task.runId);
    },
    approvingPlan: ({ layerId }) => lost.delete(layerId),
  });
}
