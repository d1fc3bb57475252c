import { describeRequirement } from "../access/requirements.ts";
import type { LayerDefinition } from "../discovery/catalogue.ts";
import { REPOSITORY_FILE } from "../discovery/paths.ts";
import { engineUnder, OPERATOR_FILE, withDefault } from "../engines/choose-version.ts";
import { type Product, PRODUCTS } from "../engines/products.ts";
import type { Wanted } from "../engines/wanted.ts";
import { placeOf } from "../promotion/stages.ts";
import { windowsOver } from "../windows/closure.ts";
import type { Deployment, Repository } from "./deployment.ts";
import type { EngineDefaults } from "./engines.ts";
import type { Hook, Hooks } from "./hooks.ts";
import { type LayerSettings, type OperatorRule, rulesFor, settingsFrom } from "./layer-settings.ts";
import { policiesFor } from "./policy.ts";

export interface Setting {
  readonly name: string;
  readonly value: string;
  readonly from: string;
}

const DEFAULT = "default";

const yesOrNo = (is: boolean): string => (is ? "yes" : "no");

const sourceOf = (rule: OperatorRule): string =>
  "match" in rule ? `${OPERATOR_FILE}, rule "${rule.match}"` : `${OPERATOR_FILE}, repository "${rule.name}"`;

/** What holds for a layer, and where each thing is written. Of whatever could be a secret it gives only the name. */
export function explainSettings(deployment: Deployment, repository: Repository, layer: LayerDefinition): Setting[] {
  const rules = rulesFor(repository, layer);
  const settings = settingsFrom(rules);
  return [
    ...lastWins(rules, settings),
    ...rules.flatMap(addedBy),
    ...guards(deployment, repository, layer),
    ...ofProfile(deployment, settings.profile),
    ...versions(layer, rules, settings.engines),
    ...ofRepository(layer),
  ];
}

function lastWins(rules: readonly OperatorRule[], settings: LayerSettings): Setting[] {
  const row = (name: string, value: string, pick: (rule: OperatorRule) => unknown): Setting => {
    const rule = rules.findLast((one) => pick(one) !== undefined);
    return { name, value, from: rule ? sourceOf(rule) : DEFAULT };
  };
  const { profile, apply, protect, driftEveryMs } = settings;
  const protects = protect ? protect.join(", ") || "nothing" : "the common stateful types";
  return [
    row("profile", profile ?? "none", (rule) => rule.profile),
    row("apply", apply, (rule) => rule.apply),
    row("protect", protects, (rule) => rule.protect),
    row("drift.check", yesOrNo(driftEveryMs !== undefined), (rule) => rule.drift?.check),
    ...(driftEveryMs === undefined ? [] : [row("drift.every", asDuration(driftEveryMs), (rule) => rule.drift?.every)]),
    row("drift.fix", yesOrNo(settings.fixDrift), (rule) => rule.drift?.fix),
    row("managedState", yesOrNo(settings.managedState), (rule) => rule.managedState),
    row("localState", yesOrNo(settings.localState), (rule) => rule.localState),
  ];
}

function asDuration(milliseconds: number): string {
  const units = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000 });
  const [unit, size] = units.find(([, one]) => milliseconds % one === 0) ?? ["s", 1000];
  return `${milliseconds / size}${unit}`;
}

function addedBy(rule: OperatorRule): Setting[] {
  const { ignoreDrift, requirements, hooks } = settingsFrom([rule]);
  return [
    ...ignoreDrift.map(({ address, attributes }) => ({
      name: "drift.ignore",
      value: attributes ? `${attributes.join(", ")} of ${address}` : address,
    })),
    ...requirements.map((requirement) => ({ name: "require", value: describeRequirement(requirement) })),
    ...hooks.flatMap(hookRows),
  ].map((row) => ({ ...row, from: sourceOf(rule) }));
}

function hookRows(hooks: Hooks): Omit<Setting, "from">[] {
  return Object.entries(hooks).flatMap(([stage, list = []]) =>
    list.map((hook) => ({ name: `hooks.${stage}`, value: hookName(hook) })),
  );
}

