import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { edgesToDrop } from "../../../src/core/discovery/break-cycles.ts";
import { cyclesIn } from "../../../src/core/discovery/cycles.ts";
import { backend, calls, discovered, RESOURCE } from "../../support/discovered.ts";

const reads = (key: string, extra = "", name = key) =>
  `data "terraform_remote_state" "${name}" {\n backend = "s3"\n config = { bucket = "state", key = "${key}" }\n ${extra}\n}\n`;
const layers = (keys: Record<string, string[]>) =>
  Object.fromEntries(
    Object.entries(keys).map(([id, read]) => [`${id}/main.tf`, backend(id) + read.map((key) => reads(key)).join("")]),
  );
const AS_JSON = { terraform_remote_state: { up: { backend: "s3", config: { bucket: "state", key: "up" } } } };

it.each<[string, Record<string, string>]>([
  ["a check block", { "app/a.tf": `check "c" {\n${reads("up")}}` }],
  ["a check block in JSON", { "app/a.tf.json": JSON.stringify({ check: { c: { data: AS_JSON, assert: [{}] } } }) }],
  ["JSON", { "app/a.tf.json": JSON.stringify({ data: [AS_JSON] }) }],
  ["a module's check block", { "app/a.tf": calls("../modules/m"), "modules/m/a.tofu": `check "c" {\n${reads("up")}}` }],
  [
    "an override of a check block",
    { "app/a.tf": `check "c" {\n${reads("no", "", "up")}}`, "app/override.tf": reads("up") },
  ],
  ["count", { "app/a.tf": reads('${["up"][count.index]}', "count = 1", "up") }],
  ["for_each", { "app/a.tf": reads("${each.key}", `for_each = toset(["up"])`, "up") }],
])("finds a read in %s", async (_, files) => {
  const { layer, edges } = await discovered({ ...layers({ up: [], app: [] }), ...files });
  expect(edges).toEqual(["app < up"]);
  expect(layer("app").reads).toMatchObject([{ via: "remote-state", layer: "up", name: "up" }]);
});

it("orders a reader after a state whose key holds the repository's name", async () => {
  const { edges } = await discovered({
    "up/terragrunt.hcl": `remote_state {\n backend = "s3"\n config = { bucket = "state", key = "\${basename(get_repo_root())}/up" }\n}`,
    "app/main.tf": backend("app") + reads("infra/up", "", "up"),
  });
  expect(edges).toEqual(["app < up"]);
});

describe("layers that read each other's state", () => {
  it.each<[string, Record<string, string[]>, string[]]>([
    ["two", { iam: ["kms"], kms: ["iam"] }, ["kms < iam"]],
    ["a ring", { a: ["b"], b: ["c"], c: ["a"] }, ["b < c", "c < a"]],
    ["two rings with one edge in common", { a: ["b", "c"], b: ["a"], c: ["b"] }, ["a < b", "a < c", "c < b"]],
  ])("all run, without one edge: %s", async (_, keys, expected) => {
    const { edges, problems, notes, catalogue } = await discovered(layers(keys));
    expect([edges, problems]).toEqual([expected, []]);
    expect(notes).toEqual([
      expect.stringMatching(/main.tf:\d+: \w+ does not wait for \w+.*reads that state from its backend/),
    ]);
    expect(catalogue.layers.flatMap(({ id, reads: own }) => own.map(({ layer }) => `${id} < ${layer}`))).toEqual(
      expected,
    );
  });

  it("go in the order that dependsOn gives", async () => {
    const rules = { "tostada.yaml": "layers: [{ match: iam, dependsOn: [kms] }]" };
    const { edges, layer } = await discovered({ ...layers({ iam: ["kms"], kms: ["iam"] }), ...rules });
    expect([edges, layer("iam").reads.length, layer("kms").reads]).toEqual([["iam < kms"], 1, []]);
  });

  it("keep one order when each reads several states with for_each", async () => {
    const all = reads("${each.key}", `for_each = toset(["a", "b", "c"])`, "all") + RESOURCE;
    const { edges } = await discovered(
      Object.fromEntries(["a", "b", "c"].map((id) => [`${id}/main.tf`, backend(id) + all])),
    );
    expect(edges).toEqual(["b < a", "c < a", "c < b"]);
  });

  it("lose no edge that could stay, in any graph", () => {
    const node = fc.constantFrom(..."abcdefg");
    const link = fc
      .tuple(node, node, fc.constantFrom(1, 2, 4, Infinity))
      .filter(([from, to, weight]) => (weight === Infinity ? from < to : from !== to));
    fc.assert(
      fc.property(fc.array(link, { maxLength: 25, size: "max" }), (links) => {
        const graph = new Map(
          [..."abcdefg"].map((id) => [
            id,
            new Map(links.filter(([from]) => from === id).map(([, to, weight]) => [to, weight])),
          ]),
        );
        const dropped = edgesToDrop(graph).map(([from, to]) => from + to);
        const cyclesWithout = (gone: string[]) =>
          cyclesIn(
            new Map([...graph].map(([from, own]) => [from, [...own.keys()].filter((to) => !gone.includes(from + to))])),
          );
        expect(cyclesWithout(dropped)).toEqual([]);
        for (const edge of dropped) {
          expect(graph.get(edge[0]!)?.get(edge[1]!)).toBeLessThan(Infinity);
          expect(cyclesWithout(dropped.filter((other) => other !== edge))).not.toEqual([]);
        }
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});
