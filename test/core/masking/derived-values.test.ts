import { expect, it } from "vitest";
import { asSensitiveOutputs, valuesInTrial } from "../../../src/core/masking/derived-values.ts";
import { sensitiveOutputValues } from "../../../src/core/masking/marked-values.ts";

it("learns from a trial what is made from a secret, now and before, but no output that is open", () => {
  const change = {
    before: { login: "11retnuh", host: "db-1", size: "small" },
    before_sensitive: {},
    after: { login: "22retnuh", host: "db-1", size: "large" },
    after_sensitive: { login: true, host: true },
  };
  const upstream = {
    host: { json: '"db-1"', type: "string", sensitive: false },
    password: { json: '"hunter22"', type: "string", sensitive: true },
  };
  const values = valuesInTrial({ resource_changes: [{ change }] }, [upstream]);
  expect(values).toEqual(["22retnuh", "11retnuh"]);
  expect(sensitiveOutputValues(asSensitiveOutputs(values))).toEqual(values);
});
