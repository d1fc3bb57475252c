import { attributeOf } from "../hcl/syntax.ts";
import { cyclesIn } from "./cycles.ts";
import type { Survey } from "./draft.ts";
import { isLocalSource } from "./module-source.ts";
import type { Module } from "./module.ts";
import { childOf, nameOf, parentOf, resolve, upwardsFrom } from "./paths.ts";
import { LOCK_FILE } from "./plain-layer.ts";
import type { Source } from "./source.ts";

const MODULES = /^[_.]?(?:(?:tf|terraform|tofu|shared|common|local)[-_]?)?modules?$/i;
const ALWAYS_SAMPLES = /^[_.]?(?:examples|fixtures?|test[-_]?(?:data|fixtures))$/i;
/** These are also what people call an environment or an account. */
const MAYBE_SAMPLES = /^(?:example|tests?|samples?|wrappers)$/i;
const MAY_HOLD_SAMPLES = /ample|test|fixture|wrappers|node_modules/i;
const ENVIRONMENT =
  /^(?:dev|development|stage|staging|prod|production|prd|stg|qa|uat|live|preprod|non-?prod|sandbox)$/i;

/** What the Terragrunt side found out about directories of plain code. */
export interface TerragruntUse {
  readonly hasUnits: boolean;
  /** Directories that a unit runs. */
  readonly sources: ReadonlySet<string>;
  /** Files that a unit reads as text, often to generate code from. */
  readonly files: ReadonlySet<string>;
}

/** Tells root modules from the rest. */
export class Roots {
  private readonly survey: Survey;
  private readonly called = new Set<string>();
  private readonly linked = new Set<string>();
  private readonly former: ReadonlySet<string>;

  /** `directories` are all that hold OpenTofu or Terraform code. */
  constructor(survey: Survey, directories: readonly string[], formerModules: readonly string[] = []) {
    this.survey = survey;
    this.former = new Set(formerModules);
    const calls = new Map(directories.map((directory) => [directory, this.calleesOf(survey.modules.at(directory))]));
    // Directories that only call each other would all pass for modules, and their cycle would go unseen.
    const cycleOf = new Map(cyclesIn(calls).flatMap((cycle) => cycle.map((directory) => [directory, cycle] as const)));
    for (const [caller, callees] of calls) {
      const cycle = cycleOf.get(caller);
      for (const callee of callees) if (!cycle || cycleOf.get(callee) !== cycle) this.called.add(callee);
      for (const { path } of survey.modules.at(caller).sources) if (parentOf(path) !== caller) this.linked.add(path);
    }
  }

  /** The first rule that matches wins. */
  isRoot(directory: string, terragrunt: TerragruntUse): boolean {
    const module = this.survey.modules.at(directory);
    if (terragrunt.sources.has(directory) || this.isSample(directory)) return false;
    const isBorrowed = ({ path }: Source): boolean =>
      parentOf(path) === directory && (this.linked.has(path) || terragrunt.files.has(path));
    const isShared = module.sources.every(isBorrowed);
    if (isShared && !module.hasContent) return false;
    if (hasOwnState(module)) return true;
    if (this.isModule(directory) || this.isOrphan(directory, terragrunt)) return false;
    if (module.backend || this.isSetUpToRun(directory)) return true;
    if (isShared || /(?:^|\/)\.[^/]/.test(directory)) return false;
    if (module.configuresProvider || module.sources.some((source) => source.fault)) return true;
    // An emptied layer stays one, so that its resources' removal is planned. Loose variables and locals are no layer.
    if (!terragrunt.hasUnits) return module.hasContent || module.variables.size + module.locals.size === 0;
    const needsArguments = [...module.variables.values()].some(({ node }) => !attributeOf(node, "default"));
    const siblings =
      parentOf(directory) === "." ? [] : (this.survey.checkout.directories.get(parentOf(directory))?.directories ?? []);
    return module.hasContent && !needsArguments && !siblings.some((sibling) => terragrunt.sources.has(sibling));
  }

  /** It was a module, has lost its last caller, and has no backend. Run alone, it would make its callers' resources again. */
  isOrphan(directory: string, terragrunt: TerragruntUse): boolean {
    if (!this.former.has(directory) || this.isUsed(directory, terragrunt)) return false;
    const module = this.survey.modules.at(directory);
    return terragrunt.hasUnits ? !hasOwnState(module) : !module.backend;
  }

  isOrWasModule(directory: string, terragrunt: TerragruntUse): boolean {
    return this.former.has(directory) || this.isUsed(directory, terragrunt);
  }

  private isUsed(directory: string, { sources }: TerragruntUse): boolean {
    return this.called.has(directory) || this.survey.usedAsModule.has(directory) || sources.has(directory);
  }

  /** Whether a root is also fit for a Terragrunt unit to run. */
  mayBeSource(directory: string): boolean {
    const module = this.survey.modules.at(directory);
    return !hasOwnState(module) && (module.backend !== undefined || module.variables.size > 0);
  }

  /** An example, a test fixture, or part of another repository. */
  isSample(directory: string): boolean {
    const { checkout, modules } = this.survey;
    if (checkout.repositoryOf(directory) !== ".") return true;
    if (!MAY_HOLD_SAMPLES.test(directory)) return false;
    const isTerragrunt = checkout.directoryAt(directory)?.hasTerragrunt ?? true;
    return upwardsFrom(directory).some((part) => {
      const [name, parent] = [nameOf(part), parentOf(part)];
      if (name === "node_modules") return true;
      if (!MAY_HOLD_SAMPLES.test(name)) return false;
      const siblings = checkout.directories.get(parent)?.directories.map(nameOf) ?? [];
      // Terragrunt runs every unit, so one is left out only where there is a module for it to be an example of.
      if (ALWAYS_SAMPLES.test(name))
        return !isTerragrunt || this.isModule(parent) || siblings.some((one) => MODULES.test(one));
      if (!MAYBE_SAMPLES.test(name) || siblings.some((one) => ENVIRONMENT.test(one))) return false;
      if (this.isModule(parent) && !hasOwnState(modules.at(parent))) return true;
      return !isTerragrunt && !modules.at(directory).backend && !/^(?:envs?|environments)$/.test(nameOf(parent));
    });
  }

  private isModule(directory: string): boolean {
    if (this.called.has(directory) || this.survey.usedAsModule.has(directory)) return true;
    return directory.split("/").some((name) => MODULES.test(name));
  }

  private isSetUpToRun(directory: string): boolean {
    const { checkout } = this.survey;
    const hasVarFile = checkout.directories.get(directory)?.files.some((file) => /\.tfvars(\.json)?$/.test(file));
    return this.survey.modules.at(directory).hasContent && (hasVarFile || checkout.has(childOf(directory, LOCK_FILE)));
  }

  private calleesOf(module: Module): string[] {
    return module.calls.flatMap(({ node }) => {
      const source = attributeOf(node, "source")?.value;
      if (source?.kind !== "literal" || !isLocalSource(String(source.value))) return [];
      const { kind, path } = this.survey.checkout.locate(
        resolve(module.directory, String(source.value).replaceAll("\\", "/")),
      );
      return kind === "directory" ? [path] : [];
    });
  }
}

/** An empty `backend` block is no sign: modules hold one for Terragrunt to fill in. */
function hasOwnState({ backend }: Module): boolean {
  return backend !== undefined && (backend.node.type === "cloud" || backend.node.attributes.length > 0);
}
