import { blocksOf } from "../../core/hcl/syntax.ts";
import { type Carrier, type Flow, outputFlow, type OutputUse } from "../../core/plans/output-uses.ts";
import { listOf } from "../../core/reports/list-of.ts";
import type { RunContext } from "../context.ts";
import type { Engine } from "../engine/engine.ts";
import { RunFailure } from "../failure.ts";
import { installedModules, moduleCode } from "./code-files.ts";
import { standInsIn } from "./remote-state.ts";

/*
 * A withheld output is simply absent, so behind `try`, `lookup` or a variable's default its fallback would be applied
 * unnoticed. Code that can depend on one is therefore refused.
 */

const ADVICE = "The operator can allow it with shareSensitiveOutputsWith on the upstream's profile.";

const withholds = ({ job }: RunContext): boolean => job.upstreams.some(({ withheld = [] }) => withheld.length > 0);

/** Before Terragrunt starts, since it would only say that an attribute is missing. */
export function refuseWithheldInUnit(context: RunContext, unit: Flow | undefined): void {
  for (const { id, withheld = [] } of context.job.upstreams) {
    if (withheld.length > 0)
      context.log.note(`Sensitive outputs of ${id} are withheld from this profile: ${withheld.join(", ")}. ${ADVICE}`);
  }
  refuse(context, unit?.uses.flatMap((use) => fromDependency(context, use)) ?? []);
}

/** After init, when all modules are at hand. */
export async function refuseWithheldInModules(engine: Engine, unit: Flow | undefined): Promise<void> {
  const { context } = engine;
  if (!withholds(context)) return;
  const given = new Map<string, Map<string, Carrier[]>>();
  for (const [key, directory] of await installedModules(engine)) {
    const code = await moduleCode(directory);
    if (key === "") {
      const inputs = unit?.inputs.flatMap((input) => fromDependency(context, input)) ?? [];
      const declared = code.flatMap(({ file, body }) =>
        blocksOf(body, "variable").map(({ labels: [name = ""] }) => ({ name, file })),
      );
      // Where the outputs are the inputs, each one that has a variable of its name is used.
      const spread = inputs.filter(({ keys }) => keys.length === 0);
      refuse(
        context,
        spread.flatMap(({ source }) => declared.map(({ name, file }) => ({ source, output: name, file }))),
      );
      const under = (name: string): Carrier[] =>
        inputs.filter(({ keys }) => keys[0] === name).map((input) => ({ ...input, keys: input.keys.slice(1) }));
      given.set(key, new Map(declared.map(({ name }) => [name, under(name)])));
    }
    const { uses, calls } = outputFlow(code, {
      variables: given.get(key),
      states: await standInsIn(context, directory),
    });
    refuse(context, key === "" ? uses : uses.map((use) => ({ ...use, file: `${use.file} of the module ${key}` })));
    for (const [label, variables] of calls) given.set(key === "" ? label : `${key}.${label}`, variables);
  }
}

/** From the label of a `dependency` block to the ids of the layers that it stands for. */
function fromDependency<T extends { source: string | undefined }>({ job }: RunContext, found: T): T[] {
  return job.layer.reads
    .filter(({ via, name }) => via === "dependency" && name === (found.source ?? name))
    .map(({ layer }) => ({ ...found, source: layer }));
}

function refuse({ job }: RunContext, uses: readonly OutputUse[]): void {
  for (const { source, output, file } of uses) {
    const { id, withheld = [] } = job.upstreams.find((upstream) => upstream.id === source) ?? {};
    if (output !== undefined && withheld.includes(output)) {
      const what = `The output ${output} of ${id} is sensitive, and withheld from this profile`;
      throw new RunFailure("engine", `${what}, but ${file} uses it. ${ADVICE}`);
    }
    if (output === undefined && withheld.length > 0) {
      const what = `${file} uses all outputs of ${id} at once, and these are sensitive and withheld from this profile`;
      throw new RunFailure(
        "engine",
        `${what}: ${listOf(withheld)}. Name the outputs that it needs one by one. ${ADVICE}`,
      );
    }
  }
}
