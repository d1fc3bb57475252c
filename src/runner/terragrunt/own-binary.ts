import { existsSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import { isInside } from "../checkout.ts";
import { Collector, Engine } from "../engine/engine.ts";
import type { PinnedPrograms } from "../engine/programs.ts";
import { RunFailure } from "../failure.ts";

const ENGINE_NAME = /^(?:open)?(tofu|terraform)(?:[-_@]?v?(\d+(?:\.\d+)*))?(?:\.exe)?$/;

/** Whether a name such as `terraform-1.5` means this engine. A bare name was weighed when the layer's engine was chosen. */
export function namesEngine(binary: string, { name, version }: PinnedPrograms): boolean {
  const [whole, product, series] = ENGINE_NAME.exec(basename(binary)) ?? [];
  if (product === undefined) return false;
  return whole === product || (product === name && (series === undefined || `${version}.`.startsWith(`${series}.`)));
}

/**
 * A `terraform_binary` may be a wrapper that adds anything to a call, so it runs in the engine's place. The layer's
 * engine stands in only for a program outside the repository that is named after it.
 */
export async function withOwnBinary(engine: Engine, binary: string | undefined): Promise<Engine> {
  if (binary === undefined) return engine;
  const { context, programs, cwd, env } = engine;
  const { paths, job, log } = context;
  const own = engine.named(programs.pinned.version);
  const standsIn = namesEngine(binary, programs.pinned);
  const places = binary.includes("/")
    ? [cwd, join(paths.checkout, job.layer.path)]
    : (env.PATH?.split(delimiter) ?? []);
  const file = places
    .map((directory) => resolve(directory, binary))
    .find((path) => (!standsIn || isInside(paths.checkout, path)) && existsSync(path));
  if (file === undefined) {
    if (!standsIn) {
      throw new RunFailure(
        "refused",
        `The unit's terraform_binary, ${binary}, is neither in the repository nor in the task, and may not do what ` +
          `${own} does. Add it to either, or name \`tofu\` or \`terraform\` and set \`versions\` in tostada.yaml.`,
      );
    }
    if (basename(binary) !== programs.name) log.note(`${own} stands in for the unit's terraform_binary, ${binary}.`);
    return engine;
  }
  const wrapped = new Engine(context, { ...programs, engine: file }, cwd, env, engine.carried);
  const stdout = new Collector();
  await wrapped.attempt(["--version"], { stdout });
  const [, product = "", version] = /^(OpenTofu|Terraform) v([^\s+]+)/m.exec(stdout.text) ?? [];
  if (version === programs.pinned.version && product !== "" && own.startsWith(product)) return wrapped;
  throw new RunFailure(
    "refused",
    `The unit's terraform_binary, ${binary}, runs ${version ? `${product} ${version}` : "no engine"}, but the layer is ` +
      `set to ${own}. Have it call \`${programs.name}\` from PATH, or set \`engine\` and \`versions\` in tostada.yaml.`,
  );
}
