import { expect, it } from "vitest";
import { PRINTED_STATE } from "../../../src/core/masking/printed-state.ts";

const state = { version: 4, terraform_version: "1.11.5", serial: 3, lineage: "l", outputs: {}, resources: [{ a: {} }] };
const encrypted = { meta: { "key_provider.pbkdf2.a": "e30=" }, encrypted_data: "AAAA", encryption_version: "v0" };
const spellings = (value: object): string[] => [JSON.stringify(value), JSON.stringify(value, undefined, 2)];
const foundAmongErrors = (json: string): string | undefined =>
  PRINTED_STATE.exec(`Error: Failed\n\n${json}\n\nError: Failed again\n`)?.[0];

it.each([...spellings(state), JSON.stringify(encrypted), JSON.stringify({ serial: 3, lineage: "l", ...encrypted })])(
  "finds a printed state: %j",
  (json) => expect(foundAmongErrors(json)).toBe(json),
);

it.each(spellings(state))("finds a state that was cut short: %j", (json) => {
  const start = json.slice(0, -10);
  expect(PRINTED_STATE.exec(`Error: Failed\n${start}`)?.[0]).toBe(start);
});

it.each(
  [{ version: 1, name: "app" }, { meta: { status: 403 }, errors: ["denied"] }, { serial: 2026010101 }].flatMap(
    spellings,
  ),
)("takes no other JSON for a state: %j", (json) => expect(foundAmongErrors(json)).toBeUndefined());
