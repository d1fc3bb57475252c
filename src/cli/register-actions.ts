import { type Command, Option } from "commander";
import type { Hold } from "../core/scheduling/layer.ts";
import { type ActionFlags, GLOB, inRepository, LAYER, pullRequestOption, YES } from "./remote.ts";

const HOLDS: readonly Hold[] = ["upstream", "window", "pause", "policy", "requirements", "promotion"];
const REASON = ["--reason <text>", "why, for the audit log"] as const;
const SAME_PLAN = ["--plan <id>", "refuse unless this is still the layer's plan"] as const;

/** The commands that have an installation do something. */
export function registerActions(program: Command): void {
  const actions = (): Promise<typeof import("./actions.ts")> => import("./actions.ts");
  const command = (name: string, description: string): Command => inRepository(program, name, description);
  const waitable = (name: string, description: string, until: string): Command =>
    command(name, description)
      .option("-w, --wait", `show progress until ${until}`)
      .option("--timeout <duration>", "stop waiting after this long, such as 30m, and exit with 1");
  const overriding = (): Option =>
    new Option("--override <hold...>", "apply it in spite of these; needs --reason").choices(HOLDS);

  waitable(
    "sync",
    "read the branch and the pull requests now",
    "the layers that have changed are at rest; exit with 1 if one fails",
  ).action(async (flags) => (await import("./sync.ts")).sync(flags));
  waitable("plan", "plan layers again, which checks for drift", "they are at rest; exit with 1 if one fails")
    .argument("[glob]", GLOB)
    .addOption(pullRequestOption("plan in this pull request; by default all its layers"))
    .option("--commit <id>", "allow this head of the pull request to run, though it is held")
    .option("--all", "also the matching layers that the pull request does not affect")
    .addOption(
      new Option("--override <hold...>", "plan in spite of a closed window; needs --reason").choices(["window"]),
    )
    .option(...REASON)
    .action(async (match, flags) => (await actions()).plan(match, flags));
  waitable("approve", "let a waiting plan be applied", "it is applied; exit with 1 if it is not")
    .argument("[layer]", LAYER)
    .option(...SAME_PLAN)
    .addOption(
      pullRequestOption("approve a merged pull request: its waiting plans, and later ones that only create").conflicts([
        "plan",
        "override",
      ]),
    )
    .addOption(overriding())
    .option(...REASON)
    .option(...YES)
    .action(async (layer, flags) => (await import("./approve.ts")).approve(layer, flags));
  command("reject", "keep a waiting plan from being applied")
    .argument("<layer>", LAYER)
    .option(...SAME_PLAN)
    .option("--reason <text>", "why; shown on the layer")
    .action(async (layer, flags) => (await actions()).reject(layer, flags));
  waitable("cancel", "stop queued and running work", "it has stopped")
    .argument("[glob]", GLOB)
    .addOption(pullRequestOption("cancel this pull request's plans"))
    .addOption(new Option("--run <id>", "cancel only if this run is still under way").conflicts(["pr", "repository"]))
    .option(...YES)
    .action(async (match, flags) => (await actions()).cancel(match, flags));
  command("pause", "keep applies from starting")
    .argument("[glob]", GLOB)
    .option("--all", "in every repository")
    .requiredOption("--reason <text>", "why; shown on each layer that waits")
    .action(async (match, flags) => (await import("./pauses.ts")).pause(match, flags));
  command("resume", "end a pause; name what `pause` named")
    .argument("[glob]", GLOB)
    .option("--all", "the pause of every repository")
    .option("--id <id>", "which pause of these layers; without it, only your own is ended")
    .action(async (match, flags) => (await import("./pauses.ts")).resume(match, flags));
  command("snooze", "leave layers' drift alone for a while")
    .argument("<glob>", GLOB)
    .option("--for <duration>", "such as 12h or 7d")
    .addOption(new Option("--off", "end the snooze").conflicts("for"))
    .action(async (match, flags) => (await actions()).snooze(match, flags));
  waitable("unlock", "release the engine's own lock on a layer's state", "it is released; exit with 1 if it is not")
    .argument("<layer>", LAYER)
    .requiredOption("--lock <id>", "the lock's id, from the layer's reason")
    .option(...YES)
    .action(async (layer, flags) => (await actions()).unlock(layer, flags));
  command("promote", "propose a stack's proven versions for its next stage")
    .argument("[stack]", "what the stages' wildcard stands for, such as app1")
    .option("--status", "only show what each stage runs, and why it waits")
    .addOption(new Option("--to <layer>", "the layer to move; by default the first that can").conflicts("status"))
    .action(async (stack, flags) => (await import("./promote.ts")).promote(stack, flags));
  waitable(
    "destroy",
    "destroy a removed layer's resources, after showing the plan",
    "they are destroyed; exit with 1 if they are not",
  )
    .argument("<layer>", LAYER)
    .addOption(
      new Option("--plan-only", "leave the plan waiting, for `approve --plan`").conflicts(["yes", "wait", "override"]),
    )
    .addOption(overriding())
    .option(...REASON)
    .option(...YES)
    .action(async (layer, flags: ActionFlags) => (await import("./removal.ts")).destroy(layer, flags));
  command("forget", "drop a removed layer, and leave its resources alone")
    .argument("<layer>", LAYER)
    .option(...YES)
    .action(async (layer, flags) => (await import("./removal.ts")).forget(layer, flags));
}
