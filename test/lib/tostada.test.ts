import { readFileSync } from "node:fs";
import { Annotations, Match } from "aws-cdk-lib/assertions";
import { Bucket } from "aws-cdk-lib/aws-s3";
import { describe, expect, it } from "vitest";
import { Tostada, type TostadaProps } from "../../lib/tostada.ts";
import { FOLDERS } from "../../src/core/storage-layout.ts";
import { Delivery } from "../../src/core/store/webhook.ts";
import { inputFor } from "../../src/local/aws/event-rules.ts";
import { judgeCall } from "../support/iam.ts";
import {
  everyFeature,
  everyFeatureTemplate,
  EXISTING_ROLE,
  SECRET_ARN,
  synthesize,
  type Synthesized,
  synthesizeStack,
} from "./synthesize.ts";

const template = everyFeatureTemplate();
const propertiesOf = (type: string) => template.all(type).map(({ properties }) => properties);
const withProd = (prod: object): TostadaProps => {
  const props = everyFeature();
  return { ...props, profiles: { ...props.profiles, prod } };
};
const networkOf = (of: Synthesized) =>
  JSON.parse(of.one("StepFunctions::StateMachine").properties.DefinitionString).States["Use prod plan"].Parameters;

describe("the construct", () => {
  it.each([
    ["a size that Fargate lacks", { cpu: 256, memory: 8192 }, "Fargate pairs 256 CPU units"],
    ["another region", { environment: { AWS_REGION: "eu-west-1" } }, "set the region in the provider block"],
    ["a variable set twice", { environment: { A: "1" }, plan: { secrets: { A: "a" } } }, "keep one of the two"],
    ["a wildcard as a secret", { apply: { secrets: { A: "prod/*" } } }, "name or ARN of a Secrets Manager secret"],
    ["one role for both phases", { accounts: { a: { plan: EXISTING_ROLE, apply: EXISTING_ROLE } } }, "is also"],
    ["a role as a policy", { plan: { policies: ["arn:aws:iam::123456789012:role/A"] } }, "or a policy's ARN"],
  ])("refuses %s", (_, prod, message) => {
    expect(() => synthesize(withProd(prod))).toThrow(message);
  });

  it("warns of a secret's name that looks like the end of an ARN", () => {
    synthesizeStack((stack) => {
      new Tostada(stack, "Tostada", withProd({ plan: { secrets: { A: "prod/api-secret" } } }));
      Annotations.fromStack(stack).hasWarning("*", Match.stringLikeRegexp("prod/api-secret.*full ARN"));
    });
  });

  it("can stand twice in one stack without sharing a name", () => {
    const both = synthesizeStack((stack) => ["A", "B"].map((id) => new Tostada(stack, id, everyFeature())));
    const named = both.resources.filter(({ name }) => name.includes("tostada-")).map(({ arn }) => arn);
    expect(named.length).toBeGreaterThan(80);
    expect(new Set(named).size).toBe(named.length);
  });

  it("lets an app grant a runner's role more", async () => {
    const granted = synthesizeStack((stack) => {
      const tostada = new Tostada(stack, "Tostada", everyFeature());
      Bucket.fromBucketName(stack, "Own", "own-state").grantRead(tostada.runnerRole("prod", "plan"));
      expect(() => tostada.runnerRole("audit", "apply")).toThrow('no apply role for "audit"');
    });
    const roleArn = granted.one("ECS::TaskDefinition", "-prod-plan").properties.TaskRoleArn;
    const call = { roleArn, action: "s3:GetObject", resource: "arn:aws:s3:::own-state/key" };
    expect([await judgeCall(template, call), await judgeCall(granted, call)]).toEqual(["denied", "allowed"]);
  });

  it("tells the operator each repository's webhook URL and secrets", () => {
    const outputs = Object.values(template.outputs).join("\n");
    expect(outputs).toContain(`${template.one("ApiGatewayV2::Api").attributes.ApiEndpoint}/webhooks/legacy`);
    for (const { name } of template.all("SecretsManager::Secret")) expect(outputs).toContain(name);
  });
});

