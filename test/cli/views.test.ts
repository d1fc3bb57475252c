import { stripVTControlCharacters } from "node:util";
import { expect, it, vi } from "vitest";
import { EXAMPLES } from "../../src/cli/help.ts";
import { textOf } from "../../src/cli/output.ts";
import { buildProgram } from "../../src/cli/program.ts";
import { columns } from "../../src/cli/table.ts";
import { runCommand } from "../support/command.ts";
import { atTerminal, commandedApi, LOSS, PLAN_TEXT } from "../support/commanded-api.ts";
import { failure } from "../support/layers.ts";

const CHAIN = { "tostada.yaml": "layers:\n  - match: prod/app\n    dependsOn: [prod/net]\n" };
const HOSTILE = "Boom \u001B]0;title\u0007\u001B[2J\u009B2J\u202E\r";

it("shows an installation to people and to scripts", async () => {
  const rig = await commandedApi(["prod/net", "prod/app", "dev/app"], CHAIN);
  const { tostada, json, rest, end, decide, url } = rig;
  const text = async (...args: string[]) => (await tostada(...args)).stdout;
  expect(await text("queue")).toMatch(/^STATE .*\nrunning .*\nrunning .*\nheld +prod\/app .*Waiting for prod\/net/);
  expect(await tostada("status", "--check")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("No layer needs a person"),
  });
  await rest({ "prod/net": { hasChanges: false }, "prod/app": LOSS });
  const failed = await end("dev/app", failure({ message: `${HOSTILE}${"long ".repeat(40)}` }));
  await decide();

  expect(await tostada("status", "--check")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /^3 layers in infra\n {2}1 {2}in-sync\n[^]*2 need a person\n.*\ndev\/app +failed .*\nprod\/app +pending /,
    ),
  });
  expect(await json("status")).toMatchObject({ total: 3, counts: { failed: 1, drifted: 0 } });
  const ids = async (...args: string[]) => (await json("layers", ...args)).layers.map(({ id }: { id: string }) => id);
  expect(await ids("prod/*", "--status", "failed,pending")).toEqual(["prod/app"]);
  expect(await ids("--environment", "prod", "--search", "NET")).toEqual(["prod/net"]);
  expect(await ids("--limit", "1")).toEqual(["dev/app"]);
  expect(await text("layers", "--status", "drifted")).toBe("No layer matches.\n");

  const { plan } = await json("layer", "prod/app");
  expect(await text("layer", "prod/app")).toMatch(
    new RegExp(
      `delete +aws_vpc.old[^]*upstream +prod/net +in-sync[^]*manual[^]*tostada approve prod/app --plan ${plan.id}`,
    ),
  );
  expect((await tostada("layer", "prod/ap")).stderr).toContain('did you mean "prod/app"');
  expect(await text("diff", "prod/app")).toBe(PLAN_TEXT);
  expect(await text("diff", "--run", plan.id, "--summary")).toBe("delete  aws_vpc.old\nPlan: 1 to delete.\n");
  expect((await json("diff", "prod/app")).resources[0].diff).toContain('- id = "1"');
  expect((await json("diff", "prod/app", "--summary")).resources).toEqual([
    { address: "aws_vpc.old", modules: [], type: "aws_vpc", action: "delete" },
  ]);
  expect(await text("diff", "prod/net")).toBe("No changes.\n");
  expect((await tostada("diff", "dev/app")).stderr).toContain("has no plan. It is failed");
  expect((await json("runs", "--outcome", "failed")).runs).toMatchObject([{ id: failed }]);
  expect(await text("runs", "prod/app")).toMatch(/^RUN +FOR +OUTCOME .*\nplan-\S+ +change +planned .* 1 to delete\n$/);
  expect(await text("graph", "--remote")).toMatch(/\n1 +prod\/net +in-sync\n2 +prod\/app +pending +prod\/net\n$/);
  expect(await text("graph", "--format", "dot")).toContain('"prod/net" -> "prod/app";');
  expect(await text("open", "prod/app", "--print")).toBe(`${url}/layer?repository=infra&id=prod/app\n`);
  expect([await text("pauses"), await text("pull-requests")]).toEqual([
    "Nothing is paused.\n",
    "No pull request is open.\n",
  ]);

  const { number } = await rig.propose({ "prod/app/more.tf": "locals {}\n" });
  await rig.look(number);
  await rig.planned("prod/app", LOSS, number);
  await decide();
  expect(await text("prs", `${number}`)).toMatch(
    /\nprod\/app +changed +planned +1 to delete. It deletes `aws_vpc.old`.\n/,
  );
  expect(await text("diff", "--pr", `${number}`)).toBe(`prod/app\n${PLAN_TEXT}`);
  expect(await json("diff", "--pr", `${number}`)).toMatchObject({
    layers: [{ plan: { resources: [{ action: "delete" }] } }],
  });

  const pages = [["status"], ["layers"], ["layer", "dev/app"], ["run", failed], ["diff", "dev/app"]];
  const all = async (...more: string[]) => {
    let output = "";
    for (const args of pages)
      output += Object.values(await tostada(...args, ...more))
        .slice(1)
        .join("");
    return output;
  };
  expect(await all()).not.toMatch(/[^\P{Cc}\n]|\u202E/u);
  expect(await all("--json")).not.toMatch(/[^\P{Cc}\n]/u);
  atTerminal(60);
  pages.pop();
  const coloured = await all();
  expect(coloured).toContain("\u001B[31mfailed\u001B[0m");
  // oxlint-disable-next-line no-control-regex
  expect(coloured.replaceAll(/\u001B\[\d+m/g, "")).not.toMatch(/[^\P{Cc}\n]/u);
  expect(
    stripVTControlCharacters(coloured)
      .split("\n")
      .filter((line) => line.length > 60 && !/\/\/|^tostada /.test(line)),
  ).toEqual([]);
  vi.stubEnv("NO_COLOR", "1");
  expect(await all()).not.toContain("\u001B");
});

const ROWS = [
  ["ID", "SPARE", "WHY"],
  ["東京/app", "x", "one two three four five six seven\neight"],
];
it.each([
  [
    { width: Infinity },
    ["ID        SPARE  WHY", "東京/app  x      one two three four five six seven", "                 eight"],
  ],
  [{ width: 40, spare: ["SPARE"] }, ["ID        WHY", "東京/app  one two three four five six s…"]],
  [
    { width: 40, spare: ["SPARE"], wrap: true },
    ["ID        WHY", "東京/app  one two three four five six", "          seven", "          eight"],
  ],
  [{ width: 20 }, ["ID        SPARE", "  WHY", "東京/app  x", "  one two three fou…"]],
])("lays out columns for %j", (layout, lines) => {
  expect(columns(ROWS, layout).map((line) => [line].flat().map(textOf).join(""))).toEqual(lines);
});

it("has each command in a group, examples that parse, and a suggestion for a typo", async () => {
  expect(
    buildProgram()
      .commands.filter((command) => !command.helpGroup())
      .map((one) => one.name()),
  ).toEqual([]);
  for (const example of Object.values(EXAMPLES).flat()) {
    const program = buildProgram();
    const action = vi.fn();
    for (const command of program.commands.flatMap((one) => [one, ...one.commands])) command.action(action);
    await program.parseAsync(example.match(/'[^']*'|\S+/g)!, { from: "user" });
    expect(action, example).toHaveBeenCalledOnce();
  }
  expect(await runCommand("aprove")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Did you mean approve?"),
  });
  expect(await runCommand("layers", "--status", "broken")).toMatchObject({ code: 2 });
});
