import { HIDDEN_LAYER } from "./hidden-layer.ts";
import type { NameHider } from "./hide-names.ts";

/** A text in an answer of the API, with the repository and the pull request that it speaks of. */
export interface AnswerText {
  readonly text: string;
  readonly kind: "id" | "words" | "token" | "log";
  readonly repository?: string | undefined;
  readonly pullRequest?: number | undefined;
}

type Place = Pick<AnswerText, "repository" | "pullRequest">;

const SENT_BACK = ["next", "url", "codeUrl", "commitUrl", "pullRequestUrl", "stages", "stage", "hiddenStages", "stack"];
/** The store has rights of its own. */
const OF_THE_STORE = ["key", "json", "schema"];
/** Whoever approves a plan must see it as it is. */
const OF_A_PLAN = ["text", "diff", "outputs", "other", "outside", "address", "addresses", "previousAddress", "modules"];
/** Every other field is searched, a new one too. */
const VERBATIM = new Set([...SENT_BACK, ...OF_THE_STORE, ...OF_A_PLAN]);
const IDS = new Set(["id", "layer", "layers", "dependsOn", "from", "path"]);
const ALWAYS_WORDS = new Set(["file", "match", "message", "reason"]);

/** A copy of the answer, in which `change` has had each text that could name a layer. */
export function mapTexts(value: unknown, place: Place, change: (text: AnswerText) => string, field = ""): unknown {
  if (typeof value === "string") {
    const kind = /\s/.test(value) || ALWAYS_WORDS.has(field) ? "words" : IDS.has(field) ? "id" : "token";
    return change({ ...place, text: value, kind });
  }
  if (Array.isArray(value)) return value.map((one) => mapTexts(one, place, change, field));
  if (typeof value !== "object" || value === null) return value;
  const fields: Record<string, unknown> = { ...value };
  const isLog = typeof fields.run === "object" && fields.run !== null;
  const own = placeOf(isLog ? { ...(fields.run as object) } : fields, place);
  for (const [name, inner] of Object.entries(fields)) {
    if (isLog && name === "text" && typeof inner === "string")
      fields.text = change({ ...own, text: inner, kind: "log" });
    else if (!VERBATIM.has(name)) fields[name] = mapTexts(inner, own, change, name);
  }
  return fields;
}

function placeOf({ repository, pullRequest, number, head }: Record<string, unknown>, around: Place): Place {
  const own = head === undefined ? pullRequest : number;
  const outer = typeof repository === "string" && repository !== around.repository ? { repository } : around;
  return typeof own === "number" ? { ...outer, pullRequest: own } : outer;
}

export function withoutHidden({ text, kind }: AnswerText, { isHidden, hideIn }: NameHider): string {
  if (kind === "log")
    return text.replace(/.+/g, (line) => hideIn(line, line.startsWith("[tostada]") ? "all" : "paths"));
  if (kind !== "token" && isHidden(text)) return HIDDEN_LAYER;
  return kind === "id" ? text : hideIn(text, kind === "words" ? "all" : "paths");
}
