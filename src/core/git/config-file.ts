export interface ConfigEntry {
  /** Section and key are in lower case, as git compares them. */
  readonly section: string;
  readonly subsection: string | undefined;
  readonly key: string;
  readonly value: string;
}

const MAX_BYTES = 1024 * 1024;
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", b: "\b", "\\": "\\", '"': '"', "\n": "" };

/**
 * Reads `.gitmodules` or `.lfsconfig`, in order. isomorphic-git's reader is not used, since it takes no BOM, no
 * continued line and no key beside a section's header, and passes over the lines that git refuses.
 */
export function parseConfigFile(file: string, bytes: Uint8Array): ConfigEntry[] {
  if (bytes.length > MAX_BYTES) throw new Error(`${file} is larger than the limit of 1 MiB`);
  const text = new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
  const entries: ConfigEntry[] = [];
  let at = 0;
  let header: Pick<ConfigEntry, "section" | "subsection"> = { section: "", subsection: undefined };

  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const found = pattern.exec(text);
    if (found) at = pattern.lastIndex;
    return found;
  };
  const refuse = (why: string): never => {
    throw new Error(`${file}:${text.slice(0, at).split("\n").length}: ${why}`);
  };

  function takeValue(): string {
    let [value, spaces, isQuoted] = ["", "", false];
    for (; at < text.length && text[at] !== "\n"; at++) {
      const character = text.charAt(at);
      if (!isQuoted && "#;".includes(character)) break;
      if (!isQuoted && " \t\r".includes(character)) {
        if (value) spaces += character;
        continue;
      }
      value += spaces;
      spaces = "";
      if (character === '"') isQuoted = !isQuoted;
      else if (character !== "\\") value += character;
      else value += ESCAPES[text[++at] ?? "\n"] ?? refuse("a backslash must be doubled");
    }
    return isQuoted ? refuse("a quote is not closed") : value;
  }

  while (at < text.length) {
    if (take(/\s+|[#;][^\n]*/y)) continue;
    const [, name, quoted] = take(/\[([\w.-]+)(?:[ \t]+"((?:[^"\\\n]|\\.){0,4096})")?\]/y) ?? [];
    if (name !== undefined) {
      const [section = "", ...rest] = name.toLowerCase().split(".");
      header = { section, subsection: quoted?.replace(/\\(.)/g, "$1") ?? (rest.join(".") || undefined) };
      continue;
    }
    const [, key, sign] = take(/([a-z][a-z0-9-]*)[ \t]*(=|(?=\n|$))/iy) ?? refuse("expected `key = value`");
    entries.push({ ...header, key: key?.toLowerCase() ?? "", value: sign ? takeValue() : "true" });
  }
  return entries;
}
