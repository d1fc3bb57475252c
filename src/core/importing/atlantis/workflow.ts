import type { Hooks, Stage } from "../../config/hooks.ts";
import { childOf } from "../../discovery/paths.ts";
import type { Tree } from "../../git/tree.ts";
import { isUnit } from "../code-directories.ts";
import { isCopiedToHooks, isRunnersVariable, isWithheld } from "../engine-call.ts";
import type { ImportedLayer } from "../imported.ts";
import { shellWords } from "../shell-words.ts";
import type { SourceValue } from "../source-value.ts";
import { ENGINE_PROGRAM, hasPlainShell, hidesOutput, holdUnlessReadOnly, hookOf } from "./commands.ts";
import { addCalls, type Call, type StepVariable } from "./engine-calls.ts";
import { type EngineCommand, engineCommands } from "./engine-commands.ts";
import { extraArgsOf } from "./extra-args.ts";
import { isReadOnly } from "./read-only.ts";
import { PLAN_FILE, type ProjectFacts, type Variables, variablesOf } from "./variables.ts";

export interface WorkflowUse {
  readonly tree: Tree;
  /** Not set for the default workflow. */
  readonly workflow: SourceValue;
  /** Version 2 takes the quotes out of a repository's commands before a shell reads them. */
  readonly stripsQuotes: boolean;
  readonly project: ProjectFacts;
  /** The variables that are the same for all projects. */
  readonly constants: Variables;
}

type Phase = "plan" | "apply";

interface OtherCommand {
  readonly stage: Stage;
  readonly command: string;
  readonly body: SourceValue;
  readonly variables: Variables;
}

export const ENGINE_PATH = /^(TG|TERRAGRUNT)_TF_?PATH$/;

/** Follows a workflow's steps as Atlantis would, and turns them into the layer's workspace, settings and hooks. */
export class WorkflowReader {
  readonly hooks: Hooks = {};
  readonly calls: Call[] = [];
  readonly given: ReturnType<typeof variablesOf>;
  private readonly layer: ImportedLayer;
  private readonly use: WorkflowUse;
  private readonly others: OtherCommand[] = [];
  /** The engine notes it in `.terraform`, so it lasts from the plan to the apply. Variables do not. */
  private selected = "default";
  private environment = new Map<string, StepVariable>();
  private done = new Set<string>();

  constructor(layer: ImportedLayer, use: WorkflowUse) {
    this.layer = layer;
    this.use = use;
    this.given = variablesOf(use.project, use.constants);
    use.workflow.expectKeys(layer.remarks, ["plan", "apply", "policy_check"], {
      import: "there is no import command; use an import block",
      state_rm: "there is no state command; use a removed block",
    });
    layer.workspace = use.project.workspace;
    this.stage("plan");
    this.stage("apply");
    addCalls(layer, this.calls);
    for (const other of this.others) this.addHook(other);
  }

  private stage(phase: Phase): void {
    const { remarks } = this.layer;
    const stage = this.use.workflow.get(phase);
    stage.expectKeys(remarks, ["steps"]);
    [this.done, this.environment] = [new Set(), new Map()];
    const copied = this.others.length;
    if (!stage.get("steps").isSet)
      for (const verb of phase === "plan" ? (["init", phase] as const) : [phase]) this.builtIn(verb, [], stage);
    for (const step of stage.get("steps").items()) this.step(phase, step);
    if (this.done.has(phase)) return;
    // Each still says why it could not have been a hook.
    for (const { command, body } of this.others.splice(copied))
      hookOf(command, body, { remarks, constants: new Map() });
    remarks.hold(
      stage,
      `no step here is a plain ${phase}, so its commands were not copied; write what they do as settings and hooks in tostada.yaml`,
    );
    // What the other steps set is still carried over.
    const program = isUnit(this.use.tree, this.layer.path) ? "terragrunt" : this.calls.at(-1)?.program;
    if (phase === "plan") this.builtIn(phase, [], stage, program);
  }

  private step(phase: Phase, step: SourceValue): void {
    const { remarks } = this.layer;
    const [name = "", ...more] = step.isMap ? step.keys() : [step.text() ?? ""];
    if (more.length > 0) step.refuse("a step has one key; indent its settings further");
    const body = step.isMap ? step.get(name) : undefined;
    if (name === "init" || name === phase) {
      body?.expectKeys(remarks, ["extra_args"]);
      const args = body ? extraArgsOf(body.get("extra_args"), this.variables("builtIn"), remarks) : [];
      this.builtIn(name === "init" ? name : phase, args, step);
    } else if (body && name === "env") this.env(body);
    else if (body && name === "run") this.run(phase, body);
    else if (name === "multienv")
      remarks.hold(step, "multienv: a hook cannot set variables for the engine; give them in the profile");
    else if (name !== "show") remarks.hold(step, `Tostada has no such step for a ${phase}`);
  }

  /** A value that is withheld must not come out by way of another. */
  private variables(kind: "builtIn" | "run"): Variables {
    const variables = new Map(this.given[kind]);
    for (const [name, { value }] of this.environment)
      if (value === undefined || isWithheld(name, value)) variables.delete(name);
      else variables.set(name, value);
    return variables;
  }

