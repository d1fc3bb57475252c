const PIECE = /'([^']*)'|"((?:[^"\\]|\\[^])*)"|\\([^])|(\s+)|([^\s'"\\]+)|([^])/g;
const VARIABLE = /\\([$`"\\])|\$(?:\{(\w+)\}|(\w+))|[$`]/g;

/**
 * The words of one simple command, with its variables filled in. Undefined for an unknown variable, and for anything
 * else that takes a shell to work out. Without `variables`, only quotes and backslashes have a meaning.
 */
export function shellWords(command: string, variables?: ReadonlyMap<string, string>): string[] | undefined {
  const words: string[] = [];
  let [word, isKnown]: [string | undefined, boolean] = [undefined, true];
  const fill = (text: string, isQuoted: boolean): string => {
    if (!variables) return text.replaceAll(/\\([^])/g, "$1");
    return text.replaceAll(VARIABLE, (_, escaped?: string, braced?: string, bare?: string) => {
      const value = escaped ?? variables.get(braced ?? bare ?? "");
      if (value === undefined || (!isQuoted && /[\s*?[]/.test(value))) isKnown = false;
      return value ?? "";
    });
  };
  for (const [, single, double, escaped, space, plain, stray] of `${command.trim()} `.matchAll(PIECE)) {
    if (stray !== undefined) return undefined;
    if (variables && (space?.includes("\n") || /[;&|<>()*?[]|^[#~]/.test(plain ?? ""))) return undefined;
    if (space !== undefined) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else if (escaped !== "\n") {
      const piece = single ?? escaped ?? fill(double ?? plain ?? "", !plain);
      // An empty variable is no word, unless it is in quotes.
      if (piece !== "" || !plain) word = (word ?? "") + piece;
    }
  }
  return isKnown ? words : undefined;
}
