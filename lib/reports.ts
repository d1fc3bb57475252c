import { Construct } from "constructs";
import type { z } from "zod";
import type { Env } from "../lambdas/report/contract.ts";
import { secretNames } from "../src/core/config/secret-names.ts";
import { DEPLOYMENT_FILE } from "./deployment-layer.ts";
import { eventPattern } from "./event-pattern.ts";
import type { Foundation } from "./foundation.ts";
import { forward, queueForRules } from "./rule-queue.ts";
import { TostadaFunction } from "./tostada-function.ts";

const TIMEOUT_SECONDS = 60;

/** Writes each pull request's comment and status. */
export class Reports extends Construct {
  constructor(scope: Construct, id: string, foundation: Foundation, publicUrl: string) {
    super(scope, id);
    const { names, storage, deployment } = foundation;
    const reports = queueForRules(this, {
      foundation,
      name: "reports",
      loss: "A pull request's comment or status could not be written.",
      timeoutSeconds: TIMEOUT_SECONDS,
    });
    // A rule's message group is fixed, so a rule for each repository keeps one host's outage from holding up the rest.
    for (const { name } of deployment.repositories) {
      const pattern = eventPattern("Pull Request Changed", { repository: [name] });
      forward(this, `Report-${name}`, foundation, pattern, reports.queue, name);
    }
    const report = new TostadaFunction(this, "Report", {
      foundation,
      lambda: "report",
      environment: {
        DEPLOYMENT_FILE,
        SECRET_PREFIX: names.prefix,
        PUBLIC_URL: publicUrl,
        TABLE_NAME: storage.table.tableName,
        BUCKET_NAME: storage.bucket.bucketName,
        EVENT_BUS_NAME: foundation.bus.eventBusName,
        DEAD_LETTER_QUEUE_URL: reports.deadLetters.queueUrl,
      } satisfies z.input<typeof Env>,
      may: {
        secrets: [secretNames.hostToken(names.prefix, "*")],
        table: ["GetItem", "PutItem", "Query", "BatchGetItem"],
        get: ["plans", "code"],
        sendTo: reports.deadLetters,
        publish: true,
      },
      timeoutSeconds: TIMEOUT_SECONDS,
      memoryMiB: 1024,
    });
    reports.feed(report);
  }
}
