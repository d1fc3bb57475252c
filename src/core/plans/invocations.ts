import { z } from "zod";
import { digest } from "../digest.ts";
import { grouped } from "../group-by.ts";
import { blockAddress } from "./address.ts";
import type { PlanJson } from "./plan-json.ts";
import { type Budget, Values, valuesOf } from "./values.ts";

/** One run of an `action` block. Its addresses have no instance keys, which can be secret. */
export const Invocation = z.object({
  address: z.string(),
  type: z.string(),
  /** A digest of the instances of the action and of the resource that triggers it. */
  key: z.string(),
  trigger: z.string().optional(),
  values: Values,
});
export type Invocation = z.infer<typeof Invocation>;

export function invocationsIn({ action_invocations }: PlanJson, budget: Budget): Invocation[] {
  return action_invocations.map((one) => {
    const trigger = one.lifecycle_action_trigger?.triggering_resource_address;
    const config = {
      after: one.config_values,
      after_unknown: one.config_unknown,
      after_sensitive: one.config_sensitive,
    };
    return {
      address: blockAddress(one.address),
      type: one.type,
      key: digest([one.address, trigger]),
      trigger: trigger && blockAddress(trigger),
      values: valuesOf({ actions: ["create"], ...config }, budget),
    };
  });
}

/** A digest of what each `action` block runs, by its address. These stand among a plan's provisioners. */
export function invokedActions(invocations: readonly Invocation[]): [string, string][] {
  return grouped(invocations, ({ address }) => address).map((runs) => [
    runs[0].address,
    digest(runs.map(({ key, values }) => digest([key, values.known, values.unknown])).toSorted()),
  ]);
}
