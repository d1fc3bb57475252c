import { z } from "zod";
import { PRODUCTS } from "./products.ts";

/** What last wrote a state. A state records only the version, so the engine is absent where nothing else tells it. */
export const StateEngine = z.object({
  engine: z.enum(["opentofu", "terraform"]).optional(),
  version: z.string().max(200),
});
export type StateEngine = z.infer<typeof StateEngine>;

interface Planned {
  readonly engineVersion: string;
  readonly stateEngine?: StateEngine | undefined;
}

export function describeEngine({ engine, version }: StateEngine): string {
  return `${engine ? PRODUCTS[engine].title : "version"} ${version}`;
}

/** The engine that made a plan, without the Terragrunt over it. */
export function engineOf({ engineVersion }: Planned): StateEngine | undefined {
  const [, title, version] = /^(OpenTofu|Terraform) (\S+)/.exec(engineVersion) ?? [];
  return version === undefined ? undefined : { engine: title === "OpenTofu" ? "opentofu" : "terraform", version };
}

/** The engine and version that an apply of the plan would move the state to, if they are not those that wrote it. */
export function newEngineOf(plan: Planned): string | undefined {
  const [own, writer] = [engineOf(plan), plan.stateEngine];
  return own && writer && describeEngine(own) !== describeEngine(writer) ? describeEngine(own) : undefined;
}

export function describeEngineChange(plan: Planned): string | undefined {
  const next = newEngineOf(plan);
  if (next === undefined || !plan.stateEngine) return undefined;
  return `Its state was written by ${describeEngine(plan.stateEngine)}, and an apply rewrites it with ${next}.`;
}
