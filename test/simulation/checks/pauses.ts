import type { Task } from "../services/run-machine.ts";
import type { System } from "../system.ts";
import { followOverrides } from "./overrides.ts";

/** No apply gets its job while applies are paused, but by an override. A claim that was under way when the pause began may. */
export function checkPauses(system: System): void {
  const { scheduler, observers } = system;
  const isOverridden = followOverrides(system);
  const pausers = new Set<string>();
  const begunInPause = new Map<Task, Set<string>>();
  observers.push({
    paused: (by) => pausers.add(by),
    resuming(by) {
      for (const some of [pausers, ...begunInPause.values()]) some.delete(by);
    },
    claiming: (task) => begunInPause.set(task, new Set(pausers)),
    applying(task, plan) {
      const [by] = begunInPause.get(task) ?? [];
      if (by && !isOverridden(plan, "pause"))
        scheduler.fail(`Invariant 10: ${task.runId} applies, though nobody has ended the pause by ${by}.`);
    },
  });
}
