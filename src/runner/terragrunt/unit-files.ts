import { readdir } from "node:fs/promises";
import { basename, dirname, join, posix } from "node:path";
import { attributeOf, type Body, blocksOf, type Expression } from "../../core/hcl/syntax.ts";
import { someExpression } from "../../core/hcl/walk.ts";
import type { CodeFile } from "../../core/plans/output-uses.ts";
import { isInside } from "../checkout.ts";
import { readCode } from "../upstreams/code-files.ts";

const UNIT_FILE = /(^|\/)terragrunt\.hcl(\.json)?$/;

/**
 * The configuration files that a unit may include or read, and its own. `discovered` are those that discovery found it
 * to read. Where a name is computed and none of those fits, it takes all that may.
 */
export async function unitFiles(
  checkout: string,
  unit: string,
  discovered: readonly string[] = [],
): Promise<CodeFile[]> {
  let all: string[] | undefined;
  const reached = new Set(
    ["terragrunt.hcl", "terragrunt.hcl.json", "terragrunt.autoinclude.hcl"].map((name) => posix.join(unit, name)),
  );
  const files: CodeFile[] = [];
  for (const file of reached) {
    const body = await readCode(join(checkout, file));
    files.push({ file, body });
    for (const named of namedFiles(body)) {
      const upwards = searchedUpwards(named);
      if (upwards !== undefined) {
        for (let at = unit; at !== "."; at = dirname(at)) reached.add(posix.join(dirname(at), upwards));
        continue;
      }
      const ending = endingOf(named);
      // By the name alone, since a link on the way can give the directories other names.
      const name = ending.slice(Math.max(0, ending.lastIndexOf("/")));
      const fitting = discovered.filter(
        (path) => `/${path}`.endsWith(name) && !/\.(lock|tflint|tm|tftest)\.hcl$/.test(path),
      );
      const others = fitting.filter((path) => dirname(path) !== unit || !UNIT_FILE.test(path));
      for (const path of others) reached.add(path);
      if (others.length > 0) continue;
      all ??= await configurationFiles(checkout, ".");
      // Other units are left out unless they are named, as each has dependencies of its own.
      const isMeant = (other: string): boolean =>
        `/${other}`.endsWith(ending) &&
        (!UNIT_FILE.test(other) || /[^/]\/terragrunt/.test(ending) || isInside(dirname(other), unit));
      for (const other of all.filter(isMeant)) reached.add(other);
    }
  }
  return files;
}

/** Links to directories are not followed: they can lead anywhere. */
async function configurationFiles(checkout: string, directory: string): Promise<string[]> {
  const entries = await readdir(join(checkout, directory), { withFileTypes: true });
  const found = await Promise.all(
    entries.map((entry) => {
      const path = posix.join(directory, entry.name);
      if (!entry.isDirectory())
        return /\.hcl(\.json)?$/.test(entry.name) && entry.name !== ".terraform.lock.hcl" ? [path] : [];
      return [".git", ".terragrunt-cache"].includes(entry.name) ? [] : configurationFiles(checkout, path);
    }),
  );
  return found.flat();
}

function namedFiles(body: Body): Expression[] {
  const named = blocksOf(body, "include").flatMap((block) => attributeOf(block, "path")?.value ?? []);
  const bodies = [body];
  for (const { attributes, blocks } of bodies) {
    bodies.push(...blocks);
    for (const { name, value } of attributes) {
      // In JSON, a block looks like any object.
      if (name === "include") named.push(value);
      someExpression(value, (part) => {
        if (part.kind === "call" && part.name === "read_terragrunt_config" && part.args[0]) named.push(part.args[0]);
        return false;
      });
    }
  }
  return named;
}

const textOf = (expression: Expression | undefined): string | undefined =>
  expression?.kind === "literal" && typeof expression.value === "string" ? expression.value : undefined;

/** The name that `find_in_parent_folders` is given, if the expression is that and no more. */
function searchedUpwards(expression: Expression): string | undefined {
  const [only] = expression.kind === "template" && expression.parts.length === 1 ? expression.parts : [expression];
  if (only?.kind !== "call" || only.name !== "find_in_parent_folders" || only.args.length > 1) return undefined;
  return only.args.length === 0 ? "terragrunt.hcl" : textOf(only.args[0]);
}

/** What the path certainly ends with; empty if nothing is known. */
function endingOf(expression: Expression): string {
  const text = textOf(expression.kind === "template" ? expression.parts.at(-1) : expression) ?? "";
  const known = text.replace(/^(.*\/)?\.\.?\//, "/").replace(/\/$/, "");
  if (known === "" || /\.hcl(\.json)?$/.test(known)) return known;
  return /^\.+$/.test(basename(known)) ? "" : `${known}/terragrunt.hcl`;
}
