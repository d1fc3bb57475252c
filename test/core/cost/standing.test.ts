import { expect, it } from "vitest";
import { Deployment } from "../../../src/core/config/deployment.ts";
import { standingOf } from "../../../src/core/cost/standing.ts";
import { everyFeature, synthesize } from "../../lib/synthesize.ts";

const least = {
  repositories: [{ name: "infra", host: "github" as const, url: "https://github.com/example/infra", profile: "p" }],
  profiles: { p: {} },
};
const BILLED_BY_TIME = /NatGateway|EIP|KMS::Key|CompositeAlarm|MetricFilter|LoadBalancer|ECS::Service|WAF/;

it.each([
  ["the smallest deployment", { ...least, monitoring: { cloudWatch: false } }],
  [
    "one that polls",
    {
      ...least,
      signIn: { oidc: { issuer: "https://id.example.com", clientId: "tostada" } },
      monitoring: { dashboard: false, alarms: { driftAge: false as const } },
      repositories: [
        ["github", "1m"],
        ["git", "60s"],
        ["gitlab", "5m"],
      ].map(([host, poll]: any) => ({ ...least.repositories[0]!, name: host, host, poll })),
    },
  ],
  ["one with every feature", everyFeature()],
])("counts what the template of %s is billed for while idle", (_, props) => {
  const template = synthesize(props);
  const { tickMinutes, pollMinutes, accountMinutes, ...counts } = standingOf(Deployment.parse(props));
  expect(counts).toEqual({
    secrets: template.all("SecretsManager::Secret").length,
    alarms: template.all("CloudWatch::Alarm").length,
    dashboards: template.all("CloudWatch::Dashboard").length,
    polledQueues: template.all("Lambda::EventSourceMapping").length,
  });
  const schedules = template.all("Events::Rule").flatMap(({ properties }) => properties.ScheduleExpression ?? []);
  const rate = (n: number) => (n === 60 ? "rate(1 hour)" : `rate(${n} minute${n > 1 ? "s" : ""})`);
  expect(schedules).toEqual([...accountMinutes, tickMinutes, ...pollMinutes].map(rate));
  expect(template.resources.map(({ type }) => type).filter((type) => BILLED_BY_TIME.test(type))).toEqual([]);
  expect(template.all("EC2::VPCEndpoint").map(({ properties }) => properties.VpcEndpointType)).not.toContain(
    "Interface",
  );
});
