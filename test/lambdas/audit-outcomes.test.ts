import { expect, it, onTestFinished, vi } from "vitest";
import { logger } from "../../src/adapters/logger.ts";
import { shortfallIn } from "../../src/core/access/shortfall.ts";
import { runCommand } from "../support/command.ts";
import { partlyVisible } from "../support/partly-visible.ts";

const INFRA = "POST /api/v1/repositories/infra";

it("records how each request ended", async () => {
  const { call, audit, world, ports, limited } = await partlyVisible();
  const recordOf = async (token: string, route: string, body: object) => {
    const before = (await audit()).length;
    world.now += 1000;
    const { body: answer } = await call(token, route, body);
    const records = (await audit()).slice(before);
    expect(records).toHaveLength(1);
    return { ...records[0]!, answer };
  };

  for (const [route, body] of [
    [`${INFRA}/destructions`, { layer: "staging/app" }],
    ["POST /api/v1/store/deletions", { key: "teams/domain" }],
    [`${INFRA}/approvals`, { layer: "staging/app", plan: "an-older-one" }],
    ["POST /api/v1/repositories/none/plans", { match: "**" }],
  ] as const) {
    const record = await recordOf("operator", route, body);
    expect(record, route).toMatchObject({ allowed: false, refusal: record.answer.message });
  }
  const hidden = await recordOf(limited, "POST /api/v1/store/deletions", { key: "teams/domain" });
  expect(hidden).toMatchObject({ outcome: "refused", refusal: expect.stringContaining("infra:prod/web") });
  expect(await recordOf("operator", `${INFRA}/plans`, { match: "none/*" })).toMatchObject({ outcome: "no-change" });
  const done = await recordOf("operator", `${INFRA}/plans`, { match: "vault" });
  expect([done.allowed, done.outcome]).toEqual([true, undefined]);

  const logged = vi.spyOn(logger, "error").mockReturnValue();
  onTestFinished(() => logged.mockRestore());
  ports.signals.send = () => Promise.reject(new Error("The queue is down"));
  expect(await recordOf("operator", `${INFRA}/syncs`, {})).toMatchObject({ allowed: true, outcome: "failed" });
});

it("tells an approval that skipped some layers from one that skipped all", () => {
  const [approved, skipped] = ["approved", "skipped"].map((outcome) => ({ layer: "app", outcome, detail: "Why." }));
  expect([[approved], [approved, skipped], [skipped]].map((approvals) => shortfallIn({ approvals }))).toEqual([
    undefined,
    { outcome: "partly-done", why: "app: Why." },
    { outcome: "refused", why: "app: Why." },
  ]);
});

it("finds what a person did with a token, and prints CSV that a terminal does not obey", async () => {
  const { call, mint, limited, url } = await partlyVisible();
  const { token } = (await mint(limited, { rights: ["plan"] })).body;
  await call(token, `${INFRA}/plans`, { match: "\u001B[2J\u001B]0;title\u0007\u009B31m\u202Enone" });
  const flags = ["--actor", "Developer@example.com", "--since", "2026-01-01", "--url", url, "--token", "operator"];
  const { stdout } = await runCommand("audit", "--csv", ...flags);
  expect(stdout).toMatch(/"developer@example.com \(token ci\)".*none"/);
  expect(stdout).toContain("sign in");
  expect(stdout).not.toMatch(/api-token|[^\P{C}\r\n]/u);
});
