import fc from "fast-check";
import { expect, it } from "vitest";
import { readCommand } from "../../../src/core/commands/command.ts";
import { approvalsAnswer, HELP, replyBody } from "../../../src/core/commands/replies.ts";

const SHA = "0123456789abcdef".repeat(3).slice(0, 40);
const plan = (...globs: string[]) => ({ verb: "plan", globs, all: false });

it.each([
  ["tostada plan", plan()],
  ["tostada plan app\n\n<!-- sent by a tool -->", plan("app")],
  ["tostada plan app <!-- db -->", plan("app")],
  ["`tostada plan app`", plan("app")],
  ["`tostada plan app`\r\n\r\n<!-- sent by\r\na tool -->\r\n", plan("app")],
  ["```\ntostada plan app\n```", plan("app")],
  ["```sh\r\ntostada plan app\r\n```\r\n", plan("app")],
  ["tostada plan app\r\n", plan("app")],
  ["\uFEFF\n Tostada\u00A0PLAN  ./app/ \n\nThe token was stale.", plan("app")],
  ["tostada plan app\n\nOn Monday, someone wrote:\n> tostada approve", plan("app")],
  ["tostada plan \"my app\" 'the db' “a b” `prod/**`", plan("my app", "the db", "a b", "prod/**")],
  ["tostada plan . app@blue $HOME a#b;c {dev,qa}/*", plan(".", "app@blue", "$HOME", "a#b;c", "{dev,qa}/*")],
  ['tostada plan "--all"', plan("--all")],
  ["tostada plan --all prod/**", { ...plan("prod/**"), all: true }],
  ["tostada plan prod/** —all", { ...plan("prod/**"), all: true }],
  [`tostada plan --commit=${SHA.toUpperCase()} app`, { ...plan("app"), commit: SHA }],
  ["tostada approve app --plan plan-1", { verb: "approve", globs: ["app"], plan: "plan-1" }],
  [
    "tostada approve --reason it's down, see #4. --override window,policy",
    { verb: "approve", globs: [], override: { holds: ["window", "policy"], reason: "it's down, see #4." } },
  ],
  ["tostada approve\r\n\r\nThanks", { verb: "approve", globs: [] }],
  ["tostada cancel", { verb: "cancel", globs: [] }],
  ["tostada help", { verb: "help" }],
  ["tostada", { verb: "help" }],
])("reads %j", (body, command) => expect(readCommand(body)).toMatchObject(command));

it.each([
  "> tostada approve",
  "> tostada approve\n\nAre you sure?",
  "> You wrote:\ntostada approve",
  "Do not write\ntostada approve",
  "`tostada approve` does it",
  "`tostada approve`\n\nis what you need.",
  "`tostada plan` or `tostada approve`",
  "<!-- tostada approve -->",
  "<!-- tostada:infra -->\ntostada approve",
  "Tostada is great",
  "Tostada can do that",
  "Tostada's plan",
  "Tostada plans every layer",
  "Tostada approved it",
  "Tostada plan looks wrong",
  "tostada approve failed for prod",
  "Tostada approve prod?",
  "terraform plan",
  "",
])("takes %j for no command", (body) => expect(readCommand(body)).toBeUndefined());

it.each([
  ["tostada paln app", "Did you mean `tostada plan app`?"],
  ["tostada aprove", "Did you mean `tostada approve`?"],
  ["tostada apply", "A merge is what applies a pull request."],
  ["tostada unlock app --lock 7f", "Run `tostada unlock` in a terminal"],
  ["tostada import aws_vpc.main vpc-1", "add an `import` block"],
  ["tostada destroy app", "Run `tostada destroy` in a terminal"],
  ["tostda cancel", "Did you mean `tostada cancel`?"],
  ["@tostada plan", "Did you mean `tostada plan`?"],
  ["tostada plan --comit abc", "Did you mean `--commit`?"],
  ["tostada plan -d app", "There is no option `-d`. The form is"],
  ["tostada cancel --all", "There is no option `--all`."],
  ["tostada plan --commit 0123456", "full id"],
  ["tostada plan --commit", "needs a value"],
  ["tostada plan --all", "name the layers"],
  ["tostada approve --plan a --plan b", "twice"],
  ["tostada approve --override window", "go together"],
  ["tostada approve --override all --reason x", "`all` is no hold"],
  ['tostada plan "my app', "not closed"],
  ['tostada plan ""', "cannot be empty"],
  ["tostada approve\r\ndev/app", "on one line"],
  ["tostada plan app\ntostada plan db", "one command in each comment"],
  [`tostada plan ${"a".repeat(65_000)}`, "2000 characters at most"],
  [`tostada plan ${"*a".repeat(9)}`, "8 wildcards at most"],
  ["tostada plan a b c d e f g h i j k", "10 globs at most"],
])("gives a hint for mistake %#", (body, hint) => {
  expect(readCommand(body)).toMatchObject({ verb: "mistake", hint: expect.stringContaining(hint) });
});

it("never writes a reply that is a command or a quick action, whatever it quotes", () => {
  const piece = fc.constantFrom(" ", "\n", "\r", "`", '"', "<!--", "-->", "/merge", "--plan", "tostada approve", "x");
  fc.assert(
    fc.property(fc.constantFrom("tostada plan", "tostada paln"), fc.string({ unit: piece }), (start, rest) => {
      const command = readCommand(`${start} ${rest}`);
      const listed = approvalsAnswer([{ layer: rest, outcome: "skipped", detail: rest }]).reply;
      const body = replyBody("1", rest, [command?.verb === "mistake" ? command.hint : HELP, listed].join("\n"));
      expect(readCommand(body)).toBeUndefined();
      expect(body).not.toMatch(/^\s*\//m);
    }),
  );
});

it("lists what was not approved first when 600 layers do not fit", () => {
  const approvals = Array.from({ length: 600 }, (_, n) => ({
    layer: `layer-${n}`,
    outcome: n === 599 ? ("skipped" as const) : ("approved" as const),
    detail: "1 to update",
  }));
  const { reaction, reply = "" } = approvalsAnswer(approvals);
  expect(reaction).toBe("refused");
  expect(reply).toMatch(/^- `layer-599` \*\*not approved[^]*In all: 1 not approved, 599 approved\.$/);
  expect(reply.length).toBeLessThan(2000);
});
