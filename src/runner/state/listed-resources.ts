const DATA_SOURCE = /^(module\.[^.[]+(\[("(\\.|[^"\\])*"|\d+)\])?\.)*data\./;

/** The addresses that `state list` printed, without data sources and warnings. */
export function resourcesIn(listed: string): string[] {
  return listed.split("\n").filter((line) => /^[\w-]+\.\S/.test(line) && !DATA_SOURCE.test(line));
}
