import { expect, it } from "vitest";
import { inConsoleWords } from "../../console/src/api/wording.ts";

it.each([
  [
    "It is applied only with `tostada approve --override policy`:",
    "It is applied only with “Approve” and an override of the policy:",
  ],
  ["Mend that and run `tostada plan`.", "Mend that and press “Plan again”."],
  ["`tostada unlock 'a b' --lock 5f2b` releases it.", "“Unlock” releases it."],
  [
    "It takes `tostada approve app --plan p-1 --override requirements`.",
    "It takes “Approve” and an override of the requirements.",
  ],
  ["It needs --override policy and a --reason:", "It needs an override of the policy, with a reason:"],
  ['There is no repository "x". `tostada repositories` lists those that you may view.', 'There is no repository "x".'],
])("words %s for the console", (given, shown) => expect(inConsoleWords(given)).toBe(shown));

it.each([
  "To plan what is left, comment `tostada plan`.",
  "Allow it by commenting `tostada plan --commit abc`.",
  "Run `tostada doctor`.",
  "Run `tostada constructor`.",
  "Error: git push --force failed",
])("leaves %s, which no button does", (text) => expect(inConsoleWords(text)).toBe(text));
