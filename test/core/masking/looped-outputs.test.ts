import { expect, it } from "vitest";
import { parseHcl } from "../../../src/core/hcl/parse.ts";
import { loopedOutputs } from "../../../src/core/masking/looped-outputs.ts";

const locals = parseHcl(`locals {
  login = "app:\${var.password}"
  urls  = [for host in terraform_data.a.output : "\${local.login}@\${host}"]
  ping  = local.pong
  pong  = local.ping
}`);

it.each([
  ['[for host in terraform_data.a.output : "${var.password}@${host}"]', true],
  ["{ for host in terraform_data.a.output : host => local.login }", true],
  ['"%{for host in terraform_data.a.output}${var.password}%{endfor}"', true],
  ['join(",", local.urls)', true],
  ["nonsensitive(local.urls)", false],
  ["[for host in terraform_data.a.output : var.user]", false],
  ["[for host in terraform_data.a.output : local.ping]", false],
  ["upper(var.password)", false],
])("says of the output %s: %s", (value, isLooped) => {
  const output = parseHcl(`output "o" {\n  value = ${value}\n}\n`);
  expect(loopedOutputs([locals, output], ["password"])).toEqual(isLooped ? ["o"] : []);
});
