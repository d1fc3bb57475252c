import type { Hooks } from "../../config/hooks.ts";
import type { Remarks } from "../remarks.ts";
import { holdUnlessReadOnly, hookOf } from "./commands.ts";
import type { Server } from "./server.ts";

const STAGES = {
  pre_workflow_hooks: { plan: "beforePlan", apply: "beforeApply" },
  post_workflow_hooks: { plan: "afterPlan", apply: "afterApply" },
} as const;

export function serverHooks(server: Server, remarks: Remarks, constants: ReadonlyMap<string, string>): Hooks {
  const hooks: Hooks = {};
  for (const [key, stages] of Object.entries(STAGES)) {
    for (const written of server.hooks(key)) {
      written.expectKeys(remarks, ["run", "shell", "shellArgs", "commands"], {
        description: "a hook is shown by its command",
      });
      const command = written.get("run").text() ?? written.refuse("a hook needs `run`");
      if (/atlantis[-_]config|atlantis\.yaml/.test(command)) {
        remarks.hold(
          written,
          "this writes the repository's configuration in each run; see that the imported file was its present output",
        );
        continue;
      }
      const commands = written.get("commands").text() || "plan, apply";
      const phases = (["plan", "apply"] as const).filter((phase) => commands.includes(phase));
      if (phases.length === 0) remarks.drop(written, "this hook is for commands that Tostada does not have");
      const hook = phases.length > 0 && hookOf(command, written, { remarks, constants, atRoot: true });
      if (!hook) continue;
      if (key === "pre_workflow_hooks") holdUnlessReadOnly(command, written, remarks, false);
      remarks.differ(written, "this hook runs for each layer, in the runner, and not once on a server");
      for (const phase of phases)
        (hooks[stages[phase]] ??= []).push({ ...hook, ...(key === "post_workflow_hooks" && { onFailure: "warn" }) });
    }
  }
  return hooks;
}

/** The server's hooks go round a workflow's. Undefined when there are none. */
export function around(outer: Hooks, inner: Hooks): Hooks | undefined {
  const stages = Object.entries({
    beforePlan: [outer.beforePlan, inner.beforePlan],
    afterPlan: [inner.afterPlan, outer.afterPlan],
    beforeApply: [outer.beforeApply, inner.beforeApply],
    afterApply: [inner.afterApply, outer.afterApply],
  })
    .map(([stage, lists]) => [stage, lists.flatMap((list) => list ?? []).map((hook) => ({ ...hook }))] as const)
    .filter(([, list]) => list.length > 0);
  return stages.length > 0 ? Object.fromEntries(stages) : undefined;
}
