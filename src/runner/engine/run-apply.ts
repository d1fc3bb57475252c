import { existsSync } from "node:fs";
import { readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { makesSensitiveValues } from "../../core/masking/marked-values.ts";
import { PRINTED_STATE } from "../../core/masking/printed-state.ts";
import type { RunContext } from "../context.ts";
import { HeldOutput } from "../masking/held-output.ts";
import { learnState } from "../masking/learn-state.ts";
import type { Exit } from "../task/supervisor.ts";
import type { Engine } from "./engine.ts";

/** Beside a saved plan, if its apply makes secrets. */
const makesSecretsFile = ({ paths }: RunContext): string => join(paths.kept, "makes-secrets");

const PROGRESS =
  /^\S(?:(?!-exec\): ).)*?: (Still \w+|Creating|Modifying|Destroying|Reading|Importing|Provisioning with|\w+ complete)\b/;
const END_OF_WORK = /^(Apply complete!|(Warning|Error): |\{)/;
const LEFT_OUT = "[tostada] The engine printed its state here. It is left out.";

export interface Applied {
  readonly exit: Exit;
  /** The state that the engine printed, if it is whole. */
  readonly printedState: string | undefined;
  /** Logs what was held back. It is for when the masker knows the new state's secrets. */
  release(): void;
}

export async function noteSecretsToCome(context: RunContext, plan: unknown): Promise<void> {
  if (makesSensitiveValues(plan)) await writeFile(makesSecretsFile(context), "");
}

/** Runs `apply`. Errors and outputs are held back, and so are provisioners' lines if the apply makes secrets. */
export async function runApply(engine: Engine, args: readonly string[]): Promise<Applied> {
  const { log } = engine.context;
  const makesSecrets = existsSync(makesSecretsFile(engine.context));
  let hasEnded = false;
  const passes = (line: string): boolean => {
    hasEnded ||= END_OF_WORK.test(line);
    return !hasEnded && (!makesSecrets || PROGRESS.test(line));
  };
  const [stdout, stderr] = [new HeldOutput(log.stream(), passes), new HeldOutput(log.stream())];
  const exit = await engine.attempt(["apply", ...args], { stdout, stderr });

  const printed = [stderr, stdout].map(({ text }) => PRINTED_STATE.exec(text)?.[0]).find(Boolean);
  const withoutState = ({ text }: HeldOutput): string => text.replace(PRINTED_STATE, LEFT_OUT);
  return {
    exit: printed === undefined ? exit : { ...exit, stderr: withoutState(stderr) },
    printedState: printed !== undefined && isWholeState(engine, printed) && exit.code !== 0 ? printed : undefined,
    release: () => [stdout, stderr].forEach((held) => held.release(withoutState(held))),
  };
}

/** On a full disk the engine leaves an empty file, or the start of one. The masker learns what a whole one marks. */
export async function holdsWholeState(engine: Engine, file: string): Promise<boolean> {
  const found = await stat(file).catch(() => undefined);
  return found?.isFile() === true && isWholeState(engine, await readFile(file, "utf8").catch(() => ""));
}

function isWholeState(engine: Engine, text: string): boolean {
  try {
    JSON.parse(text);
  } catch {
    return false;
  }
  learnState(engine, text);
  return true;
}
