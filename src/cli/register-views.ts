import { type Command, InvalidArgumentError, Option } from "commander";
import type { Status } from "../core/scheduling/layer.ts";
import { GLOB, inRepository, LAYER, pullRequestNumber, pullRequestOption, remote } from "./remote.ts";
import { UsageError } from "./usage-error.ts";

/** Spelt out, since the schema would be loaded for every command. */
const STATUSES = Object.keys({
  "in-sync": 0,
  queued: 0,
  planning: 0,
  applying: 0,
  pending: 0,
  blocked: 0,
  drifted: 0,
  failed: 0,
  removed: 0,
} satisfies Record<Status, 0>);

function statuses(text: string, earlier: string[] = []): string[] {
  const named = text.split(",");
  if (named.every((one) => STATUSES.includes(one))) return [...earlier, ...named];
  throw new InvalidArgumentError(`Expected some of ${STATUSES.join(", ")}.`);
}

function count(text: string): number {
  if (/^[1-9]\d{0,5}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected a whole number from 1 to 999999.");
}

/** The commands that show how an installation stands, and change nothing. */
export function registerViews(program: Command): void {
  const across = (name: string, description: string): Command =>
    remote(program, name, description).option("--repository <name>", "in this repository alone");
  const ofRun = (name: string, description: string, inPullRequest: string): Command =>
    inRepository(program, name, description)
      .argument("[layer]", LAYER)
      .option("--run <id>", "a run by its id, in place of a layer")
      .addOption(pullRequestOption(inPullRequest));

  across("status", "count layers by status, and list what needs a person")
    .option("--check", "exit with 1 if a layer needs a person or a repository has a problem")
    .action(async (flags) => (await import("./layers.ts")).showStatus(flags));
  across("layers", "list layers, and why each is as it is")
    .argument("[glob]", GLOB)
    .option("--status <status,...>", `only these: ${STATUSES.join(", ")}`, statuses)
    .option("--environment <name>", "only those in this environment, such as prod")
    .option("--search <text>", "only those that have these words in their id or name")
    .option("--limit <n>", "at most this many", count)
    .action(async (match, flags) => (await import("./layers.ts")).showLayers(match, flags));
  inRepository(program, "layer", "show a layer: its plan, drift, neighbours and settings")
    .argument("<layer>", LAYER)
    .option("--settings", "also the settings that are left at their default")
    .action(async (id, flags) => (await import("./layer.ts")).showLayer(id, flags));
  ofRun(
    "diff",
    "show the plan of a layer, a run or a pull request",
    "the plan for this pull request; without a layer, all its plans",
  )
    .option("--summary", "only what happens to each resource, without its attributes")
    .action(async (layer, flags) => (await import("./diff.ts")).showDiff(layer, flags));
  ofRun("logs", "print or follow the log of a layer's last run", "the layer's plan for this pull request")
    .option("-f, --follow", "wait for a queued run, and print until it ends; exit with 1 if it fails")
    .option("--timeout <duration>", "stop following after this long, such as 30m, and exit with 1")
    .action(async (layer, flags) => (await import("./logs.ts")).showLog(layer, flags));
  across("runs", "list runs, newest first")
    .argument("[layer]", LAYER)
    .addOption(pullRequestOption("only the plans for this pull request"))
    .addOption(new Option("--phase <phase>", "only plans or only applies").choices(["plan", "apply"]))
    .addOption(
      new Option("--outcome <outcome>", "only those that ended so").choices([
        "planned",
        "applied",
        "unlocked",
        "read",
        "failed",
        "superseded",
        "abandoned",
      ]),
    )
    .option("--limit <n>", "at most this many", count, 20)
    .action(async (layer, flags) => (await import("./runs.ts")).showRuns(layer, flags));
  remote(program, "run", "show a run: its outcome, timings and findings")
    .argument("<id>", "the run's id")
    .action(async (id, flags) => (await import("./runs.ts")).showRun(id, flags));
  across("queue", "list what runs and what waits, and why").action(async (flags) =>
    (await import("./queue.ts")).showQueue(flags),
  );
  across("pull-requests", "list open pull requests, or show one")
    .alias("prs")
    .argument("[number]", "show this one, with each layer that it affects", pullRequestNumber)
    .addOption(
      new Option("--state <state>", "which to list; by default the open ones").choices([
        "open",
        "merged",
        "closed",
        "all",
      ]),
    )
    .action(async (number: number | undefined, flags) => {
      if (number !== undefined && flags.state) throw new UsageError("--state is for the list; leave out the number.");
      const { showPullRequest, showPullRequests } = await import("./pull-requests.ts");
      await (number === undefined ? showPullRequests(flags) : showPullRequest(number, flags));
    });
  remote(program, "repositories", "list repositories, their commits and problems").action(async (flags) =>
    (await import("./layers.ts")).showRepositories(flags),
  );
  remote(program, "pauses", "list the pauses of applies").action(async (flags) =>
    (await import("./pauses.ts")).showPauses(flags),
  );
  remote(program, "contracts", "show what each layer provides and consumes")
    .argument("[dir]", "read this repository's root, not an installation; without a URL, the present directory")
    .option("--remote", "read the installation that you are signed in to")
    .option("--repository <name>", "of this repository's layers alone")
    .action(async (dir, flags) => (await import("./contracts.ts")).showContracts(dir, flags));
  across("audit", "list what people have asked for, allowed or not")
    .option("--since <time>", "a duration such as 30d, or a date", "7d")
    .option("--actor <name>", "only what this person or token asked for")
    .option("--refused", "only what was not allowed")
    .addOption(new Option("--csv", "print CSV").conflicts("json"))
    .action(async (flags) => (await import("./audit.ts")).showAudit(flags));
  remote(program, "metrics", "print the metrics in Prometheus's format").action(async (flags) =>
    (await import("./metrics.ts")).showMetrics(flags),
  );
  ofRun("open", "open the console in a browser", "this pull request's page")
    .option("--print", "only print the address")
    .action(async (layer, flags) => (await import("./open.ts")).openConsole(layer, flags));
}
