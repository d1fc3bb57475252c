import { lstatSync, mkdirSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { workingTree } from "../adapters/working-tree.ts";
import { type Origin, readOrigin } from "../adapters/git-origin.ts";
import { ARCHIVE_NAME, CDK_PACKAGES, packOwnPackage } from "../adapters/own-package.ts";
import { discover } from "../core/discovery/discover.ts";
import type { Setup } from "../core/discovery/setup.ts";
import type { Tree } from "../core/git/tree.ts";
import { adviceOn } from "../core/init/advice.ts";
import { type Needs, needsOf } from "../core/init/needs.ts";
import { starterApp } from "../core/init/starter-app.ts";
import { starterDeployment } from "../core/init/starter-deployment.ts";
import { describeProblem } from "../core/problem.ts";
import { listOf } from "../core/reports/list-of.ts";
import { plainWord } from "../core/shell-word.ts";
import { requireDirectory } from "./discover.ts";
import { type Line, print, tinted } from "./output.ts";
import { UsageError } from "./usage-error.ts";

export interface InitFlags {
  readonly out: string;
  readonly force?: boolean;
  readonly json?: boolean;
}

const MOST_YAML_FILES = 5000;

export async function runInit(directory: string, flags: InitFlags): Promise<void> {
  requireDirectory(directory);
  const origin = await readOrigin(directory);
  // Layers are named from the repository's root, wherever in it one stands.
  const root = origin.root ?? realpathSync(directory);
  const app = starterApp(ARCHIVE_NAME, CDK_PACKAGES);
  const names = ["deployment.yaml", ...Object.keys(app), ARCHIVE_NAME];
  checkTarget(flags, names, root);

  const unreadable: string[] = [];
  const tree = workingTree(root, (file) => unreadable.push(file));
  const setups = new Map<string, Setup>();
  const { layers, problems } = await discover(tree, { onSetup: (id, setup) => setups.set(id, setup) });
  const needs = needsOf(layers, setups);
  const imports = await importersFor(tree);

  mkdirSync(flags.out, { recursive: true });
  // Removed first, so that no write goes through a link.
  for (const name of names) rmSync(join(flags.out, name), { force: true });
  await packOwnPackage(join(flags.out, ARCHIVE_NAME));
  for (const [name, text] of Object.entries({ "deployment.yaml": starterDeployment(origin, needs), ...app }))
    writeFileSync(join(flags.out, name), text, { flag: "wx" });

  const [first] = problems;
  const notes = [
    ...(root === realpathSync(directory) ? [] : [`The whole repository was read, from ${root}.`]),
    ...origin.guesses,
    ...adviceOn(needs),
    ...(unreadable.length > 0 ? [`These could not be read: ${listOf(unreadable)}.`] : []),
    ...(first ? [`\`tostada discover\` lists problems (${problems.length}), such as ${describeProblem(first)}`] : []),
    ...imports.map(
      (tool) =>
        `This repository is set up for ${tool}. \`tostada import ${tool.toLowerCase()}\` carries its settings over; these files have none of them.`,
    ),
  ];
  const next = [
    `cd ${plainWord(flags.out)}`,
    `npm install  # then ${origin.hasRemote ? "read" : "set `url` and `host` in"} deployment.yaml`,
    "npx cdk bootstrap  # once for each account and region",
    "npx cdk deploy  # its output NextSteps says how to go on, up to `npx tostada doctor`",
  ];
  const { name, host, url, branch } = origin;
  const result = { directory: resolve(flags.out), files: names, repository: { name, host, url, branch }, found: needs };
  print(flags, { ...result, problems, imports: imports.map((tool) => tool.toLowerCase()), notes, next }, [
    ...describe(origin, needs),
    "",
    `Wrote ${names.join(", ")} to ${flags.out}. It only plans.`,
    ...(notes.length > 0 ? ["", tinted("bold", "Check"), ...notes.map((note) => `  - ${note}`)] : []),
    "",
    tinted("bold", "Next"),
    ...next.map((step) => `  ${step}`),
  ]);
}

function checkTarget({ out, force }: InitFlags, names: readonly string[], root: string): void {
  const target = statSync(out, { throwIfNoEntry: false });
  if (target && !target.isDirectory()) throw new UsageError(`${out} is a file. Name a directory with --out.`);
  if (target && relative(realpathSync(out), root) === "")
    throw new UsageError(`${out} is the repository itself. The app needs a directory of its own; name one with --out.`);
  const taken = names.filter((name) => lstatSync(join(out, name), { throwIfNoEntry: false }));
  if (taken.length > 0 && !force)
    throw new Error(`${out} already has ${taken.join(", ")}. Nothing was written. Use another --out, or --force.`);
}

async function importersFor(tree: Tree): Promise<string[]> {
  const yaml = [...tree.files].flatMap(([path, kind]) => (kind === "file" && /\.ya?ml$/.test(path) ? path : []));
  const tools = yaml.some((path) => /(^|\/)atlantis\.ya?ml$/.test(path)) ? ["Atlantis"] : [];
  for (const path of yaml.slice(0, MOST_YAML_FILES)) {
    const bytes = tree.readSync?.(path) ?? (await tree.read(path));
    if (Buffer.from(bytes).includes("config.terraform.padok.cloud/")) return [...tools, "Burrito"];
  }
  return tools;
}

function describe({ url, host, branch }: Origin, needs: Needs): Line[] {
  const rows: [string, string][] = [
    ["Repository", `${url} (${host}, branch ${branch})`],
    ["Layers", `${needs.layers}${needs.layers > 0 ? ` (${needs.engines.join(", ")})` : ""}`],
    [
      "Environments",
      listOf(
        needs.environments.map(({ name }) => name),
        8,
      ),
    ],
    ["Backends", listOf(needs.backends)],
    ["Buckets", listOf(needs.buckets)],
    ["Lock tables", listOf(needs.lockTables)],
    ["Providers", listOf(needs.providers, 8)],
  ];
  return rows.filter(([, value]) => value).map(([label, value]) => [tinted("dim", label.padEnd(14)), value]);
}
