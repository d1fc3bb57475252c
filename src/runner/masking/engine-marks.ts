import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { attributeOf, type Block, blocksOf, type Body } from "../../core/hcl/syntax.ts";
import { loopedOutputs } from "../../core/masking/looped-outputs.ts";
import { markStateReads } from "../../core/masking/mark-state-reads.ts";
import { listOf } from "../../core/reports/list-of.ts";
import type { Engine } from "../engine/engine.ts";
import { hclString } from "../state/backend.ts";
import { installedModules, moduleCode } from "../upstreams/code-files.ts";
import { standInsIn } from "../upstreams/remote-state.ts";
import { sensitiveNamesOf, sensitiveUnitInputs } from "./sensitive-inputs.ts";

const OVERRIDE_FILE = "zz_tostada_sensitive_override.tf";

const UNMARKED_OUTPUT = /^Error: Output refers to sensitive values/;
/** The places where the engines take no sensitive value. A failed condition or a provider's error is none of them. */
const NEEDS_PLAIN_VALUE =
  /^Error: (?!Error message refers).*(for_each|count|enabled|import|index|key|source|version|backend|variable (block|decl)|sensitive)/i;

/**
 * Tells the engine which of a layer's inputs are sensitive where the code does not, so that it also hides what is made
 * from them. A saved plan holds the code as it was marked, and the plain engine has no marks on a unit's inputs or on
 * remote states. So those are set only for a trial, which shows what to mask.
 */
export class EngineMarks {
  readonly #engine: Engine;
  readonly #code: readonly Body[];
  #variables: string[];
  #isTrial = false;
  readonly #outputs = new Set<string>();
  /** By file, the code from before its reads of remote states were marked. */
  readonly #originals = new Map<string, string>();

  private constructor(engine: Engine, code: readonly Body[], variables: string[]) {
    this.#engine = engine;
    this.#code = code;
    this.#variables = variables;
  }

  static async of(engine: Engine): Promise<EngineMarks> {
    const { context, cwd, env } = engine;
    const given = new Set([...(context.job.sensitiveVariables ?? []), ...(await sensitiveUnitInputs(context))]);
    const code = (await moduleCode(cwd)).map(({ body }) => body);
    const declared = code.flatMap((body) => blocksOf(body, "variable"));
    const own = new Set(declared.filter(isMarked).flatMap(({ labels }) => labels));
    // A plan that fails early tells nothing of its variables.
    context.masker.addSensitive([...own, ...given].flatMap((name) => env[`TF_VAR_${name}`] ?? []));
    const names = new Set(declared.flatMap(({ labels }) => labels));
    return new EngineMarks(
      engine,
      code,
      [...names].filter((name) => given.has(name) && !own.has(name)),
    );
  }

  get isTrial(): boolean {
    return this.#isTrial;
  }

  /** Leaves only the marks on consumed values. */
  async endTrial(): Promise<void> {
    this.#isTrial = false;
    this.#variables = this.#variables.filter((name) => this.#isConsumed(name));
    this.#outputs.clear();
    await this.#restoreCode();
    await this.#writeOverrides();
  }

