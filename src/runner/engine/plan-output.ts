const PROGRESS = /^\S.*: (Refreshing state|Reading|Still reading|Read complete|Preparing import)\b/;

const CHANGES_BEGIN =
  /^(Note: Objects have changed|(OpenTofu|Terraform) (used the selected|will perform)|No changes\.|Changes to Outputs:)/m;

export const isPlanProgress = (line: string): boolean => PROGRESS.test(line);

/** The part of a plan's output that `show` would print again, which spares that call its loading of every provider. */
export function changesIn(output: string): string | undefined {
  const start = output.search(CHANGES_BEGIN);
  if (start === -1) return undefined;
  // Values are indented, but an import's id is printed as it is. Only after the total is a warning surely the engine's.
  const end = output.indexOf("\nWarning: ", Math.max(start, output.lastIndexOf("\nPlan: ")));
  return `\n${output.slice(start, end === -1 ? undefined : end)}`;
}
