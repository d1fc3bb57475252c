import type { Host } from "../../adapters/host.ts";
import type { Actor } from "../../core/access/authorise.ts";
import type { Repository } from "../../core/config/deployment.ts";
import { seenOf } from "../../core/scheduling/seen.ts";
import { loginOf, type Press } from "../../core/slack/press.ts";
import { approvePlan } from "../people/approve.ts";
import { identify } from "../people/identify.ts";
import { knownRepository, type PeoplePorts, recordAudit } from "../people/permit.ts";
import { rejectPlan } from "../people/reject.ts";
import { Refusal } from "../refusal.ts";

export type PressPorts = Omit<PeoplePorts, "bucket" | "signals"> & {
  connect(repository: Repository): Promise<{ host: Pick<Host, "permission" | "isMember"> }>;
};

/** Does what a button says, as the host's user that the presser is known to be. Returns them, or throws a `Refusal`. */
export async function decidePress(
  ports: PressPorts,
  { user, choice, repository: name, layer, plan }: Omit<Press, "responseUrl" | "at">,
): Promise<Actor> {
  const { deployment, table } = ports;
  const repository = knownRepository(ports, name);
  const refuse = async (actor: Actor, refusal: Refusal): Promise<never> => {
    const what = `${choice} plan ${plan} of ${layer}`;
    await recordAudit(ports, { actor, rights: ["approve"], repository: name, what, refusal: refusal.message });
    throw refusal;
  };

  const login = deployment.slack && loginOf(deployment.slack, user, repository.url);
  if (login === undefined) {
    const missing = `Tostada does not know who ${user} is on ${new URL(repository.url).host}.`;
    const cure = "The operator can add that Slack member id under slack.users in deployment.yaml.";
    return refuse({ name: `slack:${user}`, via: "slack", grants: [] }, new Refusal("forbidden", `${missing} ${cure}`));
  }
  const { host } = await ports.connect(repository);
  const actor = await identify(deployment, { host, repository: name }, login, "slack");
  if (choice === "reject") {
    await rejectPlan(ports, actor, name, { layer, plan });
    return actor;
  }
  // A message keeps its buttons when its plan is rejected, cancelled or snoozed elsewhere, and does not show that.
  const held = await table.layers.get({ repository: name, layer });
  const { rejection, plan: present } = held ?? {};
  if (rejection?.plan === plan && present?.runId === plan) {
    return refuse(
      actor,
      new Refusal("conflict", `${rejection.by} rejected that plan. Only \`tostada approve\` overrules that.`),
    );
  }
  const asTold = held?.lastStop?.plan === plan ? { ...held, lastStop: undefined } : held;
  await approvePlan(ports, actor, name, { layer, plan, seen: asTold && seenOf(asTold, []) });
  return actor;
}
