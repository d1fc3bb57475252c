import { describe, expect, it } from "vitest";
import { canHold, chooseVersion, withoutIgnored } from "../../../src/core/engines/choose-version.ts";
import { calls, discovered, RESOURCE } from "../../support/discovered.ts";

const requires = (constraint: string) => `terraform {\n  required_version = "${constraint}"\n}\n${RESOURCE}`;
const language = (constraint: string) => `language {\n  compatible_with {\n    opentofu = "${constraint}"\n  }\n}\n`;

async function app(files: Record<string, string>) {
  const { layer, problems } = await discovered(files);
  const { engine, versions } = layer("app");
  return { engine: versions?.over ?? engine, wanted: versions?.engine ?? {}, problems };
}

describe("pins for both engines", () => {
  it.each([
    ["terraform 1.15.5\nopentofu 1.11.5", "1.15.5", "terraform"],
    ["terraform 1.15\nopentofu 1.11", ">= 1.14", "terraform"],
    ["terraform 1.15.5\nopentofu 1.12.1", "1.15.5", "terraform"],
    ["terraform 1.15.5\nopentofu 1.11.5", ">= 1.6", "opentofu"],
    ["terraform 1.5.7\nopentofu 1.11.5", "~> 1.9", "opentofu"],
  ])("%j with %s mean %s", async (pins, constraint, engine) => {
    const files = { ".tool-versions": pins, "app/main.tf": requires(constraint) };
    expect(await app(files)).toMatchObject({ engine, problems: [] });
    expect(await app({ ...files, "app/terragrunt.hcl": "" })).toMatchObject({ engine, problems: [] });
  });

  it("are held against the constraints of local modules too", async () => {
    const files = {
      ".tool-versions": "terraform 1.15.5\nopentofu 1.11.5",
      "app/main.tf": calls("../modules/new"),
      "modules/new/main.tf": requires(">= 1.14"),
    };
    expect(await app(files)).toMatchObject({ engine: "terraform", problems: [] });
  });

  it("break the layer if neither fits", async () => {
    const files = { ".tool-versions": "terraform 1.15.5\nopentofu 1.11.5", "app/main.tf": requires("1.3.0") };
    expect((await app(files)).problems).toEqual([expect.stringContaining('1.11.5 is outside "1.3.0"')]);
  });

  it("leave a layer that has moved to OpenTofu 1.12 there", async () => {
    const files = {
      ".terraform-version": "1.15.5",
      "app/.opentofu-version": "1.12.1",
      "app/main.tf": requires("1.15.5"),
    };
    expect(await app(files)).toMatchObject({ engine: "opentofu", problems: [] });
  });
});

describe("OpenTofu 1.12", () => {
  const pinned = { ".opentofu-version": "1.12.1" };
  const OFFERED = ["1.9.1", "1.11.5", "1.12.1", "1.13.0"];

  it("heeds required_version only in .tofu files", async () => {
    expect((await app({ ...pinned, "app/main.tf": requires("~> 1.5.0") })).problems).toEqual([]);
    expect((await app({ ...pinned, "app/main.tofu": requires("~> 1.9.0") })).problems).toEqual([
      expect.stringContaining("app/main.tofu:2 requires"),
    ]);
  });

  it("heeds a language block, which is a sign of OpenTofu and shuts out older versions", async () => {
    const files = { ".terraform-version": "1.15.5", "app/main.tf": language("< 1.13") + RESOURCE };
    const { engine, wanted } = await app(files);
    expect([engine, chooseVersion(wanted, OFFERED), chooseVersion(wanted, ["1.11.5"])]).toEqual([
      "opentofu",
      "1.12.1",
      undefined,
    ]);
    expect((await app({ ...pinned, "app/main.tf": language(">= 1.13") + RESOURCE })).problems).toEqual([
      expect.stringContaining("app/main.tf:3 requires"),
    ]);
  });

  it("is the way out only for a layer that has chosen OpenTofu, and that no version suits", async () => {
    const chosen = { "tostada.yaml": "layers:\n  - match: app\n    engine: opentofu\n" };
    const old = await app({ ...chosen, "app/main.tf": requires("~> 1.9.0") });
    expect(chooseVersion(old.wanted, OFFERED)).toBe("1.9.1");
    const { wanted } = await app({ ...chosen, "app/main.tf": requires("1.15.5") });
    expect([chooseVersion(wanted, OFFERED), chooseVersion(withoutIgnored(wanted)!, OFFERED)]).toEqual([
      undefined,
      "1.13.0",
    ]);
    expect(withoutIgnored((await app({ "app/main.tf": requires("1.15.5") })).wanted)).toBeUndefined();
  });
});

it("a const variable needs a version that can read it", async () => {
  const code = { "app/main.tf": `variable "a" {\n  const = true\n}\n${RESOURCE}` };
  const least = async (files: Record<string, string>) => {
    const { engine, wanted } = await app({ ...code, ...files });
    return [engine, ...wanted.constraints!.map(({ text }) => text)];
  };
  expect(await least({ ".terraform-version": "latest" })).toEqual(["terraform", ">= 1.15.0"]);
  expect(await least({})).toEqual(["opentofu", ">= 1.12.0"]);
  expect(await least({ ".tool-versions": "opentofu 1.11.5\nterraform 1.15.5" })).toEqual(["terraform", ">= 1.15.0"]);
});

it.each([
  ["~> 1.11.0", "> 1.11.4", true],
  ["~> 1.11.0", ">= 1.12", false],
  ["latest", "< 1.3", true],
  ["1.11.5", "!= 1.11.5", false],
])("whether %s and %s can both hold: %s", (pin, text, holds) => {
  expect(canHold({ pin: { text: pin, file: "f" }, constraints: [{ text, file: "g", line: 1 }] })).toBe(holds);
});