  async set(): Promise<void> {
    this.#isTrial = this.#variables.some((name) => !this.#isConsumed(name));
    await this.#writeOverrides();
    const { context } = this.#engine;
    if (!context.job.layer.reads.some(({ via }) => via === "remote-state")) return;
    for (const directory of new Set((await installedModules(this.#engine)).values())) {
      const standIns = await standInsIn(context, directory);
      if (standIns.size === 0) continue;
      const isSensitive = (block: string, output: string): boolean =>
        context.job.upstreams.some((one) => one.id === standIns.get(block) && sensitiveNamesOf(one).includes(output));
      const names = (await readdir(directory)).filter((name) => /\.(tf|tofu)$/.test(name));
      const read = async (name: string) =>
        [join(directory, name), await readFile(join(directory, name), "utf8").catch(() => "")] as const;
      const files = await Promise.all(names.map(read));
      // Code that reads its own files must find them as they are, and a file that is not UTF-8 could not be put back.
      if (files.some(([, code]) => /\.(tf|tofu)"|fileset\([^,]*(module|root|cwd|"\.)\W*,|\uFFFD/.test(code))) continue;
      for (const [file, code] of files) {
        const marked = markStateReads(code, isSensitive);
        if (marked === code) continue;
        this.#isTrial = true;
        this.#originals.set(file, code);
        await writeFile(file, marked);
      }
    }
  }

  /** After a failed plan: changes the marks if the engine refused the code over them. True if it is worth another plan. */
  async giveWay(stderr: string): Promise<boolean> {
    if (this.#variables.length + this.#originals.size === 0) return false;
    const errors = stderr.split(/^(?=(?:Error|Warning): )/m);
    const known = this.#outputs.size;
    for (const error of errors.filter((one) => UNMARKED_OUTPUT.test(one))) {
      const name = /^ +\d+: *output +"?([\w-]+)/m.exec(error)?.[1];
      if (name) this.#outputs.add(name);
    }
    const refusals = errors.filter(
      (error) => isRefusal(error) && !(this.#outputs.size > known && UNMARKED_OUTPUT.test(error)),
    );
    if (refusals.length > 0) await this.#unmark(refusals.join(""));
    else if (this.#outputs.size === known) return false;
    else {
      const names = listOf([...this.#outputs].slice(known));
      this.#engine.context.log.note(
        `Planning again, with these outputs as sensitive as their inputs: ${names}. Mark them in the code to spare that.`,
      );
    }
    await this.#writeOverrides();
    return true;
  }

  async remove(): Promise<void> {
    await rm(join(this.#engine.cwd, OVERRIDE_FILE), { force: true });
    await this.#restoreCode();
  }

  #isConsumed(variable: string): boolean {
    return this.#engine.context.job.sensitiveVariables?.includes(variable) === true;
  }

  async #unmark(refusals: string): Promise<void> {
    const mentioned = new Set([...refusals.matchAll(/\bvar(?:\.|iable ")([\w-]+)/g)].map(([, name]) => name));
    const named = this.#variables.filter((name) => mentioned.has(name));
    const dropsReads = named.length === 0 && this.#originals.size > 0;
    const dropped = named.length > 0 || dropsReads ? named : this.#variables;
    if (dropsReads) await this.#restoreCode();
    this.#variables = this.#variables.filter((name) => !dropped.includes(name));
    const what = dropsReads ? "the outputs of remote states" : listOf(dropped.map((name) => `var.${name}`));
    this.#engine.context.log.note(
      `The engine takes no sensitive value where the code uses one, so it plans again with no mark on ${what}. ` +
        "Such a value is still masked, but what is computed from it is not.",
    );
  }

  async #restoreCode(): Promise<void> {
    for (const [file, code] of this.#originals) await writeFile(file, code);
    this.#originals.clear();
  }

  async #writeOverrides(): Promise<void> {
    const block = (type: string, name: string): string => `${type} ${hclString(name)} {\n  sensitive = true\n}\n`;
    const outputs = new Set([...this.#outputs, ...loopedOutputs(this.#code, this.#variables)]);
    const blocks = [
      ...this.#variables.map((name) => block("variable", name)),
      ...[...outputs].map((name) => block("output", name)),
    ];
    const file = join(this.#engine.cwd, OVERRIDE_FILE);
    await (blocks.length > 0 ? writeFile(file, blocks.join("")) : rm(file, { force: true }));
  }
}

function isMarked(variable: Block): boolean {
  const value = attributeOf(variable, "sensitive")?.value;
  return value !== undefined && !(value.kind === "literal" && value.value === false);
}

function isRefusal(error: string): boolean {
  if (/value is marked, so must be unmarked|value has marks/.test(error) || error.includes(`on ${OVERRIDE_FILE}`))
    return true;
  // Quoted source lines and values are the user's words.
  return NEEDS_PLAIN_VALUE.test(error) && /(?<!case.|in)sensitive/i.test(error.replaceAll(/^ +(\d+:|│).*$/gm, ""));
}
