import type { FailedCheck } from "../checks/check.ts";
import type { Requirement } from "../config/access.ts";
import type { ApplyMode } from "../config/deployment.ts";
import type { Change } from "../discovery/catalogue.ts";
import type { EarlierChange } from "../plans/earlier-changes.ts";
import type { Counts } from "../plans/plan.ts";
import type { Problem } from "../problem.ts";
import type { MergeOutcome, Successors } from "./merge-outcome.ts";

export interface PlanView {
  readonly counts: Counts;
  /** The engine's text for the plan. Absent when it has no changes, has expired or was not loaded. */
  readonly text: string | undefined;
  /** Equal for plans that do the same things to the same addresses. */
  readonly changesDigest: string;
  /** Equal for plans whose changed lines are the same too. */
  readonly diffDigest: string;
}

/** A plan that a person can approve, and the holds that they must override to do so. */
export interface Approvable {
  readonly plan: PlanView;
  readonly overrides: readonly string[];
}

/** What has become of a layer since the merge. */
export type ApplyView =
  | MergeOutcome
  | { readonly state: "queued" | "planning" | "applying" }
  | { readonly state: "approval"; readonly reason: string; readonly approval: Approvable }
  /** For something that ends by itself or elsewhere. Many layers can have the same `why`. */
  | {
      readonly state: "waiting";
      readonly on: "upstream" | "stage" | "window" | "pause" | "branch";
      readonly why: string;
    }
  | {
      readonly state: "failed" | "blocked";
      readonly reason: string;
      readonly runId: string | undefined;
      readonly approval?: Approvable | undefined;
      /** What has changed the layer since its apply failed, and is not applied yet either. */
      readonly since?: Successors | undefined;
    };

/** An upstream that stays unapplied until a person acts, and holds the layer's apply. */
export interface StuckUpstream {
  /** With its repository, if that is another. */
  readonly name: string;
  readonly trouble: "apply-failed" | "pending" | "other";
}

export type PreviewView = {
  readonly id: string;
  /** The directory that holds its code. */
  readonly path: string;
  readonly change: Change | "requested";
  readonly apply: ApplyMode;
  readonly requirements: readonly Requirement[];
  /** Set in a later stage of a promotion. */
  readonly stage?: { readonly soak?: string | undefined } | undefined;
  /** Gravest first. */
  readonly failedChecks?: readonly FailedCheck[];
  /** After the merge it waits for a person, whatever the apply mode. */
  readonly needsPerson?: boolean;
  readonly heldBy?: StuckUpstream | undefined;
  /** What it changes in the dependency lock file, as in `hashicorp/aws 5.1.0 → 5.2.0`. */
  readonly providers?: readonly string[] | undefined;
  /** Absent until the merge, and for a layer that is never applied for it. */
  readonly afterMerge?: ApplyView;
} & (
  | { readonly state: "queued" | "planning" }
  /** For a window to open, or for someone to ask. Many layers can have the same `why`. */
  | { readonly state: "waiting"; readonly why: string; readonly on?: "permission" | "draft" }
  | (PlanView & {
      readonly state: "planned";
      readonly runId: string;
      readonly engineVersion: string;
      /** The addresses that it deletes, and those that it replaces. */
      readonly deleted: readonly string[];
      readonly replaced: readonly string[];
      /** Protected resources among them. */
      readonly protectedResources: readonly string[];
      /** Resources whose provisioners it adds or edits, and `APPLY_HOOKS`. */
      readonly changedProvisioners: readonly string[];
      /** Its changes that the pull request does not cause, or not alone. */
      readonly earlier: readonly EarlierChange[];
      /** Sentences, such as that the plan rests on mock values. */
      readonly warnings: readonly string[];
    })
  /** `deferred`: it cannot be planned until an upstream is applied. `reason` can be an engine's error of many lines. */
  | { readonly state: "failed" | "blocked" | "deferred"; readonly reason: string; readonly runId: string | undefined }
  /** `movedTo` is the layer that takes over its state, and so its resources. */
  | { readonly state: "removed"; readonly hasResources: boolean; readonly movedTo?: string | undefined }
);

/** Another open pull request, and the layers that both change. */
export interface Overlap {
  readonly number: number;
  readonly layers: readonly string[];
}

/** All that a pull request's comment and commit status show. Every string in it can come from a user. */
export interface PullRequestView {
  readonly repository: string;
  /** The kind of host, and the repository's web address there. */
  readonly host: string;
  readonly url: string;
  /** With no slash at its end. */
  readonly consoleUrl: string;
  readonly number: number;
  readonly head: string;
  readonly baseBranch: string;
  readonly base: string;
  readonly state: "open" | "merged" | "closed";
  /** Why nothing is planned at all. */
  readonly refusal:
    | { readonly kind: "conflict"; readonly paths: readonly string[] }
    | { readonly kind: "fork" }
    | { readonly kind: "error"; readonly message: string }
    | undefined;
  /** Faults in files that the pull request brings in. Any of them fails the status. */
  readonly problems: readonly Problem[];
  /** Sorted by id. */
  readonly layers: readonly PreviewView[];
  readonly overlaps: readonly Overlap[];
}

export interface CommitStatus {
  readonly state: "pending" | "success" | "failure";
  readonly description: string;
}
