import { describe, expect, it } from "vitest";
import { asArgument, flagsFor, parseFlags, whyRefusedInUnit } from "../../../src/core/engines/flags.ts";

const parsed = (line: string) => parseFlags(line.split(" "));

describe("a unit's flags", () => {
  it.each([
    ["-var a=b=c --var-file x.tfvars --lock=false", "-var=a=b=c -var-file=x.tfvars -lock=false"],
    ["-auto-approve unit.plan", "-auto-approve"],
    // Terragrunt has taken `-var` away for an apply, and left its value.
    ["-lock-timeout 5m word=hello", "-lock-timeout=5m"],
    // Terragrunt has moved the values to the end.
    ["-backend-config -lockfile -no-color key=a readonly", "-backend-config=key=a -lockfile=readonly -no-color"],
    ["-backend-config -var a=1 key=a", "-backend-config=key=a -var=a=1"],
    ["-backend-config -backend-config key=a path=b", "-backend-config=key=a -backend-config=path=b"],
  ])("are read from %s", (line, flags) => expect(parsed(line).map(asArgument).join(" ")).toBe(flags));

  it.each([
    ["init", "-var=a=1 -lock=false -plugin-dir=p"],
    ["plan", "-var=a=1 -lock=false -refresh=false"],
    ["apply", "-lock=false -backup=b"],
  ] as const)("reach %s if it needs them", (command, flags) => {
    const all = parsed(
      "-var a=1 -lock=false -plugin-dir p -refresh=false -backup b -out x -json -show-sensitive -destroy=false",
    );
    expect(flagsFor(command, all).map(asArgument).join(" ")).toBe(flags);
  });

  it.each([
    ["-replace a.b", /^-replace is not allowed: it would act again/],
    ["--target=a.b", /^-target is not allowed: a partial plan/],
    ["-destroy=1", /^-destroy is not allowed: to destroy/],
    ["-state s.tfstate", /^-state is not allowed: .*backend/],
    ["-generate-config-out=g.tf", /commit it$/],
    ["-constructor", /^-constructor is not allowed: Tostada does not know/],
    ["-var", /^-var lacks its value/],
  ])("cannot hold %s", (line, why) => expect(parsed(line).map(whyRefusedInUnit)).toEqual([expect.stringMatching(why)]));

  it("can turn a refused switch off", () => {
    expect(parsed("-destroy=false -refresh-only=0").map(whyRefusedInUnit)).toEqual([undefined, undefined]);
  });
});
