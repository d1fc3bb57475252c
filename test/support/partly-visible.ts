import { gateOf } from "../../src/core/promotion/gate.ts";
import { objectKeys } from "../../src/core/runs/object-keys.ts";
import { stoppedByUnreadable } from "../../src/core/scheduling/fresh-outputs.ts";
import { refOf, sourcesOf } from "../../src/core/scheduling/layer-name.ts";
import type { Layer } from "../../src/core/scheduling/layer.ts";
import type { Wait } from "../../src/core/scheduling/wait.ts";
import { afterRun, aLayer, atRest, aWorld, facts, failure, inSync, NOW, planned, start } from "./layers.ts";
import { signingIn } from "./signing-in.ts";

/** The layers of `partlyVisible` that are not under staging/. The glob of a stage and an address are no names. */
export const HIDDEN_NAMES = /prod\/\w|dev\/\w|(?<!module\.)vault|billing/;

const FAILURE = "It ran out of luck";
const promotion = [{ stages: ["dev/*", "staging/*", "prod/*"] }];
const consumes = (from: object) => ({ variable: "host", from, schema: { type: "string" } });
const pins = [{ file: "main.tf", line: 2, source: "acme/app/aws", version: "1.0.0", isExact: true }];

/** The API on layers whose reasons, findings, contracts and logs name others. `limited` has every right on staging/**. */
export async function partlyVisible() {
  const rights = ["view", "plan", "create", "approve", "override", "administer"];
  const repository = { host: "github", profile: "default", apply: "manual" };
  const here = await signingIn({
    repositories: [
      { ...repository, name: "infra", url: "https://example.com/a/infra", promotion },
      { ...repository, name: "shop", url: "https://example.com/a/shop" },
    ],
    access: [
      { who: ["group:staging"], rights, repositories: ["infra"], layers: ["staging/**"] },
      { who: ["group:staging"], rights: ["read", "write"], keys: ["teams/**"] },
      { who: ["profile:default"], rights: ["read"], keys: ["**"] },
    ],
  });
  const { table, bucket } = here.ports;
  const waiting = (layer: Layer, { status, code, reason }: Pick<Wait, "status" | "code" | "reason">): Layer => ({
    ...layer,
    status,
    reasonCode: code,
    reason,
  });

  const db = atRest(afterRun(aLayer("prod/db", { provides: { host: {} } }), failure({ message: FAILURE })));
  const vault = { ...inSync(aLayer("vault")), outputsRead: { at: NOW, failure: FAILURE } };
  const failedAfterApply = [{ kind: "hook", name: "smoke", effect: "block", gist: FAILURE, digest: "d" } as const];
  const dev = { ...inSync(aLayer("dev/app", { pins })), failedAfterApply };
  const uses = [
    consumes({ layer: "prod/db", output: "host" }),
    consumes({ repository: "shop", layer: "billing", output: "host" }),
  ];
  const app = planned(aLayer("staging/app", { pins }));
  const forerunner = { layer: dev, isSettled: true, onlyPlans: false };
  const gate = gateOf({ match: "staging/*" }, { layer: app, upstreamsChangedIn: 0 }, forerunner, NOW)!;
  const web = aLayer("staging/web", { dependsOn: ["prod/db"], consumes: uses, provides: { host: {} } });
  const ofKey = consumes({ key: "teams/domain" });
  const layers = [
    db,
    vault,
    dev,
    waiting(app, { status: "pending", code: "promotion-held", reason: gate.reason }),
    atRest(web, aWorld({}, [db])),
    waiting(
      planned(aLayer("staging/dns")),
      stoppedByUnreadable([{ name: "vault", layer: vault, obstacle: undefined }], NOW)!,
    ),
    inSync(aLayer("prod/app", { pins })),
    aLayer("prod/web", { consumes: [ofKey, consumes({ layer: "staging/web", output: "host" })] }),
    { ...aLayer("billing", { consumes: [ofKey], provides: { host: {} } }), repository: "shop" },
  ];
  for (const layer of layers) {
    const watcher = refOf(layer);
    await table.layers.put(watcher, layer);
    for (const { repository: name, layer: of } of sourcesOf(layer))
      await table.watchers.put({ repository: name, of, watcher }, watcher);
  }

  const finding = {
    message: "The output host would not fit the `schema` that prod/web has for it.",
    file: "vault/a.tf",
  };
  const check = { kind: "contract", name: "host", effect: "block" } as const;
  const plan = facts({ mocked: ["prod/db"], failedChecks: [{ ...check, gist: finding.message, digest: "d" }] });
  const run = { ...start(aLayer("staging/app")).run, claims: 1, result: { outcome: "planned", plan } as const };
  const failed = { ...start(aLayer("staging/app")).run, claims: 1, result: failure({ message: "vault has no state" }) };
  for (const one of [run, failed, start(aLayer("vault")).run]) await table.runs.put(one.id, one);
  await bucket.putJson(objectKeys.failedChecks(run.id), [{ ...check, findings: [finding] }]);
  const log = "[tostada] Using the outputs of vault\nReading ../../prod/db\nmodule.vault: Refreshing\n";
  await bucket.put(objectKeys.log(run, 0), log);

  const known = { repository: "infra", head: "c2", base: "c1", stamp: "", terms: "", outcome: "", sequence: 1 };
  const problems = [{ file: "vault/main.tf", line: 1, message: "Unclosed block" }];
  await table.pullRequests.put({ repository: "infra", number: 1 }, { ...known, number: 1, state: "open", problems });
  await table.branches.update("infra", (branch) => ({ ...branch!, problems, openPullRequests: [1] }));
  for (const [id, reason] of Object.entries({
    "staging/app": "It cannot be planned until prod/new is applied.",
    "prod/new": FAILURE,
  })) {
    const key = { repository: "infra", pullRequest: 1, layer: id };
    const rest = { listed: true, turn: 0, onRequest: false, head: "c2", after: "v2", reason };
    await table.previews.put(key, { ...aLayer(id), ...key, ...rest, change: "added", state: "deferred" });
  }
  await here.call("operator", "POST /api/v1/store/values", { key: "teams/domain", json: '"example.com"' });
  const pause = { repository: "infra", match: "{staging/dns,vault}", reason: "Until prod/db is repaired" };
  await here.call("operator", "POST /api/v1/pauses", pause);

  return { ...here, run: run.id, failed: failed.id, limited: await here.sessionOf("developer", "staging") };
}