/** A command's arguments can hold a token. */
function hookName({ name, preset, run = "" }: Hook): string {
  const [, program = "a command", rest] = /^\s*([\w./-]+)(?:\s+(\S)|\s*$)/.exec(run) ?? [];
  return name ?? preset ?? (rest ? `${program} …` : program);
}

function guards({ policies, windows }: Deployment, repository: Repository, layer: LayerDefinition): Setting[] {
  const place = placeOf(repository.promotion, layer);
  const { match, soak, approval } = place?.stage ?? {};
  const stage = [match, soak && `after a soak of ${soak}`, approval && "with an approval"].filter(Boolean).join(", ");
  return [
    ...policiesFor(policies, repository.name, layer).map(({ name, onFailure }) => ({
      name: "policy",
      value: `${name} (${onFailure})`,
      from: `${OPERATOR_FILE}, policies`,
    })),
    ...windowsOver(windows, repository.name, layer).map(({ name, kind, phases, timezone, ...time }) => {
      const when = time.cron === undefined ? `from ${time.from} to ${time.to}` : `"${time.cron}" for ${time.duration}`;
      const value = `${name === undefined ? "" : `${name}: `}${kind} ${phases.join(" and ")} ${when} (${timezone})`;
      return { name: "window", value, from: `${OPERATOR_FILE}, windows` };
    }),
    ...(place ? [{ name: "stage", value: stage, from: `${sourceOf(repository)}, promotion` }] : []),
  ];
}

function ofProfile({ profiles }: Deployment, name: string | undefined): Setting[] {
  const profile = name === undefined ? undefined : profiles[name];
  if (!profile) return [];
  const { cpu, memory, architecture, spot, environment } = profile;
  const runner = `${cpu / 1024} vCPU, ${memory} MiB, ${architecture}${spot ? ", plans on Spot" : ""}`;
  return given({ runner, environment: namesIn(environment) }, `${OPERATOR_FILE}, profile "${name}"`);
}

function versions(layer: LayerDefinition, rules: readonly OperatorRule[], defaults: EngineDefaults): Setting[] {
  const rows = (product: Product, written: Wanted = {}): Setting[] => {
    const name = `${PRODUCTS[product].title} version`;
    const { pin, constraints = [] } = withDefault(written, defaults[product]);
    const rule = written.pin ? undefined : rules.findLast(({ engines }) => engines?.[product] !== undefined);
    const all = [
      ...(pin ? [{ name, value: pin.text, from: rule ? sourceOf(rule) : pin.file }] : []),
      ...constraints.map(({ text, file, line }) => ({ name, value: text, from: `${file}:${line}` })),
    ];
    return all.length > 0 ? all : [{ name, value: "any", from: DEFAULT }];
  };
  if (layer.engine !== "terragrunt") return rows(layer.engine, layer.versions?.engine);
  const under = engineUnder(layer.versions, defaults, () => false);
  return [...rows("terragrunt", layer.versions?.terragrunt), ...rows(under, layer.versions?.engine)];
}

function ofRepository({
  name,
  workspace,
  variant,
  varFiles,
  stateName,
  options = {},
  hooks = {},
}: LayerDefinition): Setting[] {
  const args = Object.entries(options.args ?? {}).map(([command, list]) => [
    `args.${command}`,
    list?.map((arg) => (arg.startsWith("-") ? arg.replace(/[=\s].*/s, "=…") : "…")).join(" "),
  ]);
  const values = {
    name,
    workspace,
    variant,
    varFiles: varFiles.join(", "),
    state: stateName,
    backendFiles: options.backendFiles?.join(", "),
    backend: namesIn(options.backend),
    variables: namesIn(options.variables),
    environment: namesIn(options.environment),
    ...Object.fromEntries(args),
  };
  return [...given(values, REPOSITORY_FILE), ...hookRows(hooks).map((row) => ({ ...row, from: REPOSITORY_FILE }))];
}

const namesIn = (values: object = {}): string => Object.keys(values).join(", ");

function given(values: Record<string, string | undefined>, from: string): Setting[] {
  return Object.entries(values).flatMap(([name, value]) => (value ? [{ name, value, from }] : []));
}
