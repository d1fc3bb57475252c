import { lstatSync, mkdirSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { workingTree } from "../adapters/working-tree.ts";
import { type Origin, readOrigin } from "../adapters/git-origin.ts";
import { yamlBytes } from "../adapters/read-up-to.ts";
import type { Tree } from "../core/git/tree.ts";
import { groupBy } from "../core/group-by.ts";
import type { Imported } from "../core/importing/imported.ts";
import { type Remark, SourceFault } from "../core/importing/remarks.ts";
import { type ImportResult, resultOf } from "../core/importing/result.ts";
import type { SourceFile } from "../core/importing/source-value.ts";
import { parseRemote, type Remote } from "../core/init/remote.ts";
import { describeProblem } from "../core/problem.ts";
import { plural } from "../core/reports/plural.ts";
import { plainWord } from "../core/shell-word.ts";
import { requireDirectory } from "./discover.ts";
import { type Line, print, tinted } from "./output.ts";
import { UsageError } from "./usage-error.ts";

export interface ImportFlags {
  readonly dir: string;
  readonly serverConfig?: string | false;
  readonly url?: string;
  readonly host?: Remote["host"];
  readonly branch?: string;
  readonly out?: string;
  readonly force?: boolean;
  readonly dryRun?: boolean;
  readonly json?: boolean;
}

export interface Checkout {
  readonly tree: Tree;
  readonly origin: Origin;
  readonly serverConfig: SourceFile | false | undefined;
  /** The flags outrank what the source says, and that outranks git. */
  locate(url?: string, branch?: string): Imported["repository"];
}

const HEADINGS = { held: "Applies are held for these", dropped: "Not carried over", differs: "Works differently" };

export function sourceFile(file: string): SourceFile {
  if (statSync(file, { throwIfNoEntry: false })?.isDirectory() !== false) throw new UsageError(`${file} is not a file`);
  return { file, bytes: yamlBytes(file) };
}

/** Runs an importer on the checkout, writes what comes of it, and reports. */
export async function runImport(
  flags: ImportFlags,
  importer: (checkout: Checkout) => Imported | Promise<Imported>,
): Promise<void> {
  requireDirectory(flags.dir);
  const targets = {
    "tostada.yaml": join(flags.dir, "tostada.yaml"),
    "deployment.yaml": join(flags.out ?? flags.dir, "deployment.yaml"),
  };
  if (!flags.dryRun) checkTargets(Object.values(targets), flags);
  const given = flags.url === undefined ? undefined : parseRemote(flags.url);
  if (flags.url !== undefined && !given)
    throw new UsageError("--url takes an address such as https://github.com/acme/infra");
  const origin = await readOrigin(flags.dir);
  // Rules name layers from the root. From anywhere else, no hold or requirement would match its layer.
  if (origin.root !== undefined && relative(realpathSync(origin.root), realpathSync(flags.dir)) !== "")
    throw new UsageError(`${flags.dir} is not the repository's root. Give --dir ${plainWord(origin.root)}`);
  const tree = workingTree(flags.dir);
  const guesses: string[] = [];
  const locate: Checkout["locate"] = (written, used) => {
    const stated = given ?? parseRemote(written ?? "");
    const { name, host, url } = stated ?? origin;
    const branch = flags.branch ?? used;
    const ofBranch = origin.guesses.filter((guess) => guess.includes("default branch"));
    const ofAddress = (stated ?? origin).guesses.filter(
      (guess) => !ofBranch.includes(guess) && !(flags.host && guess.includes("`host")),
    );
    guesses.push(...ofAddress, ...(branch === undefined ? ofBranch : []));
    const kind = flags.host ?? host;
    return { name, host: kind, url: kind === "git" ? url : url.replace(/\.git$/, ""), branch: branch ?? origin.branch };
  };

  let result: ImportResult;
  try {
    const serverConfig = typeof flags.serverConfig === "string" ? sourceFile(flags.serverConfig) : flags.serverConfig;
    result = await resultOf(tree, await importer({ tree, origin, serverConfig, locate }));
  } catch (error) {
    if (!(error instanceof SourceFault)) throw error;
    process.exitCode = 1;
    return print(flags, { written: false, problems: error.problems }, [
      ...error.problems.map(describeProblem),
      "Nothing was written.",
    ]);
  }

  const files = (["tostada.yaml", "deployment.yaml"] as const).map((name) => ({
    path: targets[name],
    text: result.files[name],
  }));
  if (!flags.dryRun) write(files);
  const { layers, remarks } = result;
  const held = layers.filter((layer) => layer.held).length;
  const hasHolds = remarks.some(({ kind }) => kind === "held");
  if (hasHolds) process.exitCode = 1;
  print(flags, { written: !flags.dryRun, files, layers, remarks, guesses, problems: [] }, [
    ...(flags.dryRun ? files.flatMap(({ path, text }) => [tinted("bold", `# ${path}`), ...text.split("\n")]) : []),
    ...remarkLines(remarks),
    ...(guesses.length > 0 ? [tinted("bold", "Check"), ...guesses.map((guess) => `  ${guess}`), ""] : []),
    `${flags.dryRun ? "Would write" : "Wrote"} ${Object.values(targets).join(" and ")}, with ${plural(layers.length, "layer")}. The profiles have no AWS rights yet.`,
    ...(hasHolds
      ? [
          tinted(
            "red",
            `Held with \`apply: never\` and a failing hook: ${held} of them. The comments in both files say what to settle first.`,
          ),
        ]
      : []),
    ...(remarks.some(({ holdsPlans }) => holdsPlans)
      ? [tinted("red", "Where the rule limits plans too, `access` lets nobody plan a pull request.")]
      : []),
  ]);
}

function checkTargets(paths: readonly string[], { force, out }: ImportFlags): void {
  if (out !== undefined && statSync(out, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new UsageError(`${out} is a file. Name a directory with --out.`);
  for (const path of paths) {
    const found = lstatSync(path, { throwIfNoEntry: false });
    if (found?.isDirectory()) throw new Error(`${path} is a directory. Nothing was written.`);
    if (found && !force)
      throw new Error(`${path} exists. Nothing was written. Compare with --dry-run, or replace it with --force.`);
  }
}

/** The deployment goes first: it holds the safety rules. */
function write(files: readonly { path: string; text: string }[]): void {
  for (const { path, text } of files.toReversed()) {
    mkdirSync(dirname(path), { recursive: true });
    // Removed first, so that no write goes through a link.
    rmSync(path, { force: true });
    writeFileSync(path, text, { flag: "wx" });
  }
}

/** What is said of many lines of a file is said once. */
function remarkLines(remarks: readonly Remark[]): Line[] {
  return Object.entries(HEADINGS).flatMap(([kind, heading]) => {
    const groups = groupBy(remarks, (remark) =>
      remark.kind === kind ? `${remark.file}\n${remark.message}` : undefined,
    );
    const lines = [...groups.values()].flatMap(([first, ...more]) =>
      first
        ? `  ${describeProblem(first)}${more.length > 0 ? ` (also at ${more.map(({ line }) => line).join(", ")})` : ""}`
        : [],
    );
    return lines.length > 0 ? [tinted("bold", heading), ...lines, ""] : [];
  });
}
