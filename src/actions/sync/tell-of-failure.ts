import { digest } from "../../core/digest.ts";
import type { BusEvent } from "../../core/events.ts";
import type { Branch } from "../../core/scheduling/branch.ts";

/** Unlike a host's outage, this does not pass by itself. */
export class MissingBranchError extends Error {
  constructor(branch: string) {
    super(
      `The repository has no branch ${branch}, so nothing is planned or applied. If it was renamed, set \`branch\` in deployment.yaml and deploy.`,
    );
  }
}

/** A notice about a whole repository names no layer. */
export function branchIsMissing({ repository, published }: Branch, reason: string): BusEvent {
  const commit = published?.commit ?? "";
  const id = digest([repository, commit, reason]);
  return { type: "Layer Notice", detail: { id, kind: "failed", repository, layer: "", reason, commit, changes: [] } };
}
