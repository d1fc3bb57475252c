import { dirname, isAbsolute, join } from "node:path";
import { extract, ReadEntry } from "tar";
import type { RunContext } from "../context.ts";

const CONFIGURATION = /\.(tf|tofu|tfvars|hcl)(\.json)?$/;

/**
 * Unpacks a snapshot that 0.2.0 stored, as it did: a removed layer may still wait for its destruction with one. Strict,
 * because a file of code that is silently left out would be planned as the destruction of its resources.
 */
export async function unpackTar({ paths, log }: RunContext, file: string): Promise<void> {
  const escaping: string[] = [];
  await extract({
    file,
    cwd: paths.checkout,
    strict: true,
    preserveOwner: false,
    filter: (path, entry) => {
      if (!(entry instanceof ReadEntry) || entry.type !== "SymbolicLink") return true;
      const target = entry.linkpath ?? "";
      const stays = !isAbsolute(target) && !/^\.\.(\/|$)/.test(join(dirname(path), target));
      if (!stays) escaping.push(path);
      return stays;
    },
  });
  for (const path of escaping) {
    if (CONFIGURATION.test(path))
      throw new Error(`${path} is a link that leads out of the repository. Commit the file itself.`);
    log.note(`${path} is a link that leads out of the repository, and is left out.`);
  }
}
