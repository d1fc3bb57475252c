import type { LayerVersions } from "../engines/wanted.ts";
import type { Problem } from "../problem.ts";
import type { Engine, OutputRead } from "./catalogue.ts";
import type { Draft } from "./draft.ts";
import type { Given } from "./given.ts";
import type { LayerName, Settings } from "./rules.ts";

/** A layer while discovery works on it. */
export interface Layer extends LayerName {
  readonly engine: Engine;
  readonly namesEngine?: boolean;
  readonly given: Given;
  readonly versions?: LayerVersions;
  readonly stack?: string;
  readonly settings: Settings;
  readonly draft: Draft;
}

export const WEIGHTS = { nesting: 1, stateRead: 2, writtenOrder: 4 } as const;

export interface Edge {
  readonly to: Layer;
  /** Set only when it is certain whose outputs are read, since the runner hands the layer those. */
  readonly read?: OutputRead;
  /** An edge that is not certain is dropped rather than make a cycle. */
  readonly isCertain: boolean;
  /** One of `WEIGHTS`, for an edge that the engine can run without. The lightest are dropped to break a cycle. */
  readonly weight?: number;
  readonly isContract?: boolean;
  problem(message: string): Problem;
}

/** Of a directory's layers, the one whose workspace or variant is named like this layer's, or else all. */
export function nearest(layer: Layer, all: Layer[] | undefined): Layer[] | undefined {
  const alike = all?.filter(({ workspace, variant }) => (workspace ?? variant) === (layer.workspace ?? layer.variant));
  return alike?.length ? alike : all;
}
