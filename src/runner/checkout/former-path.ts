import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import { z } from "zod";
import { listOf } from "../../core/reports/list-of.ts";
import type { RunContext } from "../context.ts";

/** What the checkout was called up to 0.2.0, inside the layer's work directory. */
export const FORMER_NAME = "checkout";
const FORMER_PATH = /\/[0-9a-f]{12}\/checkout(?![\w.-])/g;
/** People cut a hash short. */
const HASH_LENGTH = 6;

const Change = z.object({
  actions: z.array(z.string()),
  before: z.unknown().optional(),
  after: z.unknown().optional(),
});
const Plan = z.object({
  resource_changes: z.array(z.object({ address: z.string(), change: Change })).nullish(),
  output_changes: z.record(z.string(), Change).nullish(),
});

type Place = Pick<RunContext, "paths"> & { job: { layer: { path: string } } };

/** A sentence if the plan changes something because the state holds the checkout's former path or name. */
export function formerPathDoubts({ paths, job }: Place, planJson: string): string[] {
  const former = join(paths.root, FORMER_NAME);
  if (paths.checkout === former) return [];
  const plan = Plan.parse(JSON.parse(planJson));
  const changes = [
    ...(plan.resource_changes ?? []),
    ...Object.entries(plan.output_changes ?? {}).map(([name, change]) => ({ address: `output.${name}`, change })),
  ]
    .filter(({ change }) => !change.actions.every((action) => action === "no-op" || action === "read"))
    .map(({ address, change: { actions, before, after } }) => ({
      address,
      // A key of `for_each` can hold it too.
      before: actions.join() === "create" ? "" : textOf([address, before]),
      after: actions.join() === "delete" ? "" : textOf([address, after]),
    }));

  const name = basename(paths.checkout);
  const places: [string, string][] = [
    [FORMER_NAME, name],
    [former, paths.checkout],
    [join(former, job.layer.path), join(paths.checkout, job.layer.path)],
  ];
  const hashes = ["md5", "sha1", "sha256"].flatMap((kind) =>
    places.map((pair) => pair.map((text) => createHash(kind).update(text).digest("hex").slice(0, HASH_LENGTH))),
  );
  const created = changes.filter(({ before }) => before === "");
  // "checkout" is an everyday word, so it counts only where the new name takes its place.
  const swaps = [[FORMER_NAME, squeezed(name)], ...hashes].map(([from = "", to = ""]) => ({
    from,
    to,
    isCreated: created.some(({ after }) => squeezed(after).includes(to)),
  }));

  const traced = changes.filter(({ before, after }) => {
    if (count(before, FORMER_PATH) > count(after, FORMER_PATH)) return true;
    const [was, is] = [squeezed(before), squeezed(after)];
    return swaps.some(({ from, to, isCreated }) => {
      const bare = (text: string): number => count(to.includes(from) ? text.replaceAll(to, " ") : text, from);
      return bare(was) > bare(is) && (after === "" ? isCreated : count(is, to) > count(was.replaceAll(from, " "), to));
    });
  });
  if (traced.length === 0) return [];
  return [
    `${listOf(traced.map(({ address }) => address))} would change because runs now work in a directory named ${name}, ` +
      `as a clone does, and the state holds the former path or its name, "${FORMER_NAME}". ` +
      "Approve the plan if that is harmless, or write the old value into the code.",
  ];
}

/** The strings and keys in a value, with what is in base64 also in clear, as user data often is. */
function textOf(value: unknown): string {
  if (typeof value === "string")
    return /^[A-Za-z0-9+/]{8,}={0,2}$/.test(value) ? `${value}\n${Buffer.from(value, "base64").toString()}` : value;
  if (Array.isArray(value)) return value.map(textOf).join("\n");
  return value && typeof value === "object" ? textOf(Object.entries(value)) : "";
}

/** A name is often put into lower case, or has its punctuation replaced. */
const squeezed = (text: string): string => text.toLowerCase().replaceAll(/[-_. ]/g, "");

const count = (text: string, part: string | RegExp): number => text.split(part).length - 1;
