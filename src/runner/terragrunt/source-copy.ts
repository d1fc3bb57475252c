import { randomUUID } from "node:crypto";
import { lstatSync, readFileSync, realpathSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { isInside } from "../checkout.ts";
import { FILE_TIME, markMissing, wasRead } from "../checkout/missing.ts";
import { pathsUnder, stampsUnder } from "../checkout/walk.ts";
import type { RunContext } from "../context.ts";
import type { Programs } from "../engine/programs.ts";
import { RunFailure } from "../failure.ts";
import { renderUnit } from "./render-unit.ts";
import type { Upstream } from "./terragrunt.ts";

const Hooks = z.record(z.string(), z.object({ commands: z.array(z.string()).nullish() })).nullish();
const Rendered = z.object({
  terraform: z.object({ source: z.string().nullish(), before_hook: Hooks, after_hook: Hooks }).nullish(),
});

const BEFORE_COPY_IS_USED = /read-config|init-from-module/;

/** Puts the markers back. Given the engine's directory, it also marks their places in Terragrunt's copy. */
export type EndCopy = (engineDirectory?: string) => void;

/**
 * Terragrunt copies all that lies before a source's `//`, and would fail on the marker of something that could not be
 * fetched. So plain files stand in for the markers until it first calls the engine. Nothing notices a read of those:
 * the configuration is therefore rendered first, and a unit with a hook that runs in that time keeps the markers.
 */
export async function allowSourceCopy(
  context: RunContext,
  programs: Programs,
  upstreams: readonly Upstream[],
): Promise<EndCopy> {
  const { paths, job, checkedOut } = context;
  if (!checkedOut?.missing.size) return () => undefined;
  const { terraform } = Rendered.parse(await renderUnit(context, programs, { upstreams }));
  const [copied = "", below] = (terraform?.source ?? "").split("//");
  if (below === undefined || hasEarlyHook(terraform)) return () => undefined;

  const root = resolve(paths.checkout, job.layer.path, copied);
  const markers = [...checkedOut.missing.keys()]
    .map((path) => ({ path, file: join(paths.checkout, path), text: randomUUID() }))
    .filter(({ file }) => isInside(root, file) && isUnreadMarker(file));
  for (const { file, text } of markers) {
    rmSync(file);
    writeFileSync(file, text);
    // Terragrunt copies anew when a file's time has changed, which would undo what hooks did to the plan's copy.
    utimesSync(file, FILE_TIME, FILE_TIME);
  }

  return (engineDirectory) => {
    const lifted = markers.splice(0);
    if (lifted.length === 0) return;
    for (const { file } of lifted) markMissing(file);
    if (engineDirectory) linkCopies(cacheOf(engineDirectory), new Map(lifted.map(({ file, text }) => [text, file])));
    if (checkedOut.stamps.size === 0) return;
    // To save a marker with the plan would count as reading it.
    const [stamps, now] = [new Map(checkedOut.stamps), stampsUnder(paths.checkout)];
    for (const { path } of lifted) stamps.set(path, now.get(path) ?? "");
    context.checkedOut = { ...checkedOut, stamps };
  };
}

function hasEarlyHook(terraform: z.infer<typeof Rendered>["terraform"]): boolean {
  const commandsOf = (hooks: z.infer<typeof Hooks>): string[] =>
    Object.values(hooks ?? {}).flatMap(({ commands }) => commands ?? []);
  const [before, after] = [commandsOf(terraform?.before_hook), commandsOf(terraform?.after_hook)];
  return before.includes("init") || [...before, ...after].some((command) => BEFORE_COPY_IS_USED.test(command));
}

function isUnreadMarker(file: string): boolean {
  const stat = lstatSync(file, { throwIfNoEntry: false });
  return stat?.isSymbolicLink() === true && !wasRead(file);
}

/** The directory that holds the whole copy. Terragrunt names two levels of it by a hash of 27 characters. */
function cacheOf(engineDirectory: string): string {
  const [cache] = /^.*?\/[\w-]{27}\/[\w-]{27}(?=\/|$)/.exec(realpathSync(engineDirectory)) ?? [];
  if (cache) return cache;
  throw new RunFailure("refused", `Terragrunt works in ${engineDirectory}, where its copy of the source is not found.`);
}

/** Each copy of a stand-in becomes a link to its marker, so that a read through it is noticed there. */
function linkCopies(cache: string, markers: ReadonlyMap<string, string>): void {
  const [{ length } = ""] = markers.keys();
  for (const file of pathsUnder(cache).map((path) => join(cache, path))) {
    const stat = lstatSync(file, { throwIfNoEntry: false });
    const marker = stat?.isFile() && stat.size === length && markers.get(readFileSync(file, "latin1"));
    if (!marker) continue;
    rmSync(file);
    symlinkSync(marker, file);
  }
}
