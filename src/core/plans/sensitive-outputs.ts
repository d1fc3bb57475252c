import { leaves } from "../masking/secret-forms.ts";
import { isDistinct, LEAST_SENSITIVE_LENGTH, standsAlone } from "../masking/short-values.ts";
import { TextIndex } from "../masking/text-index.ts";
import type { Outputs } from "./plan.ts";

/** The strings and numbers inside the sensitive outputs. A short part of a larger value, such as its port, is no secret. */
export function sensitiveValues(outputs: Outputs): string[] {
  const marked = Object.values(outputs).filter(({ sensitive }) => sensitive);
  return marked.flatMap(({ json }) =>
    leaves(json).filter((value) => value.length >= LEAST_SENSITIVE_LENGTH || !/^\s*[[{]/.test(json)),
  );
}

/** For where an upstream's value reaches a layer without its mark, and would be passed on as if it were no secret. */
export function inheritMarks(outputs: Outputs, inherited: readonly string[]): Outputs {
  const [long, short] = [new TextIndex(), new TextIndex()];
  for (const value of inherited) {
    if (value.length >= LEAST_SENSITIVE_LENGTH) long.add(value);
    else if (isDistinct(value)) short.add(value);
  }
  const holdsOne = (json: string): boolean =>
    leaves(json, "with keys").some(
      (leaf) => long.spansIn(leaf).length > 0 || short.spansIn(leaf).some((span) => standsAlone(leaf, span)),
    );
  const entries = Object.entries(outputs).map(([name, output]) => [
    name,
    { ...output, sensitive: output.sensitive || holdsOne(output.json) },
  ]);
  return Object.fromEntries(entries);
}

/** An output that passed a secret on still does after someone has changed that secret outside Tostada. */
export function keepMarks(outputs: Outputs, earlier: Outputs): Outputs {
  const wasMarked = (name: string): boolean => Object.hasOwn(earlier, name) && earlier[name]?.sensitive === true;
  return Object.fromEntries(
    Object.entries(outputs).map(([name, output]) => [
      name,
      { ...output, sensitive: output.sensitive || wasMarked(name) },
    ]),
  );
}
