import type { Target } from "../../core/events.ts";
import { withRequest } from "../../core/scheduling/fresh-outputs.ts";
import { type ReadRequest, stirred } from "../../core/scheduling/scheduled.ts";
import { inParallel } from "../in-parallel.ts";
import type { Ports } from "../ports.ts";

/** Asks upstreams to have their outputs read again, and returns them. Asking twice does no harm. */
export function requestReads(
  { table, now }: Ports<"table" | "now">,
  requests: readonly ReadRequest[],
): Promise<Target[]> {
  return inParallel(requests, async (request) => {
    await table.layers.update(request.upstream, (held) => {
      const asked = held && withRequest(held, request);
      return asked && stirred(asked, now());
    });
    return request.upstream;
  });
}
