import { readFile, rm, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { create, extract } from "tar";
import { z } from "zod";
import { Job } from "../core/runs/protocol.ts";
import { checkOut } from "./checkout.ts";
import { isDirectoryStamp, pathsUnder, stampsUnder } from "./checkout/walk.ts";
import type { RunContext } from "./context.ts";
import { PinnedPrograms } from "./engine/programs.ts";
import { PlannedVariables } from "./engine/variables.ts";
import { RunFailure } from "./failure.ts";
import { hashOf } from "./hash-of.ts";
import { FinalAnswer } from "./task/http.ts";

/** What an apply must know of the task that planned. */
export const PlanRecord = z.object({
  format: z.literal(1),
  root: z.string(),
  /** What the archive's files are laid over. Absent in a plan of 0.2.0, which holds them all. */
  checkout: z.object({ path: z.string(), hash: z.string(), removed: z.array(z.string()) }).optional(),
  engine: PinnedPrograms,
  engineVersion: z.string(),
  stateAddress: z.string(),
  newWorkspace: z.boolean(),
  variables: PlannedVariables,
  /** What Terragrunt was told of its dependencies, and is told again. */
  upstreams: Job.shape.upstreams,
  mocked: z.array(z.string()),
  /** Terragrunt runs commands of the user's around the apply. */
  applyHooks: z.boolean(),
  /** Files that Terragrunt generates again for the apply, and would refuse to overwrite. */
  generatedOnce: z.array(z.string()).optional(),
  /** Values inside the plan that the apply's log must not show. */
  secrets: z.array(z.string()),
  sensitive: z.array(z.string()),
});
export type PlanRecord = z.infer<typeof PlanRecord>;

const NO_SNAPSHOT = "The snapshot that the plan was made from can no longer be used";
const RECORD_FILE = "record.json";
/** Beside the record, for a layer with apply hooks. */
export const PLAN_JSON_FILE = "plan.json";

/** Uploads the plan file, the record and what the plan changed in the checkout. Returns the archive's hash. */
export async function uploadSavedPlan(
  { paths, gateway, supervisor, checkedOut }: RunContext,
  record: Omit<PlanRecord, "format" | "root" | "checkout">,
  dataDirectory: string,
): Promise<string> {
  if (!checkedOut) throw new Error("There is no checkout to save a plan from.");
  const [before, after] = [checkedOut.stamps, stampsUnder(paths.checkout)];
  // Providers are large, and may be links into this task's disk. The lock file brings the same ones back.
  const providers = `${relative(paths.checkout, join(dataDirectory, "providers"))}/`;
  const differs = (path: string): boolean => before.get(path) !== after.get(path) && !`${path}/`.startsWith(providers);
  const staysDirectory = (path: string): boolean => [before, after].every((all) => isDirectoryStamp(all.get(path)));
  const removed = [...before.keys()].filter((path) => differs(path) && !staysDirectory(path));
  const checkout = { path: paths.checkout, hash: checkedOut.hash, removed };
  await writeFile(join(paths.kept, RECORD_FILE), JSON.stringify({ format: 1, root: paths.root, checkout, ...record }));

  const file = join(paths.scratch, "saved-plan.tgz");
  const files = [
    ...pathsUnder(paths.kept, { withGit: true }).map((path) => join(paths.kept, path)),
    ...[...after.keys()].filter(differs).map((path) => join(paths.checkout, path)),
  ];
  create(
    { file, cwd: paths.root, sync: true, gzip: { level: 3 }, strict: true, noDirRecurse: true },
    files.map((path) => relative(paths.root, path)),
  );
  await supervisor.unlessStopped(gateway.upload({ name: "saved-plan" }, { file }));
  return hashOf(file);
}

/** Checks the plan's snapshot out again, and puts the plan's files back where they were. */
export async function restoreSavedPlan(context: RunContext): Promise<PlanRecord> {
  const { job, paths, gateway, supervisor } = context;
  const file = join(paths.scratch, "saved-plan.tgz");
  await supervisor.unlessStopped(gateway.download({ name: "saved-plan" }, file)).catch((error: unknown) => {
    throw error instanceof FinalAnswer && error.status === 404 ? outdated("The saved plan has expired") : error;
  });
  if ((await hashOf(file)) !== job.savedPlanSha256) {
    throw new RunFailure(
      "engine",
      "The saved plan does not have the hash that its run reported, so it was not applied.",
    );
  }
  // Links made at plan time, as in a Python environment, may point anywhere. The hash vouches for them.
  const archive = { file, cwd: paths.root, strict: true, preservePaths: true, preserveOwner: false };
  const isKept = (path: string): boolean => path.startsWith(`${relative(paths.root, paths.kept)}/`);
  await extract({ ...archive, filter: isKept });
  const { data: record } = PlanRecord.safeParse(JSON.parse(await readFile(join(paths.kept, RECORD_FILE), "utf8")));
  if (!record) throw outdated("The plan was saved by another version of Tostada");
  if (record.root !== paths.root)
    throw outdated(`The plan was made in ${record.root}, but this task works in ${paths.root}`);
  if (job.packs === 0 && (record.checkout || job.unlock === undefined)) throw outdated(NO_SNAPSHOT);
  if (record.checkout) await checkOutAgain(context, record.checkout);
  await extract({ ...archive, filter: (path) => !isKept(path) });
  for (const path of [file, ...(record.generatedOnce ?? [])]) await rm(path, { force: true });
  return record;
}

async function checkOutAgain(context: RunContext, planned: NonNullable<PlanRecord["checkout"]>): Promise<void> {
  const { paths } = context;
  if (planned.path !== paths.checkout)
    throw outdated(`The plan was made in ${planned.path}, but this task works in ${paths.checkout}`);
  const { hash } = await checkOut(context).catch((error: unknown) => {
    throw error instanceof FinalAnswer && error.status === 404 ? outdated(NO_SNAPSHOT) : error;
  });
  if (hash !== planned.hash) throw outdated("The plan was made from another snapshot");
  // Each path is listed after its directory, which is a real one in a fresh checkout: no link is followed.
  for (const path of planned.removed) await rm(join(paths.checkout, path), { recursive: true, force: true });
}

export function outdated(why: string): RunFailure {
  return new RunFailure("stale", `${why}. The layer needs a new plan.`);
}
