import type { Hooks } from "../../config/hooks.ts";
import type { DiscoveredLayer } from "../../discovery/catalogue.ts";
import type { Tree } from "../../git/tree.ts";
import { isUnit } from "../code-directories.ts";
import type { EnvironmentReads } from "../environment-reads.ts";
import { type ImportedLayer, newLayer } from "../imported.ts";
import type { Remarks } from "../remarks.ts";
import type { SourceValue } from "../source-value.ts";
import { checkReads, giveVariables } from "./code-reads.ts";
import { addEngine } from "./engine.ts";
import { around } from "./server-hooks.ts";
import { DROPPED, REQUIREMENT_KEYS, type Server } from "./server.ts";
import type { ProjectFacts } from "./variables.ts";
import { WorkflowReader } from "./workflow.ts";

const KEYS = ["name", "branch", "dir", "workspace", "workflow", "autoplan", "depends_on", "execution_order_group"];
const ENGINE_KEYS = ["terraform_distribution", "terraform_version", "policy_check", "custom_policy_check"];
const GUARDED = [...REQUIREMENT_KEYS, "workflow", "custom_policy_check", ...Object.keys(DROPPED)];

/** The path that stands for layers which are added later. */
export const LATER = "\0";

export interface Setup {
  readonly tree: Tree;
  readonly server: Server;
  readonly config: SourceValue;
  readonly distribution: "terraform" | "opentofu";
  readonly hooks: Hooks;
  readonly constants: ReadonlyMap<string, string>;
  readonly reads: EnvironmentReads;
  /** By path, as they are found with no rules. */
  readonly found: ReadonlyMap<string, DiscoveredLayer>;
}

/** Atlantis runs nothing for a repository whose file sets what the server does not allow. */
export function checkAllowed({ server, config }: Setup, projects: readonly SourceValue[], remarks: Remarks): void {
  const refuse = (place: SourceValue, what: string): void =>
    remarks.holdPlansToo(
      place,
      `the server does not allow ${what}, so Atlantis refuses this file; it was not imported`,
    );
  const workflows = config.get("workflows");
  if (workflows.isFilled && !hasOwnWorkflows(server)) refuse(workflows, "a repository's own workflows");
  if (!hasOwnWorkflows(server))
    remarks.differ(
      server.setting("allow_custom_workflows"),
      "the server allows a repository no workflows of its own, but in tostada.yaml a pull request can add hooks and change variables, backend and flags; have that file reviewed",
    );
  const allowed = server.setting("allowed_workflows").texts();
  for (const project of projects) {
    for (const key of GUARDED)
      if (project.get(key).isSet && !server.allows(key)) refuse(project.get(key), `a project to set ${key}`);
    const name = project.get("workflow").text();
    if (name && allowed.length > 0 && !allowed.includes(name) && !workflows.get(name).isSet)
      remarks.holdPlansToo(project.get("workflow"), "this workflow is not among the server's allowed_workflows");
  }
}

const hasOwnWorkflows = (server: Server): boolean =>
  !server.isKnown || server.setting("allow_custom_workflows").flag() === true;

function settingOf({ server }: Setup, project: SourceValue, key: string): SourceValue {
  return project.get(key).isSet && server.allows(key) ? project.get(key) : server.setting(key);
}

export function checksPolicies(setup: Setup, project: SourceValue): boolean {
  return settingOf(setup, project, "policy_check").flag() ?? true;
}

/** `project` is not set for a directory that Atlantis discovers. `directory` is the project's own. */
export function layerOf(setup: Setup, project: SourceValue, path: string, directory = path): ImportedLayer {
  const layer = newLayer(path, project, "manual");
  const { remarks } = layer;
  project.expectKeys(remarks, [...KEYS, ...ENGINE_KEYS, ...REQUIREMENT_KEYS], DROPPED);
  project.get("autoplan").expectKeys(remarks, ["when_modified", "enabled"]);
  if (project.get("autoplan", "enabled").flag() === false)
    remarks.differ(
      project.get("autoplan", "enabled"),
      "autoplan is off, but Tostada plans each affected layer for an author who may plan it",
    );
  addRequirements(setup, project, layer);
  addWorkflow(setup, project, layer, {
    directory,
    workspace: project.get("workspace").text() || "default",
    name: project.get("name").text() ?? "",
    distribution: project.get("terraform_distribution").oneOf("terraform", "opentofu") ?? setup.distribution,
    // To Atlantis 1.5 is 1.5.0, and to Tostada the newest of that series.
    version: (project.get("terraform_version").text() || undefined)
      ?.replace(/^v/, "")
      .replace(/^\d+$/, "$&.0")
      .replace(/^\d+\.\d+$/, "$&.0"),
  });
  return layer;
}

