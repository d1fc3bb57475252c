import { flagsIn } from "../engine-call.ts";
import { isSame } from "../imported.ts";
import type { Remarks } from "../remarks.ts";
import { shellWords } from "../shell-words.ts";
import type { SourceValue } from "../source-value.ts";
import { OF_RUN_STEPS, type Variables } from "./variables.ts";

const REFERENCE = /\$(?:\{(\w+)\}|(\w+))/g;

/**
 * The arguments that a built-in step gives the engine. Older servers join `extra_args` for a shell to read, and newer
 * ones fill in the variables and leave quotes and spaces alone. Mostly the two agree, or the engine refuses one.
 */
export function extraArgsOf(written: SourceValue, given: Variables, remarks: Remarks): string[] {
  const args = written.texts();
  const variables = new Map(given);
  for (const [, braced, bare] of args.join(" ").matchAll(REFERENCE)) {
    const name = braced ?? bare ?? "";
    if (variables.has(name) || !OF_RUN_STEPS.test(name)) continue;
    variables.set(name, "");
    remarks.hold(
      written,
      `extra_args: Atlantis gives $${name} to \`run\` steps only, so it was imported as empty; see that the plan finds the project's state`,
    );
  }
  const ofShell = shellWords(args.join(" "), variables);
  if (!ofShell) {
    remarks.hold(
      written,
      "extra_args: these hold a variable or shell syntax that only a run can work out; write their values as `backend`, `variables` or `varFiles` in tostada.yaml",
    );
    return [];
  }
  const literal = args.map((arg) =>
    arg.replaceAll(REFERENCE, (text, braced?: string, bare?: string) => variables.get(braced ?? bare ?? "") ?? text),
  );
  if (isSame(ofShell, literal) || !isAccepted(literal)) return ofShell;
  if (!isAccepted(ofShell)) return literal;
  remarks.hold(
    written,
    "extra_args: older versions of Atlantis take the quotes out of these, as was done here, and newer ones keep them; see that tostada.yaml has the values that your server used",
  );
  return ofShell;
}

/** A name with a quote in it is no variable, setting or file that exists. */
function isAccepted(args: readonly string[]): boolean {
  return flagsIn(args).every(({ name, value = "" }) => {
    if (name === undefined) return false;
    const isPair = name === "var" || (name === "backend-config" && value.includes("="));
    return isPair ? /^[\w-]+=/.test(value) : !/["']/.test(value);
  });
}
