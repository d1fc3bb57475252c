import { matchesLayer } from "../../../src/core/config/layer-glob.ts";
import { MINUTE } from "../scheduler.ts";
import type { Task } from "../services/run-machine.ts";
import type { System } from "../system.ts";
import { followOverrides } from "./overrides.ts";

/** Inside a deny window no apply is claimed and no plan starts, but by an override. Knows only UTC `from` and `to`. */
export function checkWindows(system: System): void {
  const { scheduler, observers, dynamo } = system;
  const { windows } = system.ports.deployment;
  const isOverridden = followOverrides(system);
  const isDeniedSince = (since: number, phase: "plan" | "apply", id: string): boolean =>
    windows.some(
      ({ from, to, phases, layers = ["**"] }) =>
        phases.includes(phase) &&
        layers.some((glob) => matchesLayer(glob, { id, path: id })) &&
        since >= Date.parse(`${from}Z`) &&
        scheduler.now < Date.parse(`${to}Z`),
    );

  const begun = new Map<Task, number>();
  const claimedInside = new Set<Task>();
  const overriddenFor = new Set<number>();
  observers.push({
    requestingPlans: (pullRequest = 0, overridesWindow) => overridesWindow && overriddenFor.add(pullRequest),
    approvingPlan: (_plan, _reason, holds) => holds.includes("window") && overriddenFor.add(0),
    claiming: (task) => begun.set(task, scheduler.now),
    claimed: (task) => isDeniedSince(begun.get(task)!, "apply", task.job!.layer.id) && claimedInside.add(task),
    applying(task, plan) {
      if (!claimedInside.has(task)) return;
      if (isOverridden(plan, "window")) scheduler.count("applies that override a window");
      else scheduler.fail(`${task.runId} applies ${plan.layerId} inside a deny window.`);
    },
  });
  dynamo.observers.push((item, before) => {
    if (item?.reasonCode?.S === "window-closed" && before?.reasonCode.S !== "window-closed")
      scheduler.count("applies that a window holds");
    if (item?.activeRun?.M.phase.S !== "plan" || item.activeRun.M.outputsOnly || before?.activeRun) return;
    // The dispatch that starts it may have decided a minute ago.
    const isDenied = isDeniedSince(scheduler.now - MINUTE, "plan", item.definition.M.id.S);
    if (isDenied && !overriddenFor.has(Number(item.pullRequest?.N ?? 0)))
      scheduler.fail(`${item.pk.S} ${item.sk.S} is planned inside a deny window.`);
  });
}
