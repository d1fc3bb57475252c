import { expect, it } from "vitest";
import { differences, outputsOf } from "../../bench/differential-compare.ts";
import { sharedRepository, TAKES_WORD } from "./both-ways.ts";

it("fails each way when Tostada gives the engine another value or another state", async () => {
  const { commit, states, backend, compareBothWays } = sharedRepository();
  commit("main", {
    "tostada.yaml": `
layers:
  - match: value
    variables: { word: other }
  - match: state
    backend: { path: ${states}/elsewhere.tfstate }
`,
    "value/main.tf": backend("value") + TAKES_WORD,
    "value/terraform.tfvars": 'word = "own"\n',
    "state/main.tf": backend("state") + TAKES_WORD,
    "state/terraform.tfvars": 'word = "own"\n',
  });

  const pending = expect.stringContaining("on the plain engine's state, Tostada is pending");
  expect(await compareBothWays(["value", "state"].map((path) => ({ path, word: "own" })))).toEqual({
    value: [
      pending,
      "on Tostada's state, the plain engine plans changes: terraform_data.it must be replaced",
      'output word is "other", and "own" with the plain engine',
    ],
    state: [
      pending,
      "on Tostada's state, the plain engine plans changes: terraform_data.it will be created",
      'output word is absent, and "own" with the plain engine',
    ],
    "states that only Tostada made": ["elsewhere.tfstate"],
  });
});

const outputs = (value: string, sensitive = false) =>
  outputsOf(`{"outputs":{"it":{"value":${value},"sensitive":${sensitive}}}}`, /\/clones\/\d/g);

it.each([
  ["the order of keys", '{"a":1,"b":2}', '{"b":2,"a":1}', undefined, 0],
  ["the clone's path", '"/clones/1/app"', '"/clones/2/app"', undefined, 0],
  ["a path inside the clone", '"/clones/1/app"', '"/clones/2/db"', undefined, 1],
  ["the last digit of a long number", "9007199254740993", "9007199254740992", undefined, 1],
  ["a number and its text", "1", '"1"', undefined, 1],
  ["an empty list and an empty map", "[]", "{}", undefined, 1],
  ["one more element", "[1]", "[1,2]", undefined, 1],
  ["a value that is random", '{"id":"a","name":"x"}', '{"id":"b","name":"x"}', '{"id":"c","name":"x"}', 0],
  ["a value beside a random one", '{"id":"a","name":"x"}', '{"id":"b","name":"y"}', '{"id":"c","name":"x"}', 1],
  ["a random value that is absent", '{"id":"a","name":"x"}', '{"name":"x"}', '{"id":"c","name":"x"}', 1],
])("counts the differences in %s", (_, plain, tostada, again, count) => {
  const seen = { plain: outputs(plain), tostada: outputs(tostada), again: again ? outputs(again) : undefined };
  expect(differences({ outputs: seen })).toHaveLength(count);
});

it("tells a sensitive output from one that is not", () => {
  expect(differences({ outputs: { plain: outputs("1", true), tostada: outputs("1") } })).toHaveLength(2);
});

it("fails a root that is no layer, is not applied, or cannot be planned on Tostada's state", () => {
  expect(differences({ applied: null })).toEqual(["Tostada has no such layer"]);
  expect(differences({ applied: { status: "blocked", reason: "No." } })).toEqual([
    "Tostada did not apply it: blocked (No.)",
  ]);
  expect(differences({ plainPlan: { kind: "failed", cause: "No." } })).toEqual([
    "on Tostada's state, the plain engine fails: No.",
  ]);
});
