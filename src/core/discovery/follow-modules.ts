import type { Constraint } from "../engines/wanted.ts";
import { evaluate, type Fuel } from "../hcl/evaluate.ts";
import { attributeOf, type Block, blocksOf } from "../hcl/syntax.ts";
import { ANY, failureIn, HOLE, oneOf, stringsIn, textOf, type Value } from "../hcl/value.ts";
import type { StateRead, Survey } from "./draft.ts";
import { FileReader, whyNot } from "./file-reader.ts";
import { Findings } from "./findings.ts";
import { LIMITS } from "./limits.ts";
import { type ModuleContext, type ModuleScope, moduleScope } from "./module-scope.ts";
import { floatingSource, isLocalSource, isRemoteSource } from "./module-source.ts";
import { type Declared, type Module, STATE_READERS } from "./module.ts";
import { PATH_ARGUMENTS, scopeInside, sitesOf } from "./path-sites.ts";
import { fits, resolve, shown } from "./paths.ts";
import { requiredBy } from "./required-versions.ts";
import { type Place, problemAt } from "./source.ts";
import { addressesOf, type Backend, backendOf } from "./state-address.ts";

/** Calls can multiply at each level. After this many uses in a layer, a module is followed once for all arguments. */
const MAX_USES = 32;

export interface RootModule {
  readonly module: Module;
  readonly workspace: string | undefined;
  readonly readsTofu: boolean;
  /** Files in its directory that are not its own, unless its code reads them. */
  readonly othersFiles?: readonly string[];
  argument(name: string): Value | undefined;
}

/** Follows a root module and all that it calls, each with the arguments that it gets. */
export class ModuleWalk {
  readonly stateReads = new Map<Block, StateRead>();
  private readonly survey: Survey;
  private readonly findings: Findings;
  private readonly fuel: Fuel;
  private readonly root: RootModule;
  private readonly uses = new Map<Module, number>();
  /** Those that are called for sure, not only guessed at. */
  private readonly certain = new Set<Module>();

  constructor(survey: Survey, findings: Findings, fuel: Fuel, root: RootModule) {
    this.survey = survey;
    this.findings = findings;
    this.fuel = fuel;
    this.root = root;
    this.certain.add(root.module);
  }

  run(): this {
    this.visit(this.root.module, (name) => this.root.argument(name), []);
    return this;
  }

  constraints(): Constraint[] {
    return [...this.certain].flatMap(requiredBy);
  }

  backend(module = this.root.module): Backend | undefined {
    return module.backend && backendOf(module.backend.node, this.rootScope(module).in(module.backend.source));
  }

  /** The module's `provider` blocks, and the providers of the resources in all modules that were followed. */
  providers(module = this.root.module): Backend[] {
    const scope = this.rootScope(module);
    const configured = module.sources.flatMap((source) =>
      blocksOf(source.body, "provider").map((block) => backendOf(block, scope.in(source))),
    );
    const used = [...this.uses.keys()]
      .flatMap(({ sources }) => sources.flatMap(({ body }) => body.blocks))
      .flatMap(({ type, labels }) => (type === "resource" || type === "data" ? labels[0]?.split("_", 1) : []) ?? []);
    return [...configured, ...[...new Set(used)].map((type) => ({ type, config: null }))];
  }

  private rootScope(module: Module): ModuleScope {
    return this.scopeOf(
      module,
      this.contextOf((name) => this.root.argument(name)),
      new Findings(),
    );
  }

  private contextOf(argument: ModuleContext["argument"]): ModuleContext {
    const { module, workspace } = this.root;
    return { root: () => module.directory, workspace: () => workspace ?? "default", argument };
  }

  private scopeOf(module: Module, context: ModuleContext, findings: Findings): ModuleScope {
    return moduleScope(module, context, new FileReader(this.survey.watcher, findings, module.directory), this.fuel);
  }

  private visit(module: Module, given: ModuleContext["argument"], callers: readonly string[]): void {
    const uses = (this.uses.get(module) ?? 0) + 1;
    if (uses > MAX_USES) return;
    this.uses.set(module, uses);
    const context = this.contextOf(uses === MAX_USES ? () => ANY : given);
    const shared =
      this.root.othersFiles?.length && callers.length === 0 ? undefined : this.survey.moduleFindings.get(module);
    if (!shared || uses === 1) this.findings.add(shared ?? this.filesOf(module, context));
    if (module.calls.length + module.remoteStates.length === 0) return;
    const scope = this.scopeOf(module, context, this.findings);
    for (const state of module.remoteStates) this.readState(module, state, scope);
    for (const call of module.calls) this.follow(module, call, scope, [...callers, module.directory]);
  }

