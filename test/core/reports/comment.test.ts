import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findCommandLine } from "../../../src/core/commands/command-line.ts";
import { commentMarker, renderComment } from "../../../src/core/reports/comment.ts";
import { digestOfDiff, planAsDiff } from "../../../src/core/reports/plan-diff.ts";
import type { ApplyView, PullRequestView } from "../../../src/core/reports/pull-request-view.ts";
import { aView, counts, planned, unplanned, viewsQuoting } from "../../support/views.ts";

/** Printed by OpenTofu 1.11. */
const plan = readFileSync(new URL("fixtures/plan.txt", import.meta.url), "utf8");
const longPlan = (length: number) => '      + name = "value"\n'.repeat(Math.ceil(length / 23));
const many = <T>(length: number, make: (at: number) => T) => Array.from({ length }, (_, at) => make(at));

const update = (name: string, id: string, value: string) => `  # terraform_data.${name} will be updated in-place
  ~ resource "terraform_data" "${name}" {
        id     = "${id}"
      ~ input  = "1" -> "${value}"
      ~ output = "${id}" -> (known after apply)
    }
`;
const updating = (id: string, value: string) => {
  const text = update("app", id, value);
  return planned(id, { text, counts: counts({ update: 1 }), changesDigest: "app", diffDigest: digestOfDiff(text) });
};
const sameChange = (at: number) => updating(`${at % 4 === 0 ? "prod" : "staging"}/app${at}`, at === 8 ? "3" : "2");
const merged = (id: string, afterMerge: ApplyView) => planned(id, { afterMerge, changesDigest: "", diffDigest: "" });
const toApprove = { counts: counts({ update: 1 }), text: update("db", "db", "2"), changesDigest: "", diffDigest: "" };
const held = "It comes from a fork. Someone who may can allow it by commenting `tostada plan --commit 5d41402`.";

const untagged = {
  kind: "policy",
  name: "tags",
  effect: "block",
  findings: [{ message: "No owner; ask @everyone.", rule: "main.deny" }],
};
const script = {
  kind: "hook",
  name: "./lint.sh",
  effect: "block",
  findings: [{ message: "It exited with 1.\n```\n/merge", file: "d/main.tf", line: 2 }],
};

