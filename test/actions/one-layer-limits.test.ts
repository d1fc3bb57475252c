import { expect, it } from "vitest";
import { fittingJob } from "../../src/actions/runs/fitting-job.ts";
import { STARTING_RULE } from "../../src/core/config/access.ts";
import { storedDefinition } from "../../src/core/discovery/stored-definition.ts";
import { summarisePlan } from "../../src/core/plans/summary.ts";
import { answerBytes, PAGE_BYTES } from "../../src/core/runs/answer-size.ts";
import { objectKeys } from "../../src/core/runs/object-keys.ts";
import { Job } from "../../src/core/runs/protocol.ts";
import { MAX_OUTPUT_BYTES, refuseBulkyOutputs } from "../../src/runner/engine/output-limit.ts";
import { hostedPorts, ROOT_MODULE } from "../support/hosted-ports.ts";
import { aLayer } from "../support/layers.ts";
import { memoryPorts } from "../support/memory-ports.ts";
import { planJson } from "../support/root-module.ts";

const many = <T>(length: number, make: (at: number) => T): T[] => Array.from({ length }, (_, at) => make(at));

it("syncs and plans a layer with 3,000 floating module sources, and the layer beside it", async () => {
  const calls = many(
    3000,
    (at) => `module "m${at}" { source = "git::https://git.example.com/acme/module-${at}.git" }\n`,
  );
  const files = { "big/main.tf": ROOT_MODULE + calls.join(""), "small/main.tf": ROOT_MODULE };
  const { look } = await hostedPorts(files, {}, { access: [STARTING_RULE] });
  const runs = await look();
  expect(runs.map(({ target }) => target.layer).toSorted()).toEqual(["big", "small"]);
  expect(JSON.stringify(runs).length).toBeLessThan(10_000);
});

it("breaks by name a layer whose definition the table cannot hold", () => {
  const { definition } = aLayer("hub", { dependsOn: many(9000, (at) => `accounts/number-${at}/network`) });
  const stored = storedDefinition(definition);
  expect(stored.broken?.message).toMatch(/hub is past the limit of 96 KiB, mostly for its dependencies/);
  expect(JSON.stringify(stored).length).toBeLessThan(1000);
});

it("hands a reader two upstreams with 3.2 MB of outputs each by way of the bucket", async () => {
  const { bucket } = await memoryPorts({}, {});
  const outputs = { big: { json: JSON.stringify("x".repeat(3_200_000)), type: "string", sensitive: false } };
  const job = Job.parse({
    phase: "plan",
    repository: "infra",
    commit: "c1",
    layer: aLayer().definition,
    timeoutSeconds: 1,
    secretNames: [],
    packs: 1,
    upstreams: ["a", "b"].map((id) => ({ id, path: id, outputs })),
    localState: false,
    keepPlan: true,
  });
  const answer = await fittingJob(bucket, "run", job);
  expect([Job.parse(answer).isInBucket, answerBytes(answer) < PAGE_BYTES]).toEqual([true, true]);
  expect(new TextDecoder().decode(await bucket.get(objectKeys.job("run"))) === JSON.stringify(job)).toBe(true);
});

it("refuses outputs past the limit before the apply, but no plan that leaves them as large as they are", () => {
  const big = "x".repeat(MAX_OUTPUT_BYTES);
  const planOf = (change: object) => planJson([], { output_changes: { bundle: change } });
  expect(() => refuseBulkyOutputs(planOf({ after: big }), {})).toThrow(/16 MiB, and the largest is bundle/);
  const present = { bundle: { json: JSON.stringify(big), type: "string", sensitive: false } };
  for (const change of [{ before: big }, { before: big, after: big }])
    expect(() => refuseBulkyOutputs(planOf(change), present)).not.toThrow();
});

it("reads a plan of 25,000 small updates", () => {
  const values = (size: number) => Object.fromEntries(many(20, (at) => [`attribute_${at}`, at === 0 ? size : at]));
  const changes = many(25_000, (at) => ({
    address: `aws_vpc.a[${at}]`,
    actions: ["update"],
    before: values(1),
    after: values(2),
  }));
  expect(summarisePlan(planJson(changes)).counts.update).toBe(25_000);
}, 120_000);
