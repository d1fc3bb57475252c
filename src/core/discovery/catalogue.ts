import { z } from "zod";
import { Consumed, Provides } from "../contracts/contract.ts";
import { Hooks } from "../config/hooks.ts";
import { LayerOptions } from "../config/layer-options.ts";
import { LayerVersions } from "../engines/wanted.ts";
import { Problem } from "../problem.ts";
import { Pin } from "../promotion/pin.ts";

export const Engine = z.enum(["opentofu", "terraform", "terragrunt"]);
export type Engine = z.infer<typeof Engine>;

/** One place where a layer's code reads another layer's outputs. */
export const OutputRead = z.discriminatedUnion("via", [
  /** A Terragrunt `dependency` block with this label. */
  z.object({ via: z.literal("dependency"), layer: z.string(), name: z.string() }),
  /** `data "terraform_remote_state" "<name>"`, declared in `directory` (from the repository root). */
  z.object({ via: z.literal("remote-state"), layer: z.string(), name: z.string(), directory: z.string() }),
]);
export type OutputRead = z.infer<typeof OutputRead>;

/** A module in another repository or a registry whose code can change with no commit here. */
export const FloatingSource = z.object({
  /** Without credentials. */
  source: z.string(),
  version: z.string().optional(),
  file: z.string(),
  line: z.number(),
});
export type FloatingSource = z.infer<typeof FloatingSource>;

/** What it takes to run a layer and to order it among the others. */
export const LayerDefinition = z.object({
  id: z.string(),
  path: z.string(),
  engine: Engine,
  /** The repository chose OpenTofu for a plain layer, which otherwise stays on the engine of its state. */
  namesEngine: z.boolean().optional(),
  /** From `tostada.yaml`: what people call the layer. Its id stays its identity. */
  name: z.string().optional(),
  workspace: z.string().optional(),
  /** Tells apart the layers of one directory, as a workspace does, but none is selected. */
  variant: z.string().optional(),
  /** Passed as `-var-file`; from the repository root. */
  varFiles: z.array(z.string()),
  /** Absent when the repository says nothing of them. */
  versions: LayerVersions.optional(),
  options: LayerOptions.optional(),
  /** Names the layer's managed state in place of its id, so that a moved layer keeps its state. */
  stateName: z.string().optional(),
  /** Ids of its direct upstreams, sorted. Each is in the catalogue. Holds every layer in `reads`. */
  dependsOn: z.array(z.string()),
  reads: z.array(OutputRead),
  /** Set when the layer cannot be run: a file of its own does not parse, or it is part of a cycle. */
  broken: Problem.optional(),
  /** For a unit that exists only once generated: the directory in which to run `terragrunt stack generate` first. */
  stack: z.string().optional(),
  /** Absent when there are none. */
  floating: z.array(FloatingSource).optional(),
  /** Only for a layer in a stage, and absent when there are none. */
  pins: z.array(Pin).optional(),
  /** From `tostada.yaml`. */
  hooks: Hooks.optional(),
  provides: Provides.optional(),
  consumes: z.array(Consumed).optional(),
  /** Those of `dependsOn` that it has only a contract with. Nothing but a consumed value of theirs shapes its plan. */
  onlyConsumed: z.array(z.string()).optional(),
});
export type LayerDefinition = z.infer<typeof LayerDefinition>;

export interface DiscoveredLayer extends LayerDefinition {
  /** Every file of the tree that the layer reads, sorted. */
  readonly inputs: readonly string[];
  /** Of its `provides` in `tostada.yaml`. */
  readonly providesLine?: number;
}

export interface Catalogue {
  /** Sorted by id. */
  readonly layers: readonly DiscoveredLayer[];
  readonly problems: readonly Problem[];
  /** Not faults: where something could not be known and what was done instead, and units that were left out. */
  readonly notes?: readonly Problem[];
  /** The directories that are no layers because they are or were used as modules, sorted. */
  readonly modules?: readonly string[];
  /** `tostada.yaml` cannot be read, or the tree is past a limit: `layers` must not be acted on. */
  readonly unusable: boolean;
}

/**
 * A layer's code: the blob id of each input by path, and under `SETTINGS_ENTRY` a hash of the settings that shape its
 * plan. Its `digest` is the layer's code hash, the part of the fingerprint that git alone decides.
 */
export type Manifest = Readonly<Record<string, string>>;
export const SETTINGS_ENTRY = "/settings";

export const Change = z.enum(["added", "changed", "removed", "upstream"]);
export type Change = z.infer<typeof Change>;

export interface AffectedLayer {
  readonly id: string;
  readonly change: Change;
  /** Changed paths; for `upstream`, the ids of the affected layers whose outputs it reads. */
  readonly because: readonly string[];
}
