import type { Repository } from "../config/deployment.ts";
import type { Job } from "../runs/protocol.ts";

/** The directory, origin and branch that `git clone` would give this repository. */
export function clonePlace({ name, url, branch, checkout }: Repository): NonNullable<Job["clone"]> {
  const origin = (checkout?.origin ?? url).replace(/^(https?:\/\/)[^/]*@/i, "$1");
  const last = origin
    .replace(/\/*(\/\.git\/*)?$/, "")
    .replace(/^.*[/:]/, "")
    .replace(/\.git$/, "");
  return { directory: checkout?.directory ?? (/^\.{0,2}$/.test(last) ? name : last), origin, branch };
}
