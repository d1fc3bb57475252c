import type { Run } from "../../core/runs/run.ts";
import type { JobUpstream } from "../../core/runs/upstreams.ts";
import type { Ports } from "../ports.ts";
import { readOutputs } from "./outputs.ts";

export async function handOver({ bucket }: Ports<"bucket">, upstream: Run["upstreams"][number]): Promise<JobUpstream> {
  const { id, path, withSensitive } = upstream;
  const all = Object.entries({
    ...(await readOutputs(bucket, upstream.earlier)),
    ...(await readOutputs(bucket, upstream.outputs)),
  });
  const withheld = all.filter(([, { sensitive }]) => sensitive && !withSensitive).map(([name]) => name);
  return { id, path, withheld, outputs: Object.fromEntries(all.filter(([name]) => !withheld.includes(name))) };
}
