import { expect, it } from "vitest";
import { backend, discovered, RESOURCE } from "../../support/discovered.ts";

/** By directory, the body of its `stack` block. A name that ends in a slash has no code. */
const stacks = (bodies: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(bodies).flatMap(([path, body]) => [
      [`${path.replace(/\/$/, "")}/stack.tm.hcl`, `stack {\n${body}\n}\n`],
      ...(path.endsWith("/") ? [] : [[`${path}/main.tf`, backend(path) + RESOURCE]]),
    ]),
  );

it.each<[string, Record<string, string>, string[]]>([
  ["after", { app: `after = ["../z-network"]`, "z-network": "" }, ["app < z-network"]],
  ["before, from the root", { "s/app": "", "s/net": `before = ["/s/app/"]` }, ["s/app < s/net"]],
  [
    "a directory of stacks",
    { app: `after = ["/base"]`, "base/a": "", "base/x/b": "" },
    ["app < base/a", "app < base/x/b"],
  ],
  ["parents first", { a: "", "a/x/b": "", "a/x/b/c": "", ab: "" }, ["a/x/b < a", "a/x/b/c < a/x/b"]],
  ["a stack with its children", { a: "", "a/b": "", c: `after = ["../a"]` }, ["a/b < a", "c < a", "c < a/b"]],
  [
    "tag filters",
    { app: `after = ["tag:db:prod,dns"]`, a: `tags = ["db", "prod"]`, b: `tags = ["db"]`, c: `tags = ["dns"]` },
    ["app < a", "app < c"],
  ],
  ["a tag of its own", { a: `tags = ["x"]\nbefore = ["tag:x"]`, b: `tags = ["x"]` }, ["b < a"]],
  ["a stack with no code", { "env/": `after = ["/net"]`, "env/app": "", net: "" }, ["env/app < net"]],
  ["functions", { a: `after = tm_concat([for n in ["b"] : tm_format("../%s", n)], [])`, b: "" }, ["a < b"]],
  ["nothing for wants", { a: `wants = ["../b"]\nafter = null`, b: "" }, []],
])("orders by %s", async (_, bodies, expected) => {
  const { edges, problems, notes, catalogue } = await discovered(stacks(bodies));
  expect([edges, problems, notes]).toEqual([expected, [], []]);
  expect(catalogue.layers.flatMap(({ reads }) => reads)).toEqual([]);
});

it("reads any Terramate file, however it was saved, but none that Terramate skips", async () => {
  const { edges, layer } = await discovered({
    ...stacks({ net: "", old: `before = ["/net"]` }),
    "old/.tmskip": "",
    "app/main.tf": RESOURCE,
    "app/app.tm": `\uFEFF# The app\r\nstack {\r\n  after = ["../net"]\r\n  watch = ["/policy.json"]\r\n}\r\n`,
    "policy.json": "{}",
  });
  expect(edges).toEqual(["app < net"]);
  expect(layer("app").inputs).toContain("policy.json");
});

it("notes what it cannot use, and runs every layer", async () => {
  const { edges, notes, broken, problems } = await discovered({
    ...stacks({
      a: `after = ["../b", tm_file("x")]`,
      b: `after = ["../gone"]`,
      c: "after = [",
      d: `after = ["/e"]`,
      e: `after = ["/d"]`,
    }),
    "a/share.tm.hcl": `input "id" {}`,
  });
  expect([edges, broken, problems]).toEqual([["a < b", "e < d"], [], []]);
  expect(notes).toEqual([
    expect.stringMatching(/^a\/share.tm.hcl:1: .*`consumes`/),
    expect.stringMatching(/^a\/stack.tm.hcl:2: not all of Terramate's `after`/),
    expect.stringMatching(/^b\/stack.tm.hcl:2: "..\/gone" names no Terramate stack/),
    expect.stringMatching(/^c\/stack.tm.hcl:\d: Terramate's order is not read/),
    expect.stringMatching(/^d\/stack.tm.hcl:2: d does not wait for e/),
  ]);
});

it("says why a stack whose generated code is not committed is no layer", async () => {
  const { ids, notes } = await discovered({
    ...stacks({ "env/": "", "env/app/": "" }),
    "generate.tm.hcl": `generate_hcl "main.tf" {}`,
  });
  expect([ids, notes]).toEqual([[], [expect.stringMatching(/^env\/app\/stack.tm.hcl:1: .*`terramate generate`/)]]);
});
