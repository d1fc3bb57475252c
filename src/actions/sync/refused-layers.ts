import type { Bucket } from "../../adapters/bucket.ts";
import { Layout } from "../../core/git/snapshot-format.ts";
import type { Sync } from "./context.ts";
import { packsOf } from "./snapshot.ts";

/**
 * The layers whose plan a runner refused, if the new snapshot has files or history that the last one lacked. Discovery
 * did not see such a layer need them, so its fingerprint stays the same and nothing else would have it planned again.
 */
export async function refusedWithLess(
  { table, bucket, repository }: Sync,
  last: string | undefined,
  snapshot: string,
): Promise<Set<string>> {
  const before = last === undefined || last === snapshot ? [] : await gapsIn(bucket, last);
  const now = new Set(before.length > 0 ? await gapsIn(bucket, snapshot) : []);
  if (before.every((gap) => now.has(gap))) return new Set();
  const layers = await table.layers.list({ repository: repository.name, layer: "" });
  return new Set(layers.filter(({ planFailure }) => planFailure?.isRefusal).map(({ definition }) => definition.id));
}

async function gapsIn(bucket: Bucket, snapshot: string): Promise<string[]> {
  const key = (await packsOf(bucket, snapshot))?.find((pack) => pack.endsWith(".layout"));
  const bytes = key === undefined ? undefined : await bucket.get(key);
  const layout = bytes && Layout.parse(JSON.parse(new TextDecoder().decode(bytes)));
  return [
    ...(layout?.missing ?? []).map(([path]) => `file ${path}`),
    ...(layout?.repositories ?? []).flatMap(({ path, noHistory }) => (noHistory ? [`history ${path}`] : [])),
  ];
}