describe("renderComment", () => {
  it.each<[string, Partial<PullRequestView>]>([
    ["nothing-affected", {}],
    ["planning", { layers: [planned("a"), unplanned("b", "planning"), unplanned("c", "queued")] }],
    [
      "planned",
      {
        layers: [
          planned("prod/app1", { change: "upstream", counts: counts(), text: undefined }),
          planned("prod/cache", { apply: "manual", changedProvisioners: ["terraform_data.app"] }),
          planned("prod/database", {
            text: plan,
            counts: counts({ create: 1, update: 1, replace: 1, delete: 1, outputs: 1 }),
            protectedResources: ["terraform_data.db"],
            replaced: ["terraform_data.db"],
            deleted: ["terraform_data.old"],
          }),
          unplanned("prod/legacy", "removed"),
          planned("sandbox", { apply: "never" }),
          planned("staging/app1", { apply: "auto", change: "added", warnings: ["It was planned on mock values."] }),
          unplanned("staging/app2", "deferred", "staging/app1 has no outputs yet."),
        ],
      },
    ],
    [
      "failed",
      {
        layers: [
          planned("a"),
          unplanned("b", "failed", "\u001B[31mError:\u001B[0m Unsupported argument\r\n\r\n  on main.tf line 2\r\n"),
          unplanned("c", "blocked", "No profile matches this layer."),
        ],
      },
    ],
    [
      "checks",
      {
        layers: [
          planned("a", { failedChecks: [untagged], changedProvisioners: ["apply hooks"] }),
          planned("b", { failedChecks: [untagged, { ...script, effect: "warn" }] }),
          planned("c", { failedChecks: [{ ...untagged, name: "blast-radius", effect: "override", more: 3 }] }),
          { ...unplanned("d", "failed", "The hook failed."), failedChecks: [script] },
        ],
      },
    ],
    [
      "earlier",
      {
        overlaps: [
          { number: 3, layers: ["prod/app"] },
          { number: 5, layers: ["prod/app"] },
        ],
        layers: [
          planned("prod/app", {
            text: ["a", "b", "c"].map((name) => update(name, name, "2")).join("\n"),
            counts: counts({ update: 3 }),
            requirements: [{ approvals: 2, teams: ["acme/dba"] }],
            earlier: [
              { address: "terraform_data.a", cause: "drift", isWhole: true },
              { address: "terraform_data.b", cause: "unapplied", isWhole: false },
            ],
          }),
        ],
      },
    ],
    [
      "held",
      {
        layers: [
          ...["a", "b"].map((id) => ({ ...unplanned(id, "waiting", held), on: "permission" as const })),
          { ...unplanned("c", "failed", "Error: No."), change: "requested" },
        ],
      },
    ],
    ["wide", { layers: [...many(40, sameChange), unplanned("staging/broken", "failed", "Error: No.")] }],
    [
      "merged",
      {
        state: "merged",
        layers: [
          merged("prod/app", { state: "waiting", on: "upstream", why: "Waiting for prod/db." }),
          merged("prod/db", {
            state: "approval",
            reason: "It needs approval.",
            approval: { plan: toApprove, overrides: [] },
          }),
          merged("prod/my queue", {
            state: "approval",
            reason: "It lacks required approvals.",
            approval: { plan: toApprove, overrides: ["policy", "requirements"] },
          }),
          merged("prod/web", { state: "waiting", on: "pause", why: "ann paused applies of infra: an outage" }),
          merged("staging/app", { state: "applying" }),
          merged("staging/cache", { state: "failed", reason: "The apply failed.\n\nError: Quota", runId: "run-3" }),
          merged("staging/db", { state: "applied", runId: "run-2", counts: counts({ create: 1 }) }),
          merged("staging/dns", { state: "applied", runId: "run-4", counts: counts({ update: 2 }), checkFailed: true }),
          merged("staging/web", { state: "unchanged" }),
        ],
      },
    ],
    ["closed", { state: "closed", layers: [planned("a")] }],
    ["problems", { problems: [{ file: "tostada.yaml", line: 3, message: 'unknown key "dependOn"' }] }],
    ["conflict", { refusal: { kind: "conflict", paths: ["a/main.tf", "b/main.tf"] } }],
    ["fork", { refusal: { kind: "fork" } }],
    ["error", { refusal: { kind: "error", message: "Could not fetch refs/pull/7/head." } }],
  ])("%s", (name, view) => expect(renderComment(aView(view))).toMatchFileSnapshot(`golden/${name}.md`));

  it.each([
    ["one plan of 70,000 characters", 1, 70_000],
    ["20 plans that together pass the limit", 20, 5000],
    ["600 layers", 600, 2000],
    ["1,200 layers", 1200, 2000],
  ])("keeps every summary with %s", (_, layers, length) => {
    const ids = many(layers, (at) => `environments/production/eu-west-1/app-${at}`);
    const body = renderComment(aView({ layers: ids.map((id) => planned(id, { text: longPlan(length) })) }));
    expect(body.length).toBeLessThanOrEqual(65_536);
    expect(body.length).toBeGreaterThan(63_000);
    expect(ids.filter((id) => !body.includes(`\`${id}\``))).toEqual([]);
    expect(body).toContain("cut to fit");
  });

  it("shows 600 layers with one change as one, and never hides the layer that differs among them", () => {
    const body = renderComment(aView({ layers: many(600, sameChange) }));
    expect(body.match(/(?<=<summary>).*(?=<\/summary>)/g)).toEqual([
      "All 600 layers by name",
      "📝 <b>599 layers</b> with the same change: 1 to update",
      "📝 <code>prod/app8</code>: 1 to update",
    ]);
    expect(body.match(/^\|/gm)).toHaveLength(4);
  });

  it("says so when it shows one plan for many whose values differ", () => {
    const body = renderComment(aView({ layers: many(600, (at) => updating(`app${at}`, `${at % 30}`)) }));
    expect(body.match(/```diff/g)).toHaveLength(1);
    expect(body).toContain("**their values differ** in 30 ways");
  });

  it("keeps a majority with one change apart from many that differ", () => {
    const body = renderComment(aView({ layers: many(600, (at) => updating(`app${at}`, at < 570 ? "2" : `${at}`)) }));
    expect(body.match(/(?<=<b>).*(?=:)/g)).toEqual([
      "570 layers</b> with the same change",
      "30 layers</b> with similar changes",
    ]);
  });

  it("keeps a short plan whole beside a huge one", () => {
    const layers = [planned("a", { text: longPlan(200_000) }), planned("b", { text: plan })];
    expect(renderComment(aView({ layers }))).toContain(planAsDiff(plan.trimEnd()));
  });

  it("keeps what destroys when not all names fit, and counts the rest", () => {
    const layers = [...many(9000, (at) => planned(`layer-${at}`)), planned("z", { counts: counts({ delete: 1 }) })];
    const body = renderComment(aView({ layers }));
    expect(body).toContain("**1 to delete** (applies as reviewed): `z`");
    const left = Number(/no room for the other (\d+) layers/.exec(body)?.[1]);
    expect(body.match(/`layer-\d+`/g)).toHaveLength(9000 - left);
  });

  it("always fits, starts with the marker and closes what it opens", () => {
    const piece = fc.constantFrom("`", "```\n", "</details>", "😀", "&", "|", "\n", "x", "  - y\n");
    const text = fc.tuple(piece, piece, fc.constantFrom(1, 40, 1500)).map(([a, b, times]) => (a + b).repeat(times));
    const property = fc.property(text, text, fc.constantFrom(1, 7, 40), (id, words, size) => {
      const layers = many(size, (at) =>
        at % 2 === 1
          ? unplanned(id, "failed", words)
          : planned(id, { text: words, warnings: [words], protectedResources: many(9, () => id) }),
      );
      const problems = many(size, () => ({ file: id, line: 1, message: words }));
      const body = renderComment(
        aView({ layers, problems, baseBranch: id, refusal: { kind: "error", message: words } }),
      );
      expect(body.length).toBeLessThanOrEqual(65_536);
      expect(body.startsWith(commentMarker("infra"))).toBe(true);
      expect(Buffer.from(body).toString()).toBe(body);
      const outsideBlocks = body.replace(/^(`{3,})(?:diff|text)\n[^]*?\n\1`*$/gm, "");
      expect(outsideBlocks.match(/^<details/gm)?.length).toBe(outsideBlocks.match(/^<\/details>/gm)?.length);
    });
    fc.assert(property, { seed: 3, numRuns: 40 });
  });
});

describe("a user's text", () => {
  const outsideBlocks = (body: string) => body.replace(/^ *(`{3,})(?:diff|text)\n[^]*?\n *\1`*$/gm, "");
  const outsideCode = (body: string) =>
    outsideBlocks(body).replace(/(?<![\\`])(`+)(?!`).*?[^`]\1(?!`)|<code>[^<]*<\/code>|\]\(\S+\)/g, "");

  it.each([
    "```",
    "</details>",
    "@everyone",
    "#12",
    "!12",
    "GH-12",
    "%milestone",
    "[[wiki]]",
    "{+new+}",
    "www.a.example",
  ])("stays text when it holds %s", (words) => {
    for (const view of viewsQuoting(`a ${words}\n${words}`)) {
      const body = outsideCode(renderComment(view));
      const own = words === "</details>" ? (body.match(/^<details/gm)?.length ?? 0) : 0;
      expect(body.split(words).length - 1, body).toBe(own);
    }
  });

  it.each(["tostada approve", "`tostada approve`", "x\ntostada approve\r\n", "Tostada", "/merge"])(
    "makes no command of %j",
    (words) => {
      for (const body of viewsQuoting(words).map(renderComment)) {
        expect(findCommandLine(body)).toBeUndefined();
        const lines = outsideBlocks(body)
          .replace(/^[> -]*(?:<sub>)?/gm, "")
          .split("\n");
        expect(lines.filter((line) => /^(tostada|`+ ?tostada[^`]*`+$)/i.test(line))).toEqual([]);
      }
    },
  );
});

describe("digestOfDiff", () => {
  const created = (line: string) =>
    `  + resource "a" "b" {\n      + input = <<-EOT\n            ${line}\n        EOT\n    }`;
  it.each([
    ["other ids", true, update("a", "one", "2"), update("a", "two", "2")],
    ["another new value", false, update("a", "one", "2"), update("a", "one", "3")],
    ["another old value", false, update("a", "one", "2"), update("a", "one", "2").replace('"1"', '"0"')],
    ["another line in a new multi-line string", false, created("port = 80"), created("port = 22")],
    [
      "a value that quotes the engine",
      false,
      ...["x", "y"].map((to) => update("a", "one", `${to} -> (known after apply)`)),
    ],
  ] as [string, boolean, string, string][])("with %s, equal: %s", (_, isEqual, one, other) =>
    expect(digestOfDiff(one) === digestOfDiff(other)).toBe(isEqual),
  );
});

describe("planAsDiff", () => {
  it("colours only the engine's own signs in a multi-line string", () => {
    const listItems = planAsDiff(plan).match(/^.* - (\w|\d+|nested)$/gm)!;
    expect(listItems.filter((line) => !line.startsWith(" ")).map((line) => line.replace(/ +/g, " "))).toEqual([
      "+ - c",
      "- - 443",
      "+ - 8443",
    ]);
    expect(listItems).toHaveLength(16);
  });

  it("shows an old and a new value on a line each, though they hold an arrow", () => {
    expect(planAsDiff('  ~ rule = "a -> \\"b\\"" -> "c -> d" # forces replacement').split("\n")).toEqual([
      '-   rule = "a -> \\"b\\""',
      '+   rule = "c -> d" # forces replacement',
    ]);
  });

  it("does not colour a replacement as an addition", () => {
    expect(planAsDiff('+/- resource "a" "b" {')).toBe('!   resource "a" "b" { # the new one is created first');
  });
});
