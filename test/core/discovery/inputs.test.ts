import { describe, expect, it } from "vitest";
import { calls, discovered, output, RESOURCE } from "../../support/discovered.ts";
import { type Files, link } from "../../support/memory-tree.ts";

const DATA: Files = {
  "data/a.json": '{"next":"b"}',
  "data/b.json": "{}",
  "data/c.txt": "",
  "data/deep/d.json": "{}",
  "other/e.txt": "",
};
const [A, B, C, D] = ["data/a.json", "data/b.json", "data/c.txt", "data/deep/d.json"];

describe("the files that a plain layer reads", () => {
  it.each<[string, string, string[], Files?]>([
    ["a relative path", output('file("../data/a.json")'), [A]],
    ["path.module", output('filesha256("${path.module}/../data/a.json")'), [A]],
    ["a local", `locals {\n  n = "b"\n}\n${output('file(format("%s/../data/%s.json", path.root, local.n))')}`, [B]],
    ["a variable's default", `variable "n" {\n  default = "a"\n}\n${output('file("../data/${var.n}.json")')}`, [A]],
    [
      "a variable file",
      `variable "n" {\n  default = "a"\n}\n${output('file("../data/${var.n}.json")')}`,
      [B],
      { "app/x.auto.tfvars": 'n = "b"' },
    ],
    ["a name that only a run knows", output('file("../data/${terraform_data.x.id}.json")'), [A, B, D]],
    ["a directory that only a run knows", output('file("${terraform_data.x.id}/c.txt")'), [C]],
    [
      "either branch of an unknown condition",
      output('file(terraform_data.x.id == "" ? "../data/a.json" : "../data/c.txt")'),
      [A, C],
    ],
    [
      "a file that another file names",
      output('file("../data/${jsondecode(file("../data/a.json")).next}.json")'),
      [A, B],
    ],
    [
      "a YAML file's contents",
      output('file("../data/${yamldecode(file("x.yaml")).name}.json")'),
      [B],
      { "app/x.yaml": "name: b" },
    ],
    ["fileset", output('fileset("../data", "*.{json,yaml}")'), [A, B]],
    ["fileset at any depth", output('fileset(path.module, "../data/**/*.json")'), [A, B, D]],
    [
      "each item of for_each",
      'resource "x" "y" {\n  for_each = toset(["a", "b"])\n  v = file("../data/${each.key}.json")\n}\n',
      [A, B],
    ],
    ["a for expression", output('[for n in ["a", "b"] : file("../data/${n}.json") if n != "a"]'), [B]],
    [
      "what a template reads",
      output('templatefile("t.tpl", { n = "a" })'),
      [A],
      { "app/t.tpl": '${file("../data/${n}.json")}' },
    ],
    ["fileexists", output('[fileexists("../data/a.json"), fileexists("../data/none")]'), [A]],
    ["an archive's directory", 'data "archive_file" "z" {\n  source_dir = "${path.module}/../data/deep"\n}\n', [D]],
    [
      "a script in a command",
      'resource "x" "y" {\n  provisioner "local-exec" {\n    command = "sh ../data/c.txt --now"\n  }\n}\n',
      [C],
    ],
    [
      "a path handed to a module",
      calls("../modules/m", 'n = "b"'),
      [B, "modules/m/m.tf"],
      { "modules/m/m.tf": `variable "n" {}\n${output('file("${path.module}/../../data/${var.n}.json")')}` },
    ],
    ["a link to a file", RESOURCE, [A], { "app/a.json": link("../data/a.json") }],
    ["a link to a directory", RESOURCE, [D], { "app/deep": link("../data/deep") }],
    [
      "a module behind a link",
      calls("../short"),
      ["modules/m/m.tf", "short"],
      { short: link("modules/m"), "modules/m/m.tf": "" },
    ],
    ["not a path in a description", 'variable "v" {\n  description = "see ../data/a.json"\n}\n' + RESOURCE, []],
    [
      "not a module's examples",
      calls("../modules/m"),
      ["modules/m/m.tf"],
      { "modules/m/m.tf": "", "modules/m/examples/e/main.tf": "" },
    ],
    ["not a file of the machine", output('file("~/.ssh/id.pub")'), []],
  ])("%s", async (_, code, expected, more = {}) => {
    const { outside, problems } = await discovered({ ...DATA, ...more, "app/main.tf": code });
    expect({ inputs: outside("app"), problems }).toEqual({ inputs: expected, problems: [] });
  });

  it("gives each caller of a module its own files", async () => {
    const { outside } = await discovered({
      ...DATA,
      "modules/m/m.tf": `variable "n" {}\n${output('file("../data/${var.n}.json")')}`,
      "one/main.tf": calls("../modules/m", 'n = "a"'),
      "two/main.tf": calls("../modules/m", 'n = "b"'),
    });
    expect([outside("one"), outside("two")]).toEqual([
      [A, "modules/m/m.tf"],
      [B, "modules/m/m.tf"],
    ]);
  });

  it("leaves out the layers inside a layer, and tostada.yaml", async () => {
    const { layer } = await discovered({
      "main.tf": RESOURCE,
      "files/x": "",
      "inner/main.tf": RESOURCE,
      "tostada.yaml": "",
    });
    expect(layer(".").inputs).toEqual(["files/x", "main.tf"]);
  });

  it("says so where a path cannot be known", async () => {
    const { notes } = await discovered({
      ...DATA,
      "app/main.tf": output('file("../data/${terraform_data.x.id}.json")'),
    });
    expect(notes).toEqual([
      'app/main.tf:2: the path read here is known only in a run, so all of "../data/*.json" is watched',
    ]);
  });
});

describe("sources that can change with no commit", () => {
  it.each([
    ["git::https://example.com/m.git?ref=main", "", { source: "git::https://example.com/m.git", version: "main" }],
    ["github.com/acme/m//vpc", "", { source: "github.com/acme/m//vpc" }],
    ["git::https://user:token@example.com/m.git?sshkey=abc", "", { source: "git::https://example.com/m.git" }],
    ["acme/vpc/aws", 'version = "~> 5.0"', { source: "acme/vpc/aws", version: "~> 5.0" }],
    ["acme/vpc/aws", "", { source: "acme/vpc/aws" }],
    ["acme/vpc/aws", 'version = "5.1.2"', undefined],
    ["git@example.com:acme/m.git?ref=v1.2.3", "", undefined],
    ["github.com/acme/m?ref=0123456789abcdef0123456789abcdef01234567", "", undefined],
  ])("%s %s", async (source, extra, expected) => {
    const { layer } = await discovered({ "a/main.tf": calls(source, extra) });
    expect(layer("a").floating).toEqual(expected && [{ ...expected, file: "a/main.tf", line: 2 }]);
  });
});

it("watches a script that a unit runs in the engine's place", async () => {
  const files = { "app/terragrunt.hcl": 'terraform_binary = "${get_repo_root()}/shared/it"', "shared/it": "" };
  expect((await discovered(files)).outside("app")).toEqual(["shared/it"]);
});
