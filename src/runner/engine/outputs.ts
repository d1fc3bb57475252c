import { parse, stringify } from "lossless-json";
import { z } from "zod";
import { ExactNumber } from "../../core/plans/exact-json.ts";
import { impliedType } from "../../core/plans/implied-type.ts";
import type { Outputs } from "../../core/plans/plan.ts";
import { stringsIn } from "../../core/masking/secret-forms.ts";
import { sensitiveOutputValues } from "../../core/masking/marked-values.ts";
import type { RunContext } from "../context.ts";
import { jsonAmong, learnState } from "../masking/learn-state.ts";
import { holdsProfileSecret } from "../masking/task-secrets.ts";
import type { Command } from "../task/supervisor.ts";
import type { Engine } from "./engine.ts";

const Printed = z.record(
  z.string(),
  z.object({ value: z.unknown(), type: z.unknown(), sensitive: z.boolean().default(false) }),
);

const EXACT_NUMBERS = {
  test: (value: unknown): boolean => value instanceof ExactNumber,
  stringify: (value: unknown): string => (value instanceof ExactNumber ? value.text : ""),
};

/**
 * Reads the whole state, so that the masker learns all its secrets. On a hosted backend, `output` would also ask the
 * service for a copy that lags behind an apply.
 */
export async function readOutputs(engine: Engine, role?: Command["role"]): Promise<Outputs> {
  const json = jsonAmong(await engine.capture(engine.command("state pull"), role));
  if (json === undefined) return {};
  const { outputs } = z.object({ outputs: Printed.nullish() }).parse(learnState(engine, json));
  return outputsOf(engine.context, outputs ?? {});
}

/** What `output -json` printed. */
export function parseOutputs(context: RunContext, text: string): Outputs {
  return outputsOf(context, Printed.parse(parse(jsonIn(text))));
}

/** One that holds a secret of the profile counts as sensitive, whatever the code says. */
function outputsOf({ job, masker }: RunContext, printed: z.infer<typeof Printed>): Outputs {
  const outputs: Outputs = {};
  for (const [name, { value, type, sensitive }] of Object.entries(printed)) {
    const output = { json: stringify(value, undefined, undefined, [EXACT_NUMBERS]) ?? "null", type, sensitive };
    masker.addSensitive(sensitiveOutputValues({ output }));
    outputs[name] = { ...output, sensitive: sensitive || stringsIn(value).some((one) => holdsProfileSecret(job, one)) };
  }
  return outputs;
}

export function jsonIn(text: string): string {
  const json = jsonAmong(text);
  if (json === undefined) throw new Error("The engine printed no JSON where some was expected.");
  return json;
}

/** The inverse of `readOutputs`: the form that both `output -json` and a state file have. */
export function printOutputs(outputs: Outputs): string {
  const members = Object.entries(outputs).map(([name, { json, type, sensitive }]) => {
    const typeJson = JSON.stringify(type ?? impliedType(JSON.parse(json)));
    return `${JSON.stringify(name)}:{"sensitive":${sensitive},"type":${typeJson},"value":${json}}`;
  });
  return `{${members.join(",")}}`;
}