  /** Only Atlantis's own plan step selects the project's workspace and adds its variable file. */
  private builtIn(verb: Call["verb"], extra: readonly string[], place: SourceValue, called?: Call["program"]): void {
    const { layer, use } = this;
    const { workspace, distribution } = use.project;
    const args = verb === "apply" ? [...extra, PLAN_FILE] : [...extra];
    if (verb === "plan") {
      this.selected = workspace;
      args.unshift(`-out=${PLAN_FILE}`);
      const file = `env/${workspace}.tfvars`;
      if (use.tree.files.has(childOf(layer.path, file))) args.push(`-var-file=./${file}`);
      if ((this.environment.get("TF_WORKSPACE")?.value || workspace) !== workspace)
        layer.remarks.hold(
          place,
          "TF_WORKSPACE is not the workspace that this step selects; name the one that has the state in tostada.yaml",
        );
    }
    const program = called ?? (distribution === "opentofu" ? "tofu" : "terraform");
    this.call({ verb, program, args, place, isBuiltIn: true, isVersioned: true }, new Map());
  }

  private call(call: Omit<Call, "environment" | "workspace">, assigned: Variables): void {
    const environment = new Map(this.environment);
    for (const [name, value] of assigned) environment.set(name, { value, place: call.place });
    this.calls.push({ ...call, environment, workspace: environment.get("TF_WORKSPACE")?.value || this.selected });
    this.done.add(call.verb);
  }

  private env(body: SourceValue): void {
    const { remarks } = this.layer;
    body.expectKeys(remarks, ["name", "value", "command", "shell", "shellArgs"]);
    const name = body.get("name").text() ?? body.refuse("needs a name");
    const command = body.get("command").text() ?? "";
    const value = body.get("value").text() || (command === "" ? "" : this.echoed(command, body));
    this.environment.set(name, { value, place: body });
    if (value !== undefined) return;
    if (!isRunnersVariable(name) || ENGINE_PATH.test(name) || !isReadOnly(command, false))
      remarks.hold(body, `${name} comes from a command, and a hook cannot set variables; give it in the profile`);
  }

  private echoed(command: string, body: SourceValue): string | undefined {
    const [program, ...words] = (hasPlainShell(body) && shellWords(command, this.variables("run"))) || [];
    return program === "echo" && !/^-|\\/.test(words.join(" ")) ? words.join(" ") : undefined;
  }

  private run(phase: Phase, body: SourceValue): void {
    const { layer, use, done } = this;
    if (body.isMap) body.expectKeys(layer.remarks, ["command", "output", "shell", "shellArgs"]);
    const written = (body.isMap ? body.get("command") : body).text() ?? body.refuse("needs a command");
    const command = use.stripsQuotes
      ? (shellWords(written)?.join(" ") ?? body.refuse("a quote is not closed"))
      : written;
    const variables = this.variables("run");
    const commands = hasPlainShell(body) ? engineCommands(command, variables) : undefined;
    if (commands?.every(({ verb }) => verb !== (phase === "plan" ? "apply" : "plan"))) {
      for (const one of commands) this.engineCommand(one, body);
      return;
    }
    if (ENGINE_PROGRAM.test(command) && /\splan\s/.test(command) && /\|\s*(\w*mask|sed|grep)/.test(command))
      this.holdFiltered(body);
    const needsInit = done.has("init") && ENGINE_PROGRAM.test(command);
    const ofPlan = done.has(phase) || needsInit ? "afterPlan" : "beforePlan";
    const stage = phase === "plan" ? ofPlan : done.has(phase) ? "afterApply" : "beforeApply";
    this.others.push({ stage, command, body, variables });
    if (stage !== "afterApply") holdUnlessReadOnly(command, body, layer.remarks, phase === "apply" || done.has(phase));
    if (phase === "plan" && done.has("init") && !done.has(phase))
      layer.remarks.differ(
        body,
        `no hook runs between init and plan, so this runs ${needsInit ? "after the plan" : "before init"}`,
      );
  }

  private engineCommand(command: EngineCommand, place: SourceValue): void {
    if (command.verb === "clean" && this.calls.length > 0 && !this.done.has("apply"))
      this.layer.remarks.hold(
        place,
        "this makes the engine forget its backend and workspace midway; see that the plan finds the project's state",
      );
    if (command.verb === "show" || command.verb === "clean") return;
    const { verb, program, args, isVersioned, assigned } = command;
    if (verb !== "select") this.call({ verb, program, args, isVersioned, place, isBuiltIn: false }, assigned);
    else if (program === "terragrunt" || !isUnit(this.use.tree, this.layer.path)) this.selected = args[0] ?? "default";
    else
      this.layer.remarks.hold(
        place,
        "Terragrunt may work in another directory than the one in which this selects a workspace; name the one that has the state in tostada.yaml",
      );
    if (verb === "plan" && hidesOutput(place)) this.holdFiltered(place);
  }

  private addHook({ stage, command, body, variables }: OtherCommand): void {
    const { layer, use } = this;
    // A hook works out those that it can, so that many layers can share it.
    const own = ["DIR", "COMMENT_ARGS", "PLANFILE", "ATLANTIS_TERRAFORM_VERSION", "ATLANTIS_TERRAFORM_DISTRIBUTION"];
    if (layer.workspace === use.project.workspace) own.push("WORKSPACE");
    if (layer.path === use.project.directory) own.push("REPO_REL_DIR");
    const isConstant = ([name, value]: [string, string]): boolean =>
      own.includes(name) ? value !== this.given.run.get(name) : isCopiedToHooks(name, value);
    const constants = new Map([...variables].filter(isConstant));
    const hook = hookOf(command, body, { remarks: layer.remarks, constants });
    if (hook) (this.hooks[stage] ??= []).push(hook);
  }

  private holdFiltered(body: SourceValue): void {
    this.layer.remarks.holdPlansToo(
      body,
      "the plan's text is filtered here, and Tostada masks only sensitive values and the profile's secrets",
    );
  }
}
