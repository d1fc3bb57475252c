import { publishedAfter } from "../contracts/published.ts";
import type { Run, RunResult } from "../runs/run.ts";
import type { Layer } from "./layer.ts";
import { KEEPS_VANISHING } from "./run-ends.ts";
import { MAX_SETBACKS } from "./scheduled.ts";
import { describeRisk, openRisk } from "./state-at-risk.ts";

type Read = Extract<RunResult, { outcome: "read" }>;

/** Takes in a run that only read the state's outputs. The layer's plan, its approval and its status stay as they are. */
export function afterRead(layer: Layer, run: Run, result: RunResult, now: number): Layer {
  const failed = (failure: string): Layer => ({ ...layer, outputsRead: { at: now, failure } });
  if (result.outcome === "failed") return failed(result.message);
  if (result.outcome === "abandoned") {
    const { outputsRequest: request } = layer;
    return request && request.setbacks + 1 < MAX_SETBACKS
      ? { ...layer, outputsRequest: { ...request, setbacks: request.setbacks + 1 } }
      : failed(KEEPS_VANISHING.message);
  }
  if (result.outcome !== "read") return layer;

  const doubt = whyUntrusted(layer, result);
  if (doubt) return failed(doubt);
  // What it provides is checked against its present code, which says nothing of a state that still waits for an apply.
  const isAsDeclared = !run.mayApply || layer.synced?.codeHash === run.codeHash;
  return {
    ...layer,
    outputs: result.outputs,
    published: isAsDeclared ? publishedAfter(layer.published, result.provided) : layer.published,
    outputsRead: readBy(run),
  };
}

/** A run reads the outputs soon after it has its job. */
export const readBy = ({ claimedAt, createdAt }: Run): Layer["outputsRead"] => ({ at: claimedAt ?? createdAt });

function whyUntrusted(layer: Layer, read: Read): string | undefined {
  const { state, outputs } = layer;
  const risk = openRisk(layer);
  if (risk) return describeRisk(risk);
  if (!state?.hasResources && !state?.mayHaveResources) return undefined;
  if (state.address !== read.stateAddress)
    return `Its state was at ${state.address} and is now looked for at ${read.stateAddress}.`;
  return outputs !== undefined && read.outputs === undefined
    ? `Its state at ${state.address} had outputs and now has none. A plan of that layer shows why.`
    : undefined;
}
