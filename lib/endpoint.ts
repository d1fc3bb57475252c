import { AccessLogFormat } from "aws-cdk-lib/aws-apigateway";
import { HttpApi, HttpMethod, HttpStage, LogGroupLogDestination } from "aws-cdk-lib/aws-apigatewayv2";
import { HttpIamAuthorizer } from "aws-cdk-lib/aws-apigatewayv2-authorizers";
import { HttpLambdaIntegration } from "aws-cdk-lib/aws-apigatewayv2-integrations";
import type { IFunction } from "aws-cdk-lib/aws-lambda";
import type { IQueue } from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";
import type { z } from "zod";
import type { Env as ApiEnv } from "../lambdas/api/contract.ts";
import type { Env as GatewayEnv } from "../lambdas/gateway/contract.ts";
import type { Env as WebhookEnv } from "../lambdas/webhook/contract.ts";
import { secretNames } from "../src/core/config/secret-names.ts";
import { METRICS_PATH } from "../src/core/metrics/catalogue.ts";
import { GATEWAY_ROUTES } from "../src/core/runs/protocol.ts";
import { accept } from "./accept.ts";
import { DEPLOYMENT_FILE } from "./deployment-layer.ts";
import { Doctor } from "./doctor.ts";
import type { Foundation } from "./foundation.ts";
import { logGroup } from "./log-group.ts";
import { TostadaFunction } from "./tostada-function.ts";

/** An HTTP API waits 30 s for an answer. */
const TIMEOUT_SECONDS = 29;

const ACCESS_LOG = JSON.stringify({
  requestId: "$context.requestId",
  ip: "$context.identity.sourceIp",
  route: "$context.routeKey",
  status: "$context.status",
  milliseconds: "$context.responseLatency",
  error: "$context.error.message",
});

/** The one way in: for git hosts, for runners and for people. */
export class Endpoint extends Construct {
  readonly api: HttpApi;

  constructor(scope: Construct, id: string, foundation: Foundation, signals: IQueue, downloader: IFunction) {
    super(scope, id);
    this.api = new HttpApi(this, "Http", { apiName: foundation.names.prefix, createDefaultStage: false });
    new HttpStage(this, "Stage", {
      httpApi: this.api,
      autoDeploy: true,
      // For each route, so a flood of webhooks does not use up the runners' share.
      throttle: { rateLimit: 100, burstLimit: 200 },
      accessLogSettings: {
        destination: new LogGroupLogDestination(logGroup(this, foundation.names.logGroup("http"))),
        format: AccessLogFormat.custom(ACCESS_LOG),
      },
    });
    this.routeWebhooks(foundation, signals);
    this.routeRunners(foundation);
    this.routeApi(foundation, signals, downloader);
  }

  private routeWebhooks(foundation: Foundation, signals: IQueue): void {
    const { prefix } = foundation.names;
    const { lambda } = new TostadaFunction(this, "Webhook", {
      foundation,
      lambda: "webhook",
      environment: {
        DEPLOYMENT_FILE,
        SECRET_PREFIX: prefix,
        SIGNAL_QUEUE_URL: signals.queueUrl,
        TABLE_NAME: foundation.storage.table.tableName,
      } satisfies z.input<typeof WebhookEnv>,
      may: { secrets: [secretNames.webhookSecret(prefix, "*")], sendTo: signals, items: { PutItem: ["arrivals#"] } },
      timeoutSeconds: 10,
    });
    const routes = this.api.addRoutes({
      path: "/webhooks/{repository}",
      methods: [HttpMethod.POST],
      integration: new HttpLambdaIntegration("Webhook", lambda),
    });
    for (const route of routes) accept(route, { APIG4: "The function checks the git host's signature of the body." });
  }

  private routeRunners(foundation: Foundation): void {
    const { table, bucket, stateBucket } = foundation.storage;
    const { lambda } = new TostadaFunction(this, "Gateway", {
      foundation,
      lambda: "gateway",
      environment: {
        DEPLOYMENT_FILE,
        TABLE_NAME: table.tableName,
        BUCKET_NAME: bucket.bucketName,
        STATE_BUCKET_NAME: stateBucket.bucketName,
      } satisfies z.input<typeof GatewayEnv>,
      // A presigned link acts with these rights, not with those of the runner that holds it.
      may: {
        table: ["GetItem", "PutItem", "Query", "BatchGetItem"],
        get: ["snapshots", "kept", "outputs", "plans", "runs", "code", "blobs", "values", "rescued"],
        put: ["runs", "rescued"],
      },
      timeoutSeconds: TIMEOUT_SECONDS,
    });
    const integration = new HttpLambdaIntegration("Gateway", lambda);
    const authorizer = new HttpIamAuthorizer();
    for (const path of Object.values(GATEWAY_ROUTES)) {
      this.api.addRoutes({ path, methods: [HttpMethod.POST], integration, authorizer });
    }
  }

  private routeApi(foundation: Foundation, signals: IQueue, downloader: IFunction): void {
    const { names, storage, bus, deployment } = foundation;
    // A promotion is a pull request. The API gets no host token of a repository without stages.
    const promoting = deployment.repositories.filter(({ promotion }) => promotion.length > 0);
    const doctor = new Doctor(this, "Doctor", foundation, this.api.apiEndpoint).lambda;
    const { lambda } = new TostadaFunction(this, "Api", {
      foundation,
      lambda: "api",
      environment: {
        DEPLOYMENT_FILE,
        SECRET_PREFIX: names.prefix,
        SIGNAL_QUEUE_URL: signals.queueUrl,
        TABLE_NAME: storage.table.tableName,
        BUCKET_NAME: storage.bucket.bucketName,
        EVENT_BUS_NAME: bus.eventBusName,
        DOCTOR_FUNCTION: doctor.functionName,
        DOWNLOAD_FUNCTION: downloader.functionName,
      } satisfies z.input<typeof ApiEnv>,
      may: {
        secrets: [
          secretNames.apiToken(names.prefix),
          ...promoting.map(({ name }) => secretNames.hostToken(names.prefix, name)),
        ],
        sendTo: signals,
        table: ["GetItem", "PutItem", "Query", "BatchGetItem", "DeleteItem"],
        get: ["runs", "plans", "code", "blobs", "values"],
        put: ["uploads", "values"],
        indexes: ["status", "due"],
        remove: ["mirror"],
        invoke: downloader,
        also: [{ actions: ["lambda:InvokeFunction"], resources: [doctor.functionArn] }],
        publish: true,
      },
      timeoutSeconds: TIMEOUT_SECONDS,
      memoryMiB: 1024,
    });
    const integration = new HttpLambdaIntegration("Api", lambda);
    const routes = [
      // AWS does not say whether ANY here would come before the console's `GET /{proxy+}`.
      ...this.api.addRoutes({ path: "/api/{proxy+}", methods: [HttpMethod.ANY, HttpMethod.GET], integration }),
      ...this.api.addRoutes({ path: METRICS_PATH, methods: [HttpMethod.GET], integration }),
    ];
    for (const route of routes) accept(route, { APIG4: "The function checks the caller's bearer token." });
  }
}