  private filesOf(module: Module, context: ModuleContext): Findings {
    const findings = new Findings();
    let dependsOnUse = false;
    const noted = <T>(value: T): T => ((dependsOnUse = true), value);
    const watched: ModuleContext = {
      root: () => noted(context.root()),
      // Teams that choose a workspace outside the repository read a file for each; all of those are watched.
      workspace: () => noted(this.root.workspace ?? oneOf(["default", ANY])),
      argument: (name) => noted(context.argument(name)),
    };
    const reader = new FileReader(this.survey.watcher, findings, module.directory);
    const scope = moduleScope(module, watched, reader, this.fuel);
    this.survey.watcher.ownFiles(findings, module.directory);
    if (module === this.root.module)
      for (const file of this.root.othersFiles ?? []) findings.inputs.delete(noted(file));
    for (const source of module.sources) {
      findings.checkSyntax(source);
      for (const { attribute, blocks } of sitesOf(source)) {
        const [outermost] = blocks;
        if (outermost?.type === "terraform" || STATE_READERS.has(outermost?.labels[0] ?? "")) continue;
        const inner = scopeInside(attribute.name === "for_each" ? blocks.slice(0, -1) : blocks, scope.in(source));
        const value = outermost?.type === "locals" ? scope.local(attribute.name) : evaluate(attribute.value, inner);
        const isPath = PATH_ARGUMENTS.has(attribute.name) && outermost?.type !== "locals";
        reader.mention(value, [watched.root], isPath);
        const problem = failureIn(value)?.problem;
        const mayBeSkipped = blocks.some((block) => attributeOf(block, "count") ?? attributeOf(block, "for_each"));
        if (problem && !mayBeSkipped) findings.missing.push(problem);
      }
    }
    if (!dependsOnUse && this.fuel.steps > 0) this.survey.moduleFindings.set(module, findings);
    return findings;
  }

  private readState(module: Module, { node, source }: Declared<Block>, scope: ModuleScope): void {
    const valueOf = (name: string, fallback: Value): Value => {
      const attribute = attributeOf(node, name);
      return attribute ? evaluate(attribute.value, scopeInside([node], scope.in(source))) : fallback;
    };
    if (valueOf("count", 1) === 0) return;
    const isRemoteState = node.labels[0] === "terraform_remote_state";
    const workspace = valueOf("workspace", "default");
    const cloud = (): Value =>
      new Map([
        ["hostname", ANY],
        ["organization", valueOf("organization", ANY)],
        ["workspaces", new Map([["name", workspace]])],
      ]);
    const backend = isRemoteState
      ? { type: valueOf("backend", ANY), config: valueOf("config", new Map()) }
      : { type: "remote", config: cloud() };
    const read = this.stateReads.get(node) ?? {
      name: node.labels[1] ?? "",
      directory: module.directory,
      addresses: [],
      place: { source, at: node.at },
    };
    read.addresses.push(...addressesOf(backend, workspace, this.root.module.directory).slice(0, 1000));
    this.stateReads.set(node, read);
  }

  private follow(caller: Module, { node, source }: Declared<Block>, scope: ModuleScope, callers: string[]): void {
    const argument = (name: string): Value | undefined => {
      const attribute = attributeOf(node, name);
      return attribute && evaluate(attribute.value, scopeInside([node], scope.in(source)));
    };
    const place = { source, at: attributeOf(node, "source")?.at ?? node.at };
    const written = argument("source") ?? null;
    for (const address of stringsIn(written)) {
      if (!isLocalSource(address) && (!address.startsWith(HOLE) || isRemoteSource(address))) {
        const floating = floatingSource(address, textOf(argument("version")), place);
        if (floating) this.findings.floating.push(floating);
        continue;
      }
      for (const directory of moduleDirectories(this.survey, this.findings, caller.directory, address, place)) {
        if (callers.includes(directory)) {
          if (address.includes(HOLE)) continue;
          const cycle = [...callers.slice(callers.indexOf(directory)), directory].join(" → ");
          this.findings.breaks(
            problemAt(place, `modules call each other in a cycle: ${cycle}; remove one of the calls`),
          );
        } else if (callers.length > LIMITS.nesting) {
          this.findings.breaks(problemAt(place, `modules are nested deeper than the limit of ${LIMITS.nesting}`));
        } else {
          if (!address.startsWith(HOLE)) this.survey.usedAsModule.add(directory);
          const callee = this.survey.modules.at(directory, this.root.readsTofu);
          if (written === address && !address.includes(HOLE) && this.certain.has(caller)) this.certain.add(callee);
          this.visit(callee, argument, callers);
        }
      }
    }
  }
}

/** The directory that a local source names or, where it has holes, each directory of code that it may name. */
export function moduleDirectories(
  { checkout, watcher }: Survey,
  findings: Findings,
  from: string,
  address: string,
  place: Place,
): readonly string[] {
  const path = resolve(address.startsWith(HOLE) ? "." : from, address.replaceAll("\\", "/"));
  if (path?.includes(HOLE)) {
    findings.notes.push(
      problemAt(place, `this source is known only in a run, so every module at ${shown(address)} is watched`),
    );
    watcher.missingAt(findings, path);
    return watcher.remember(`modules ${path}`, () =>
      [...checkout.directories].filter(([name, { hasCode }]) => hasCode && fits(path, name)).map(([name]) => name),
    );
  }
  const location = watcher.file(findings, path);
  if (location.kind === "directory") return [location.links.length > 0 ? location.path : (path ?? ".")];
  findings.problems.push(problemAt(place, `the source ${shown(address)} ${whyNot(location.kind, "directory")}`));
  return [];
}
