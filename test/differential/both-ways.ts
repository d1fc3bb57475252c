import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { differences, type LayerStanding, outputsOf, type Values } from "../../bench/differential-compare.ts";
import { Clone, type Root } from "../../bench/differential-plain.ts";
import { repositoryWith, tostadaLocal } from "../support/local-command.ts";

export interface TestRoot extends Partial<Root> {
  readonly path: string;
  /** Its output `word` under the plain engine, which shows that the code does what the test means it to. */
  readonly word: string;
  /** No layer: a person applies it, whoever applies the rest. */
  readonly byHand?: boolean;
}

/** A repository whose states are files outside it, so that both sides must arrive at the same address by themselves. */
export function sharedRepository() {
  const repository = repositoryWith({});
  const states = join(repository.scratch, "states");
  const forget = () => (rmSync(states, { recursive: true, force: true }), mkdirSync(states));
  const stateFiles = () =>
    readdirSync(states, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".tfstate"))
      .toSorted();
  const clone = () => Clone.of(repository.path, repository.scratch);

  async function tostada(data: string, ...flags: string[]) {
    const { stdout, stderr } = await tostadaLocal(
      repository.path,
      "--data",
      join(repository.scratch, data),
      "--once",
      "--json",
      ...flags,
    ).ended;
    expect(stdout, stderr).toContain('"layers"');
    return new Map<string, LayerStanding>(JSON.parse(stdout).layers.map((layer: any) => [layer.id, layer]));
  }

  /** The differences by layer, leaving out those with none. Upstreams come first in `given`. */
  async function compareBothWays(given: readonly TestRoot[]): Promise<Record<string, string[]>> {
    const roots = given.map((root) => ({ id: root.path, program: "tofu" as const, ...root }));
    const layers = roots.filter(({ byHand }) => !byHand);

    forget();
    const first = await clone();
    const plain = new Map<string, Values>();
    for (const root of roots) {
      expect(await first.apply(root), root.id).not.toHaveProperty("failure");
      plain.set(root.id, outputsOf((await first.pullState(root))!));
      expect(plain.get(root.id)!.word, root.id).toBe(JSON.stringify(root.word));
    }
    const plainFiles = stateFiles();
    const planned = await tostada("planning");
    expect([...planned.keys()].toSorted()).toEqual(layers.map(({ id }) => id).toSorted());

    forget();
    for (const root of roots) if (root.byHand) await first.apply(root);
    const applied = await tostada("applying", "--apply");
    const tostadaFiles = stateFiles();
    const second = await clone();
    const found: Record<string, string[]> = {};
    for (const root of layers) {
      const lines = differences({
        applied: applied.get(root.id) ?? null,
        tostadaPlan: planned.get(root.id) ?? null,
        plainPlan: await second.plan(root),
        outputs: { plain: plain.get(root.id)!, tostada: outputsOf((await second.pullState(root)) ?? "{}") },
      });
      if (lines.length > 0) found[root.id] = lines;
    }
    const stray = tostadaFiles.filter((file) => !plainFiles.includes(file));
    return stray.length > 0 ? { ...found, "states that only Tostada made": stray } : found;
  }

  return {
    ...repository,
    states,
    compareBothWays,
    backend: (name: string) => `terraform {\n  backend "local" {\n    path = "${states}/${name}.tfstate"\n  }\n}\n`,
  };
}

/** A resource that is replaced when the expression's value changes, and that value as the output `word`. */
export const holding = (expression: string) => `
resource "terraform_data" "it" {
  triggers_replace = ${expression}
}
output "word" {
  value = terraform_data.it.triggers_replace
}
`;

export const TAKES_WORD = `variable "word" {\n  type = string\n}\n${holding("var.word")}`;
