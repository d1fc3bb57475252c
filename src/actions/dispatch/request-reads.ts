import { withRequest, wasReadSince } from "../../core/scheduling/fresh-outputs.ts";
import { type ReadRequest, stirred } from "../../core/scheduling/scheduled.ts";
import { inParallel } from "../in-parallel.ts";
import type { Ports } from "../ports.ts";

/** Asks upstreams to have their outputs read again. Returns false if one has been read meanwhile, and so will wake nobody. */
export async function requestReads(
  { table, now }: Ports<"table" | "now">,
  requests: readonly ReadRequest[],
): Promise<boolean> {
  const areOpen = await inParallel(requests, async (request) => {
    const upstream = await table.layers.update(request.upstream, (held) => {
      const asked = held && withRequest(held, request);
      return asked && stirred(asked, now());
    });
    return !upstream || !wasReadSince(upstream, request.since);
  });
  return areOpen.every(Boolean);
}
