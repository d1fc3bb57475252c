import type { Hook } from "../../config/hooks.ts";
import { plainWord, shellWord } from "../../shell-word.ts";
import type { Remarks } from "../remarks.ts";
import { mayHoldSecret } from "../secrets.ts";
import type { SourceValue } from "../source-value.ts";
import { isReadOnly } from "./read-only.ts";

const EQUIVALENTS: Readonly<Record<string, string>> = {
  DIR: '"$PWD"',
  WORKSPACE: '"${TOSTADA_WORKSPACE:-default}"',
  REPO_REL_DIR: '"$TOSTADA_LAYER_PATH"',
  HEAD_COMMIT: '"$TOSTADA_COMMIT"',
  PULL_NUM: '"$TOSTADA_PULL_REQUEST"',
  SHOWFILE: '"$TOSTADA_PLAN_JSON"',
};
const NO_EQUIVALENT =
  /\$\{?(PLANFILE|POLICYCHECKFILE|COMMENT_ARGS|COMMAND_\w+|OUTPUT_STATUS_FILE|USER_NAME|PULL_(AUTHOR|URL)|HEAD_(BRANCH|REPO)_\w+|ATLANTIS_\w+)\b/;
export const ENGINE_PROGRAM = /\b(terraform|tofu|terragrunt)[\d.]*\s/;
const ACTS = /\s(init|plan|apply|destroy|import|state|taint|workspace|force-unlock)(\s|$)/;

export interface CommandContext {
  readonly remarks: Remarks;
  /** Values that Atlantis would give the command, and that are known now. */
  readonly constants: ReadonlyMap<string, string>;
  /** For a workflow hook, which belongs to no project. */
  readonly atRoot?: boolean;
}

/** A `run` step or a workflow hook, as a hook that finds the same variables. `options` holds its shell and output. */
export function hookOf(
  command: string,
  options: SourceValue,
  { remarks, constants, atRoot }: CommandContext,
): Hook | undefined {
  const shell = shellOf(options);
  const refusal = whyNot(command, shell);
  if (refusal) return void remarks.hold(options, `this command was not copied: ${refusal}`);

  // A script may read any variable.
  const runsScript = /\.\/|\.(sh|py|rb|js)\b|\bmake\b|(^|[;&|\n]\s*)[\w.-]*\//.test(command);
  const named = new Set(command.match(/\w+/g));
  const equivalents = Object.entries(EQUIVALENTS).filter(
    ([name]) => !constants.has(name) && !(atRoot && /^(WORKSPACE|REPO_REL_DIR|SHOWFILE)$/.test(name)),
  );
  const exports = [...equivalents, ...[...constants].map(([name, value]) => [name, plainWord(value)])]
    .filter(([name = ""]) => runsScript || named.has(name))
    .map((pair) => pair.join("="));
  // Atlantis goes on after a failing line, and a hook's shell does not.
  const body =
    shell === "sh -c"
      ? `${/[;\n]/.test(command.trim()) ? "set +e\n" : ""}${command.trim()}`
      : `${shell} ${shellWord(command)}`;
  const lines = [
    atRoot && 'cd "$TOSTADA_ROOT"',
    hidesOutput(options) && "exec >/dev/null 2>&1",
    exports.length > 0 && `export ${exports.join(" ")}`,
  ];
  return { run: [...lines.filter(Boolean), body].join("\n") };
}

function shellOf(options: SourceValue): string {
  const option = (key: string): SourceValue | undefined =>
    options.isMap && options.get(key).isFilled ? options.get(key) : undefined;
  const shellArgs = option("shellArgs");
  return [
    option("shell")?.text() ?? "sh",
    ...(Array.isArray(shellArgs?.raw) ? shellArgs.texts() : (shellArgs?.text() ?? "-c").split(" ")),
  ]
    .map((word) => (/^-[\w-]+$/.test(word) ? word : plainWord(word)))
    .join(" ");
}

/** Another shell, or one that reads a profile first, may give a command any meaning. */
export const hasPlainShell = (options: SourceValue): boolean =>
  /^((\/usr)?\/bin\/)?(ba|da|a)?sh( -[euxv]+| -[euxv]*o pipefail)* -[euxv]*c[euxv]*$/.test(shellOf(options));

/** For a command that runs before the apply. `isPlanned` says that the plan is saved by then. */
export function holdUnlessReadOnly(command: string, options: SourceValue, remarks: Remarks, isPlanned: boolean): void {
  // A command that cannot be copied is held for that.
  if (whyNot(command, shellOf(options)) || (hasPlainShell(options) && isReadOnly(command, isPlanned))) return;
  remarks.hold(
    options,
    isPlanned
      ? "this command may replace the plan, or write files for the apply; see that it does the same as a hook"
      : "this command may choose the backend, workspace or variables, or write code; Tostada runs init and plan itself, so move such choices to tostada.yaml, and see that the plan finds the project's state",
  );
}

export function hidesOutput(options: SourceValue): boolean {
  return options.isMap && /hide|filter_regex/.test(JSON.stringify(options.get("output").raw ?? ""));
}

function whyNot(script: string, shell: string): string | undefined {
  const command = `${shell} ${script}`;
  if (mayHoldSecret(command))
    return "it may hold a secret; write it as a hook that reads one of the profile's `secrets`";
  if (ENGINE_PROGRAM.test(command) && ACTS.test(command) && !isReadOnly(script, true))
    return "it drives the engine in a way of its own, and Tostada runs init, plan and apply itself";
  const variable = NO_EQUIVALENT.exec(command)?.[1];
  return variable && `a hook has nothing like $${variable}`;
}
