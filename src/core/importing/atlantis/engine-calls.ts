import { addEnvironment, addFlags, flagsFrom, flagsIn, inputsIn, isRunnersVariable } from "../engine-call.ts";
import { type ImportedLayer, isSame } from "../imported.ts";
import type { Place } from "../remarks.ts";

/** A variable that a step has set. Its value is undefined where only a run knows it. */
export interface StepVariable {
  readonly value: string | undefined;
  readonly place: Place;
}

/** One call of the engine, or of Terragrunt, as Atlantis would make it. */
export interface Call {
  readonly verb: "init" | "plan" | "apply";
  readonly program: "terraform" | "tofu" | "terragrunt";
  readonly isBuiltIn: boolean;
  readonly isVersioned: boolean;
  readonly args: readonly string[];
  readonly environment: ReadonlyMap<string, StepVariable>;
  readonly workspace: string;
  readonly place: Place;
}

/** These choose the account, or the server that has the state. */
const CHOOSES_TARGET = /^(AWS_|ARM_|GOOGLE_|TF_HTTP_|CONSUL_|PG[A-Z_]|KUBE)/;
const isInput = (name: string): boolean => !isRunnersVariable(name) && !/^TF_(CLI_ARGS|WORKSPACE$)/.test(name);

function flagsOf({ verb, args, environment }: Call): string[] {
  return [...flagsFrom(verb, (name) => environment.get(name)?.value), ...args];
}

const valuesOf = (call: Call, flag: string): (string | undefined)[] =>
  flagsIn(flagsOf(call)).flatMap(({ name, value }) => (name === flag ? [value] : []));

/**
 * A layer has one backend, workspace and set of variables. It gets those of the workflow's plan, and is held if another
 * call would end up with others.
 */
export function addCalls(layer: ImportedLayer, calls: readonly Call[]): void {
  const plan = calls.findLast(({ verb }) => verb === "plan");
  if (!plan) return;
  layer.workspace = plan.workspace;
  for (const [name, { value, place }] of plan.environment)
    if (value !== undefined) addEnvironment(layer, name, value, place);

  const before = calls.slice(0, calls.indexOf(plan)).filter(({ verb }) => verb === "init");
  // Terragrunt runs init by itself.
  if (before.length === 0 && plan.program === "terragrunt") before.push({ ...plan, verb: "init", args: [] });
  const init = before.findLast(setsBackend) ?? before.at(-1);
  if (init) addFlags(layer, "init", flagsOf(init), init.place);
  addFlags(layer, "plan", flagsOf(plan), plan.place);

  const backend = init ? valuesOf(init, "backend-config") : [];
  for (const call of calls.filter((one) => one !== plan)) {
    const hold = (why: string): void => layer.remarks.hold(call.place, why);
    if (call.program !== plan.program)
      hold(`this step runs ${call.program} and the plan ${plan.program}, but a layer has one engine; check \`engine\``);
    if (call.verb === "init" && setsBackend(call) && !isSame(valuesOf(call, "backend-config"), backend))
      hold("this init has another backend than the plan's, and a layer has one; check `backend` in tostada.yaml");
    if (call.verb === "plan" && !hasSameInputs(call, plan))
      hold(
        "a later plan has other variables or another workspace, and only that one was imported; give each a project",
      );
    if (call.verb === "apply") addApply(layer, call, plan);
    else if (call !== init) addFlags({ ...layer, settings: {} }, call.verb, flagsOf(call), call.place);
    compareEnvironments(layer, call, plan);
  }
}

/** Any other init keeps the backend that it finds. */
function setsBackend(call: Call): boolean {
  return valuesOf(call, "backend-config").length + valuesOf(call, "reconfigure").length > 0;
}

function hasSameInputs(one: Call, other: Call): boolean {
  const [a, b] = [one, other].map((call) => [
    call.workspace,
    inputsIn(flagsOf(call)),
    [...call.environment].flatMap(([name, { value }]) => (isInput(name) ? `${name}=${value}` : [])).toSorted(),
  ]);
  return isSame(a, b);
}

function addApply(layer: ImportedLayer, apply: Call, plan: Call): void {
  const saved = valuesOf(plan, "out").at(-1);
  const flags = flagsIn(flagsOf(apply));
  const files = flags.filter(({ name }) => name === undefined).map(({ value }) => value);
  const hold = (why: string): void => layer.remarks.hold(apply.place, why);
  if (files.length > 0 && !isSame(files, [saved]))
    hold("this applies a file that the plan step did not write; Tostada applies its own plan, so check that");
  else if (files.length === 0 && !hasSameInputs(apply, plan))
    hold(
      "this apply plans anew, with other variables or another workspace than the plan step; give tostada.yaml those of the apply",
    );
  else if (apply.workspace !== plan.workspace && apply.workspace !== "default")
    hold("this apply is in another workspace than the plan; name the one that has the state in tostada.yaml");
  const words = flags.flatMap(({ name, value }) => (name ? `-${name}${value === undefined ? "" : `=${value}`}` : []));
  addFlags(layer, "apply", words, apply.place);
}

function compareEnvironments({ remarks }: ImportedLayer, call: Call, plan: Call): void {
  for (const [name, { value, place }] of call.environment) {
    const planned = plan.environment.get(name);
    // A saved plan has its variables in it.
    const isUnused = call.verb === "apply" && name.startsWith("TF_VAR_");
    if (isInput(name) && !isUnused && value !== undefined && planned?.value !== value)
      remarks.hold(
        place,
        `${name} has ${planned ? "several values" : "no value in the plan"}, but a layer has one for all of its steps; give it to the profile's \`plan\` or \`apply\``,
      );
  }
  for (const [name, { place }] of call.verb === "apply" ? plan.environment : [])
    if (CHOOSES_TARGET.test(name) && !call.environment.has(name))
      remarks.hold(place, `${name} is set for the plan alone, and here the apply gets it too; see that it may`);
}
