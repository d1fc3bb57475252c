import { Fuel } from "../hcl/evaluate.ts";
import type { Problem } from "../problem.ts";
import type { Checkout } from "./checkout.ts";
import type { Draft } from "./draft.ts";
import { IN_EMPTY_SUBMODULE } from "./file-reader.ts";
import { Findings } from "./findings.ts";
import type { Layer } from "./layer.ts";

const LEFT_EMPTY =
  "is a submodule that was not fetched, so the code would see an empty directory; if .gitmodules has `update = none` for it, remove that line";

const isSymptom = ({ message }: Problem): boolean => message.endsWith(IN_EMPTY_SUBMODULE);

/**
 * Breaks a layer that may read what could not be fetched. The engines take an empty directory for a module with no
 * resources, and a Git LFS pointer for the file, so such a run would succeed with a wrong plan.
 */
export function checkMissingFiles({ missing }: Checkout, { draft: { findings } }: Layer): void {
  const lacked = missing.size === 0 ? [] : [...findings.inputs].filter((path) => missing.has(path));
  const paths = [...new Set([...lacked, ...findings.emptySubmodules])].toSorted();
  if (paths.length === 0) return;
  const others = findings.problems.splice(0);
  const place = paths.length === 1 ? others.find(isSymptom) : undefined;
  const problems = paths.map((path): Problem => ({
    file: path,
    line: 1,
    ...place,
    message: `${path} ${missing.get(path) ?? LEFT_EMPTY}`,
  }));
  for (const problem of [...problems, ...others.filter((other) => !isSymptom(other))]) findings.problems.push(problem);
  // Other faults, such as a pointer that does not parse, may only follow from this one.
  findings.broken = problems[0];
}

/** Keeps a declared layer listed while its submodule cannot be fetched. Otherwise it would count as removed. */
export function draftInEmptySubmodule(submodule: string): Draft {
  const findings = new Findings();
  findings.inputs.add(submodule);
  findings.emptySubmodules.add(submodule);
  return { findings, fuel: new Fuel(), dependencies: [], stateReads: [], unknownCode: [], addresses: () => [] };
}
