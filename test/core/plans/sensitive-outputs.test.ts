import { expect, it } from "vitest";
import { inheritMarks, keepMarks, sensitiveValues } from "../../../src/core/plans/sensitive-outputs.ts";

const output = (json: string, sensitive = false) => ({ json, type: "dynamic", sensitive });

it("finds the values inside sensitive outputs, but no keys and nothing short", () => {
  const login = output('{"password": "hun\\"ter2", "port": 5432, "pins": [12345678901234567890]}', true);
  expect(sensitiveValues({ login, host: output('"db.internal"') })).toEqual(['hun"ter2', "12345678901234567890"]);
});

it("marks an output that holds an upstream's sensitive value", () => {
  const outputs = { url: output('{"a":["postgres://u:hun\\"ter2@db"]}'), host: output('"db"'), junk: output('"\\x') };
  const marks = Object.entries(inheritMarks(outputs, ['hun"ter2'])).map(([name, { sensitive }]) => [name, sensitive]);
  expect(Object.fromEntries(marks)).toEqual({ url: true, host: false, junk: false });
});

it("keeps the mark of an output whose value was changed outside", () => {
  const output = (json: string, sensitive: boolean) => ({ json, type: null, sensitive });
  const marked = keepMarks({ a: output("2", false), b: output("2", false) }, { a: output("1", true) });
  expect(marked).toEqual({ a: output("2", true), b: output("2", false) });
});
