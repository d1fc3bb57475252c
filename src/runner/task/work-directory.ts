import { randomUUID } from "node:crypto";
import { chmod, mkdir, readdir, realpath, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { workDirectoryName } from "../../core/runs/object-keys.ts";
import { FORMER_NAME } from "../checkout/former-path.ts";
import type { RunContext, WorkPaths } from "../context.ts";

const POLL_MS = 250;

type Task = Pick<RunContext, "job" | "log" | "supervisor">;

/** Gives this task the layer's directory, empty, and keeps other tasks on the same disk out of it until `release`. */
export async function takeWorkDirectory(
  workDirectory: string,
  task: Task,
): Promise<{ paths: WorkPaths; release: () => Promise<void> }> {
  await mkdir(workDirectory, { recursive: true });
  const base = await realpath(workDirectory);
  const root = join(base, workDirectoryName(task.job.repository, task.job.layer.id));
  const { clone } = task.job;
  const checkout = clone ? join(root, "clone", clone.directory) : join(root, FORMER_NAME);
  const [kept, scratch] = [join(root, "kept"), join(root, "scratch")];
  const unlock = await lock(`${root}.lock`, task);
  await remove(root);
  for (const directory of [checkout, kept, scratch]) await mkdir(directory, { recursive: true, mode: 0o700 });
  return {
    paths: { base, root, checkout, kept, scratch, planFile: join(kept, "plan.tfplan") },
    release: () => remove(root).finally(unlock),
  };
}

/**
 * The lock is a directory with one file, named after its holder. A rename onto it succeeds only while it is empty, and
 * a dead holder's file is removed by name, so two waiters cannot both take it over.
 */
async function lock(path: string, { log, supervisor }: Task): Promise<() => Promise<void>> {
  const holder = `${process.pid}.${randomUUID()}`;
  const offer = `${path}.${holder}`;
  await mkdir(offer);
  await writeFile(join(offer, holder), "");
  try {
    for (let told = false; !(await renamed(offer, path));) {
      const [other] = await readdir(path).catch(() => []);
      if (other !== undefined && !isAlive(Number.parseInt(other))) {
        await rm(join(path, other), { force: true });
        continue;
      }
      if (!told) log.note("Waiting for another run of this layer on the same disk.");
      told = true;
      await supervisor.unlessStopped(sleep(POLL_MS));
    }
  } finally {
    await rm(offer, { recursive: true, force: true });
  }
  return async () => {
    await rm(join(path, holder), { force: true });
    // Fails when the next task has moved in already.
    await rmdir(path).catch(() => undefined);
  };
}

async function renamed(from: string, to: string): Promise<boolean> {
  try {
    await rename(from, to);
    return true;
  } catch (error) {
    if (["ENOTEMPTY", "EEXIST"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
    throw error;
  }
}

function isAlive(pid: number): boolean {
  try {
    // Our own id can only have been left by an earlier process that had it.
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Build tools, Go for one, leave directories that their owner cannot write. */
async function remove(directory: string): Promise<void> {
  const options = { recursive: true, force: true, maxRetries: 2 };
  await rm(directory, options).catch(() => makeWritable(directory).then(() => rm(directory, options)));
}

async function makeWritable(directory: string): Promise<void> {
  await chmod(directory, 0o700);
  for (const entry of await readdir(directory, { withFileTypes: true })) {
    if (entry.isDirectory()) await makeWritable(join(directory, entry.name));
  }
}
