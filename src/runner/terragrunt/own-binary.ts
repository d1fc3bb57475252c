import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { isInside } from "../checkout.ts";
import { Collector, Engine } from "../engine/engine.ts";
import { RunFailure } from "../failure.ts";

/**
 * A `terraform_binary` in the repository is a wrapper that may add anything to a call, so it runs in the engine's place.
 * Any other names a program of someone's machine, for which the layer's own version stands in.
 */
export async function withOwnBinary(engine: Engine, binary: string | undefined): Promise<Engine> {
  if (binary === undefined) return engine;
  const { context, programs, cwd, env } = engine;
  const { paths, job, log } = context;
  const own = engine.named(programs.pinned.version);
  const file = [cwd, join(paths.checkout, job.layer.path)]
    .map((directory) => resolve(directory, binary))
    .find((path) => binary.includes("/") && isInside(paths.checkout, path) && existsSync(path));
  if (file === undefined) {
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
