import { groupBy } from "../group-by.ts";
import { onceLoaded } from "../hcl/libraries.ts";
import { itemOf } from "../hcl/operators.ts";
import { HOLE, stringsIn } from "../hcl/value.ts";
import type { Layer } from "./layer.ts";
import { ROOT, shown } from "./paths.ts";

/** Backends whose server may come from the environment or a secret, in which case their address here lacks it. */
const PARTIAL_STORE = /^(?:pg:|consul:|kubernetes:.*)$/;
const DIVERTING_VARIABLE = /^TF_CLI_ARGS|^AWS_.*ENDPOINT/;

/**
 * Breaks the variants of a directory that certainly have one state. Runs find shared states too, but only once both
 * layers have been planned, and by then the first may have been applied to the other's resources.
 */
export async function checkVariantStates(layers: readonly Layer[]): Promise<void> {
  const variants = layers.filter(({ settings }) => settings.variants);
  const states = new Map<Layer, string | undefined>();
  for (const layer of variants) states.set(layer, await onceLoaded(() => stateOf(layer)));
  for (const sharers of groupBy(variants, (layer) => states.get(layer)).values()) {
    const [first, second] = sharers;
    if (!first || !second) continue;
    const key = shown(first.draft.addresses("default")[0]?.key ?? "");
    const message = `${first.id} and ${second.id} would share the state ${key}; give each variant its own, with $variant in \`backendFiles\` or \`backend\``;
    for (const { settings, draft } of sharers)
      if (settings.variants) draft.findings.breaks(settings.variants.problem(message));
  }
}

/** Undefined where it is not certain, and for managed state, which is named after the layer. */
function stateOf({ path, draft, given }: Layer): string | undefined {
  const [address, ...others] = draft.addresses("default");
  if (!address || others.length > 0 || PARTIAL_STORE.test(address.store)) return undefined;
  if ((address.store + address.key).includes(HOLE) || address.key.startsWith(ROOT)) return undefined;
  const config = draft.setup?.().backend?.config ?? null;
  const endpoints = ["endpoint", "endpoints"].map((name) => stringsIn(itemOf(config, name)));
  const variables = Object.entries(given.env).filter(([name]) => DIVERTING_VARIABLE.test(name));
  return JSON.stringify([path, address, endpoints, variables.toSorted()]);
}
