import { basename, dirname } from "node:path/posix";
import type { PullRequest } from "../services/git-host.ts";
import type { System } from "../system.ts";
import type { ToyLayer } from "../toy/code.ts";

const APPLIED_ROW = /^\|.*?\[`([^`\n]+)`\].*\| ✅ Applied.*$/gm;

/** Invariant 12: each time that a comment says a layer is applied, the engine has applied that pull request's change. */
export function checkClaims({ scheduler, observers, host }: System): void {
  /** By merged pull request: the code of each apply that has succeeded since, by layer. */
  const appliedSince = new Map<PullRequest, { layerId: string; layer: ToyLayer }[]>();
  observers.push({
    merged: (pull) => appliedSince.set(pull, []),
    applied(_, plan) {
      for (const applies of appliedSince.values()) applies.push(plan);
    },
  });

  function untrue(pull: PullRequest, id: string, row: string): string | undefined {
    const applies = (appliedSince.get(pull) ?? []).filter(({ layerId }) => layerId === id);
    if (applies.length === 0) return "no apply of it has succeeded since the merge";
    const edits = [...pull.edits].filter(([path]) => dirname(path) === id);
    const isAsBefore = ({ layer }: { layer: ToyLayer }): boolean =>
      edits.every(([path]) => layer.files.get(basename(path)) === pull.base.get(path));
    const hasEdited = edits.some(([path, text]) => text !== pull.base.get(path));
    // With an edit elsewhere, the apply may still have carried an upstream's new output.
    if (hasEdited && edits.length === pull.edits.size && applies.every(isAsBefore))
      return "it was reverted before any apply";
    // Only a resource's new value that a plan showed can be traced to an apply, and only where no upstream adds to it.
    const isTraceable =
      /📝|🔥/u.test(row) &&
      applies.every(({ layer }) => layer.reads.length === 0) &&
      edits.some(([, text]) => text?.startsWith("resource "));
    const isCarried = applies.some(({ layer }) =>
      edits.some(([path, text]) => layer.files.get(basename(path)) === text),
    );
    return isTraceable && !isCarried ? "none of its edits there was in an apply" : undefined;
  }

  host.commentObservers.push((pull, body) => {
    for (const [row, id = ""] of body.matchAll(APPLIED_ROW)) {
      scheduler.count("claims checked");
      const fault = untrue(pull, id, row);
      if (fault) scheduler.fail(`Invariant 12: #${pull.number} says that ${id} is applied, but ${fault}.`);
    }
  });
}
