import { attributeOf, type Block, blocksOf, type Expression } from "../../core/hcl/syntax.ts";
import { someExpression } from "../../core/hcl/walk.ts";
import type { CodeFile, Flow } from "../../core/plans/output-uses.ts";
import type { Outputs } from "../../core/plans/plan.ts";
import { ANY_KEY, asWritten, type Dependency, placeholdersOf, skipsOutputs } from "./mocks.ts";

export interface Evidence {
  readonly files: readonly CodeFile[];
  readonly flow: Flow;
  /** The blocks that `terragrunt render` showed, by label. */
  readonly rendered: ReadonlyMap<string, Dependency>;
  /** The outputs that Terragrunt was given for a block during the plan; none if it did not ask for any. */
  given(label: string, configPath: string | undefined): Outputs[];
}

/** The labels of the `dependency` blocks whose mocks the unit uses in place of values that are yet to come. */
export function mockedDependencies({ files, flow, rendered, given }: Evidence): string[] {
  const written = files.flatMap(({ body }) => blocksOf(body, "dependency"));
  const hasCommandSwitch = switchesByCommand(files);
  const mocked = new Set<string>();

  const judge = (label: string, block: Dependency, isRendered: boolean): void => {
    const sources = written.filter(({ labels }) => labels[0] === label);
    const answers = given(label, block.config_path ?? undefined);
    // What is skipped for a plan may be read for the apply, so its mocks are no constants.
    const isForPlans = answers.length === 0 && sources.some(hasCommandSwitch);
    const judged = isForPlans ? { ...block, enabled: true, skip: false, skip_outputs: false } : block;
    // A block that is only written, and was not asked for, is either switched off or not this unit's.
    const outputs = answers.length > 0 ? answers : isRendered || isForPlans || skipsOutputs(block) ? [{}] : [];
    const keys = outputs.flatMap((real) => placeholdersOf(judged, real));
    if (keys.length > 0 && (sources.length === 0 || uses(flow, label, keys))) mocked.add(label);
  };
  for (const [label, block] of rendered) judge(label, block, true);
  for (const block of written) {
    const [label = ""] = block.labels;
    if (
      !rendered.has(label) ||
      (written.filter(({ labels }) => labels[0] === label).length > 1 && readsOtherConfig(files))
    )
      judge(label, asWritten(block), false);
  }
  return [...mocked].toSorted();
}

function uses({ uses: all, inputs }: Flow, label: string, keys: readonly string[]): boolean {
  const isOfIt = ({ source }: { source: string | undefined }): boolean => (source ?? label) === label;
  const isMock = (output: string | undefined): boolean =>
    output === undefined || keys.includes(output) || keys.includes(ANY_KEY);
  return inputs.some(isOfIt) || all.some((use) => isOfIt(use) && isMock(use.output));
}

function calls(expression: Expression, names: readonly string[]): boolean {
  return someExpression(expression, (part) => part.kind === "call" && names.includes(part.name));
}

function readsOtherConfig(files: readonly CodeFile[]): boolean {
  const bodies = files.flatMap(({ body }) => [body, ...body.blocks]);
  return bodies.some(({ attributes }) => attributes.some(({ value }) => calls(value, ["read_terragrunt_config"])));
}

/** Tells whether a block is switched off or skipped by something that depends on the command, directly or through locals. */
function switchesByCommand(files: readonly CodeFile[]): (block: Block) => boolean {
  const locals = files.flatMap(({ body }) => blocksOf(body, "locals")).flatMap(({ attributes }) => attributes);
  const varying = new Set<string>();
  const varies = (value: Expression): boolean =>
    calls(value, ["get_terraform_command", "get_terraform_cli_args"]) ||
    someExpression(value, (part) => part.kind === "member" && varying.has(part.name));
  for (let known = -1; known < varying.size;) {
    known = varying.size;
    for (const { name, value } of locals) if (varies(value)) varying.add(name);
  }
  return (block) =>
    ["enabled", "skip_outputs"].some((name) => {
      const value = attributeOf(block, name)?.value;
      return value !== undefined && varies(value);
    });
}
