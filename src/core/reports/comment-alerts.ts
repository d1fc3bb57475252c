import { describeRequirement } from "../access/requirements.ts";
import { grouped } from "../group-by.ts";
import { isAction } from "../plans/address.ts";
import type { EarlierChange } from "../plans/earlier-changes.ts";
import { APPLY_HOOKS } from "../plans/plan.ts";
import { describeHold } from "./layer-notes.ts";
import { linkToPullRequest } from "./links.ts";
import { listOf } from "./list-of.ts";
import { alert, code, paragraphs, prose, proseWithCode } from "./markdown.ts";
import type { PreviewView, PullRequestView } from "./pull-request-view.ts";

const MOST_NAMED = 3;
const MOST_OVERLAPS = 10;

const names = (all: readonly string[], most?: number): string => listOf(all.map(code), most);

/** Makes a sentence from the names of the layers that it is about, and the "s" of a verb if that is one layer. */
export type Remark = (layers: string, s: "s" | "") => string;

/** Each remark once, about all layers that have it. */
export function folded(layers: readonly PreviewView[], remarksOn: (layer: PreviewView) => Remark[]): string[] {
  const all = layers.flatMap((layer) => remarksOn(layer).map((remark) => ({ id: layer.id, remark })));
  return grouped(all, ({ remark }) => remark("", "")).map((group) => {
    const ids = group.map(({ id }) => id);
    return group[0].remark(names(ids, MOST_NAMED), ids.length === 1 ? "s" : "");
  });
}

/** What a reviewer must not miss, gravest first. */
export function alertsBeforeMerge(layers: readonly PreviewView[]): string {
  const affected = layers.filter(({ change }) => change !== "requested");
  return paragraphs(
    alert("CAUTION", folded(affected, cautions)),
    alert("WARNING", [
      ...folded(affected, held),
      ...folded(affected, warnings),
      ...folded(affected, (layer) => earlier(layer, "drift")),
    ]),
    alert("IMPORTANT", folded(layers, notPlanned)),
  );
}

/** What else bears on the merge. It goes under the table. */
export function notesBeforeMerge(view: PullRequestView, layers: readonly PreviewView[]): string {
  const affected = layers.filter(({ change }) => change !== "requested");
  return alert("NOTE", [
    ...folded(affected, moves),
    ...folded(affected, providers),
    ...folded(affected, requirements),
    ...folded(affected, (layer) => earlier(layer, "unapplied")),
    ...overlaps(view),
  ]);
}

function cautions(layer: PreviewView): Remark[] {
  if (layer.state === "removed" && layer.hasResources) {
    const advice =
      "Merging destroys nothing. After it, `tostada destroy <layer>` in a terminal plans their destruction, and `tostada forget <layer>` leaves them as they are.";
    return [
      (who, s) => `${who} ${s ? "is" : "are"} removed, but **${s ? "its" : "their"} resources still exist**. ${advice}`,
    ];
  }
  if (layer.state !== "planned") return [];
  const guarded = new Set(layer.protectedResources);
  const kinds = [
    ["delete", layer.deleted],
    ["replace", layer.replaced],
  ] as const;
  return [true, false].flatMap((isGuarded) =>
    kinds.flatMap(([verb, all]): Remark[] => {
      const addresses = all.filter((address) => guarded.has(address) === isGuarded);
      const what = isGuarded ? " protected resources:" : "";
      return addresses.length === 0 ? [] : [(who, s) => `${who} **${verb}${s}${what}** ${names(addresses)}.`];
    }),
  );
}

function warnings(layer: PreviewView): Remark[] {
  if (layer.state !== "planned") return [];
  const resources = layer.changedProvisioners.filter((key) => key !== APPLY_HOOKS && !isAction(key));
  const actions = layer.changedProvisioners.filter(isAction);
  const provisioners: Remark = (who, s) =>
    `${who} add${s} or edit${s} provisioners, whose commands a plan does not show: ${names(resources)}.`;
  const invokes: Remark = (who, s) => `${who} invoke${s} actions, which run with the apply role: ${names(actions)}.`;
  const hooks: Remark = (who, s) => `${who} add${s} or edit${s} apply hooks, which run with the apply role.`;
  return [
    ...(resources.length > 0 ? [provisioners] : []),
    ...(actions.length > 0 ? [invokes] : []),
    ...(layer.changedProvisioners.includes(APPLY_HOOKS) ? [hooks] : []),
    ...layer.warnings.map((warning) => (who: string) => `${who}: ${prose(warning)}`),
  ];
}

function held({ heldBy }: PreviewView): Remark[] {
  return heldBy ? [(who) => `${who}: ${describeHold(heldBy, code)}`] : [];
}

function providers({ providers: changes = [] }: PreviewView): Remark[] {
  return changes.length > 0 ? [(who, s) => `${who} change${s} providers: ${names(changes)}.`] : [];
}

export function moves(layer: PreviewView): Remark[] {
  const to = layer.state === "removed" && layer.movedTo;
  return to ? [(who) => `A layer is moved from ${who} to ${code(to)}, and keeps its state.`] : [];
}

function notPlanned(layer: PreviewView): Remark[] {
  return layer.state === "waiting" ? [(who) => `Not planned: ${who}. ${proseWithCode(layer.why)}`] : [];
}

function requirements(layer: PreviewView): Remark[] {
  const isIdle = layer.state === "planned" && !Object.values(layer.counts).some(Boolean);
  const hasNothingToApply = layer.state === "removed" || (isIdle && layer.changedProvisioners.length === 0);
  if (layer.requirements.length === 0 || layer.apply === "never" || hasNothingToApply) return [];
  const needed = prose([...new Set(layer.requirements.map(describeRequirement))].join(" and "));
  const otherwise = "Only approvals of the final commit count, and not the author's.";
  return [(who, s) => `To be applied, ${who} need${s} **${needed}** before the merge. ${otherwise}`];
}

/** For the plan's own text, under the heading of the change. */
export function describeEarlier({ cause, isWhole }: EarlierChange): string {
  const what = cause === "drift" ? "drift" : "an earlier merge that is not applied yet";
  return isWhole ? `not from this pull request, but from ${what}` : `from ${what}, at least in part`;
}

function earlier(layer: PreviewView, wanted: EarlierChange["cause"]): Remark[] {
  if (layer.state !== "planned") return [];
  const found = layer.earlier.filter(({ cause }) => cause === wanted);
  return grouped(found, ({ isWhole }) => isWhole).map((changes) => (who) => {
    const [{ cause, isWhole }] = changes;
    const addresses = names(changes.map(({ address }) => address));
    const lead = isWhole ? "**Not from this pull request:**" : "**At least in part not from this pull request:**";
    return cause === "drift"
      ? `${lead} ${addresses} drifted in ${who}. Applying this plan undoes that too.`
      : `${lead} an earlier merge left ${addresses} unapplied in ${who}. This plan includes that.`;
  });
}

function overlaps(view: PullRequestView): string[] {
  return grouped(view.overlaps, ({ layers }) => layers).map((group) => {
    const links = group.map(({ number }) => linkToPullRequest(view, number));
    const layers = names(group[0].layers, MOST_NAMED);
    const who = `Also open: ${listOf(links, MOST_OVERLAPS)}, which change${links.length === 1 ? "s" : ""}`;
    return `${who} ${layers} too. After one is merged, the other is planned again.`;
  });
}
