import type { Problem } from "../problem.ts";
import type { FloatingSource } from "./catalogue.ts";
import { faultOf, type Source } from "./source.ts";

/** What following some code turned up. */
export class Findings {
  readonly inputs = new Set<string>();
  /** Submodules that were not fetched, and that a path leads into. */
  readonly emptySubmodules = new Set<string>();
  readonly problems: Problem[] = [];
  /** Files that code reads and the repository lacks. They are no fault where Terragrunt may supply them. */
  readonly missing: Problem[] = [];
  readonly notes: Problem[] = [];
  readonly floating: FloatingSource[] = [];
  broken: Problem | undefined;

  breaks(problem: Problem): void {
    this.problems.push(problem);
    this.broken ??= problem;
  }

  checkSyntax(source: Source): void {
    const fault = faultOf(source);
    if (fault) this.breaks(fault);
  }

  add(other: Findings): void {
    for (const path of other.inputs) this.inputs.add(path);
    for (const path of other.emptySubmodules) this.emptySubmodules.add(path);
    for (const problem of other.problems) this.problems.push(problem);
    for (const problem of other.missing) this.missing.push(problem);
    for (const note of other.notes) this.notes.push(note);
    for (const source of other.floating) this.floating.push(source);
    this.broken ??= other.broken;
  }
}
