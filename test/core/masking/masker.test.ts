import { describe, expect, it } from "vitest";
import { maskJsonStrings } from "../../../src/runner/masking/mask-json.ts";
import { Masker } from "../../../src/core/masking/masker.ts";
import {
  makesSensitiveValues,
  parseForMarks,
  sensitivePlanValues,
  sensitiveStateValues,
} from "../../../src/core/masking/marked-values.ts";

function masker(...secrets: string[]): Masker {
  const result = new Masker();
  result.addSecrets(secrets);
  return result;
}

describe("masking", () => {
  const secret = 'a<b "c" ${d}/é!';

  it.each([
    ["as it is", secret],
    ["in JSON", String.raw`a<b \"c\" $` + "{d}/é!"],
    ["in Go's JSON", String.raw`a\u003cb \"c\" $` + "{d}/é!"],
    ["in HCL", String.raw`a<b \"c\" $$` + "{d}/é!"],
    ["in a URL", encodeURIComponent(secret)],
    ["in a form", "a%3Cb+%22c%22+%24%7Bd%7D%2F%C3%A9%21"],
    ["in base64", Buffer.from(secret).toString("base64")],
    ["wrapped in an error box", secret.replace(" ", "\n│ ")],
  ])("finds a secret %s", (_, text) => expect(masker(secret).mask(`[${text}]`)).toBe("[***]"));

  it.each(["u:", "us:", "use:"])("finds a secret inside base64 that starts with %s", (user) => {
    expect(masker("a-long-password").mask(btoa(`${user}a-long-password.`))).toMatch(/^[\w=]{1,6}\*\*\*[\w=]{0,5}$/);
  });

  it.each([
    ["overlapping secrets", ["abcdef", "defghi"], "abcdefghi", "***"],
    ["a secret saved with a line break", ["hunter22\r\n"], "is hunter22.", "is ***."],
    ["one line of a key", ["first-line\nsecond-line"], "> second-line", "> ***"],
    ["one value of a JSON secret", ['{"password":"inner-value"}'], 'password = "inner-value"', 'password = "***"'],
    ["nothing for an empty secret", ["", " \n"], "a b\n", "a b\n"],
    ["a token as user", [], "git::https://tok@host/a.git", "git::https://***@host/a.git"],
    ["a password with @ and /", [], "https://me:p@ss@host https://me:p/w@host", "https://***@host https://***@host"],
    ["a link of the mirror", [], "/null?proof=1.run.ab12&since=1", "/null?proof=***&since=1"],
    ["a presigned link", [], "/k?X-Amz-Signature=ab12&x-id=Put", "/k?X-Amz-Signature=***&x-id=Put"],
    ["nothing in a plain URL", [], "https://host:8443/@scope/a", "https://host:8443/@scope/a"],
  ])("masks %s", (_, secrets, text, expected) => expect(masker(...secrets).mask(text)).toBe(expected));

  it("changes only the strings and keys of JSON", () => {
    const json = String.raw`{"12345":"x\"12345\\","n":9007199254712345,"s":"\u003c"}`;
    expect(maskJsonStrings(json, (text) => masker("12345").maskKnown(text))).toBe(
      String.raw`{"***":"x\"***\\","n":9007199254712345,"s":"\u003c"}`,
    );
  });

  it("learns just the marked values of a plan", () => {
    const change = {
      before: { a: "old", b: "shown" },
      before_sensitive: { a: true },
      after: [{ k: "new" }, "shown"],
      after_sensitive: [true, false],
    };
    const plan = {
      resource_changes: [{ change }],
      prior_state: {
        values: { outputs: { o: { value: "output", sensitive: true }, p: { value: "shown", sensitive: false } } },
      },
      variables: { v: { value: "variable" }, w: { value: "shown" } },
      configuration: { root_module: { variables: { v: { sensitive: true }, w: {} } } },
    };
    expect(sensitivePlanValues(plan)).toEqual(["old", "new", "output", "variable"]);
  });
});

