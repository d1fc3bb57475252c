import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../core/error-message.ts";
import type { Outputs } from "../../core/plans/plan.ts";
import type { FailedHook, Report } from "../../core/runs/protocol.ts";
import type { RunContext } from "../context.ts";
import { printOutputs } from "../engine/outputs.ts";
import { RunFailure } from "../failure.ts";
import { hashOf } from "../hash-of.ts";
import { PLAN_JSON_FILE } from "../saved-plan.ts";
import type { LayerHooks } from "./layer-hooks.ts";

const UNFINISHED: FailedHook = {
  kind: "hook",
  name: "afterApply",
  effect: "warn",
  findings: [{ message: "The task ended before the hooks after the apply had finished." }],
};

/** Returns the plan's JSON, if any hook of the apply needs it. Throws when the apply must not go ahead. */
export async function beforeApply({ paths }: RunContext, hooks: LayerHooks): Promise<string | undefined> {
  if (!hooks.has("beforeApply", "afterApply")) return undefined;
  const json = await readFile(join(paths.kept, PLAN_JSON_FILE), "utf8");
  const hash = await hashOf(paths.planFile);
  await hooks.before("beforeApply", { TOSTADA_PLAN_JSON: json });
  if (hash !== (await hashOf(paths.planFile).catch(() => undefined)))
    throw new RunFailure("hook", "A beforeApply hook changed the saved plan, so nothing was applied.");
  return json;
}

/** Whatever becomes of the hooks, the report says that the plan was applied. */
export async function afterApply(
  { gateway, log, failedHooks }: RunContext,
  hooks: LayerHooks,
  planJson: string | undefined,
  outputs: Outputs | undefined,
): Promise<Report> {
  const report = { outcome: "applied", outputs } as const;
  if (hooks.has("afterApply")) {
    // A hook can take the whole task with it, as by using up its memory. This report then stands.
    await gateway
      .upload({ name: "report" }, JSON.stringify({ ...report, failedHooks: [UNFINISHED] } satisfies Report))
      .catch((error: unknown) => log.note(`The apply could not be reported yet: ${messageOf(error)}`));
    await hooks.afterApply({ TOSTADA_PLAN_JSON: planJson, TOSTADA_OUTPUTS_JSON: outputs && printOutputs(outputs) });
  }
  return { ...report, failedHooks: failedHooks.forReport() };
}
