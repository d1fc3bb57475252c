import { onceLoaded } from "../../hcl/libraries.ts";
import type { Problem } from "../../problem.ts";
import type { Dependency, Environment, Survey } from "../draft.ts";
import { Findings } from "../findings.ts";
import { checkLimit, LIMITS } from "../limits.ts";
import { childOf, parentOf, upwardsFrom } from "../paths.ts";
import type { LayerName } from "../rules.ts";
import { expandStack, guessUnit, type Stack, STACK_FILE } from "./stack.ts";
import { draftUnit, type Unit, unitFile } from "./unit.ts";

export interface FoundUnit extends Unit {
  /** A parent is only there for others to include; a template, for a stack to copy. */
  readonly role: "unit" | "parent" | "template";
  readonly stack?: string;
  /** Drafts it anew, with what one of its workspaces or variants is given, and `env` over that. */
  draftFor(layer: LayerName, env?: Environment): Promise<Unit>;
}

export interface Units {
  readonly units: ReadonlyMap<string, FoundUnit>;
  /** Each stack's problems, which need not belong to any unit. */
  readonly stackProblems: ReadonlyMap<string, readonly Problem[]>;
}

export async function findUnits(survey: Survey, onUnit: (unit: Unit, total: number) => void): Promise<Units> {
  const { checkout } = survey;
  const directories = [...checkout.directories].filter(([, { hasTerragrunt }]) => hasTerragrunt).map(([path]) => path);
  const all: Stack[] = [];
  for (const directory of directories.filter((path) => checkout.has(childOf(path, STACK_FILE)))) {
    all.push(await onceLoaded(() => expandStack(survey, directory)));
  }
  const templates = new Set(
    all.flatMap(({ copies, directory }) => [...copies.values()].filter((path) => path !== directory)),
  );
  const generated = new Set(all.flatMap(({ copies, units }) => [...copies.keys(), ...units.map(({ path }) => path)]));
  const stacks = all.filter(
    ({ directory, isTemplate }) => !isTemplate && !templates.has(directory) && !generated.has(directory),
  );
  const total = directories.length + generated.size;
  checkLimit(total, LIMITS.layers, "layers");

  const units = new Map<string, FoundUnit>();
  const seenBy = (layer: LayerName, env?: Environment): Survey => {
    const given = survey.given(layer);
    return { ...survey, given: () => ({ ...given, env: { ...given.env, ...env } }) };
  };
  for (const stack of stacks) for (const [path, template] of stack.copies) checkout.copy(template, path);
  for (const stack of stacks) {
    // Generating one unit generates the whole stack.
    const whole = new Findings();
    for (const findings of stack.findings) whole.add(findings);
    for (const template of stack.copies.values()) survey.watcher.everythingAt(whole, template);
    const lacked = [...whole.inputs].filter((path) => checkout.missing.has(path));
    for (const declared of stack.units) {
      const file = declared.template === undefined ? undefined : unitFile(survey, declared.path);
      const draft = async (seen: Survey): Promise<Unit> => {
        const unit = await onceLoaded(() =>
          file ? draftUnit(seen, declared.path, file, declared.values) : guessUnit(seen, stack, declared),
        );
        for (const findings of declared.findings) unit.findings.add(findings);
        for (const path of lacked) unit.findings.inputs.add(path);
        const isReplaced = ({ name }: Dependency): boolean =>
          name !== undefined && declared.dependencies.some((added) => added.name === name);
        const dependencies = [...unit.dependencies.filter((own) => !isReplaced(own)), ...declared.dependencies];
        return { ...unit, dependencies };
      };
      const unit = await draft(survey);
      const draftFor = (layer: LayerName, env?: Environment): Promise<Unit> => draft(seenBy(layer, env));
      units.set(unit.path, { ...unit, role: "unit", stack: stack.directory, draftFor });
      onUnit(unit, total);
    }
  }

  const written: Omit<FoundUnit, "role">[] = [];
  for (const directory of directories) {
    const file = units.has(directory) ? undefined : unitFile(survey, directory);
    if (!file) continue;
    const unit = await onceLoaded(() => draftUnit(survey, directory, file));
    written.push({
      ...unit,
      draftFor: (layer, env) => onceLoaded(() => draftUnit(seenBy(layer, env), directory, file)),
    });
    onUnit(unit, total);
  }
  const isParent = parentTest(survey, [...written, ...units.values()]);
  for (const unit of written) {
    units.set(unit.path, { ...unit, role: templates.has(unit.path) ? "template" : isParent(unit) ? "parent" : "unit" });
  }
  const problemsOf = (stack: Stack): Problem[] => stack.findings.flatMap(({ problems }) => problems);
  return { units, stackProblems: new Map(stacks.map((stack) => [stack.directory, problemsOf(stack)])) };
}

function parentTest(survey: Survey, units: readonly Unit[]): (unit: Unit) => boolean {
  const [included, read, needed, above] = [
    new Set<string>(),
    new Set<string>(),
    new Set<string | undefined>(),
    new Set<string>(),
  ];
  for (const unit of units) {
    for (const file of unit.parents) included.add(file);
    for (const file of unit.reads) read.add(file);
    for (const { path } of unit.dependencies) needed.add(path);
    if (unit.path !== "." && !above.has(parentOf(unit.path)))
      for (const path of upwardsFrom(parentOf(unit.path))) above.add(path);
  }
  return ({ path, file = "", hasSource, parents, findings }) => {
    if (!included.has(file) && !read.has(file) && !above.has(path)) return false;
    if (needed.has(path) || survey.modules.at(path).hasContent) return false;
    // Code with no resources is still run, or a unit that was emptied would never plan their removal.
    if (!included.has(file) && !read.has(file) && survey.checkout.directoryAt(path)?.hasCode) return false;
    return included.has(file) || (!hasSource && !(parents.size > 0 && findings.broken));
  };
}
