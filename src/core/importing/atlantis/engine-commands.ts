import { isSame } from "../imported.ts";
import { simpleCommands } from "../shell-script.ts";
import { shellWords } from "../shell-words.ts";
import { VERSION, type Variables } from "./variables.ts";

/** A command of a `run` step that does no more than a step that Tostada takes itself. */
export type EngineCommand =
  | { readonly verb: "clean" }
  | {
      readonly verb: "init" | "plan" | "apply" | "select" | "show";
      readonly program: "terraform" | "tofu" | "terragrunt";
      /** Whether the program's name has the project's version in it. */
      readonly isVersioned: boolean;
      readonly args: readonly string[];
      /** Set on the command's own line. */
      readonly assigned: Variables;
    };

/** How Atlantis's manual passes a comment's arguments on. */
const COMMENT_ARGS = "$(printf '%s' $COMMENT_ARGS | sed 's/,/ /g' | tr -d '\\\\')";
const CLEAN = /^rm -(rf|fr|r)( (\.\/)?\.(terraform|terragrunt-cache)\/?)+$/;

/** Undefined unless the script is such commands alone, one after another. */
export function engineCommands(script: string, variables: Variables): EngineCommand[] | undefined {
  const commands: EngineCommand[] = [];
  for (const { text, after, writes } of simpleCommands(script.replace(COMMENT_ARGS, "")) ?? []) {
    const command = CLEAN.test(text) ? { verb: "clean" as const } : commandOf(text, variables);
    const target = command?.verb === "show" ? /^"?\$\{?SHOWFILE\}?"?$/ : /^\/dev\/null$/;
    if (!command || after === "|" || !writes.every((file) => target.test(file))) return undefined;
    if (command.verb === "show" && writes.length === 0) return undefined;
    // `workspace select a || workspace new a` ends in that workspace either way.
    if (after === "||" && !(command.verb === "select" && isSame(command, commands.at(-1)))) return undefined;
    commands.push(command);
  }
  return commands.length > 0 ? commands : undefined;
}

function commandOf(text: string, variables: Variables): EngineCommand | undefined {
  const words = shellWords(text, variables) ?? [];
  const start = words.findIndex((word) => !/^[A-Za-z_]\w*=/.test(word));
  const [called = "", verb, ...args] = words.slice(start);
  const assigned = new Map(words.slice(0, start).map((word) => [word.replace(/=.*/s, ""), word.replace(/^\w+=/, "")]));
  const program = called === "terragrunt" ? called : engineNamed(called, variables);
  if (!program) return undefined;
  const common = { program, isVersioned: called !== program, assigned } as const;
  if (verb === "init" || verb === "plan" || verb === "apply" || verb === "show") return { verb, args, ...common };
  const [action, ...names] = args.filter((word) => !/^--?(or-create(=true)?|no-color)$/.test(word));
  const selects = verb === "workspace" && (action === "select" || action === "new") && names.length === 1;
  return selects ? { verb: "select", args: names, ...common } : undefined;
}

/** Atlantis keeps each engine that it downloads as `terraform1.9.0` or `tofu1.9.0`. */
export function engineNamed(name: string, variables: Variables): "terraform" | "tofu" | undefined {
  const version = variables.get("ATLANTIS_TERRAFORM_VERSION") ?? VERSION;
  return (["terraform", "tofu"] as const).find((engine) => name === engine || name === engine + version);
}
