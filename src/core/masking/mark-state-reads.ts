import { parseHcl } from "../hcl/parse.ts";

const READ =
  /(?<![\w.-])data\.terraform_remote_state\.([\w-]+)(?:\[[\w."-]+\])?\.outputs(?:\.([\w-]+)|\["([\w-]+)"\])/g;
/** No code calls this, so taking its calls out of a syntax tree takes out just those that were put in. */
const PROBE = "tostada_probe";
const MOST_PARSES = 100;

/**
 * Wraps each read of a sensitive output of a `terraform_remote_state` in `sensitive()`, since the data source drops the
 * mark. Words that only look like such a read, as in a string, stay as they are.
 */
export function markStateReads(code: string, isSensitive: (block: string, output: string) => boolean): string {
  const places = [...code.matchAll(READ)]
    .filter(([, block = "", name, key]) => isSensitive(block, name ?? key ?? ""))
    .map(({ index }) => index);
  const original = places.length > 0 ? treeOf(code) : undefined;
  if (original === undefined) return code;
  const wrapped = (chosen: readonly number[], name: string): string =>
    code.replaceAll(READ, (read: string, _block, _name, _key, at: number) =>
      chosen.includes(at) ? `${name}(${read})` : read,
    );
  const areCode = (chosen: readonly number[]): boolean => treeOf(wrapped(chosen, PROBE)) === original;
  return wrapped(areCode(places) ? places : places.slice(0, MOST_PARSES).filter((at) => areCode([at])), "sensitive");
}

function treeOf(code: string): string | undefined {
  try {
    return JSON.stringify(parseHcl(code.replace(/^\uFEFF/, "")), (key, node) => {
      if (key === "at") return undefined;
      return node?.kind === "call" && node.name === PROBE ? node.args[0] : node;
    });
  } catch {
    return undefined;
  }
}