describe("storage", () => {
  it("is encrypted, recoverable and kept when the stack is deleted", () => {
    synthesizeStack((stack) => {
      const stores = new Tostada(stack, "Tostada", everyFeature()).node
        .findAll()
        .filter((each: any) => ["AWS::S3::Bucket", "AWS::DynamoDB::Table"].includes(each.cfnResourceType));
      expect(stores.map((each: any) => each.cfnOptions.deletionPolicy)).toEqual(Array(3).fill("RetainExceptOnCreate"));
    });
    const bucket = { VersioningConfiguration: { Status: "Enabled" }, BucketEncryption: expect.anything() };
    expect(propertiesOf("S3::Bucket")).toMatchObject([bucket, bucket]);
    expect(propertiesOf("DynamoDB::Table")[0].PointInTimeRecoverySpecification.PointInTimeRecoveryEnabled).toBe(true);
  });

  it("expires only the folders that are meant to, and never a present state", () => {
    const [control, state] = propertiesOf("S3::Bucket").map(({ LifecycleConfiguration }) =>
      LifecycleConfiguration.Rules.filter((rule: any) => rule.ExpirationInDays),
    );
    const days = Object.fromEntries(
      control.map((rule: any) => [rule.Prefix.replace(/\/$/, ""), rule.ExpirationInDays]),
    );
    expect(days).toEqual(FOLDERS);
    expect(state).toEqual([]);
  });

  it("generates Tostada's own secrets and leaves the others empty", () => {
    const generated = propertiesOf("SecretsManager::Secret").map((secret) => [
      secret.Name.split("/").at(-1),
      "GenerateSecretString" in secret,
    ]);
    const slack = { slack_webhook: false, payments: false, slack_bot_token: false, slack_signing_secret: false };
    const expected = { api_token: true, webhook_secret: true, host_token: false, signing_secret: true, ...slack };
    expect(Object.fromEntries(generated)).toEqual(expected);
  });
});

describe("runners", () => {
  it("get their clusters only once an empty one has had time to make ECS's service-linked role", () => {
    const primer = template.one("ECS::Cluster", "_primer");
    expect(primer.properties.CapacityProviders).toBeUndefined();
    const roles = template.all("IAM::Role").filter(({ dependsOn }) => dependsOn.includes(primer.logicalId));
    expect(roles).toHaveLength(1);
    const others = template.all("ECS::Cluster").filter((cluster) => cluster !== primer);
    expect(others.map(({ dependsOn }) => dependsOn)).toEqual([[roles[0]!.logicalId], [roles[0]!.logicalId]]);
  });

  it("have no apply role or definition where nothing can apply", () => {
    const tasks = template.all("ECS::TaskDefinition").map(({ name }) => name.replace(/^tostada-\w+-/, ""));
    expect(tasks).toEqual(["prod-plan", "prod-apply", "prod2-plan", "prod2-apply", "audit-plan"]);
    const ours = template.all("IAM::Role").filter(({ arn }) => arn.includes("/runners/"));
    expect([...ours, ...template.all("IAM::RolePolicy")]).toHaveLength(2 * tasks.length);
  });

  it("get their profile's size, image, environment and secrets, and time to stop", () => {
    expect(template.one("ECS::TaskDefinition", "-prod2-plan").properties).toMatchObject({
      Cpu: "2048",
      Memory: "8192",
      EphemeralStorage: { SizeInGiB: 50 },
      RuntimePlatform: { CpuArchitecture: "ARM64" },
      ContainerDefinitions: [{ Image: expect.stringMatching(/tools\/runner:7$/) }],
    });
    expect(template.one("ECS::TaskDefinition", "-prod-apply").properties.ContainerDefinitions).toMatchObject([
      {
        Image: expect.stringMatching(/^public\.ecr\.aws\/docker\/library\/node:24\.\d+\.\d+-bookworm$/),
        Environment: expect.arrayContaining([{ Name: "TF_LOG", Value: "warn" }]),
        Secrets: [
          { Name: "TOKEN", ValueFrom: "arn:aws:secretsmanager:us-east-1:123456789012:secret:prod/write_token" },
          { Name: "PASSWORD", ValueFrom: `${SECRET_ARN}:password::` },
          { Name: "KEY", ValueFrom: "arn:aws:ssm:us-east-1:123456789012:parameter/prod/apply/key" },
        ],
        StopTimeout: 120,
        LinuxParameters: { InitProcessEnabled: true },
      },
    ]);
    expect(template.one("ECS::TaskDefinition", "-prod-apply").properties).not.toHaveProperty("EphemeralStorage");
  });

  it("run in public subnets with no NAT and no way in", () => {
    const Subnets = template.all("EC2::Subnet").map(({ ref }) => ref);
    expect(networkOf(template)).toMatchObject({ assignPublicIp: "ENABLED", place: { subnetIds: Subnets } });
    expect(template.all("EC2::NatGateway")).toEqual([]);
    expect(template.one("EC2::SecurityGroup").properties.SecurityGroupIngress).toBeUndefined();
  });

  it("run without a public address in an existing VPC", () => {
    const existing = synthesize({ ...everyFeature(), network: { vpcId: "vpc-1", subnetIds: ["subnet-1"] } });
    expect(networkOf(existing)).toMatchObject({ assignPublicIp: "DISABLED", place: { subnetIds: ["subnet-1"] } });
    expect(existing.one("EC2::SecurityGroup").properties.VpcId).toBe("vpc-1");
    expect(existing.all("EC2::VPC")).toEqual([]);
  });
});

