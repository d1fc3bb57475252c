import { existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Layout } from "../../core/git/snapshot-format.ts";
import type { WorkPaths } from "../context.ts";

/*
 * The checkout is not a shallow clone, which would answer as if history began with it. It lacks objects, so git fails
 * where it needs one. A script can hide that failure, but not from git's own trace.
 */

const Event = z.object({
  event: z.string(),
  sid: z.string(),
  argv: z.array(z.string()).optional(),
  worktree: z.string().optional(),
  name: z.string().optional(),
  msg: z.string().optional(),
});

const LACKS_OBJECT = /\b[0-9a-f]{40}\b|\bbad (object|file)\b/;
const READS_TAGS = /^(describe|tag|show-ref|for-each-ref|name-rev)$/;
const LISTS_COMMITS = /^(log|show|rev-list|rev-parse)$/;
const NAMES_TAGS = /^--(tags|all|decorate)\b|^--(format|pretty)=.*%([dD]|\((describe|decorate))/;
const NO_OLD_FILES = "A run has the history without the files of earlier commits. Pass the answer in as a variable.";

const traceFile = ({ scratch }: WorkPaths): string => join(scratch, "git-trace");

export const traceEnvironment = (paths: WorkPaths): NodeJS.ProcessEnv => ({
  GIT_TRACE2_EVENT: traceFile(paths),
  GIT_TRACE2_EVENT_BRIEF: "1",
});

/** Says which question git could not answer as it would have in a clone, if there was one. */
export async function unansweredQuestion(paths: WorkPaths, { repositories }: Layout): Promise<string | undefined> {
  if (!existsSync(traceFile(paths))) return undefined;
  const calls = new Map<string, { argv?: string[]; worktree?: string; name?: string; lacksObject?: boolean }>();
  for await (const line of (await open(traceFile(paths))).readLines()) {
    const { sid, event, argv, worktree, name, msg = "" } = eventIn(line) ?? {};
    if (sid === undefined) continue;
    const call = calls.get(sid) ?? {};
    calls.set(sid, call);
    if (event === "start") call.argv = argv;
    else if (event === "def_repo") call.worktree ??= worktree;
    else if (event === "cmd_name") call.name = name;
    else if (event === "error") call.lacksObject ||= LACKS_OBJECT.test(msg);
  }
  for (const { argv = [], worktree, name = "", lacksObject } of calls.values()) {
    const repository = repositories.find(({ path }) => join(paths.checkout, path) === worktree);
    if (!repository) continue;
    const { path, noHistory, hasTags } = repository;
    const asksTags = READS_TAGS.test(name) || (LISTS_COMMITS.test(name) && argv.some((arg) => NAMES_TAGS.test(arg)));
    // Where there is no tag, `describe` gives the same answer however far it gets.
    if (!(noHistory && hasTags && asksTags) && !(lacksObject && name !== "describe")) continue;
    const asked = `\`git ${argv.slice(1).join(" ").slice(0, 200)}\`${path && ` in ${path}`}`;
    return `${asked} needs history or tags that this run does not have. ${noHistory ?? NO_OLD_FILES}`;
  }
  return undefined;
}

/** A git that was killed leaves half a line. */
function eventIn(line: string): z.infer<typeof Event> | undefined {
  try {
    return Event.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