describe("a sensitive value", () => {
  const masked = (values: string[], text: string) => {
    const result = new Masker();
    result.addSensitive(values);
    return result.mask(text);
  };

  it.each([
    [
      "inside JSON",
      '{"password":"hunter2","pin":44556677882}',
      'password = "hunter2"\npin = 44556677882\n',
      'password = "***"\npin = ***\n',
    ],
    ["inside JSON inside JSON", JSON.stringify({ a: '{"b":"x7"}' }), 'b = "x7"', 'b = "***"'],
    ["with Go's escapes", "a\x01b\x07\u00A0c\u{E0001}", String.raw`is "a\x01b\a\u00a0c\U000e0001"`, 'is "***"'],
    ["escaped twice", 'pa"ss\\word', JSON.stringify(JSON.stringify('pa"ss\\word')), String.raw`"\"***\""`],
    ["as the engine normalises it", "cafe\u0301-noir", "caf\u00E9-noir", "***"],
    ["in upper case", "hunter2", "HUNTER2", "***"],
    ["rounded", "44556677882", "is 4.455667788e+10", "is ***"],
    ["of five digits", "48213", "pin48213, 148213", "pin***, 148213"],
    ["of three letters", "app", 'aws_app.app will say "my-app" apples', 'aws_app.app will say "my-***" apples'],
    ["of one digit", "1", "n = 1 -> 12\nPlan: 1 to add\nvar.n is 1\n", "n = *** -> 12\nPlan: 1 to add\nvar.n is ***\n"],
    [
      "of one letter",
      "a",
      'resource "t" "a" {\n a = "a"\nt.a (local-exec): a\n',
      'resource "t" "a" {\n a = "***"\nt.a (local-exec): ***\n',
    ],
    ["that the engine says too", "will", 't.a will be\n x = "will"\n', 't.a will be\n x = "***"\n'],
    ["that is an action", '["create"]', 'will be created\n x = "create"\n', 'will be created\n x = "***"\n'],
    ["of two characters", "a1", "It is not a1. [id=f0a1b2]", "It is not ***. [id=f0a1b2]"],
    ["in a provisioner's error", "a", "exit status 1. Output: a\n", "exit status 1. Output: ***\n"],
    ["with short lines", "pin: 42\n}\nlong enough", "  - pin: 42\n    }\n", "  - ***\n    }\n"],
  ])("is masked %s", (_, value, text, expected) => expect(masked([value], text)).toBe(expected));

  it("is masked when it is large and repeats itself, whole or as a diff", () => {
    const lines = Array.from({ length: 5000 }, (_, at) => `- name: setting-${at % 1000}`);
    const value = lines.join("\n");
    expect(masked([value], `[${JSON.stringify(value)}]`)).toBe('["***"]');
    expect(masked([value], lines.map((line) => `  + ${line}\n`).join(""))).not.toContain("setting");
  });

  it("is learned from a state, with exact numbers", () => {
    const at = (...keys: string[]) =>
      keys.map((key, depth) =>
        depth ? { type: "index", value: { value: key, type: "string" } } : { type: "get_attr", value: key },
      );
    const instance = {
      attributes: {
        id: "shown",
        result: "plain",
        input: { value: { k: "inner", l: "shown" }, type: ["map", "string"] },
      },
      sensitive_attributes: [at("result"), at("input", "k"), at("gone")],
    };
    const outputs = '{"o":{"value":12345678901234567891,"type":"number","sensitive":true},"p":{"value":"shown"}}';
    const state = `{"outputs":${outputs},"resources":[{"instances":[${JSON.stringify(instance)}]}]}`;
    expect(sensitiveStateValues(parseForMarks(state))).toEqual(["plain", "inner", "12345678901234567891"]);
  });

  it.each([
    [{ result: true }, { result: true }, true],
    [true, { list: [false, true] }, true],
    [{ input: true, tags: {} }, { id: true, tags: true }, false],
  ])("is expected of an apply that marks %j and does not know %j: %s", (after_sensitive, after_unknown, expected) => {
    expect(makesSensitiveValues({ resource_changes: [{ change: { after_sensitive, after_unknown } }] })).toBe(expected);
  });
});
