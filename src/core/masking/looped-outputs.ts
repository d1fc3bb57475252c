import { attributeOf, blocksOf, type Body, type Expression } from "../hcl/syntax.ts";
import { someExpression } from "../hcl/walk.ts";

type Test = (expression: Expression) => boolean;

const nameUnder = (root: string, part: Expression): string | undefined =>
  part.kind === "member" && part.target.kind === "variable" && part.target.name === root ? part.name : undefined;

const dropsMark: Test = (part) => part.kind === "call" && part.name === "nonsensitive";

/**
 * The outputs of a module that use one of `variables` in the body of a `for`. A plan skips that body while the collection
 * is unknown, so the engine would find the output sensitive only in the apply, and fail it.
 */
export function loopedOutputs(code: readonly Body[], variables: readonly string[]): string[] {
  const attributes = code.flatMap((body) => blocksOf(body, "locals")).flatMap((block) => block.attributes);
  const locals = new Map(attributes.map(({ name, value }) => [name, value]));

  /** Whether `test` holds for a part of an expression, or of a local value that it uses. */
  function throughLocals(test: Test): Test {
    const known = new Map<string, boolean>();
    const inLocal = (name: string | undefined): boolean => {
      const value = name === undefined ? undefined : locals.get(name);
      if (name === undefined || !value) return false;
      // The first answer ends a cycle.
      if (!known.has(name)) known.set(name, false).set(name, holds(value));
      return known.get(name) === true;
    };
    const holds: Test = (whole) =>
      !someExpression(whole, dropsMark) &&
      someExpression(whole, (part) => test(part) || inLocal(nameUnder("local", part)));
    return holds;
  }

  const usesVariable = throughLocals((part) => variables.includes(nameUnder("var", part) ?? ""));
  const loops = throughLocals(
    (part) => part.kind === "for" && [part.value, part.key, part.filter].some((one) => one && usesVariable(one)),
  );
  return code
    .flatMap((body) => blocksOf(body, "output"))
    .flatMap((output) => {
      const value = attributeOf(output, "value")?.value;
      return value && loops(value) ? output.labels : [];
    });
}
