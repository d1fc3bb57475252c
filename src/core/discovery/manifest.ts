import { digest } from "../digest.ts";
import type { ClonedTree } from "../git/cloned-tree.ts";
import { type DiscoveredLayer, type Manifest, SETTINGS_ENTRY } from "./catalogue.ts";

/** Ordering-only edges are left out of the settings: they decide when a layer runs, not what it plans. */
export function manifestOf(layer: DiscoveredLayer, tree: ClonedTree): Manifest {
  const { engine, workspace, varFiles, stateName, stack, reads, hooks, options, versions, inputs } = layer;
  const { provides, consumes } = layer;
  // Constraints come from the inputs, and their lines shape nothing.
  const pins = versions && [versions.over, versions.engine?.pin?.text, versions.terragrunt?.pin?.text];
  const kinds = inputs.map((path) => [path, tree.files.get(path)]).filter(([, kind]) => kind !== "file");
  return Object.fromEntries([
    ...inputs.map((path) => [path, tree.blobId(path)]),
    // An entry for each file, so that two pull requests that each add one still add up to what was reviewed.
    ...inputs.flatMap((path) => {
      const conversion = tree.conversionOf?.(path);
      return conversion ? [[`${path}/(attributes)`, digest(conversion)]] : [];
    }),
    [
      SETTINGS_ENTRY,
      digest({ engine, workspace, varFiles, stateName, stack, reads, hooks, options, pins, kinds, provides, consumes }),
    ],
  ]);
}