function addRequirements(setup: Setup, project: SourceValue, { governance, remarks }: ImportedLayer): void {
  for (const key of REQUIREMENT_KEYS) {
    const requirements = settingOf(setup, project, key);
    for (const item of requirements.items()) {
      const name = item.text();
      if (name === "undiverged")
        remarks.differ(
          item,
          "undiverged always holds: Tostada plans a pull request merged into its base, and applies only the branch",
        );
      else if (key === "plan_requirements")
        remarks.holdPlansToo(
          item,
          "a plan cannot wait for a review; under `access`, give `plan` to those who may allow a commit",
        );
      else if (name === "approved") governance.needsApproval = true;
      else if (name === "mergeable")
        remarks.differ(
          item,
          "mergeable is now up to the host: only merged code is applied, so protect the branch from direct pushes",
        );
      else if (name !== "policies_passed") remarks.hold(item, "Tostada does not know this requirement");
    }
    if (
      key === "apply_requirements" &&
      !governance.needsApproval &&
      setup.server.setting(key).texts().includes("approved")
    )
      remarks.differ(requirements, "this project still needs the approval that the server asks of the repository");
  }
}

function addWorkflow(setup: Setup, project: SourceValue, layer: ImportedLayer, facts: ProjectFacts): void {
  const { tree, server, config, constants, reads } = setup;
  const { remarks } = layer;
  const chosen = settingOf(setup, project, "workflow");
  const name = chosen.text() ?? "default";
  const isOwn =
    chosen.file === config.file &&
    chosen.isSet &&
    hasOwnWorkflows(server) &&
    config.get("workflows").keys().includes(name);
  const workflows = (isOwn ? config : server.root).get("workflows");
  const isDefined = name === "default" || workflows.keys().includes(name);
  if (!isDefined)
    remarks.hold(chosen, `the workflow ${JSON.stringify(name)} is not defined in the files that were read`);
  const workflow = workflows.get(name);
  const stripsQuotes = isOwn && config.get("version").integer() === 2;
  const { hooks, calls, given } = new WorkflowReader(layer, {
    tree,
    workflow,
    project: facts,
    constants,
    stripsQuotes,
  });
  const plan = calls.findLast(({ verb }) => verb === "plan");
  const found = setup.found.get(layer.path);
  addEngine(layer, plan, { project: facts, variables: given.run, ofUnit: found?.versions?.over });
  if (plan) {
    if (plan.program === "terragrunt" || !found || reads.startsProgram(found.inputs))
      giveVariables(layer, plan, plan.isBuiltIn ? given.builtIn : given.run, reads);
    layer.checkCode = (discovered) => checkReads(layer, plan, discovered, reads);
  }
  layer.labels.push(facts.workspace, facts.name);
  // A repository cannot take out the server's steps, so they become the operator's hooks.
  layer.governance.hooks = around(setup.hooks, isOwn ? {} : hooks);
  if (isOwn && Object.keys(hooks).length > 0) layer.settings.hooks = hooks;

  if (layer.workspace !== facts.workspace)
    remarks.differ(
      project.get("workspace"),
      "the layer has the workspace that the workflow selects, which is not the project's",
    );
  const usesTerragrunt = plan?.program === "terragrunt";
  if (isUnit(tree, layer.path) && isDefined && server.isKnown && !usesTerragrunt)
    remarks.hold(
      project,
      "Tostada runs this directory with Terragrunt, and its workflow does not plainly do so; see that the plan finds the project's state",
    );
  if (usesTerragrunt && !isUnit(tree, layer.path) && layer.path !== LATER)
    remarks.hold(plan.place, "this runs Terragrunt, but the directory has no terragrunt.hcl; commit one");
  const custom = [workflow.get("policy_check", "steps").raw, settingOf(setup, project, "custom_policy_check").flag()];
  if (checksPolicies(setup, project) && /"run"|"extra_args"|true/.test(JSON.stringify(custom)))
    remarks.hold(
      workflow.get("policy_check").isSet
        ? workflow.get("policy_check")
        : settingOf(setup, project, "custom_policy_check"),
      "a policy check with its own commands or arguments was not imported; write it as a policy or an afterPlan hook",
    );
}
