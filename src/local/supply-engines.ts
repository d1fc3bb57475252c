import { delimiter, dirname, join } from "node:path";
import { ENGINE_VERSIONS, engineRelease, releasePlatform } from "../adapters/engine-release.ts";
import { firstInstalled, identify, isOnPath, suits } from "../adapters/installed-programs.ts";
import { clonedRevision } from "../adapters/local-clone.ts";
import type { LayerDefinition } from "../core/discovery/catalogue.ts";
import { discover } from "../core/discovery/discover.ts";
import { allows, engineUnder, exactVersion } from "../core/engines/choose-version.ts";
import { type Product, PRODUCTS } from "../core/engines/products.ts";
import type { Wanted } from "../core/engines/wanted.ts";
import { messageOf } from "../core/error-message.ts";
import { withLfsContent } from "../core/git/cloned-tree.ts";
import { installOnce } from "./tools/find-program.ts";

type Layer = Pick<LayerDefinition, "engine" | "versions" | "broken">;

export interface Need {
  readonly product: Product;
  readonly wanted: Wanted;
  /** One that would do. Which release meets an open constraint is otherwise for the mirror to say. */
  readonly version: string;
}

/** Puts on PATH what the layers at `HEAD` need and the machine lacks. Otherwise each task would get its own copy. */
export async function supplyEngines(repository: string): Promise<void> {
  const tree = await clonedRevision(repository, "HEAD");
  const { layers } = await discover(withLfsContent(tree)).finally(tree.close);
  for (const { product, wanted, version } of needsOf(layers, isOnPath)) {
    if (await firstInstalled(product, (one) => suits(wanted, one))) continue;
    const { program, title } = PRODUCTS[product];
    try {
      // Last, so that a layer that names no version keeps the machine's own.
      process.env.PATH = [process.env.PATH, dirname(await installEngine(product, version))].join(delimiter);
    } catch (error) {
      const why = `Installing ${title} ${version} failed: ${messageOf(error)}`;
      if (!wanted.pin && !wanted.constraints)
        throw new Error(`No engine: put ${program} on PATH. ${why}`, { cause: error });
      console.error(why);
    }
  }
}

/** Those of layers that name no version come first, so that no other layer's pin becomes their default. */
export function needsOf(layers: readonly Layer[], has: (program: string) => boolean): Need[] {
  const needs = new Map<string, Need>();
  const add = (product: Product, wanted: Wanted = {}): void => {
    const version = exactVersion(wanted) ?? ENGINE_VERSIONS[PRODUCTS[product].program];
    const key = JSON.stringify([product, wanted.pin?.text, wanted.constraints?.map(({ text }) => text)]);
    if (allows(wanted, version)) needs.set(key, { product, wanted, version });
  };
  for (const { engine, versions } of layers.filter(({ broken }) => !broken)) {
    add(engine === "terragrunt" ? engineUnder(versions, {}, has) : engine, versions?.engine);
    if (engine === "terragrunt") add(engine, versions?.terragrunt);
  }
  return [...needs.values()].toSorted((a, b) => Number(Boolean(a.wanted.pin)) - Number(Boolean(b.wanted.pin)));
}

/** The path of exactly this version, from the cache if it is there. */
export function installEngine(product: Product, version: string): Promise<string> {
  const name = PRODUCTS[product].program;
  return installOnce({
    name,
    version,
    condaPackage: product,
    inPrefix: join("bin", name),
    release: () => engineRelease(name, releasePlatform(), undefined, version),
    works: async (file) => (await identify(product, file))?.version === version,
  });
}
