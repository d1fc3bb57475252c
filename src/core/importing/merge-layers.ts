import { groupBy } from "../group-by.ts";
import { idOf, type ImportedLayer, isSame } from "./imported.ts";

const JOINED = ["versions", "args", "variables", "backend", "environment"] as const;

/** A directory and a workspace or variant make one layer, however many projects the source has for them. Sorted by id. */
export function mergeLayers(layers: readonly ImportedLayer[]): ImportedLayer[] {
  const merged = [...groupBy(layers, idOf).values()].flatMap(([first, ...twins]) => {
    if (!first) return [];
    for (const twin of twins) absorb(first, twin);
    return [first];
  });
  for (const siblings of groupBy(merged, ({ path }) => path).values()) if (siblings.length > 1) separate(siblings);
  return merged.toSorted((a, b) => (idOf(a) < idOf(b) ? -1 : 1));
}

function absorb(layer: ImportedLayer, twin: ImportedLayer): void {
  const shapeOf = ({ settings, governance: { apply, hooks, profile } }: ImportedLayer): unknown =>
    [{ ...settings, name: undefined, watch: undefined, dependsOn: undefined }, [apply, hooks, profile]].map((part) =>
      Object.entries(part).filter(([, value]) => value !== undefined),
    );
  if (!isSame(shapeOf(layer), shapeOf(twin)))
    layer.remarks.hold(
      twin.place,
      "another entry has this directory and workspace with other settings, and only the first is planned; give each its own directory or workspace",
    );
  for (const key of ["watch", "dependsOn"] as const)
    if (twin.settings[key]) layer.settings[key] = [...new Set([...(layer.settings[key] ?? []), ...twin.settings[key]])];
  layer.governance.needsApproval ||= twin.governance.needsApproval;
  layer.remarks.include(twin.remarks);
}

/** The default workspace's rules name the directory, and so reach its other workspaces too. */
function separate(siblings: readonly ImportedLayer[]): void {
  for (const { settings } of siblings) delete settings.name;
  const base = siblings.find((layer) => idOf(layer) === layer.path);
  if (!base) return;
  for (const { settings, governance, remarks, place } of siblings.filter((one) => one !== base)) {
    for (const key of ["varFiles", "backendFiles", "dependsOn", "watch"] as const)
      if (base.settings[key]) settings[key] ??= [];
    if (base.settings.hooks) settings.hooks ??= {};
    for (const key of JOINED.filter((one) =>
      Object.keys(base.settings[one] ?? {}).some((name) => !(name in (settings[one] ?? {}))),
    ))
      remarks.hold(place, `this workspace also gets the \`${key}\` of its directory's default workspace`);
    if (base.governance.needsApproval && !governance.needsApproval)
      remarks.differ(place, "this workspace also needs the approval that its directory's default workspace needs");
  }
  base.settings.workspaces = siblings.map(({ workspace }) => workspace);
  for (const hook of Object.values(base.governance.hooks ?? {}).flat())
    hook.run = `[ "$TOSTADA_LAYER" = "$TOSTADA_LAYER_PATH" ] || exit 0\n${hook.run}`;
}