describe("wiring", () => {
  it("asks for a role's signature on the runner's routes", () => {
    const routes = propertiesOf("ApiGatewayV2::Route").map((route) => [route.RouteKey, route.AuthorizationType]);
    expect(Object.fromEntries(routes)).toEqual({
      "POST /webhooks/{repository}": "NONE",
      "POST /slack/actions": "NONE",
      "GET /mirror/{proxy+}": "NONE",
      "POST /runner/claim": "AWS_IAM",
      "POST /runner/link": "AWS_IAM",
      "ANY /api/{proxy+}": "NONE",
      "GET /api/{proxy+}": "NONE",
      "GET /metrics": "NONE",
      "GET /auth/{step}": "NONE",
      "POST /auth/{step}": "NONE",
      "GET /": "NONE",
      "GET /{proxy+}": "NONE",
    });
  });

  it("fits a new account's Lambda quotas", () => {
    for (const lambda of propertiesOf("Lambda::Function")) {
      expect(lambda.ReservedConcurrentExecutions).toBeUndefined();
      expect(lambda.MemorySize).toBeLessThanOrEqual(3008);
    }
  });

  it.each(["dispatch", "prepare", "judge", "record"])("does not let Lambda take %s for a loop", (name) => {
    expect(template.one("Lambda::Function", `-${name}`).properties.RecursiveLoop).toBe("Allow");
  });

  it.each(["sync", "report", "slack", "subscribers"])(
    "feeds %s from a FIFO queue whose dead letters raise an alarm",
    (name) => {
      const lambda = template.one("Lambda::Function", `-${name}`);
      const source = propertiesOf("Lambda::EventSourceMapping").find(
        ({ FunctionName }) => FunctionName === lambda.name,
      );
      const queueAt = (arn: string) => template.all("SQS::Queue").find((queue) => queue.arn === arn)!;
      const { FifoQueue, VisibilityTimeout, RedrivePolicy } = queueAt(source.EventSourceArn).properties;
      expect([FifoQueue, source.FunctionResponseTypes]).toEqual([true, ["ReportBatchItemFailures"]]);
      expect(VisibilityTimeout).toBeGreaterThanOrEqual(6 * lambda.properties.Timeout);
      const watched = propertiesOf("CloudWatch::Alarm").map(({ Dimensions }) => Dimensions[0].Value);
      expect(watched).toContain(queueAt(RedrivePolicy.deadLetterTargetArn).name);
    },
  );

  it("sends each event where it belongs", () => {
    const routes = propertiesOf("Events::Rule").map(({ EventPattern, ScheduleExpression, Targets: [target] }) => [
      ScheduleExpression ?? EventPattern["detail-type"][0],
      EventPattern?.detail,
      target.Arn.replace(/.*:tostada-\w+-/, ""),
      target.SqsParameters?.MessageGroupId,
    ]);
    const died = {
      stateMachineArn: [template.one("StepFunctions::StateMachine").arn],
      status: ["FAILED", "TIMED_OUT", "ABORTED"],
    };
    expect(routes).toEqual([
      ["rate(1 hour)", undefined, "auth", undefined],
      ["Step Functions Execution Status Change", died, "record", undefined],
      ["Run Cancelled", undefined, "record", undefined],
      ["Work Changed", undefined, "dispatch", undefined],
      ["rate(5 minutes)", undefined, "tick", undefined],
      ["Pull Request Changed", { repository: ["infra"] }, "reports.fifo", "infra"],
      ["Pull Request Changed", { repository: ["legacy"] }, "reports.fifo", "legacy"],
      ["Layer Notice", { kind: ["state-at-risk"] }, "state-at-risk", undefined],
      ["Layer Notice", { kind: ["stale-lock"] }, "stale-lock", undefined],
      ["Layer Notice", { kind: ["drifted", "failed"] }, "slack.fifo", "slack"],
      ["Slack Due", undefined, "slack.fifo", "slack"],
      ["Value Changed", undefined, "subscribers.fifo", "deployer"],
      ["Value Changed", undefined, "subscribers.fifo", "inventory"],
    ]);
  });

  it("makes nothing for Slack or subscribers unless it is asked to", () => {
    const { resources } = synthesize({ ...everyFeature(), slack: undefined, subscribers: {} });
    expect(resources.filter(({ logicalId }) => /slack|subscriber/i.test(logicalId))).toEqual([]);
  });

  it("queues a change for each subscriber by name, and lets their function read what it sends", async () => {
    const change = {
      id: "a#1",
      key: 'a"b',
      version: 1,
      by: "b",
      at: "2026-01-01T00:00:00Z",
      deleted: false,
      sensitive: false,
    };
    const rules = propertiesOf("Events::Rule").filter(
      ({ EventPattern }) => EventPattern?.["detail-type"][0] === "Value Changed",
    );
    expect(rules.map(({ Targets }) => Delivery.parse(JSON.parse(inputFor(Targets[0], { detail: change }))))).toEqual(
      ["deployer", "inventory"].map((subscriber) => ({ subscriber, change })),
    );
    const { Role: roleArn, Environment } = template.one("Lambda::Function", "-subscribers").properties;
    const calls = [
      ["s3:GetObject", `arn:aws:s3:::${Environment.Variables.BUCKET_NAME}/values/a.json`],
      ["dynamodb:GetItem", template.one("DynamoDB::Table").arn],
      ["secretsmanager:GetSecretValue", template.one("SecretsManager::Secret", "deployer/signing_secret").arn],
      ["secretsmanager:GetSecretValue", template.one("SecretsManager::Secret", "api_token").arn],
    ] as const;
    const verdicts = calls.map(([action, resource]) => judgeCall(template, { roleArn, action, resource }));
    expect(await Promise.all(verdicts)).toEqual(["allowed", "allowed", "allowed", "denied"]);
  });

  it("sends every alarm to the topic, and has an entry for it in the docs", () => {
    const docs = readFileSync("docs/runbook.md", "utf8");
    const alarms = propertiesOf("CloudWatch::Alarm");
    expect(alarms.map(({ AlarmName }) => AlarmName)).toContainEqual(expect.stringMatching(/state-at-risk$/));
    for (const { AlarmName, AlarmActions } of alarms) {
      expect(AlarmActions).toEqual([template.one("SNS::Topic").arn]);
      expect(docs).toContain(`### ${AlarmName.replace(/^tostada-\w+-/, "")}\n`);
    }
  });
});
