/** A test of one item, or "any" for any number of items. */
export type Step = "any" | ((item: string) => boolean);

/** On a mismatch only the last "any" takes one more item, so the work is at most the product of the two lengths. */
export function matchesInOrder(steps: readonly Step[], items: ArrayLike<string>): boolean {
  let [step, item, lastAny, resumeAt] = [0, 0, -1, 0];
  while (item < items.length) {
    const test = steps[step];
    if (test === "any") [lastAny, resumeAt] = [step++, item];
    else if (test?.(items[item] ?? "")) [step, item] = [step + 1, item + 1];
    else if (lastAny < 0) return false;
    else [step, item] = [lastAny + 1, ++resumeAt];
  }
  return steps.slice(step).every((rest) => rest === "any");
}
