import type { z } from "zod";
import type { ApplyMode, DeploymentInput } from "../config/deployment.ts";
import type { Hooks } from "../config/hooks.ts";
import type { Profile } from "../config/profile.ts";
import type { Rule } from "../config/repository-file.ts";
import type { DiscoveredLayer } from "../discovery/catalogue.ts";
import { type Place, Remarks } from "./remarks.ts";

export type RuleSettings = Omit<Rule, "match">;
export type ProfileInput = z.input<typeof Profile>;

/** The operator's side of a layer. */
export interface Governance {
  apply: ApplyMode;
  needsApproval?: boolean;
  hooks?: Hooks;
  profile?: string;
}

export interface ImportedLayer {
  readonly path: string;
  workspace: string;
  /** Set where the directory has several states in the default workspace. */
  variant?: string;
  /** What the source calls it, for a variant's name. The best comes first. */
  readonly labels: string[];
  /** Adds the remarks that depend on which files the layer turns out to read. */
  checkCode?: (discovered: DiscoveredLayer) => void;
  readonly place: Place;
  readonly settings: RuleSettings;
  readonly governance: Governance;
  readonly remarks: Remarks;
}

export interface Imported {
  readonly tool: "Atlantis" | "Burrito";
  readonly repository: {
    readonly name: string;
    readonly host: "github" | "gitlab" | "gitea" | "git";
    readonly url: string;
    readonly branch: string;
    readonly maxConcurrentRuns?: number;
    readonly pullRequests?: { readonly forks: "never" };
  };
  readonly layers: readonly ImportedLayer[];
  /** For layers that are added later. */
  readonly others: Governance;
  /** Globs of what Tostada would discover and the source does not run. */
  readonly ignored: readonly string[];
  /** What those who can push may do. */
  readonly rights: readonly ("view" | "plan" | "create" | "approve")[];
  readonly profiles: Readonly<Record<string, ProfileInput>>;
  readonly extras: Pick<DeploymentInput, "access" | "policies" | "windows">;
  /** A hold here is on every layer. */
  readonly remarks: Remarks;
}

export function newLayer(path: string, place: Place, apply: ApplyMode): ImportedLayer {
  return { path, workspace: "default", labels: [], place, settings: {}, governance: { apply }, remarks: new Remarks() };
}

export function idOf({ path, workspace, variant = workspace }: ImportedLayer): string {
  return variant === "default" ? path : `${path}@${variant}`;
}

export const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
