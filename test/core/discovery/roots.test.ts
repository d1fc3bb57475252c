import { describe, expect, it } from "vitest";
import { backend, calls, discovered, RESOURCE } from "../../support/discovered.ts";
import { type Files, link } from "../../support/memory-tree.ts";

const EMPTY_BACKEND = 'terraform {\n  backend "s3" {}\n}\n';
const unit = (source: string) => `terraform {\n  source = "${source}"\n}\n`;

describe("which directories are layers", () => {
  it.each<[string, Files, string[]]>([
    ["one file at the root", { "main.tf": RESOURCE }, ["."]],
    ["resources that nobody calls", { "a/main.tf": RESOURCE, "b/main.tofu": RESOURCE }, ["a", "b"]],
    ["the JSON forms", { "a/x.tf.json": '{"module":{"m":{"source":"../b"}}}', "b/x.tofu.json": "{}" }, ["a"]],
    ["a called directory is a module", { "a/main.tf": calls("../lib"), "lib/main.tf": RESOURCE }, ["a"]],
    ["unless it has its own state", { "a/main.tf": calls("../b"), "b/main.tf": backend("b") }, ["a", "b"]],
    ["an uncalled module", { "modules/x/main.tf": RESOURCE + EMPTY_BACKEND }, []],
    ["a root among modules", { "modules/x/main.tf": backend("x") }, ["modules/x"]],
    [
      "a module's examples and tests",
      {
        "lib/main.tf": RESOURCE,
        "lib/examples/one/main.tf": backend("e") + calls("../.."),
        "lib/test/main.tf": backend("t") + calls(".."),
      },
      [],
    ],
    ["a root's test set-up", { "a/main.tf": RESOURCE, "a/tests/setup/main.tf": RESOURCE }, ["a"]],
    [
      "an environment named test",
      { "test/app/main.tf": RESOURCE, "prod/app/main.tf": RESOURCE },
      ["prod/app", "test/app"],
    ],
    ["an account named example", { "accounts/example/main.tf": backend("e") }, ["accounts/example"]],
    ["a layer whose last resource is gone", { "a/main.tf": "" }, ["a"]],
    ["loose variables", { "shared/variables.tf": 'variable "a" {}\n' }, []],
    [
      "files that others link to",
      { "shared/b.tf": backend("k"), "a/b.tf": link("../shared/b.tf"), "a/main.tf": RESOURCE },
      ["a"],
    ],
    [
      "caches and editors' files",
      {
        "a/.terraform/modules/m/main.tf": backend("k"),
        "b/.terragrunt-cache/x/terragrunt.hcl": "",
        "c/.#main.tf": "{",
      },
      [],
    ],
    ["a hidden directory without a backend", { "a/.parked/main.tf": RESOURCE }, []],
    ["odd names", { "é b/[x]/main.tf": RESOURCE, "__proto__/main.tf": RESOURCE }, ["__proto__", "é b/[x]"]],
    [
      "a unit's source, and the unused one beside it",
      { "u/terragrunt.hcl": unit("../aws//a"), "aws/a/main.tf": EMPTY_BACKEND, "aws/b/main.tf": RESOURCE },
      ["u"],
    ],
    [
      "code that a unit generates from",
      {
        "u/terragrunt.hcl": 'generate "p" {\n  contents = file("../common/p.tf")\n}\n',
        "common/p.tf": 'provider "aws" {}\n',
      },
      ["u"],
    ],
    [
      "a source that a variable names",
      { "a/main.tf": 'variable "m" {\n  default = "lib"\n}\n' + calls("../${var.m}"), "lib/main.tf": RESOURCE },
      ["a"],
    ],
  ])("%s", async (_, files, ids) => {
    expect(await discovered(files)).toMatchObject({ ids, problems: [] });
  });

  it.each<[string, Files]>([
    ["native", { "a/main.tf": `locals {\n  a = [\n}\n${calls("../lib")}` }],
    ["JSON", { "a/main.tf.json": '{"module":{"m":{"source":"../lib",}}}' }],
    ["UTF-16", { "a/main.tf": Buffer.from(`\uFEFF${calls("../lib")}`, "utf16le") }],
    ["Terragrunt", { "a/terragrunt.hcl": 'terraform {\n  source = "../lib\n}\n' }],
  ])("a broken %s caller stays a layer, and its module does not become one", async (_, files) => {
    const { ids, broken, problems } = await discovered({ ...files, "lib/main.tf": RESOURCE });
    expect({ ids, broken, problems: problems.length }).toEqual({ ids: ["a"], broken: ["a"], problems: 1 });
  });
});

describe("the engine of a plain layer", () => {
  const lock = (registry: string) => `provider "registry.${registry}/hashicorp/null" {}\n`;
  it.each<[Files, string]>([
    [{}, "opentofu"],
    [{ ".terraform-version": "1.9.0" }, "terraform"],
    [{ ".terraform-version": "1.9.0", "a/.opentofu-version": "1.9.0" }, "opentofu"],
    [{ "a/.terraform.lock.hcl": lock("terraform.io") }, "terraform"],
    [{ "a/.terraform.lock.hcl": lock("opentofu.org") }, "opentofu"],
    [{ ".terraform-version": "1.9.0", "a/x.tofu": "" }, "opentofu"],
    [{ "tostada.yaml": "layers: [{match: a, engine: terraform}]" }, "terraform"],
  ])("%j gives %s", async (files, engine) => {
    expect((await discovered({ "a/main.tf": RESOURCE, ...files })).layer("a").engine).toBe(engine);
  });

  it("decides whether x.tofu or x.tf is read", async () => {
    const files = {
      "a/x.tf": calls("../modules/f"),
      "a/x.tofu": calls("../modules/o"),
      "modules/f/m.tf": "",
      "modules/o/m.tf": "",
    };
    expect((await discovered(files)).outside("a")).toEqual(["modules/o/m.tf"]);
    const rules = { "tostada.yaml": "layers: [{match: a, engine: terraform}]" };
    expect((await discovered({ ...files, ...rules })).outside("a")).toEqual(["modules/f/m.tf"]);
  });
});

it("runs a unit above another if it has code, however empty, and otherwise says why not", async () => {
  const { ids, notes } = await discovered({
    "emptied/terragrunt.hcl": "",
    "emptied/main.tf": "",
    "emptied/below/terragrunt.hcl": "",
    "folder/terragrunt.hcl": "",
    "folder/below/terragrunt.hcl": "",
  });
  expect(ids).toEqual(["emptied", "emptied/below", "folder/below"]);
  expect(notes).toEqual([expect.stringMatching(/^folder\/terragrunt.hcl:1: folder is not a layer/)]);
});

it("takes the engine whose pin a called module allows", async () => {
  const { layer, problems } = await discovered({
    ".tool-versions": "terraform 1.14.4\nopentofu 1.11.4\n",
    "app/main.tf": calls("../modules/m"),
    "modules/m/main.tf": 'terraform { required_version = "1.14.4" }',
  });
  expect([layer("app").engine, problems]).toEqual(["terraform", []]);
});
