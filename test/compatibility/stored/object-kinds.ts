import { z } from "zod";
import { Snapshot } from "../../../src/actions/sync/snapshot.ts";
import { FailedCheck } from "../../../src/core/checks/check.ts";
import { Outputs } from "../../../src/core/plans/plan.ts";
import { PlanSummary } from "../../../src/core/plans/summary.ts";
import { StoredCatalogue } from "../../../src/core/scheduling/branch.ts";

/** The objects that are written with `putJson`. */
export const JSON_OBJECTS: [RegExp, z.ZodType][] = [
  [/^snapshots\/.*\.json$/, Snapshot],
  [/^catalogues\//, StoredCatalogue],
  [/^code\//, z.record(z.string(), z.string())],
  [/^(outputs|values|plans\/outputs)\//, Outputs],
  [/^plans\/.*\/summary\.json$/, PlanSummary],
  [/^plans\/.*\/checks\.json$/, z.array(FailedCheck)],
];

/** The engine writes it, in its own format. */
export const NEVER_READ_BACK = ["rescued"];
