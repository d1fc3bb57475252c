import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import * as runtime from "@open-policy-agent/opa-wasm";
import { z } from "zod";

// Its types describe the CommonJS module, which its ES module offers only as the default export.
const opa: typeof runtime = Reflect.get(runtime, "default");

/** What the stack ships of a Rego policy, beside the deployment. */
export const CompiledPolicy = z.object({
  /** In base64. */
  wasm: z.string(),
  /** As in `main/deny`. */
  rules: z.array(z.string()),
  /** From the JSON and YAML files beside its code. */
  data: z.record(z.string(), z.unknown()),
});
export type CompiledPolicy = z.infer<typeof CompiledPolicy>;

export interface RuleResult {
  readonly rule: string;
  /** Undefined where the rule does not apply. */
  readonly value: unknown;
}

/** 1.5 GiB, in WebAssembly's pages. */
const MAX_PAGES = 24_576;
/** OPA needs about seven times its input. */
const LARGE_INPUT_LENGTH = 16 * 2 ** 20;
/** Those that WebAssembly leaves to its host, and that this host has. */
const HOST_FUNCTIONS = ["sprintf", "regex.split", "json.is_valid", "yaml.is_valid", "yaml.marshal", "yaml.unmarshal"];

const Answer = z.array(z.object({ result: z.unknown() }));
const Ids = z.record(z.string(), z.number());

type Loaded = ReturnType<typeof opa.loadPolicySync>;

/**
 * All memory is reserved at once, and costs nothing until it is used. OPA would grow it page by page, and V8 collects
 * garbage at each step, which takes minutes on a large plan.
 */
const load = ({ wasm }: CompiledPolicy): Loaded =>
  opa.loadPolicySync(Buffer.from(wasm, "base64"), { initial: MAX_PAGES, maximum: MAX_PAGES });

/** The input goes in as text, which keeps large integers exact. Throws on a fault in the policy, or when time is up. */
export function evaluateRego(policy: CompiledPolicy, input: string, data: object, timeoutMs: number): RuleResult[] {
  if (input.length > LARGE_INPUT_LENGTH) collectGarbage();
  const evaluate = (): RuleResult[] => {
    const loaded = load(policy);
    loaded.setData({ ...policy.data, ...data });
    // The library's `evaluate` would parse the input again for each rule.
    const wasm = loaded.wasmInstance.exports;
    const length = Buffer.byteLength(input);
    const text: number = wasm.opa_malloc(length);
    Buffer.from(loaded.mem.buffer).write(input, text, length);
    const parsed: number = wasm.opa_json_parse(text, length);
    if (parsed === 0) throw new Error("the plan is not valid JSON");
    const heap: number = wasm.opa_heap_ptr_get();
    return policy.rules.map((rule) => {
      wasm.opa_heap_ptr_set(heap);
      const context: number = wasm.opa_eval_ctx_new();
      wasm.opa_eval_ctx_set_input(context, parsed);
      wasm.opa_eval_ctx_set_data(context, loaded.dataAddr);
      wasm.opa_eval_ctx_set_entrypoint(context, entrypointOf(loaded, rule));
      wasm.eval(context);
      return { rule, value: Answer.parse(valueAt(loaded, wasm.opa_eval_ctx_get_result(context)))[0]?.result };
    });
  };
  // The context isolates nothing. It is how Node interrupts a call that does not return.
  return runInNewContext("evaluate()", { evaluate }, { timeout: Math.max(1, Math.floor(timeoutMs)) });
}

/** The built-in functions that the policy calls and that could not be run. */
export function unsupportedFunctions(policy: CompiledPolicy): string[] {
  const loaded = load(policy);
  const needed = Object.keys(Ids.parse(valueAt(loaded, loaded.wasmInstance.exports.builtins())));
  return needed.filter((name) => !HOST_FUNCTIONS.includes(name));
}

/** Nothing else frees an earlier policy's memory, and V8 would let several pile up, past what the function has. */
function collectGarbage(): void {
  setFlagsFromString("--expose-gc");
  // The second collection waits until the first has given the memory back.
  runInNewContext("gc(); gc()");
}

function entrypointOf({ entrypoints }: Loaded, rule: string): number {
  const id = Ids.parse(entrypoints)[rule];
  if (id === undefined) throw new Error(`the compiled policy has no rule ${rule}`);
  return id;
}

function valueAt({ wasmInstance, mem }: Loaded, address: number): unknown {
  const start: number = wasmInstance.exports.opa_json_dump(address);
  const bytes = Buffer.from(mem.buffer);
  return JSON.parse(bytes.toString("utf8", start, bytes.indexOf(0, start)));
}
