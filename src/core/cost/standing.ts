import type { Deployment } from "../config/deployment.ts";
import { ownPollIntervals, TICK_MINUTES } from "../config/host.ts";
import { ACCOUNT_CHECK_MINUTES, hasClientSecret } from "../config/sign-in.ts";
import { slackSecrets } from "../slack/routes.ts";

export interface Standing {
  readonly secrets: number;
  readonly alarms: number;
  readonly dashboards: number;
  /** Queues that feed a function. The others cost nothing while they are empty. */
  readonly polledQueues: number;
  readonly tickMinutes: number;
  /** The intervals of the schedules that only poll. */
  readonly pollMinutes: readonly number[];
  /** With sign-in, that of the schedule that checks on the owners of tokens. */
  readonly accountMinutes: readonly number[];
}

/** What the stack is billed for even when nothing runs. A test holds this to the template. */
export function standingOf({ repositories, slack, subscribers, monitoring, signIn }: Deployment): Standing {
  const subscribed = Object.keys(subscribers).length;
  const optionalQueues = (slack ? 1 : 0) + (subscribed > 0 ? 1 : 0);
  return {
    secrets:
      1 +
      repositories.length +
      repositories.filter(({ host }) => host !== "git").length +
      subscribed +
      (hasClientSecret(signIn) ? 1 : 0) +
      slackSecrets(slack, "").length,
    alarms:
      6 + optionalQueues + (monitoring.cloudWatch ? 1 + Object.values(monitoring.alarms).filter(Boolean).length : 0),
    dashboards: monitoring.cloudWatch && monitoring.dashboard ? 1 : 0,
    polledQueues: 2 + optionalQueues,
    tickMinutes: TICK_MINUTES,
    accountMinutes: signIn ? [ACCOUNT_CHECK_MINUTES] : [],
    pollMinutes: ownPollIntervals(repositories),
  };
}
