import { describeProblem } from "../problem.ts";
import { operatorGlob } from "./globs.ts";
import { type Governance, idOf, type Imported, type ImportedLayer, isSame } from "./imported.ts";
import type { Remark } from "./remarks.ts";
import { type Comment, yamlText } from "./yaml-text.ts";

export function deploymentText(imported: Imported, layers: readonly ImportedLayer[]): string {
  const { tool, repository, others, remarks, profiles, extras } = imported;
  const sharesHooks = layers.every(({ governance }) => isSame(governance.hooks, others.hooks));
  const isHeld = remarks.holds.length > 0;
  // Hooks add up, so unless all layers have the same, a later layer would go without its own.
  const base = isHeld || (others.hooks && !sharesHooks) ? "never" : others.apply;
  const comments: Comment[] = [
    [
      ["repositories", 0, "apply"],
      isHeld ? heldComment(remarks.holds, others) : base === "never" ? ["For layers that no rule names."] : [],
    ],
    [["profiles"], ["Give plans the rights to read, and applies those to write. They start with none."]],
    [["access"], ["What no rule grants is denied."]],
  ];

  const rules: object[] = [];
  const ruled = new Set<string>();
  for (const layer of layers) {
    const { governance, remarks: own } = layer;
    const apply = isHeld || own.holds.length > 0 ? "never" : governance.apply;
    const settings = {
      profile: governance.profile,
      // An earlier rule for the directory reaches this workspace too.
      apply: apply !== base || own.holds.length > 0 || ruled.has(layer.path) ? apply : undefined,
      drift: governance.apply === "auto" ? { fix: true } : undefined,
      require: governance.needsApproval && !others.needsApproval ? { approvals: 1 } : undefined,
      hooks: sharesHooks ? undefined : governance.hooks,
    };
    if (isSame(settings, {})) continue;
    const waits =
      isHeld && governance.apply !== others.apply ? [`Without the holds above: apply: ${governance.apply}`] : [];
    comments.push([
      ["repositories", 0, "layers", rules.length],
      own.holds.length > 0 ? heldComment(own.holds, governance) : waits,
    ]);
    rules.push({ match: operatorGlob(idOf(layer)), ...settings });
    ruled.add(idOf(layer));
  }

  const access = [...accessOf(imported, layers), ...(extras.access ?? [])];
  const deployment = {
    repositories: [
      {
        ...repository,
        profile: others.profile ?? (layers.length > 0 ? undefined : Object.keys(profiles)[0]),
        apply: base,
        require: others.needsApproval ? { approvals: 1 } : undefined,
        hooks: sharesHooks ? others.hooks : undefined,
        layers: rules.length > 0 ? rules : undefined,
      },
    ],
    profiles: Object.fromEntries(
      Object.entries(profiles).map(([name, profile]) => [
        name,
        { ...profile, plan: { policies: [], ...profile.plan }, apply: { policies: [], ...profile.apply } },
      ]),
    ),
    ...extras,
    access,
  };
  return yamlText([`Imported from ${tool}. Stop ${tool} from applying before you deploy this.`], deployment, comments);
}

function heldComment(holds: readonly Remark[], { apply }: Governance): string[] {
  const then = apply === "never" ? "set each layer's `apply`" : `set \`apply: ${apply}\``;
  return [
    `HELD. Settle these, then ${then} and lift the hold in tostada.yaml:`,
    ...new Set(holds.map((hold) => `  ${describeProblem(hold)}`)),
  ];
}

/** Nobody gets the right to plan a layer whose source limits plans in a way that Tostada cannot. */
function accessOf({ rights, remarks }: Imported, layers: readonly ImportedLayer[]): object[] {
  const limitsPlans = (holds: readonly Remark[]): boolean => holds.some(({ holdsPlans }) => holdsPlans);
  const who = ["host:write"];
  const limited = new Set(layers.filter((layer) => limitsPlans(layer.remarks.holds)).map(({ path }) => path));
  if (limited.size === 0 && !limitsPlans(remarks.holds)) return [{ who, rights }];
  const free = limitsPlans(remarks.holds) ? [] : layers.filter(({ path }) => !limited.has(path));
  const globs = [...new Set(free.map(({ path }) => operatorGlob(path)))];
  return [{ who, rights: ["view"] }, ...(globs.length > 0 ? [{ who, rights, layers: globs }] : [])];
}
