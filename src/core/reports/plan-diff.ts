import { digest } from "../digest.ts";

const CHANGE = /^( *)([-+~]|-\/\+|\+\/-) /;
const HEREDOC_START = /(?:= |-> |^ *(?:[-+~] )?)<<-?EOT(?: #.*)?$/s;

const HEADING = /^ {2}# (.+?) (?:will be|must be|is tainted|has moved)/;
const SIMPLE = String.raw`(?:"(?:[^"\\]|\\.)*"|-?[\d.]+|true|false)`;
const NEW_VALUE = new RegExp(
  String.raw`^((?:[\w-]+|"[^"]*") += )(${SIMPLE}) -> (${SIMPLE}(?: # forces replacement)?)$`,
);
const UNCHANGED_ATTRIBUTE = /^ +(?:[\w-]+|"[^"]*") += |^ +# \(\d+ unchanged /;

interface Line {
  readonly text: string;
  readonly isInString: boolean;
  /** The engine's sign, and how long the line is up to the text after it. */
  readonly change: { sign: string; width: number } | undefined;
}

/** In a multi-line string the engine keeps one column for its signs. A dash elsewhere, as of a YAML list, is the user's. */
function linesOf(plan: string): Line[] {
  let heredocIndent: number | undefined;
  return plan.split("\n").map((text) => {
    const [lead = "", indent = "", sign] = CHANGE.exec(text) ?? [];
    const textStart = text.search(/\S/);
    const isInString = heredocIndent !== undefined;
    const isChange = sign !== undefined && (heredocIndent === undefined || indent.length === heredocIndent + 2);

    if (heredocIndent === undefined) {
      if (HEREDOC_START.test(text)) heredocIndent = isChange ? lead.length : textStart;
    } else if (textStart !== -1 && textStart <= heredocIndent) {
      heredocIndent = undefined;
    }
    return { text, isInString, change: isChange ? { sign, width: lead.length } : undefined };
  });
}

/** Moves each change's sign to the first column, where a `diff` block colours it. `notes` go under addresses' headings. */
export function planAsDiff(plan: string, notes: ReadonlyMap<string, string> = new Map()): string {
  const lines = linesOf(plan).map(({ text, isInString, change }) => {
    const note = isInString ? undefined : notes.get(HEADING.exec(text)?.[1] ?? "");
    if (note) return `${text}\n  # (${note})`;
    if (!change) return /^[-+!<>@]/.test(text) ? ` ${text}` : text;
    const { sign, width } = change;
    const [, name, before, after] = (sign === "~" && !isInString && NEW_VALUE.exec(text.slice(width))) || [];
    // Not every host colours a line that starts with `!`.
    if (name) return `${"-".padEnd(width)}${name}${before}\n${"+".padEnd(width)}${name}${after}`;
    const order = sign === "+/-" ? " # the new one is created first" : "";
    if (sign.length > 1) return `${"!".padEnd(width)}${text.slice(width)}${order}`;
    return (sign === "~" ? "!" : sign) + " ".repeat(width - 1) + text.slice(width);
  });
  return lines.join("\n");
}

/** Leaves out what sets apart two layers that get one change: attributes that stay, and old values of computed ones. */
export function digestOfDiff(plan: string): string {
  // What an action runs with is printed like attributes that stay.
  let isInAction = false;
  const kept = linesOf(plan).flatMap(({ text, isInString, change }) => {
    if (!isInString) isInAction = /^ {4}action "/.test(text) || (isInAction && text !== "    }");
    if (isInString || isInAction) return text;
    if (!change) return UNCHANGED_ATTRIBUTE.test(text) ? [] : text;
    const computed =
      / -> \(known after apply\)(?: # forces replacement)?$/.test(text) && /^[^=]*?[\w"](?= += )/.exec(text);
    return computed ? `${computed[0]} computed` : text.replace(/(?<=\S) += /, " = ");
  });
  return digest(kept);
}

/** The engine's legend of its signs is the same in every plan, and no longer true once the signs have moved. */
export function withoutLegend(plan: string): string {
  return plan.replace(
    /^(?:OpenTofu|Terraform) used the selected [^]{0,700}? will perform the following actions:\n+/,
    "",
  );
}
