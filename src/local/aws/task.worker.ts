/**
 * Loaded into each task before its command. A container takes all its processes with it and a plain process does not,
 * so this names the task's children to local mode, and stops the task if local mode is killed.
 */
import type { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { join, sep } from "node:path";
import type { ChildNote } from "./task-process.ts";

const note = (message: ChildNote): void => void process.send?.(message, () => undefined);

subscribe("child_process", (message) => {
  const child = (message as { process: ChildProcess }).process;
  child.once("spawn", () => note({ pid: Number(child.pid), running: true }));
  child.once("exit", () => {
    note({ pid: Number(child.pid), running: false });
    // Before the runner learns of the exit, since it may give up and empty its directory at once.
    if (!process.connected) keepUnsavedState();
  });
});

process.once("disconnect", () => {
  keepUnsavedState();
  process.kill(process.pid, "SIGTERM");
});
process.channel?.unref();
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

/** The engine's last resort, and the state of a workspace that its first apply has yet to push. */
const UNSAVED = /(^|\/)errored\.tfstate$|^[^/]+\/kept\/workspaces\/[^/]+\/terraform\.tfstate$/;

/** With local mode gone there is no bucket to rescue state to. */
function keepUnsavedState(): void {
  const work = String(process.env.TOSTADA_WORK_DIR);
  const rescued = join(work, "..", "rescued");
  for (const path of filesIn(work, "").filter((each) => UNSAVED.test(each))) {
    try {
      mkdirSync(rescued, { recursive: true });
      copyFileSync(join(work, path), join(rescued, nameFor(path)));
    } catch {
      // It was another task's, which has made its own copy.
    }
  }
}

/** It starts with the layer's work directory, by which the next start knows whose state it is. */
function nameFor(path: string): string {
  const [directory, ...rest] = path.split(sep);
  return `${directory}_${rest.join("_").slice(-180)}`;
}

/** Other tasks' directories go away meanwhile, and that must not end the search. */
function filesIn(root: string, directory: string): string[] {
  try {
    return readdirSync(join(root, directory), { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? filesIn(root, join(directory, entry.name)) : join(directory, entry.name),
    );
  } catch {
    return [];
  }
}
