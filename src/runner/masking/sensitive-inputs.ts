import { attributeOf, type Expression } from "../../core/hcl/syntax.ts";
import { type CodeFile, outputFlow } from "../../core/plans/output-uses.ts";
import type { JobUpstream } from "../../core/runs/upstreams.ts";
import type { RunContext } from "../context.ts";
import { unitFiles } from "../terragrunt/unit-files.ts";
import { dependencyReads } from "../upstreams/dependency-reads.ts";

export const sensitiveNamesOf = ({ outputs }: JobUpstream): string[] =>
  Object.keys(outputs).filter((name) => outputs[name]?.sensitive);

/** The names in a Terragrunt unit's `inputs` whose values are made from a dependency's sensitive output. */
export async function sensitiveUnitInputs(context: RunContext): Promise<string[]> {
  const { job, paths } = context;
  const answered = [...dependencyReads(context).answered.values()];
  if (!answered.some((upstream) => sensitiveNamesOf(upstream).length > 0)) return [];

  const sensitiveOf = (label: string | undefined): string[] => {
    const ids = job.layer.reads
      .filter(({ via, name }) => via === "dependency" && name === label)
      .map((one) => one.layer);
    const isLayer = ({ id }: JobUpstream): boolean => job.upstreams.some((upstream) => upstream.id === id);
    const isMeant = (one: JobUpstream): boolean => (ids.length > 0 ? ids.includes(one.id) : !label || !isLayer(one));
    return answered.filter(isMeant).flatMap(sensitiveNamesOf);
  };
  const flowOf = (value: Expression) => {
    const only: CodeFile = { file: "", body: { attributes: [{ name: "inputs", value, at: 0 }], blocks: [] } };
    return outputFlow([only], { isTerragrunt: true });
  };
  const isSensitive = (value: Expression): boolean => {
    const { uses, inputs } = flowOf(value);
    return [...uses, ...inputs.map(({ source }) => ({ source, output: undefined }))].some(({ source, output }) =>
      sensitiveOf(source).some((name) => name === (output ?? name)),
    );
  };
  const namesIn = (inputs: Expression): string[] => {
    if (inputs.kind === "call") return inputs.args.flatMap(namesIn);
    if (inputs.kind === "conditional") return [inputs.yes, inputs.no].flatMap(namesIn);
    // The outputs themselves are the inputs.
    if (inputs.kind !== "object") return flowOf(inputs).inputs.flatMap(({ source }) => sensitiveOf(source));
    return inputs.keys.flatMap((key, at) => {
      const value = inputs.values[at];
      return key.kind === "literal" && value && isSensitive(value) ? [String(key.value)] : [];
    });
  };
  const files = await unitFiles(paths.checkout, job.layer.path, job.configFiles);
  return files.flatMap(({ body }) => attributeOf(body, "inputs")?.value ?? []).flatMap(namesIn);
}
