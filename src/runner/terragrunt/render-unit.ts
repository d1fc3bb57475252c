import { existsSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { RunContext } from "../context.ts";
import type { Programs } from "../engine/programs.ts";
import { RunFailure } from "../failure.ts";
import { dialectOf } from "./dialect.ts";
import { type Invocation, runTerragrunt } from "./terragrunt.ts";

const Annotated = z.object({ value: z.unknown() }).transform(({ value }) => value);
const WithMetadata = z.object({
  dependency: z.record(z.string(), Annotated).optional(),
  terraform: Annotated.optional(),
  terraform_binary: Annotated.optional(),
  download_dir: Annotated.optional(),
});

/** The unit's configuration as Terragrunt resolves it. */
export async function renderUnit(
  context: RunContext,
  programs: Programs,
  invocation: Pick<Invocation, "upstreams" | "stderr">,
): Promise<unknown> {
  const file = join(context.paths.scratch, "rendered.json");
  const args = dialectOf(programs).render(file);
  const read = async (): Promise<unknown> => JSON.parse(await readFile(file, "utf8"));
  await rm(file, { force: true });
  try {
    await runTerragrunt(context, programs, { ...invocation, args });
    if (existsSync(file)) return await read();
  } catch (error) {
    if (!(error instanceof RunFailure && error.message.includes("panic"))) throw error;
  }
  // An `engine` block with no `meta` crashes the plain form, at times with exit code 0. This form leaves the block out.
  await runTerragrunt(context, programs, { ...invocation, args: [...args, "--with-metadata"] });
  return WithMetadata.parse(await read());
}
